package slurm

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/internal/scontrol"
	"github.com/whypend/whypend/scenarios/source"
)

const (
	sprioFile  = "sprio.txt"
	sshareFile = "sshare.txt"

	sprioFormat = "%i|%r|%u|%o|%Y|%S|%A|%B|%F|%J|%P|%n|%Q|%N|%T"
)

// sprioLayout has two columns that are headed PARTITION. The later one has the points, and overwrites the name.
func sprioLayout() *layout {
	return layout{
		noun: "job's priority", command: "sprio -o '" + sprioFormat + "'", isTable: true, dispensable: true,
		headings: map[string]string{"PartitionPoints": "Partition", "QOSPoints": "QOS", "TRESPoints": "TRES"},
		keys:     strings.Fields(`JobId Priority User Account Site Age Assoc FairShare JobSize PartitionPoints QOSPoints Nice TRESPoints`),
		Format:   scontrol.Format{Required: []string{"JobId", "Priority"}},
	}.indexed()
}

func sshareLayout() *layout {
	return layout{
		noun: "share", command: "sshare -a -l -P", isTable: true, dispensable: true, keys: strings.Fields(`Account User FairShare`),
		Format: scontrol.Format{Required: []string{"FairShare", "Account"}},
	}.indexed()
}

// priorityCommands are those that matter if the site has weights.
func (c *capture) priorityCommands() (commands []source.Command) {
	if c.weighsAnything() {
		commands = append(commands, source.Command{File: sprioFile, Args: []string{"sprio", "-o", sprioFormat}, Optional: true, Quiet: true,
			Weakens: "the parts of a priority are worked out here, and may differ from Slurm's"})
	}
	if c.weightOf("FairShare") > 0 {
		commands = append(commands, source.Command{File: sshareFile, Args: []string{"sshare", "-a", "-l", "-P"}, Optional: true,
			Weakens: "a new job's fair share is worked out here, and may differ from Slurm's"})
	}
	return commands
}

// weightOf reads PriorityWeightAge and its like. They count only under the multifactor plugin.
func (c *capture) weightOf(factor string) int64 {
	if !c.settingHas("PriorityType", "multifactor") {
		return 0
	}
	weight, _ := parseCount(c.config.get("PriorityWeight" + factor))
	return min(weight, cluster.MaxPoints)
}

// weighsAnything reports whether sprio has anything to say.
func (c *capture) weighsAnything() bool {
	return slices.ContainsFunc([]string{"Age", "Assoc", "FairShare", "JobSize", "Partition", "QOS"}, func(factor string) bool { return c.weightOf(factor) > 0 }) ||
		c.config.get("PriorityWeightTRES") != "" && c.settingHas("PriorityType", "multifactor")
}

// readPriorities reads what decides the order of the line, besides the jobs' own
// records. It follows readPolicy. A replay begins with no usage.
func (r *reader) readPriorities(replay bool) {
	for _, err := range r.dispensed {
		r.warn("%v; the file is left out", err)
	}
	r.readShares()
	if r.multifactor {
		r.readWeights()
		r.readAccrualLimits()
	}
	// Slurm's 0 is no decay, where the model's 0 is the default half-life.
	if halfLife := r.config.get("PriorityDecayHalfLife"); halfLife != "" {
		seconds, _ := parseDuration(halfLife)
		if r.out.Policy.HalfLife = cmp.Or(min(seconds, cluster.MaxTime), cluster.MaxTime); seconds == cluster.DefaultHalfLife {
			r.out.Policy.HalfLife = 0
		}
	}
	if replay {
		return
	}
	r.readUsage()
	if r.out.Policy.Multifactor() || len(r.out.Usage) > 0 {
		r.out.Ranked = &cluster.Ranked{}
	}
	if weights := &r.out.Policy.Weights; weights.FairShare > 0 {
		if !r.knowsFairShare() {
			weights.Algorithm = cluster.FixedShares
		}
		r.out.Ranked.Factors = r.shareFactors()
	}
}

