package html

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/alloc/sim/stats"
	"github.com/whypend/whypend/alloc/study"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/measure"
)

// The largest jobs are drawn one by one, until there are mostShapes or their
// text comes to shapeBytes. The rest become shading, of a fixed size.
const (
	mostShapes  = 8000
	shapeBytes  = 2_000_000
	shadeRows   = 120
	shadeLevels = 5
)

// A hostChart is hosts against time, with the jobs on them.
type hostChart struct {
	Axis         timeAxis
	Height, Box  px // of the plot; and with its labels
	Hosts        []tick
	Rules        string // a path of the lines between hosts
	Closed       []shape
	Shades       []shade
	Jobs         []shape
	Now, Future  px // where the future begins, and its width
	Legend       []string
	OthersOnShow bool // some users share the last colour
	Note         string

	state     *cluster.State
	rowHeight px
}

type shape struct {
	Path, Tip       string
	Job, User, Name string
	Colour          int
	Promised        bool
	Label           *point // where its id is written, if that fits
}

type point struct{ X, Y px }

type shade struct {
	Path    string
	Opacity float64
}

// newHostChart returns nil if there is nothing to draw.
func newHostChart(r Report) *hostChart {
	const tallestRow, tallest, labels = 26, 480, 40
	w := r.State.Hardware()
	c := &hostChart{Axis: timeAxis{chartInterval(r), r.View.Epoch}, state: r.State}
	if c.Axis.Length() == 0 || w.Len() == 0 {
		return nil
	}
	c.rowHeight = min(tallestRow, tallest/px(w.Len()))
	c.Height = c.top(uint(w.Len()))
	c.Box, c.Now = c.Height+labels, c.Axis.x(r.State.Now())
	c.Future = plotWidth - c.Now
	c.labelHosts()
	c.close()
	colour := map[string]int{}
	for i, user := range r.View.ByUser[:min(len(r.View.ByUser), colours)] {
		colour[user.Name], c.Legend = i+1, append(c.Legend, clip(user.Name))
	}
	c.OthersOnShow = len(r.View.ByUser) > colours
	blocks := c.blocks(r.Bars)
	layOut(blocks, w, c.rowHeight)
	area := func(b *block) float64 { return float64(b.Slots) * float64(c.Axis.Overlap(b.From, b.To)) }
	slices.SortStableFunc(blocks, func(a, b *block) int { return cmp.Compare(area(b), area(a)) })
	for size := 0; len(c.Jobs) < min(len(blocks), mostShapes) && size < shapeBytes; {
		b := blocks[len(c.Jobs)]
		s := c.shapeOf(b)
		s.Colour = (colour[r.State.Job(b.Job).Spec.User] + colours) % (colours + 1)
		// A name stands in an attribute too, and escaping can make it five times as long.
		c.Jobs, size = append(c.Jobs, s), size+len(s.Path)+len(s.Tip)+9*(len(s.User)+len(s.Name))
	}
	if rest := blocks[len(c.Jobs):]; len(rest) > 0 {
		c.shade(rest)
		c.Note = fmt.Sprintf("The %d largest runs are drawn one by one. The other %d are the grey shading, which the filter does not search.", len(c.Jobs), len(rest))
	}
	return c
}

// chartInterval is what the report covers, and then what the scheduler expects.
func chartInterval(r Report) stats.Interval {
	over, now := r.View.Interval, r.State.Now()
	if len(r.Bars) == 0 {
		return over
	}
	over.To = study.Horizon(now, r.Bars)
	if r.View.Length() == 0 {
		first := slices.MinFunc(r.Bars, func(a, b study.Bar) int { return cmp.Compare(a.From, b.From) }).From
		over.From = min(now, max(first, now-(over.To-now)/3))
	}
	return over
}

func (c *hostChart) top(host uint) px { return scaled(float64(host), 1, c.rowHeight) }

func (c *hostChart) labelHosts() {
	const lineHeight, widestLabel = 13, 14
	w := c.state.Hardware()
	every := uint(math.Ceil(float64(lineHeight / c.rowHeight)))
	if every > 2 {
		every *= 2
	}
	var rules strings.Builder
	for host := uint(0); host < uint(w.Len()); host += every {
		c.Hosts = append(c.Hosts, tick{c.top(host) + c.rowHeight/2, measure.Clip(w.Host(cluster.HostID(host)).Name, widestLabel)})
		fmt.Fprintf(&rules, "M0 %vh%d", c.top(host), plotWidth)
	}
	c.Rules = rules.String()
}

