package study

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/alloc/sim/stats"
	"github.com/whypend/whypend/cluster"
)

// MaxRows is the most runs in one sweep.
const MaxRows = 1_000_000

// An Axis is a setting, and the values that a sweep gives it.
type Axis struct {
	Name   string   `json:"name"`
	Values []string `json:"values"`
}

// A Grid is every combination of its axes' values, once for each seed. Its rows
// count from 0; the seed changes fastest, then the last axis.
type Grid struct {
	Axes  []Axis   `json:"axes"`
	Seeds []uint64 `json:"seeds"` // with none, the source's own
}

// Check refuses a grid that is empty or too large.
func (g Grid) Check() error {
	rows := g.repeats()
	for _, axis := range g.Axes {
		if len(axis.Values) == 0 {
			return fmt.Errorf("%s has no values", axis.Name)
		}
		rows = min(rows*len(axis.Values), MaxRows+1)
	}
	if rows > MaxRows {
		return fmt.Errorf("more than the limit of %d runs in a sweep", MaxRows)
	}
	return nil
}

func (g Grid) repeats() int { return max(1, len(g.Seeds)) }

// Len returns the number of rows.
func (g Grid) Len() int {
	rows := g.repeats()
	for _, axis := range g.Axes {
		rows *= len(axis.Values)
	}
	return rows
}

// Point returns a row's value on each axis, and its seed, which may be nil.
func (g Grid) Point(row int) (values []string, seed *uint64) {
	if len(g.Seeds) > 0 {
		seed = new(g.Seeds[row%len(g.Seeds)])
	}
	values, row = make([]string, len(g.Axes)), row/g.repeats()
	for i, axis := range slices.Backward(g.Axes) {
		values[i], row = axis.Values[row%len(axis.Values)], row/len(axis.Values)
	}
	return values, seed
}

// A Row is the figures of one run.
type Row struct {
	Row int `json:"row"`
	stats.Figures
}

// A Sweep runs rows of a grid.
type Sweep struct {
	Trial
	// Prepare returns the state that a row starts from. It is called concurrently.
	Prepare func(row int) (*cluster.State, error)
	// Finished is handed each row as it ends: one at a time, in no fixed order.
	Finished func(Row) error
}

// Run runs some rows side by side. After a failure it begins no more.
func (s Sweep) Run(rows []int, options alloc.Options) error {
	var mutex sync.Mutex
	var failed atomic.Bool
	runRow := func(row int, options alloc.Options) error {
		state, err := s.Prepare(row)
		if err != nil {
			return err
		}
		report, err := s.run(state, options)
		if err != nil {
			return err
		}
		mutex.Lock()
		defer mutex.Unlock()
		return s.Finished(Row{row, report.Figures})
	}
	return each("sweep", len(rows), options, func(i int, options alloc.Options) error {
		if failed.Load() {
			return nil
		}
		err := runRow(rows[i], options)
		if err != nil && !errors.Is(err, pool.ErrPaused) {
			failed.Store(true)
		}
		return err
	})
}

// An Estimate is a mean over seeds, and half the width of its 95% confidence
// interval, which a single seed does not give.
type Estimate struct {
	Mean   float64  `json:"mean"`
	Margin *float64 `json:"margin"`
}

// A Summary is the runs of one combination of settings, averaged over the seeds.
type Summary struct {
	Values      []string `json:"values"`
	Runs        int      `json:"runs"`
	Jobs        Estimate `json:"jobs"`
	Pending     Estimate `json:"pending"`
	MeanWait    Estimate `json:"mean_wait"`
	P95Wait     Estimate `json:"p95_wait"`
	Slowdown    Estimate `json:"mean_bounded_slowdown"`
	Utilization Estimate `json:"utilization"`
}

// Summarize averages all the rows of the grid, which must be in order.
func (g Grid) Summarize(rows []Row) []Summary {
	var summaries []Summary
	for runs := range slices.Chunk(rows, g.repeats()) {
		values, _ := g.Point(runs[0].Row)
		summaries = append(summaries, Summary{
			Values:      values,
			Runs:        len(runs),
			Jobs:        estimate(runs, func(r Row) float64 { return float64(r.Jobs) }),
			Pending:     estimate(runs, func(r Row) float64 { return float64(r.Pending) }),
			MeanWait:    estimate(runs, func(r Row) float64 { return r.MeanWait }),
			P95Wait:     estimate(runs, func(r Row) float64 { return float64(r.P95Wait) }),
			Slowdown:    estimate(runs, func(r Row) float64 { return r.Slowdown }),
			Utilization: estimate(runs, func(r Row) float64 { return r.Utilization }),
		})
	}
	return summaries
}

// estimate averages a figure over some runs. The conversion of each square forbids
// a fused multiply-add, which would give other results on some processors.
func estimate(runs []Row, figure func(Row) float64) Estimate {
	n := float64(len(runs))
	var sum, squares float64
	for _, run := range runs {
		sum += figure(run)
	}
	e := Estimate{Mean: sum / n}
	for _, run := range runs {
		off := figure(run) - e.Mean
		squares += float64(off * off)
	}
	if len(runs) > 1 {
		e.Margin = new(studentT(len(runs)-1) * math.Sqrt(squares/(n-1)/n))
	}
	return e
}

// studentT returns the two-sided 95% point of Student's t, to within 0.002:
// from a table, and past it from the first terms of its series in 1/freedom.
func studentT(freedom int) float64 {
	table := [...]float64{12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228, 2.201, 2.179}
	if freedom <= len(table) {
		return table[freedom-1]
	}
	return 1.95996 + (2.3723+2.8225/float64(freedom))/float64(freedom)
}
