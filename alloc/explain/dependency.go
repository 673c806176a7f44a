package explain

import (
	"cmp"
	"maps"
	"slices"

	"github.com/whypend/whypend/alloc/internal/forecast"
	"github.com/whypend/whypend/cluster"
)

// A Link is a job that another depends on.
type Link struct {
	Condition cluster.Condition
	Job       cluster.Ref // NoJob if it is unknown
	Cause     Cause       // if it is pending
	Cycle     bool        // it is already in the chain
}

// chain follows a job's dependency to the job that really waits.
func (in *inquiry) chain(ref cluster.Ref) (chain []Link) {
	seen := map[cluster.Ref]bool{ref: true}
	var everyone *inquiry // the subject's own trial stops at the subject
	for {
		link, found := in.decidingLink(in.state.Job(ref).Spec.After)
		if !found {
			return chain
		}
		link.Cause, link.Cycle = Ready, seen[link.Job]
		if link.Job != cluster.NoJob && in.state.Job(link.Job).State == cluster.Pending {
			if everyone == nil {
				var err error
				everyone, err = inquire(in.state, in.options, cluster.NoJob, nil)
				if err != nil {
					in.err = cmp.Or(in.err, err)
					return chain
				}
			}
			link.Cause = causeOf(everyone.obstacles(link.Job))
		}
		chain = append(chain, link)
		if link.Cycle || link.Cause != Dependency {
			return chain
		}
		ref, seen[link.Job] = link.Job, true
	}
}

// rootOf explains the last job of a chain, or returns nil if that does not wait.
func (in *inquiry) rootOf(chain []Link) *Answer {
	if len(chain) == 0 {
		return nil
	}
	last := chain[len(chain)-1]
	if last.Cycle || last.Cause == Ready || last.Cause == Dependency {
		return nil
	}
	own, root, err := findCause(in.state, last.Job, in.options)
	if err != nil {
		in.err = cmp.Or(in.err, err)
		return nil
	}
	own.describeCause(root)
	own.describeWait(root, forecast.Future{})
	in.err = cmp.Or(in.err, own.err)
	return root
}

// decidingLink returns the unmet condition that should be met last, or first if any one will do.
func (in *inquiry) decidingLink(after *cluster.Dependency) (Link, bool) {
	var unmet []Link
	for _, condition := range after.Conditions {
		if verdict, awaited := in.state.Judge(condition); verdict != cluster.Met {
			unmet = append(unmet, Link{Condition: condition, Job: awaited})
		}
	}
	byTime := func(a, b Link) int { return cmp.Compare(in.metBy(a), in.metBy(b)) }
	switch {
	case len(unmet) == 0:
		return Link{}, false
	case after.Either:
		return slices.MinFunc(unmet, byTime), true
	}
	return slices.MaxFunc(unmet, byTime), true
}

// metBy ranks conditions: those on running jobs by their ends, then those on
// jobs that have yet to start, then those that cannot be met.
func (in *inquiry) metBy(link Link) int64 {
	switch {
	case in.inVain(link.Condition):
		return cluster.Forever + 1
	case in.state.Job(link.Job).State == cluster.Running:
		return in.state.Job(link.Job).End
	}
	return cluster.Forever
}

// A dependencyState is how far dependsInVain has got with one job.
type dependencyState uint8

const (
	unjudged dependencyState = iota
	beingJudged
	inCycle // it is being judged, and a job that it depends on has led back to it
	neverMet
	mayBeMet
)

// dependsInVain reports whether a job's dependency has failed, is on a job that never starts, or is a cycle.
//
// A job that is reached again while it is being judged is assumed never to start. Where one of several
// conditions will do, that can prove wrong, and the results that may rest on it are then forgotten.
func (p *prober) dependsInVain(ref cluster.Ref) bool {
	after := p.state.Job(ref).Spec.After
	if after == nil {
		return false
	}
	switch known := p.dependencies[ref]; known {
	case beingJudged, inCycle:
		p.dependencies[ref] = inCycle
		return true
	case neverMet, mayBeMet:
		return known == neverMet
	case unjudged:
		p.dependencies[ref] = beingJudged
	}
	if p.allInVain(after) {
		p.dependencies[ref] = neverMet
		return true
	}
	if p.dependencies[ref] == inCycle {
		maps.DeleteFunc(p.dependencies, func(_ cluster.Ref, known dependencyState) bool { return known == neverMet })
	}
	p.dependencies[ref] = mayBeMet
	return false
}

// allInVain reports whether there is no way to meet a dependency.
func (p *prober) allInVain(after *cluster.Dependency) bool {
	if after.Either {
		return !slices.ContainsFunc(after.Conditions, func(c cluster.Condition) bool { return !p.inVain(c) })
	}
	return slices.ContainsFunc(after.Conditions, p.inVain)
}

func (p *prober) inVain(condition cluster.Condition) bool {
	verdict, awaited := p.state.Judge(condition)
	return verdict == cluster.Failed || verdict == cluster.Unmet && p.neverStarts(awaited)
}

// awaitsOneThatMayStart reports whether a job depends on one that neverStarts and yet needsForecast.
func (p *prober) awaitsOneThatMayStart(ref cluster.Ref) bool {
	if mayStart, known := p.awaitedMayStart[ref]; known {
		return mayStart
	}
	p.awaitedMayStart[ref] = false // a job in a cycle never starts
	mayStart := slices.ContainsFunc(p.state.Job(ref).Spec.After.Conditions, func(c cluster.Condition) bool {
		verdict, awaited := p.state.Judge(c)
		return verdict == cluster.Unmet && p.neverStarts(awaited) && p.needsForecast(awaited)
	})
	p.awaitedMayStart[ref] = mayStart
	return mayStart
}
