package likely

// runsKept is how many ended jobs a run time is drawn from.
const runsKept = 10

// runTimes holds the latest ended jobs of each kind.
type runTimes map[uint64]*latestRuns

// latestRuns is a ring of the shares of their limits that jobs used.
type latestRuns struct {
	used  [runsKept]int32
	count int
}

// kinds returns the kinds that a job is of, the most telling first.
func kinds(job *row) [4]uint64 {
	user, limit := int64(job.User), int64(job.Limit)
	return [...]uint64{
		mix(0, user, limit, job.Need.Slots), mix(1, user, limit), mix(2, user), mix(3, int64(logarithm(limit)/perDoubling)),
	}
}

func (t runTimes) add(job *row) {
	used := int32(min(job.End-job.Start, int64(job.Limit)) * wholeShare / int64(job.Limit))
	for _, kind := range kinds(job) {
		runs := t[kind]
		if runs == nil {
			runs = &latestRuns{}
			t[kind] = runs
		}
		runs.used[runs.count%runsKept] = used
		runs.count++
	}
}

// like appends the times that a job may have left, going by the latest like
// jobs that outlasted what it has run. With none, that is the rest of its limit.
func (t runTimes) like(left []int64, job *row, ran int64) []int64 {
	for _, kind := range kinds(job) {
		runs := t[kind]
		for i := 0; runs != nil && i < min(runs.count, runsKept); i++ {
			if rest := int64(runs.used[(runs.count-1-i)%runsKept])*int64(job.Limit)/wholeShare - ran; rest >= 0 {
				left = append(left, rest)
			}
			if len(left) == runsKept {
				return left
			}
		}
	}
	if len(left) == 0 {
		return append(left, max(0, int64(job.Limit)-ran))
	}
	return left
}