func (r *reader) backfillBounds() cluster.BackfillBounds {
	parameter := func(name string, most int64) int64 {
		value, _ := r.schedulerParameter(name)
		return min(value, most)
	}
	jobs := func(name string) int { return int(parameter(name, cluster.MaxJobs)) }
	bounds := cluster.BackfillBounds{
		PerUser: jobs("bf_max_job_user"), PerQueue: jobs("bf_max_job_part"), PerUserInQueue: jobs("bf_max_job_user_part"), PerAssoc: jobs("bf_max_job_assoc"),
		MinAge: parameter("bf_min_age_reserve", cluster.MaxTime), MinPriority: parameter("bf_min_prio_reserve", cluster.MaxPoints),
	}
	if bounds.PerAssoc > 0 { // Slurm takes only one of the two
		bounds.PerUser = 0
	}
	return bounds
}

func (r *reader) readWeights() {
	flags := commaList(r.setting("PriorityFlags"))
	flag := func(name string) bool { return slices.Contains(flags, name) }
	raw := func(factor string) bool { return flag("no_normal_all") || flag("no_normal_"+factor) }
	length := func(key string, byDefault int64) int64 {
		seconds, _ := parseDuration(r.config.get(key))
		return cmp.Or(min(seconds, cluster.MaxTime), byDefault)
	}
	weights := cluster.PriorityWeights{
		Age: r.weightOf("Age"), FairShare: r.weightOf("FairShare"), Size: r.weightOf("JobSize"),
		Queue: r.weightOf("Partition"), QOS: r.weightOf("QOS"), Assoc: r.weightOf("Assoc"), TRES: r.tresWeights(),
		MaxAge: length("PriorityMaxAge", cluster.DefaultMaxAge), Period: length("PriorityCalcPeriod", cluster.DefaultPriorityPeriod),
		FavorSmall: r.setting("PriorityFavorSmall") == "yes", SizePerTime: flag("small_relative_to_time"), AccrueAlways: flag("accrue_always"),
		RawQueue: raw("part"), RawQOS: raw("qos"), RawAssoc: raw("assoc"), RawTRES: raw("tres"),
	}
	if flag("no_fair_tree") || flag("depth_oblivious") || !r.rules.FairTreeByDefault && !flag("fair_tree") {
		weights.Algorithm = cluster.ClassicShares
	}
	r.out.Policy.Weights = weights
	for _, rec := range r.qos { // for a capture without sacctmgr's table
		if name, priority := withoutID(rec.name()), lenientCount(rec.get("Priority"), noValue32); priority > 0 && priority < noValue32 && r.out.FindQOS(name) == nil {
			r.out.QOS = append(r.out.QOS, cluster.QOS{Name: name, Priority: priority})
		}
	}
	for p, queue := range r.listedQueues() {
		queue.JobFactor = lenientCount(p.get("PriorityJobFactor", "Priority"), cluster.MaxPoints)
	}
}

// lenientCount reads a number that only moves priorities. One that cannot be read
// counts as 0, and the job's priority is still the one that Slurm gave it.
func lenientCount(text string, most int64) int64 {
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || !(number > 0) {
		return 0
	}
	return int64(min(number, float64(most)))
}

func lenientPoints(text string) int64 {
	if negated, isNegative := strings.CutPrefix(text, "-"); isNegative {
		return -lenientCount(negated, cluster.MaxPoints)
	}
	return lenientCount(text, cluster.MaxPoints)
}

func (r *reader) tresWeights() *[]cluster.Weight {
	var weights []cluster.Weight
	for _, item := range commaList(r.setting("PriorityWeightTRES")) {
		tres, text, _ := strings.Cut(item, "=")
		resource, known := r.site.resourceOfTRES(tres)
		switch weight := lenientCount(text, cluster.MaxPoints); {
		case weight == 0 || !known:
		case slices.Contains(cluster.LimitCounts(), resource):
			r.gap("the priority weight %.60s is left out: a new job may get a higher priority than here", item)
		default:
			weights = append(weights, cluster.Weight{Resource: resource, PerUnit: float64(weight)})
		}
	}
	if weights == nil {
		return nil
	}
	return &weights
}

