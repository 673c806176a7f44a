package slurm

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/slurm/internal/record"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

// weightOf reads PriorityWeightAge and its like. They count only under the multifactor plugin.
func (c *capture) weightOf(factor string) int64 {
	if !c.settingHas("PriorityType", "multifactor") {
		return 0
	}
	weight, _ := values.ParseCount(c.config.Get("PriorityWeight" + factor))
	return min(weight, cluster.MaxPoints)
}

// weighsAnything reports whether sprio has anything to say.
func (c *capture) weighsAnything() bool {
	return slices.ContainsFunc([]string{"Age", "Assoc", "FairShare", "JobSize", "Partition", "QOS"}, func(factor string) bool { return c.weightOf(factor) > 0 }) ||
		c.config.Get("PriorityWeightTRES") != "" && c.settingHas("PriorityType", "multifactor")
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
	if halfLife := r.config.Get("PriorityDecayHalfLife"); halfLife != "" {
		seconds, _ := values.ParseDuration(halfLife)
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

func (r *reader) readWeights() {
	flags := values.List(r.setting("PriorityFlags"))
	flag := func(name string) bool { return slices.Contains(flags, name) }
	raw := func(factor string) bool { return flag("no_normal_all") || flag("no_normal_"+factor) }
	length := func(key string, byDefault int64) int64 {
		seconds, _ := values.ParseDuration(r.config.Get(key))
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
		if name, priority := values.WithoutID(rec.Name()), lenientCount(rec.Get("Priority"), values.NoValue32); priority > 0 && priority < values.NoValue32 && r.out.FindQOS(name) == nil {
			r.out.QOS = append(r.out.QOS, cluster.QOS{Name: name, Priority: priority})
		}
	}
	for p, queue := range r.listedQueues() {
		queue.JobFactor = lenientCount(p.Get("PriorityJobFactor", "Priority"), cluster.MaxPoints)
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
	for _, item := range values.List(r.setting("PriorityWeightTRES")) {
		tres, text, _ := strings.Cut(item, "=")
		resource, known := r.site.ResourceOfTRES(tres)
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
func (r *reader) describePriority(job *cluster.JobRecord, rec *record.Record) {
	if !r.multifactor {
		return
	}
	job.Nice = lenientPoints(rec.Get("Nice"))
	if accrued, known := r.clock.since(rec.Get("AccrueTime")); known && accrued > -cluster.MaxTime && accrued < cluster.MaxTime {
		job.Accrued = &accrued
	} else if !rec.Has("AccrueTime") && !job.Hold && job.After == nil {
		job.Accrued = new(job.EligibleSince())
	}
	row := r.sprioRow(rec.Name(), job.Priority)
	if row == nil {
		return
	}
	points := cluster.Points{
		Age: lenientPoints(row.Get("Age")), FairShare: lenientPoints(row.Get("FairShare")), Size: lenientPoints(row.Get("JobSize")),
		Queue: lenientPoints(row.Get("PartitionPoints")), QOS: lenientPoints(row.Get("QOSPoints")), Assoc: lenientPoints(row.Get("Assoc")),
		Site: lenientPoints(row.Get("Site")), Nice: lenientPoints(row.Get("Nice")),
	}
	for _, item := range values.List(row.Get("TRESPoints")) {
		_, text, _ := strings.Cut(item, "=")
		points.TRES = min(points.TRES+lenientPoints(text), cluster.MaxPoints)
	}
	// sprio shows no parts for a priority that an administrator has set.
	if job.FixedPriority = job.Priority > 1 && points == (cluster.Points{}) && row.Has("Age"); !job.FixedPriority {
		job.Notes.Points = &points
	}
}

// sprioRow returns a job's row, provided that sprio saw the same priority as scontrol.
func (r *reader) sprioRow(job string, priority int64) *record.Record {
	if len(r.sprio) == 0 {
		return nil
	}
	if r.sprioRows == nil {
		r.sprioRows = make(map[[2]string]*record.Record, len(r.sprio))
		for _, row := range r.sprio {
			r.sprioRows[[2]string{row.Name(), row.Get("Priority")}] = row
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
	hasThreshold := func(rec *record.Record) bool { return lenientCount(rec.Get("MinPrioThresh"), 1) > 0 }
	return append(r.underLimit(cluster.Omission{What: "that jobs below MinPrioThresh get no plan is not modelled", Doubts: cluster.AnswerBehind}, hasThreshold),
		unknownShare,
		ofNewJobs(r.multifactor && r.settingIsOn("PrioritySiteFactorPlugin", "site_factor/none"), "the points that the site's plugin would give a new job are not known"),
		everyone(fixed, "fair share stays as captured, though running jobs change it", 0),
		everyone(weights.FairShare > 0 && r.settingIsOn("PriorityUsageResetPeriod", "none"), "that usage is reset (PriorityUsageResetPeriod) is not modelled for fair share", 0),
		everyone(r.settingHas("SchedulerParameters", "assoc_limit_stop"), "assoc_limit_stop is not modelled", mayStop),
	)
}
