package likely

import (
	"math"
	"math/rand/v2"
	"slices"
)

const (
	testMoments = 40
	// testedAtMost bounds the jobs of one moment, so that a few deep queues do not decide the score.
	testedAtMost = 50
)

// A Score says how near one kind of forecast came to the real waits.
type Score struct {
	Loss     float64 // the mean pinball loss of the three percentiles
	InRange  float64 // the share of real starts between the first and the last
	Within2x float64 // the share within a factor of two of the middle one
}

// A Backtest is the scores of three forecasts of the same jobs.
type Backtest struct {
	Summary
	Moments, Tested int
	Unanswered      int // of those tested: with too few cases for Likely, which is then Paper, as in why
	StillWaiting    int // left out, since their waits are not known

	Paper, History, Likely Score
}

// A trial is the forecasts for one job at one moment.
type trial struct {
	place                  int
	paper, history, likely Range
	answered               bool
}

// Test forecasts at moments of a history, each time from only what came before,
// and scores that. It calls proceed before each moment, and stops at its error.
func Test(h *History, proceed func(done, total int) error) (Backtest, error) {
	h.settle()
	b, span := Backtest{Summary: h.summary()}, h.until-h.from
	random := rand.New(rand.NewPCG(2, 0))
	// The first part is only to learn from. The last is for the tested jobs to start in.
	times := h.moments(h.from+min(span/2, Window), h.until-min(span/10, 7*day), testMoments, random)
	past := newReplay(h.site, h.rows, b.OneUser)
	for i, now := range times {
		if err := proceed(i, len(times)); err != nil {
			return b, err
		}
		m := past.advance(now)
		for _, t := range h.try(now, m.sample(1, testedAtMost, random)) {
			b.score(t, m.waiting[t.place].Start, now)
		}
	}
	b.Moments = len(times)
	for _, s := range []*Score{&b.Paper, &b.History, &b.Likely} {
		n := float64(max(b.Tested, 1))
		*s = Score{s.Loss / n, s.InRange / n, s.Within2x / n}
	}
	return b, nil
}

// try makes the three forecasts for some places of the line, from a history that ends at that moment.
func (h *History) try(now int64, chosen []bool) []*trial {
	known := h.asOf(now)
	lessons := Learn(known)
	m := newReplay(h.site, known.rows, lessons.OneUser).advance(now)
	played, byPlace := m.play(), map[int]*trial{}
	var trials []*trial
	for place, job := range m.waiting {
		if chosen[place] {
			wait := seconds(int(played[place][0]))
			paper := Range{wait, wait, wait}
			byPlace[place] = &trial{place: place, paper: paper, history: known.lookUp(job, m.now), likely: paper}
			trials = append(trials, byPlace[place])
		}
	}
	lessons.forecast(m, func(place int) bool { return chosen[place] }, func(place int, waits Range) {
		byPlace[place].likely, byPlace[place].answered = waits, true
	})
	return trials
}

// lookUp is the forecast to beat, which simulates nothing. It takes the latest
// like jobs that waited longer than this one has, and says how much longer.
func (h *History) lookUp(job *row, now int64) Range {
	const latest, enough, least = 200, 20, 5
	age := now - job.Eligible
	near := func(a, b int64) bool { return a <= 2*b && b <= 2*a }
	var waits []int64
	for _, like := range []func(*row) bool{
		func(r *row) bool {
			return r.Queue == job.Queue && near(r.Need.Slots, job.Need.Slots) && near(int64(r.Limit), int64(job.Limit))
		},
		func(r *row) bool { return r.Queue == job.Queue },
		func(*row) bool { return true },
	} {
		waits = waits[:0]
		for i := len(h.rows) - 1; i >= 0 && len(waits) < latest; i-- {
			if r := &h.rows[i]; r.Start != never && r.Start-r.Eligible > age && like(r) {
				waits = append(waits, r.Start-r.Eligible-age)
			}
		}
		if len(waits) >= enough {
			break
		}
	}
	if len(waits) < least {
		return Range{age / 20, age / 2, age * 2}
	}
	slices.Sort(waits)
	tenths := func(n int) int64 { return waits[min(len(waits), (n*(len(waits)+1)+9)/10)-1] }
	return Range{tenths(1), tenths(5), tenths(9)}
}

func (b *Backtest) score(t *trial, start, now int64) {
	if start == never {
		b.StillWaiting++
		return
	}
	b.Tested++
	if !t.answered {
		b.Unanswered++
	}
	b.Paper.add(t.paper, start-now)
	b.History.add(t.history, start-now)
	b.Likely.add(t.likely, start-now)
}

func (s *Score) add(forecast Range, wait int64) {
	var over [3]float64
	for i, level := range [...]float64{0.1, 0.5, 0.9} {
		over[i] = math.Log(float64(min(forecast[i], Longest)+slack) / float64(min(wait, Longest)+slack))
		s.Loss += max((1-level)*over[i], -level*over[i]) / 3
	}
	if over[0] <= 0 && over[2] >= 0 {
		s.InRange++
	}
	if math.Abs(over[1]) <= math.Ln2 {
		s.Within2x++
	}
}