// describePriority reads what a pending job's record says of its priority.
func (r *reader) describePriority(job *cluster.JobRecord, rec *record) {
	if !r.multifactor {
		return
	}
	job.Nice = lenientPoints(rec.get("Nice"))
	if accrued, known := r.clock.since(rec.get("AccrueTime")); known && accrued > -cluster.MaxTime && accrued < cluster.MaxTime {
		job.Accrued = &accrued
	} else if !rec.has("AccrueTime") && !job.Hold && job.After == nil {
		job.Accrued = new(job.EligibleSince())
	}
	row := r.sprioRow(rec.name(), job.Priority)
	if row == nil {
		return
	}
	points := cluster.Points{
		Age: lenientPoints(row.get("Age")), FairShare: lenientPoints(row.get("FairShare")), Size: lenientPoints(row.get("JobSize")),
		Queue: lenientPoints(row.get("PartitionPoints")), QOS: lenientPoints(row.get("QOSPoints")), Assoc: lenientPoints(row.get("Assoc")),
		Site: lenientPoints(row.get("Site")), Nice: lenientPoints(row.get("Nice")),
	}
	for _, item := range commaList(row.get("TRESPoints")) {
		_, text, _ := strings.Cut(item, "=")
		points.TRES = min(points.TRES+lenientPoints(text), cluster.MaxPoints)
	}
	// sprio shows no parts for a priority that an administrator has set.
	if job.FixedPriority = job.Priority > 1 && points == (cluster.Points{}) && row.has("Age"); !job.FixedPriority {
		job.Notes.Points = &points
	}
}

// sprioRow returns a job's row, provided that sprio saw the same priority as scontrol.
func (r *reader) sprioRow(job string, priority int64) *record {
	if len(r.sprio) == 0 {
		return nil
	}
	if r.sprioRows == nil {
		r.sprioRows = make(map[[2]string]*record, len(r.sprio))
		for _, row := range r.sprio {
			r.sprioRows[[2]string{row.name(), row.get("Priority")}] = row
		}
	}
	return r.sprioRows[[2]string{job, strconv.FormatInt(priority, 10)}]
}

func (r *reader) priorityOmissions() []omission {
	weights := &r.out.Policy.Weights
	fixed := weights.FairShare > 0 && weights.Algorithm == cluster.FixedShares
	ofNewJobs := func(applies bool, what string) omission {
		return omission{applies, cluster.Omission{What: what, Doubts: cluster.AnswerBehind | cluster.AnswerReady, Unsubmitted: true}}
	}
	unknownShare := ofNewJobs(fixed, "the user's fair share, and so a new job's priority, is not in the capture")
	if fixed {
		for _, known := range r.out.Ranked.Factors {
			unknownShare.Users = append(unknownShare.Users, "~"+known.User)
		}
	}
	hasThreshold := func(rec *record) bool { return lenientCount(rec.get("MinPrioThresh"), 1) > 0 }
	return append(r.underLimit(cluster.Omission{What: "that jobs below MinPrioThresh get no plan is not modelled", Doubts: cluster.AnswerBehind}, hasThreshold),
		unknownShare,
		ofNewJobs(r.multifactor && r.settingIsOn("PrioritySiteFactorPlugin", "site_factor/none"), "the points that the site's plugin would give a new job are not known"),
		everyone(fixed, "fair share stays as captured, though running jobs change it", 0),
		everyone(weights.FairShare > 0 && r.settingIsOn("PriorityUsageResetPeriod", "none"), "that usage is reset (PriorityUsageResetPeriod) is not modelled for fair share", 0),
		everyone(r.settingHas("SchedulerParameters", "assoc_limit_stop"), "assoc_limit_stop is not modelled", mayStop),
	)
}
