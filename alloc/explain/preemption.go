package explain

import (
	"cmp"
	"slices"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/internal/forecast"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// A Victim is a job that the forecast preempts for the one that is asked about.
type Victim struct {
	Job  cluster.Ref
	Mode cluster.PreemptMode
	// Notice is when it is chosen, and Gone when its grace time is over.
	Notice, Gone int64
}

func (a *Answer) preempts(ref cluster.Ref) bool {
	return slices.ContainsFunc(a.Victims, func(v Victim) bool { return v.Job == ref })
}

// victims returns those that go before the job's first start.
func (in *inquiry) victims(answer *Answer, f forecast.Future) (victims []Victim) {
	if f.State == nil {
		return nil
	}
	for note := range f.State.Journal(in.state.JournalLen()) {
		if note.Kind == cluster.NotePreempted && note.By == answer.Job && note.At <= answer.Start {
			victims = append(victims, Victim{note.Job, note.Mode, note.At, note.Until})
		}
	}
	return victims
}

// newDelays returns nil if no running job would keep its room for a while after it is chosen as a victim.
func newDelays(state *cluster.State) map[alloc.Class][]trace.Reason {
	if !state.Setup().Policy.Preempt.Ranked() {
		return nil
	}
	for _, job := range state.Running() {
		if terms := state.PreemptTerms(job.Spec, job.Allocation.Queue); terms.Grace > 0 || cluster.Later(job.Start, terms.Exempt) > state.Now() {
			return map[alloc.Class][]trace.Reason{}
		}
	}
	return nil
}

// preemptionDelays returns a reason for each victim that a job would have to wait for
// with no job ahead of it, the last to go first.
func (in *inquiry) preemptionDelays(ref cluster.Ref, assume alloc.Assume) []trace.Reason {
	if in.delays == nil {
		return nil
	}
	key := in.allocator.ClassOf(ref, assume)
	if delays, known := in.delays[key]; known {
		return delays
	}
	find := in.allocator.Victims
	if !in.fits(ref, assume) {
		find = in.allocator.VictimsOnceNotExempt
	}
	victims := slices.DeleteFunc(find(ref, assume), func(v alloc.Victim) bool { return v.Gone <= in.state.Now() && v.ExemptUntil <= in.state.Now() })
	slices.SortStableFunc(victims, func(a, b alloc.Victim) int { return cmp.Compare(b.Gone, a.Gone) })
	var delays []trace.Reason
	for _, victim := range victims {
		delays = append(delays, victim.Reason(in.state))
	}
	in.delays[key] = delays
	return delays
}

func (in *inquiry) delayingVictims(obstacle Obstacle) (blockers []Blocker) {
	for _, reason := range obstacle.Reasons {
		id, _ := cluster.ParseJobID(reason.By) // it was spelt from one
		if ref, err := in.state.FindOne(id); err == nil {
			blockers = append(blockers, jobBlocker(in.state, ref, IsPreempted, hostsOf(in.state.Job(ref).Allocation)))
		}
	}
	return blockers
}
