package html

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/whypend/whypend/alloc/sim/stats"
	"github.com/whypend/whypend/alloc/study"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/render"
)

// The size of a plot, without its labels, in the units of its SVG; page.html's
// viewBoxes leave room around it. colours is how many page.css has.
const (
	plotWidth  = 1000
	plotHeight = 130
	colours    = 8
)

// A px is a coordinate, which prints to a tenth.
type px float64

func (p px) String() string { return strconv.FormatFloat(math.Round(float64(p)*10)/10, 'f', -1, 64) }

// scaled returns the coordinate of a part of a whole that is so long.
func scaled(part, whole float64, length px) px { return px(part * float64(length) / whole) }

type tick struct {
	At    px
	Label string
}

// A timeAxis spreads an interval, which is not empty, over the plot's width.
type timeAxis struct {
	stats.Interval
	epoch int64
}

func (a timeAxis) x(at int64) px {
	return scaled(float64(min(max(at, a.From), a.To)-a.From), float64(a.Length()), plotWidth)
}

// Ticks marks round times, eight at most.
func (a timeAxis) Ticks() []tick {
	const minute, hour, day, most = 60, 3600, 24 * 3600, 8
	step := int64(50 * day)
	steps := []int64{1, 5, 15, minute, 5 * minute, 15 * minute, 30 * minute, hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour, day, 2 * day, 5 * day, 10 * day, 20 * day}
	if i := slices.IndexFunc(steps, func(s int64) bool { return s*most >= a.Length() }); i >= 0 {
		step = steps[i]
	}
	for step*most < a.Length() {
		step *= 2
	}
	var ticks []tick
	for at := (a.From+a.epoch)/step*step - a.epoch; at <= a.To; at += step {
		label, date := units.Duration(at), time.Unix(a.epoch+at, 0).UTC()
		switch {
		case a.epoch == 0:
		case step >= day:
			label = date.Format(time.DateOnly)
		case step >= minute:
			label = date.Format("Jan 2 15:04")
		default:
			label = date.Format(time.TimeOnly)
		}
		if at >= a.From {
			ticks = append(ticks, tick{a.x(at), label})
		}
	}
	return ticks
}

// A lineChart is some series against time.
type lineChart struct {
	Title  string
	Axis   timeAxis
	Levels []tick
	Lines  []line
	Strips []strip
}

type line struct {
	Colour int
	Path   string
	Filled bool
}

// A strip is an upright band of a chart, with what hovering over it tells.
type strip struct {
	X, Width px
	Tip      string
}

// timeCharts draws utilization and queue length, if any time has passed, on an axis that it widens to fit.
func timeCharts(runs []study.Outcome, axis timeAxis) []lineChart {
	longest, passed := 0.0, false
	for _, run := range runs {
		axis.From, axis.To = min(axis.From, run.Report.From), max(axis.To, run.Report.To)
		passed = passed || run.Report.Length() > 0
		for _, queued := range run.Report.Queued {
			longest = max(longest, queued)
		}
	}
	if !passed {
		return nil
	}
	return []lineChart{
		newLineChart("Utilization", axis, runs, 1, func(r *stats.Report) []float64 { return r.Busy },
			func(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }),
		newLineChart("Pending jobs", axis, runs, roundUp(longest), func(r *stats.Report) []float64 { return r.Queued },
			func(jobs float64) string { return px(jobs).String() }),
	}
}

// roundUp returns a round, even number that is no less than x.
func roundUp(x float64) float64 {
	for scale := 1.0; ; scale *= 10 {
		for _, n := range []float64{2, 4, 6, 8, 10} {
			if n*scale >= x {
				return n * scale
			}
		}
	}
}

func newLineChart(title string, axis timeAxis, runs []study.Outcome, top float64, series func(*stats.Report) []float64, spell func(float64) string) lineChart {
	y := func(value float64) px { return plotHeight - scaled(min(value, top), top, plotHeight) }
	c := lineChart{Title: title, Axis: axis, Levels: []tick{{y(0), spell(0)}, {y(top / 2), spell(top / 2)}, {y(top), spell(top)}}}
	for i, run := range runs {
		var path strings.Builder
		values := series(run.Report)
		fmt.Fprintf(&path, "M%v %v", axis.x(run.Report.From), y(0))
		for part, value := range values {
			fmt.Fprintf(&path, "V%vH%v", y(value), axis.x(run.Report.From+run.Report.Length()*int64(part+1)/int64(len(values))))
		}
		c.Lines = append(c.Lines, line{i % colours, fmt.Sprintf("%sV%v", &path, y(0)), len(runs) == 1})
	}
	parts := min(SeriesParts, axis.Length())
	for part := range parts {
		from, to := axis.From+axis.Length()*part/parts, axis.From+axis.Length()*(part+1)/parts
		tip := "from " + render.When(from, axis.epoch)
		for _, run := range runs {
			if r, middle := run.Report, (from+to)/2; r.From <= middle && middle < r.To {
				tip += "\n" + strings.TrimSpace(run.Name+"  "+spell(series(r)[(middle-r.From)*int64(len(series(r)))/r.Length()]))
			}
		}
		c.Strips = append(c.Strips, strip{axis.x(from), axis.x(to) - axis.x(from), tip})
	}
	return c
}

// A barChart is the distribution of waits.
type barChart struct {
	Labels []tick
	Bars   []bar
}

type bar struct {
	X, Y, Width, Height, Middle px
	Colour                      int
	Value, Tip                  string
}

func newBarChart(runs []study.Outcome) *barChart {
	const fill, labelled = 0.8, 3 // of a bin's width; the most bars in one that have room for their figures
	c, bins, most := &barChart{}, runs[0].Report.Distribution, 1
	for _, run := range runs {
		for _, bin := range run.Report.Distribution {
			most = max(most, bin.Jobs)
		}
	}
	binWidth := px(plotWidth) / px(len(bins))
	width := binWidth * fill / px(len(runs))
	for i := range bins {
		middle, label := scaled(float64(i)+0.5, 1, binWidth), binLabel(bins, i)
		c.Labels = append(c.Labels, tick{middle, label})
		for n, run := range runs {
			jobs := run.Report.Distribution[i].Jobs
			height, x := scaled(float64(jobs), float64(most), plotHeight), middle+scaled(float64(2*n-len(runs)), 2, width)
			b := bar{x, plotHeight - height, width, height, x + width/2, n % colours, "", strings.TrimSpace(run.Name + "  " + label + ": " + render.Count(jobs, "job"))}
			if len(runs) <= labelled {
				b.Value = strconv.Itoa(jobs)
			}
			c.Bars = append(c.Bars, b)
		}
	}
	return c
}

func binLabel(bins []stats.Bin, i int) string {
	switch i {
	case 0:
		return "no wait"
	case len(bins) - 1:
		return units.Duration(bins[i].From) + " or more"
	}
	return units.Duration(bins[i].From) + " to " + units.Duration(bins[i+1].From)
}
