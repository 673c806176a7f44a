package resreq

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Of returns the Requirement of one Single, or nil if that asks for nothing.
func Of(s Single) *Requirement { return ofTerms([]Term{{Members: []Member{{Single: s}}}}) }

func ofTerms(terms []Term) *Requirement {
	if len(terms) == 1 && !terms[0].Compound && terms[0].Members[0].isEmpty() {
		return nil
	}
	return &Requirement{terms}
}

func (s Single) isEmpty() bool {
	return s.Select == nil && len(s.Order)+len(s.Usage)+len(s.Same) == 0 &&
		s.Span == Span{} && s.Units == ComputeUnits{} && s.Place == Place{}
}

// Map returns a copy of r with every member of every term changed. Each Single
// that change is given has slices of its own. Nil counts as one empty Single.
func (r *Requirement) Map(change func(Single) Single) *Requirement {
	if r == nil {
		return Of(change(Single{}))
	}
	terms := slices.Clone(r.Terms)
	for t := range terms {
		members := slices.Clone(terms[t].Members)
		for m := range members {
			s := members[m].Single
			s.Order, s.Usage, s.Same = slices.Clone(s.Order), slices.Clone(s.Usage), slices.Clone(s.Same)
			members[m].Single = change(s)
		}
		terms[t].Members = members
	}
	return ofTerms(terms)
}

// Under returns s with each rusage item, span, order, same and cu that it
// lacks taken from defaults, whose select is added to its own. Asking for a
// kind of a resource, such as gpu.a100, counts as naming the resource.
func (s Single) Under(defaults Single) Single {
	s.Select = And(s.Select, defaults.Select)
	own := s.Usage
	for _, usage := range defaults.Usage {
		if !slices.ContainsFunc(own, usage.Covers) {
			s.Usage = append(slices.Clip(s.Usage), usage)
		}
	}
	if len(s.Order) == 0 {
		s.Order = defaults.Order
	}
	if len(s.Same) == 0 {
		s.Same = defaults.Same
	}
	s.Span = cmp.Or(s.Span, defaults.Span)
	s.Units = cmp.Or(s.Units, defaults.Units)
	return s
}

// Size returns a job's range of tasks, given the range that it states (0, 0
// for none). If every term counts all its members, the range spans their sums.
// Otherwise it is the size of the terms that leave theirs open: the stated
// one, or the least that will do. A stated size that excludes a term is an error.
func (r *Requirement) Size(low, high int) (int, int, error) {
	stated := low > 0 || high > 0
	low = max(low, 1)
	high = max(high, low)
	if r == nil {
		return low, high, nil
	}
	var sums, floors []int
	for _, term := range r.Terms {
		tasks, open := term.leastTasks()
		switch {
		case tasks > maxCount:
			return 0, 0, fmt.Errorf("the requirement's members have more than %d tasks", maxCount)
		case stated && open && tasks > high:
			return 0, 0, fmt.Errorf("the requirement's members need at least %d tasks, but the job has %s", tasks, taskRange(low, high))
		case stated && !open && (tasks < low || tasks > high):
			return 0, 0, fmt.Errorf("the requirement's members add up to %d tasks, but the job has %s", tasks, taskRange(low, high))
		case open:
			floors = append(floors, tasks)
		default:
			sums = append(sums, tasks)
		}
	}
	switch {
	case len(floors) == 0:
		return slices.Min(sums), slices.Max(sums), nil
	case stated:
		return max(low, slices.Min(floors)), high, nil
	}
	return slices.Max(floors), slices.Max(floors), nil
}

// leastTasks adds up the members' counts. A member with no count adds one, and makes the size open.
func (t Term) leastTasks() (tasks int, open bool) {
	for _, member := range t.Members {
		tasks += max(member.Count, 1)
		open = open || member.Count == 0
	}
	return tasks, open
}

func taskRange(low, high int) string {
	if low == high {
		return fmt.Sprint(low)
	}
	return fmt.Sprintf("%d-%d", low, high)
}

// Covers reports whether another item is for the same resource, or for a kind of it, as gpu.a100 is of gpu.
func (u Usage) Covers(other Usage) bool {
	return other.Resource == u.Resource || strings.HasPrefix(other.Resource, u.Resource+".")
}
