package slurm

import (
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/slurm/internal/record"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

// requeueDelay is Slurm's default: it waits until the job's old credential has expired.
const requeueDelay = 120

// preemptPolicy reads PreemptType, which does nothing without a PreemptMode.
func (r *reader) preemptPolicy() cluster.Preempt {
	switch {
	case !r.settingIsOn("PreemptMode", "off"):
	case r.settingHas("PreemptType", "partition_prio"):
		return cluster.PreemptByQueue
	case r.settingHas("PreemptType", "qos"):
		return cluster.PreemptByQOS
	}
	return cluster.PreemptOff
}

// preemptMode reads a list such as GANG,SUSPEND. One that names no way to preempt leaves that to the site.
func preemptMode(text string) cluster.PreemptMode {
	switch text = strings.ToLower(text); {
	case strings.Contains(text, "suspend"):
		return cluster.ModeSuspend
	case strings.Contains(text, "requeue"):
		return cluster.ModeRequeue
	case strings.Contains(text, "cancel"), strings.Contains(text, "checkpoint"):
		return cluster.ModeCancel
	case text == "off", text == "gang":
		return cluster.ModeOff
	}
	return cluster.ModeDefault
}

// readPreemption comes after the partitions, the QOS and the policy.
func (r *reader) readPreemption() {
	r.out.Policy.Preempt = r.preemptPolicy()
	if r.out.Policy.Preempt == cluster.PreemptOff {
		return
	}
	site := cluster.Preemption{
		Mode: preemptMode(r.setting("PreemptMode")), RequeueDelay: requeueDelay + 1, NoRequeue: r.setting("JobRequeue") == "0",
		YoungestFirst: r.settingHas("PreemptParameters", "youngest_first") || r.settingHas("SchedulerParameters", "preempt_youngest_first"),
	}
	if exempt := exemptTime(r.config); exempt != nil {
		site.Exempt = *exempt
	}
	if delay, isSet := r.schedulerParameter("requeue_delay"); isSet {
		site.RequeueDelay = min(delay, cluster.MaxTime) + 1
	}
	r.out.Preemption = site
	for p, queue := range r.listedQueues() {
		queue.Preempted = r.partitionTerms(p)
	}
	for i := range r.out.QOS {
		qos := &r.out.QOS[i]
		row := r.qosRow(qos.Name)
		if row == nil {
			continue
		}
		qos.Preempted.Exempt = exemptTime(row)
		if r.out.Policy.Preempt == cluster.PreemptByQOS {
			qos.Preempted.Mode, qos.Preempted.Grace = preemptMode(row.Get("PreemptMode")), row.Duration("GraceTime")
			qos.Preempts = slices.DeleteFunc(values.List(row.Get("Preempt")), func(name string) bool { return name == qos.Name })
		}
	}
	if r.out.Policy.Preempt == cluster.PreemptByQOS {
		r.putPreemptorsFirst()
	}
}

// putPreemptorsFirst follows Slurm, which sorts a pending job before any that it may preempt, and all other
// pairs by priority. That is an order only if the QOS form ranks, each of which may preempt all the lower ones.
// Where they do not, even without the unused QOS, the line goes by priority and the answers that this may change are not sure.
func (r *reader) putPreemptorsFirst() {
	used := map[string]bool{usualQOS: true}
	for job := range record.DifferingIn(r.jobs, "QOS") {
		for _, name := range values.List(job.Get("QOS")) {
			used[name] = true
		}
	}
	inUse := slices.DeleteFunc(slices.Clone(r.out.QOS), func(q cluster.QOS) bool { return !used[q.Name] })
	for _, ranked := range [][]cluster.QOS{r.out.QOS, inUse} {
		if preemptors, formRanks := countPreemptors(ranked); formRanks {
			for i := range r.out.QOS {
				r.out.QOS[i].Behind = min(preemptors[r.out.QOS[i].Name], cluster.MaxBehind)
			}
			return
		}
	}
}

// countPreemptors returns, by a QOS's name, how many of some QOS may preempt it.
// They form ranks if each may preempt exactly those of them that have more preemptors than it has.
func countPreemptors(all []cluster.QOS) (preemptors map[string]int, formRanks bool) {
	preemptors = map[string]int{}
	for _, qos := range all {
		for _, victim := range qos.Preempts {
			preemptors[victim]++
		}
	}
	for _, qos := range all {
		for _, other := range all {
			if slices.Contains(qos.Preempts, other.Name) != (preemptors[qos.Name] < preemptors[other.Name]) {
				return nil, false
			}
		}
	}
	return preemptors, true
}

func (r *reader) partitionTerms(p *record.Record) (terms cluster.Preemptible) {
	if row := r.qosRow(p.Get("QoS")); row != nil {
		terms.Exempt = exemptTime(row)
	}
	if r.out.Policy.Preempt == cluster.PreemptByQueue {
		terms.Mode, terms.Grace = preemptMode(p.Get("PreemptMode")), p.Count("GraceTime")
	}
	return terms
}

// exemptTime is nil where none is set.
func exemptTime(rec *record.Record) *int64 {
	if text := rec.Get("PreemptExemptTime"); text == "" || values.IsUnlimited(text) {
		return nil
	}
	return new(rec.Duration("PreemptExemptTime"))
}

// preemptionOmissions is for what a capture does not show of preemption, and the settings that are not modelled.
func (r *reader) preemptionOmissions() []omission {
	policy := r.preemptPolicy()
	if policy == cluster.PreemptOff {
		other := r.settingIsOn("PreemptType", "preempt/none") && r.settingIsOn("PreemptMode", "off")
		return []omission{everyone(other, "this kind of preemption is not modelled", movesRoom)}
	}
	byPriority := func(rec *record.Record) bool {
		mode := strings.ToLower(rec.Get("PreemptMode"))
		return strings.Contains(mode, "within") || strings.Contains(mode, "priority")
	}
	var unknown cluster.Names
	if policy == cluster.PreemptByQueue && (len(r.partitions) == 0 || slices.ContainsFunc(r.partitions, func(p *record.Record) bool { return p.Get("PreemptMode") == "" })) {
		unknown = r.partitionsAcrossTiers()
	}
	return []omission{
		inQueues(unknown, "the capture does not show which partitions' jobs may be preempted", movesRoom),
		everyone(policy == cluster.PreemptByQOS && !r.present[qosFile], "the capture does not show which QOS may preempt which ("+qosFile+")", movesRoom),
		everyone(slices.ContainsFunc(slices.Concat(r.partitions, r.qosRows, []*record.Record{r.config}), byPriority) || r.settingHas("PreemptParameters", "min_exempt_priority"),
			"preemption that goes by a job's priority is not modelled", movesRoom),
		everyone(r.settingHas("PreemptParameters", "reclaim_licenses"), "preemption for licences is not modelled", movesRoom),
	}
}
