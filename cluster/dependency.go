package cluster

import "slices"

// A Dependency is what must have happened before a job may start.
type Dependency struct {
	Conditions []Condition
	Either     bool // one condition is enough
}

// A Condition waits for one job, or for all the elements of an array. A condition
// on an unknown job is never met.
type Condition struct {
	Kind ConditionKind
	Job  JobID
}

// A ConditionKind is what a Condition waits for.
type ConditionKind uint8

// The kinds, as ConditionNames spells them. A Singleton is itself always met: the job
// waits through the AfterAny conditions that it is given on earlier jobs of its user and name.
const (
	AfterOK ConditionKind = iota
	AfterAny
	AfterNotOK
	AfterStart
	Singleton
)

// ConditionNames lists the spelling of each ConditionKind, by value.
func ConditionNames() []string { return []string{"ok", "any", "notok", "start", "singleton"} }

func (k ConditionKind) String() string { return ConditionNames()[k] }

// Fulfilment is the verdict on a Condition or a Dependency.
type Fulfilment uint8

// A dependency that has Failed can never be met.
const (
	Met Fulfilment = iota
	Unmet
	Failed
)

// Judge says whether a condition is met, and if not, names a job in its way,
// or NoJob if the condition's job is unknown.
func (s *State) Judge(c Condition) (Fulfilment, Ref) {
	if c.Kind == Singleton {
		return Met, NoJob
	}
	known, anyFailed, last := false, false, NoJob
	for ref := range s.Elements(c.Job) {
		job := s.Job(ref)
		known, last = true, ref
		failed := job.State == Cancelled || job.State == Done && job.Spec.Fails
		switch {
		case job.Waits(), c.Kind != AfterStart && (!job.Ended() || job.State == Completing):
			return Unmet, ref
		case c.Kind == AfterOK && failed:
			return Failed, ref
		}
		anyFailed = anyFailed || failed
	}
	if !known || c.Kind == AfterNotOK && !anyFailed {
		return Failed, last
	}
	return Met, NoJob
}

// JudgeAll combines the conditions of a dependency, which may be nil.
func (s *State) JudgeAll(d *Dependency) Fulfilment {
	if d == nil || len(d.Conditions) == 0 {
		return Met
	}
	best, worst := Failed, Met
	for _, c := range d.Conditions {
		verdict, _ := s.Judge(c)
		best, worst = min(best, verdict), max(worst, verdict)
	}
	if d.Either {
		return best
	}
	return worst
}

// WaitsForAStart reports whether another job's start, and so a session, can meet the dependency, which may be nil.
func (d *Dependency) WaitsForAStart() bool {
	return d != nil && slices.ContainsFunc(d.Conditions, func(c Condition) bool { return c.Kind == AfterStart })
}
