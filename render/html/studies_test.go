package html

import (
	"io"
	"testing"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/sim/stats"
	"github.com/whypend/whypend/alloc/study"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render/measure"
)

func TestAComparisonConcludes(t *testing.T) {
	// On two hosts the waits are 0, 0 and 1h; on one they are 0, 1h and 2h.
	jobs := []cluster.JobRecord{record(1, "ana", 8, hour, hour), record(2, "ana", 8, hour, hour), record(3, markup, 8, hour, hour)}
	state := load(t, site(2, jobs...)).State()
	trial := study.Trial{Until: day, Measure: stats.Options{Warmup: 600}}
	outcomes, err := study.Compare([]study.Variant{{State: state}, {Name: markup, State: load(t, site(1, jobs...)).State()}}, trial, alloc.Options{})
	must(t, err)
	b := open(t, desktop, func(w io.Writer) error {
		return WriteComparison(w, "lab", state.Setup(), measure.Comparison{Variants: outcomes, Trial: &trial})
	})
	b.says("#conclusions", "(1) "+markup+": the mean wait rises from 20m to 1h (+200%)", "User "+markup+" loses most: a mean wait of 2h instead of 1h.")
	b.says("#about", "simulation", "stopped at 1d (--until)", "first 10m are left out (--warmup)")
	b.says("th", "|as is|(1)|change")
	b.says("td", "mean wait|20m|1h|+40m (+200%)", "used|75.0%|100.0%|+25.0 points")
	b.says("#terms dt", "as is", "change", "p95", "slowdown", "used")
	b.says("#pending .peak", "as is: the peak is 1 job, at 1h.", "(1): the peak is 2 jobs, at 1h.")
	b.expect(`[document.images.length, all("path.mean").length, all("path.highest").length]`, "0,4,4")
}

func TestASweepConcludes(t *testing.T) {
	grid := study.Grid{Axes: []study.Axis{{Name: "backfill", Values: []string{"none", markup}}}, Seeds: []uint64{1, 2}}
	var rows []study.Row
	for i, wait := range []float64{600, 620, 300, 310} {
		rows = append(rows, study.Row{Row: i, Figures: stats.Figures{Waits: stats.Waits{Jobs: 1, MeanWait: wait}}})
	}
	sweep := measure.Sweep{Grid: grid, Rows: len(rows), Means: grid.Summarize(rows), Trial: &study.Trial{Until: cluster.Forever}}
	b := open(t, phone, func(w io.Writer) error { return WriteSweep(w, "lab", &cluster.Setup{}, sweep) })
	b.says("#conclusions", "shortest with backfill="+markup+": 5m5s ±1m4s", "intervals do not overlap")
	b.says("#about", "4 runs", "to its last event, with no warm-up")
	b.says("td", "5m5s ±1m4s|-5m5s (-50%)")
	b.expect(`[document.images.length, all(".bars u").length, document.documentElement.scrollWidth <= innerWidth]`, "0,2,true")
}
