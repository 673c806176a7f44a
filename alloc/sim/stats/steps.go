package stats

import (
	"cmp"
	"slices"
)

// A Step is a value that holds from a time until the next Step.
type Step struct{ At, Value int64 }

// Steps is an amount against time, exactly. The times ascend.
type Steps []Step

// Peak returns the first step of the greatest value. There must be a step.
func (s Steps) Peak() Step {
	return slices.MaxFunc(s, func(a, b Step) int { return cmp.Compare(a.Value, b.Value) })
}

// A span is an amount that counts from one time up to another.
type span struct{ from, to, amount int64 }

// PendingSteps returns the number of pending jobs over the Interval, and at its end.
func (r *Report) PendingSteps() Steps {
	return append(addUp(r.waits, r.Interval), Step{r.To, int64(r.Pending)})
}

// BusySteps returns the slots in use over the Interval.
func (r *Report) BusySteps() Steps { return addUp(r.runs, r.Interval) }

func addUp(spans []span, over Interval) Steps {
	changes := make(Steps, 0, 2*len(spans))
	for _, s := range spans {
		if over.Overlap(s.from, s.to) > 0 {
			changes = append(changes, Step{max(s.from, over.From), s.amount}, Step{s.to, -s.amount})
		}
	}
	slices.SortFunc(changes, func(a, b Step) int { return cmp.Compare(a.At, b.At) })
	steps := Steps{{over.From, 0}}
	for _, change := range changes {
		switch last := &steps[len(steps)-1]; {
		case change.At == last.At:
			last.Value += change.Value
		case change.At < over.To:
			steps = append(steps, Step{change.At, last.Value + change.Value})
		}
	}
	return slices.CompactFunc(steps, func(a, b Step) bool { return a.Value == b.Value })
}

// means averages some spans over equal parts of an interval, in multiples of a unit.
func means(spans []span, over Interval, parts int, unit int64) []float64 {
	series := NewSeries(over, parts)
	for _, s := range spans {
		series.Add(s.from, s.to, s.amount)
	}
	return series.Means(unit)
}
