package cluster

import "slices"

// A singleton waits for every earlier, unfinished job of its user and name. It
// is given a condition on each of them only as far back as the singleton before
// it, which waits for the rest. A chain then has one condition for each job.
// The Singleton condition stays, always met, to mark the jobs that pass the wait on.

func isSingleton(c Condition) bool { return c.Kind == Singleton }

func (s *JobSpec) isSingleton() bool {
	return s.After != nil && slices.ContainsFunc(s.After.Conditions, isSingleton)
}

func (s *State) anySingleton(refs []Ref) bool {
	return slices.ContainsFunc(refs, func(ref Ref) bool { return s.Job(ref).Spec.isSingleton() })
}

// linkSingletons gives each waiting singleton the conditions that it lacks. It
// must run when one is added, and when one stops waiting without having started.
func (s *State) linkSingletons() {
	// A series is the jobs of one user and name, which are visited in the order of their ids.
	type series struct {
		awaited []Condition // what the next singleton must wait for, besides latest
		latest  int64       // the number of the last unfinished job seen; -1 before the first
		covers  bool        // latest waits for all of awaited, so it is enough to wait for latest
	}
	type key struct{ user, name string }
	all := map[key]*series{}
	for ref := range Ref(s.Len()) {
		if job := s.Job(ref); job.Waits() && job.Spec.isSingleton() {
			all[key{job.Spec.User, job.Spec.Name}] = &series{latest: -1}
		}
	}
	var old, linked *JobSpec // the last spec before and after linking, which the elements of an array share
	for ref, job := range s.Jobs() {
		spec := job.Spec
		one := all[key{spec.User, spec.Name}]
		if one == nil || job.Ended() {
			continue
		}
		if one.latest >= 0 && one.latest != spec.ID {
			if one.covers {
				one.awaited = one.awaited[:0]
			}
			one.awaited, one.covers = append(one.awaited, Condition{AfterAny, WholeJob(one.latest)}), false
		}
		if one.latest = spec.ID; !job.Waits() || !spec.isSingleton() {
			continue
		}
		if spec != old {
			old, linked = spec, spec.waitingFor(one.awaited)
		}
		if linked != spec {
			s.jobs.Edit(int(ref)).Spec = linked
		}
		one.covers = one.covers || !spec.After.Either
	}
}

// waitingFor adds conditions to a singleton's spec. It returns a copy, or the spec itself if that has them all.
func (s *JobSpec) waitingFor(awaited []Condition) *JobSpec {
	conditions := slices.Clone(s.After.Conditions)
	if s.After.Either && len(awaited) > 0 {
		// A dependency cannot say "that, or all of these", so the latest stands for them all.
		conditions, awaited = slices.DeleteFunc(conditions, isSingleton), awaited[len(awaited)-1:]
	}
	has := make(map[Condition]bool, len(conditions))
	for _, c := range conditions {
		has[c] = true
	}
	for _, c := range awaited {
		if !has[c] {
			conditions = append(conditions, c)
		}
	}
	if slices.Equal(conditions, s.After.Conditions) {
		return s
	}
	changed := *s
	changed.After = &Dependency{conditions, s.After.Either}
	return &changed
}
