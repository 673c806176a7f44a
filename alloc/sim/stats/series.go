package stats

// An Interval is the time from From up to To.
type Interval struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
}

// Length returns the interval's seconds.
func (v Interval) Length() int64 { return v.To - v.From }

// Overlap returns how many seconds of from..to lie in the interval.
func (v Interval) Overlap(from, to int64) int64 { return max(0, min(to, v.To)-max(from, v.From)) }

// area is an amount held for some seconds. Byte-seconds overflow an int64, so
// it is a float; the outer conversion forbids a fused multiply-add, which only
// some processors have.
func area(amount, seconds int64) float64 { return float64(float64(amount) * float64(seconds)) }

// ratio is 0 where there is nothing to divide by.
func ratio(sum, by float64) float64 {
	if by == 0 {
		return 0
	}
	return sum / by
}

// A Series averages amounts over equal parts of an interval.
type Series struct {
	Interval
	partial []float64 // area, from stretches that cover some of a part
	steps   []int64   // changes in the amount that covers whole parts
}

// NewSeries divides an interval into so many parts, or into its seconds if those are fewer.
func NewSeries(over Interval, parts int) *Series {
	parts = int(min(int64(parts), over.Length()))
	return &Series{over, make([]float64, parts), make([]int64, parts+1)}
}

func (s *Series) edge(part int64) int64 {
	parts := int64(len(s.partial))
	return s.From + (part*s.Length()+parts-1)/parts
}

func (s *Series) partAt(time int64) int64 {
	return (time - s.From) * int64(len(s.partial)) / s.Length()
}

// Add counts an amount from one time up to another, in constant time.
func (s *Series) Add(from, to, amount int64) {
	if from, to = max(from, s.From), min(to, s.To); from >= to || len(s.partial) == 0 {
		return
	}
	first, last := s.partAt(from), s.partAt(to-1)
	if first == last {
		s.partial[first] += area(amount, to-from)
		return
	}
	s.partial[first] += area(amount, s.edge(first+1)-from)
	s.partial[last] += area(amount, to-s.edge(last))
	s.steps[first+1] += amount
	s.steps[last] -= amount
}

// Means returns the time-average of each part, in multiples of a unit.
func (s *Series) Means(unit int64) []float64 {
	means := make([]float64, len(s.partial))
	var whole int64
	for i := range int64(len(means)) {
		whole += s.steps[i]
		means[i] = ratio(float64(whole)+s.partial[i]/float64(s.edge(i+1)-s.edge(i)), float64(unit))
	}
	return means
}