// close marks the hosts that are out of service now, and the reservations.
func (c *hostChart) close() {
	const mostBytes = 200_000
	w, size := c.state.Hardware(), 0
	add := func(hosts *bitset.BitSet, from, to int64, tip string) {
		var bands []band
		for host := range hosts.EachSet() {
			if last := len(bands) - 1; last >= 0 && c.top(host)-bands[last].bottom < 0.5 {
				bands[last].bottom = c.top(host + 1)
			} else {
				bands = append(bands, band{c.top(host), c.top(host + 1)})
			}
		}
		if len(bands) > 0 && from < to && size < mostBytes {
			s := shape{Path: c.path(from, to, bands), Tip: tip}
			c.Closed, size = append(c.Closed, s), size+len(s.Path)+5*len(tip)
		}
	}
	add(w.Present().Difference(w.Up()), c.state.Now(), c.Axis.To, "down or drained")
	for _, closure := range study.Closures(c.state, c.Axis.Interval) {
		add(c.state.ReservationHosts(closure.Reservation), closure.From, closure.To, "reservation "+clip(c.state.Setup().Reservations[closure.Reservation].Name))
	}
}

// blocks returns the past runs, and the bars of the present and the future.
func (c *hostChart) blocks(bars []study.Bar) []*block {
	var blocks []*block
	add := func(b study.Bar) {
		if c.Axis.Overlap(b.From, b.To) > 0 {
			blocks = append(blocks, &block{Bar: b})
		}
	}
	for ref, life := range stats.Lives(c.state) {
		job := c.state.Job(ref)
		for i, s := range life {
			if job.State == cluster.Running && i == len(life)-1 {
				s.To = job.Deadline
			}
			if s.Allocation != nil {
				add(study.Bar{Job: ref, From: s.From, To: s.To, Slots: s.Allocation.Slots, Allocation: s.Allocation})
			}
		}
	}
	for _, b := range bars {
		if b.Promised {
			add(b)
		}
	}
	return blocks
}

func (c *hostChart) path(from, to int64, bands []band) string {
	const thinnest = 0.3
	var path strings.Builder
	x := c.Axis.x(from)
	width := max(thinnest, c.Axis.x(to)-x)
	for _, b := range bands {
		fmt.Fprintf(&path, "M%v %vh%vv%vh-%vz", x, b.top, width, max(thinnest, min(1.5, c.rowHeight/8), b.bottom-b.top), width)
	}
	return path.String()
}

func (c *hostChart) shapeOf(b *block) shape {
	job := c.state.Job(b.Job)
	s := shape{Path: c.path(b.From, b.To, b.bands), Job: job.ID().String(), User: clip(job.Spec.User), Name: clip(job.Spec.Name), Promised: b.Promised}
	s.Label = c.labelAt(b, len(s.Job))
	hosts, verb, end := "any hosts", "ran", "to "+render.When(b.To, c.Axis.epoch)
	if b.Allocation != nil {
		hosts = clip(hostlist.Fold(c.state.Hardware().HostNames(b.Allocation)))
	}
	switch {
	case b.Promised:
		verb = "promised"
	case b.To > c.state.Now():
		verb = "may run"
	}
	if b.To >= cluster.Forever {
		end = "with no limit"
	}
	s.Tip = fmt.Sprintf("job %s (%s)\n%s on %s\n%s from %s %s, %s after submission", strings.TrimSpace(s.Job+" "+s.Name), s.User,
		render.Count(int(b.Slots), "slot"), hosts, verb, render.When(b.From, c.Axis.epoch), end, units.RoughDuration(b.From-job.Spec.Submit))
	return s
}

func (c *hostChart) labelAt(b *block, letters int) *point {
	const letterWidth, letterHeight = 7, 11
	left, right := c.Axis.x(b.From), c.Axis.x(b.To)
	for _, band := range b.bands {
		if right-left > px((letters+1)*letterWidth) && band.bottom-band.top > letterHeight {
			return &point{(left + right) / 2, (band.top + band.bottom) / 2}
		}
	}
	return nil
}

// shade draws how much of each cell of a grid some blocks cover.
func (c *hostChart) shade(blocks []*block) {
	const whole = 1000 // parts of a row's height
	rowHeight := c.Height / shadeRows
	var rows [shadeRows]*stats.Series
	for i := range rows {
		rows[i] = stats.NewSeries(c.Axis.Interval, SeriesParts)
	}
	for _, b := range blocks {
		for _, band := range b.bands {
			top, bottom := band.top/rowHeight, band.bottom/rowHeight
			for row := int(top); row < shadeRows && px(row) < bottom; row++ {
				rows[row].Add(b.From, b.To, int64((min(bottom, px(row+1))-max(top, px(row)))*whole))
			}
		}
	}
	var paths [shadeLevels + 1]strings.Builder
	for row, series := range rows {
		cover := series.Means(whole)
		width := plotWidth / px(len(cover))
		for i, share := range cover {
			fmt.Fprintf(&paths[min(int(math.Round(share*shadeLevels)), shadeLevels)], "M%v %vh%vv%vh-%[3]vz", px(i)*width, px(row)*rowHeight, width, rowHeight)
		}
	}
	for level := 1; level <= shadeLevels; level++ {
		c.Shades = append(c.Shades, shade{paths[level].String(), float64(level) / shadeLevels})
	}
}
