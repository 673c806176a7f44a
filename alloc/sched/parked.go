package sched

import (
	"iter"

	"github.com/whypend/whypend/cluster"
)

// parking keeps out of the line the jobs that wait for the end of one that has
// not even started. Otherwise each session would look at every link of a chain,
// and a forecast of the chain would be quadratic.
type parking struct {
	waitingFor map[cluster.Ref][]entry
	released   []entry // go back into the line at the next session
	cancelled  int     // the state's count of cancelled jobs, when a job was last parked
}

// pendingBlocker returns a pending job that must start and end before a job's dependency is met, or NoJob.
func pendingBlocker(state *cluster.State, job *cluster.Job) cluster.Ref {
	after := job.Spec.After
	if after == nil || after.Either {
		return cluster.NoJob
	}
	for _, condition := range after.Conditions {
		verdict, awaited := state.Judge(condition)
		if verdict == cluster.Unmet && condition.Kind != cluster.AfterStart && state.Job(awaited).State == cluster.Pending {
			return awaited
		}
	}
	return cluster.NoJob
}

// park takes the job that peek returned out of the line, until another has started.
func (c *cursor) park(until cluster.Ref) {
	top, p := &c.open[0], &c.line.parked
	if p.waitingFor == nil {
		p.waitingFor = map[cluster.Ref][]entry{}
	}
	e := top.queue.jobs[top.at]
	p.waitingFor[until], p.cancelled = append(p.waitingFor[until], e), c.line.state.Count(cluster.Cancelled)
	c.line.takeOut(top.queue.band, e)
}

// release follows the start of a job.
func (p *parking) release(started cluster.Ref) {
	if waiting, found := p.waitingFor[started]; found {
		p.released = append(p.released, waiting...)
		delete(p.waitingFor, started)
	}
}

// all yields the jobs that are parked, in no order.
func (p *parking) all() iter.Seq[entry] {
	return func(yield func(entry) bool) {
		for _, waiting := range p.waitingFor {
			for _, e := range waiting {
				if !yield(e) {
					return
				}
			}
		}
	}
}

// unpark puts the jobs that have been released back in their places.
func (l *line) unpark() {
	if l.parked.cancelled != l.state.Count(cluster.Cancelled) {
		l.unparkAll() // a job that was awaited may have left without starting
	}
	for _, e := range l.parked.released {
		l.add(e.Waiting, e.place)
	}
	l.parked.released = l.parked.released[:0]
}

// unparkAll puts every parked job back, by reading the line anew.
func (l *line) unparkAll() {
	if len(l.parked.waitingFor)+len(l.parked.released) > 0 {
		l.clear()
	}
}
