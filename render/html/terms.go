package html

// A term is a word on the page, and what it means to a reader who has never run whypend.
type term struct{ Word, Meaning string }

func figureTerms() []term {
	return []term{
		{"started", "Jobs that are running or have run. Only these have a wait."},
		{"pending", "Jobs that still wait at the end. They are in no figure of waits."},
		{"wait", "The time from a job's submission to its start."},
		{"median, p95, max", "Half of the started jobs waited no longer than the median, 95 in 100 no longer than p95 (the 95th percentile), and none longer than max."},
		{"slowdown", "A job's wait plus its run time, divided by its run time; 1 is no wait. This is the mean, with runs under 10 seconds counted as 10."},
		{"slot", "One CPU, as the scheduler counts them."},
		{"used", "Utilization: the share of all slots that jobs held over the measured time. Hosts that are down count as idle."},
		{"warm-up", "A first stretch that is left out of the figures, along with the jobs that started in it."},
	}
}

func reportTerms() []term {
	return append(figureTerms(),
		term{"promised", "The scheduler keeps room for a pending job from that time on. A promise can move."},
		term{"pool", "One resource. Holders are the jobs that have some of it, and its queue is those that wait for it. Rejected jobs ask for more than there is."})
}

func comparisonTerms() []term {
	return append([]term{
		{"as is", "The cluster with no change. The numbered variants are set against it."},
		{"change", "The variant to the left, less as is. A change of utilization is in percentage points."},
		{"gains, loses", "The five users whose lot changes most each way: first by jobs left pending, then by mean wait. Was is their figure as is."},
	}, figureTerms()...)
}

func sweepTerms() []term {
	return append([]term{
		{"seed", "The number from which a workload is generated. Every setting runs on the same seeds."},
		{"±", "Half the width of the 95% confidence interval of the mean over the seeds. The chart draws it as a line."},
		{"change", "The mean wait, less that of the first combination of settings."},
	}, figureTerms()...)
}

// causeMeanings says in a few words what a job with each cause waits for.
func causeMeanings() map[string]string {
	return map[string]string{
		"held":          "on hold",
		"dependency":    "depends on another job",
		"begin":         "before its begin time",
		"queue":         "refused by its queue",
		"impossible":    "no hosts suit it",
		"unavailable":   "its hosts are down or drained",
		"deadline":      "a deadline that it cannot meet",
		"array_limit":   "its array's limit on running elements",
		"limit":         "a limit on its user, account or queue",
		"license":       "no free licence",
		"reservation":   "a reservation is in the way",
		"priority":      "behind other jobs",
		"fragmentation": "enough is free, but not in the right shape",
		"resources":     "not enough is free",
		"preemption":    "the jobs that it preempts have notice, or are still exempt",
		"topology":      "the free hosts do not lie close enough together",
		"unknown":       "whypend cannot tell",
		"ready":         "about to start",
	}
}
