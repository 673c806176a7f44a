// Package measure holds the views of reports and studies: text for the terminal,
// sheets that the HTML page shares, and CSV.
package measure

import (
	"fmt"
	"strconv"

	"github.com/whypend/whypend/alloc/sim/stats"
	"github.com/whypend/whypend/alloc/study"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/render"
)

// SparklineParts is the length of the series that a Report draws as text.
const SparklineParts = 60

// busiestUsers is how many users the text of a report lists.
const busiestUsers = 10

// A Report is the view of a simulation's figures.
type Report struct {
	*stats.Report
	Waiting *study.Waiting `json:"waiting,omitempty"`
	Files   []string       `json:"files,omitempty"` // that were written
	Epoch   int64          `json:"-"`
}

// Headline says what a report covers.
func (r Report) Headline() string {
	line := render.Count(r.Jobs, "job") + " started"
	if r.Inherited > 0 {
		line += fmt.Sprintf(" (%d in the input)", r.Inherited)
	}
	if r.Pending > 0 {
		line += fmt.Sprintf("; %d still pending, whose waits are not counted", r.Pending)
	}
	if r.Length() == 0 {
		return line + ". No time has been measured, so utilization is that of this moment; run moves the clock."
	}
	line += fmt.Sprintf(". Measured from %s to %s", render.When(r.From, r.Epoch), render.When(r.To, r.Epoch))
	if r.Warmup > 0 {
		line += ", after a warm-up of " + units.Duration(r.Warmup)
	}
	return line + "."
}

// Text prints the figures, the groups and the pools.
func (r Report) Text(p *render.Printer) {
	p.Paragraph(0, r.Headline())
	p.Blank()
	if r.Jobs > 0 {
		p.Line("wait         %s", waitFigures(r.Waits))
		if r.Real != nil {
			p.Line("real wait    %s, of %s", waitFigures(*r.Real), render.Count(r.Real.Jobs, "job"))
		}
		p.Line("slowdown     %s (mean, bounded)", figure(r.Slowdown))
	}
	p.Line("utilization  %s of %s", p.Strong(Percent(r.Utilization)), render.Count(int(r.Slots), "slot"))
	if len(r.Busy) > 0 {
		p.Line("             %s", sparkline(r.Busy))
	}
	if len(r.ByQueue) > 1 {
		r.Groups("queue", r.ByQueue).print(p)
	}
	r.Groups("user", r.ByUser[:min(len(r.ByUser), busiestUsers)]).print(p)
	if more := len(r.ByUser) - busiestUsers; more > 0 {
		p.Line("%s", p.Dim(fmt.Sprintf("and %d more; --json lists them all", more)))
	}
	r.Groups("slots", r.BySize).print(p)
	r.PoolRows().print(p)
	r.PoolEvents().print(p)
	for _, trouble := range r.Troubles() {
		p.Blank()
		p.Paragraph(0, trouble)
	}
	if r.Waiting != nil {
		r.Causes().print(p)
		r.Idle().print(p)
		p.Blank()
		p.Paragraph(0, r.WaitingMethod())
	}
	printFiles(p, r.Files)
}

func waitFigures(w stats.Waits) string {
	return fmt.Sprintf("mean %s, median %s, p95 %s, max %s", Wait(w.MeanWait),
		units.RoughDuration(w.MedianWait), units.RoughDuration(w.P95Wait), units.RoughDuration(w.MaxWait))
}

// sparkline draws shares of 1.
func sparkline(shares []float64) string {
	levels := []rune("▁▂▃▄▅▆▇█")
	line := make([]rune, min(len(shares), SparklineParts))
	for i := range line {
		var share float64
		parts := shares[i*len(shares)/len(line) : (i+1)*len(shares)/len(line)]
		for _, part := range parts {
			share += part / float64(len(parts))
		}
		line[i] = levels[min(max(0, int(share*float64(len(levels)))), len(levels)-1)]
	}
	return string(line)
}

// Groups has a row for each of some groups.
func (r Report) Groups(title string, groups []stats.Group) Sheet {
	s := Sheet{Titles: append([]string{title}, figureTitles()...)}
	if r.Real != nil {
		s.Titles = append(s.Titles, ">real mean")
	}
	for _, g := range groups {
		row := append([]string{g.Name}, figureCells(g.Figures)...)
		if g.RealMeanWait != nil {
			row = append(row, Wait(*g.RealMeanWait))
		}
		s.add(row...)
	}
	return s
}

func poolName(pool stats.Pool) string {
	if pool.Index == nil {
		return pool.Name
	}
	return pool.Name + " on " + pool.Host
}

func meanAmount(x float64, size bool) string {
	if size {
		return units.RoughSize(int64(x))
	}
	return figure(x)
}

// PoolRows has the means and admissions of each pool that has anything to give or is asked for it.
func (r Report) PoolRows() Sheet {
	s := Sheet{Titles: []string{"pool", ">capacity", ">used", ">holders", ">queue", ">mean wait", ">admitted", ">rejected"}}
	for _, pool := range r.Pools {
		if pool.Capacity > 0 || pool.Index == nil && pool.Rejected+pool.Admissions > 0 {
			s.add(poolName(pool), render.Amount(pool.Capacity, pool.Size), meanAmount(pool.MeanUsed, pool.Size), figure(pool.MeanHolders),
				figure(pool.MeanQueue), Wait(pool.MeanWait), strconv.Itoa(pool.Admissions), strconv.Itoa(pool.Rejected))
		}
	}
	return s
}

// PoolEvents has the pools in which anything was cached, preempted or left waiting to grow.
func (r Report) PoolEvents() Sheet {
	s := Sheet{Titles: []string{"pool", ">cached", ">evicted", ">whole entries", ">spills", ">preempted", ">stuck", ">growing"}}
	for _, pool := range r.Pools {
		if pool.MeanCached > 0 || pool.EvictedUnits > 0 || pool.Preemptions+pool.GrowingAtEnd > 0 {
			s.add(poolName(pool), meanAmount(pool.MeanCached, pool.Size), render.Amount(pool.EvictedUnits, pool.Size), strconv.Itoa(pool.EvictedEntries),
				strconv.Itoa(pool.Spills), strconv.Itoa(pool.Preemptions), strconv.Itoa(pool.Stuck), strconv.Itoa(pool.GrowingAtEnd))
		}
	}
	return s
}

// Troubles explains each pool's stuck, over_cap and growing_stalled.
func (r Report) Troubles() []string {
	var troubles []string
	for _, pool := range r.Pools {
		if pool.Stuck > 0 && pool.Index == nil {
			troubles = append(troubles, fmt.Sprintf("%s, stuck: %s threw away a run that had got no further than an earlier run of its job. "+
				"Such a job repeats the same work; it needs more room, or a place where it is not preempted.", pool.Name, render.Count(pool.Stuck, "preemption")))
		}
		if over := pool.OverCap; over != nil && pool.Index == nil {
			troubles = append(troubles, fmt.Sprintf("%s, over capacity: job %s waits to grow to %s on %s, which has only %s in all. "+
				"It keeps what it holds until it is cancelled or the host is given more.",
				pool.Name, over.Job, render.Amount(over.Demand, pool.Size), over.Host, render.Amount(over.Capacity, pool.Size)))
		}
		if pool.GrowingStalled {
			troubles = append(troubles, fmt.Sprintf("%s, stalled: every job that holds any waits for more, so none will end and make room. "+
				"Cancel one, or give the resource on_full=preempt.", poolName(pool)))
		}
	}
	return troubles
}

// Causes splits the time that jobs were pending. The report must have Waiting.
func (r Report) Causes() Sheet {
	var total int64
	for _, c := range r.Waiting.Causes {
		total += c.Seconds
	}
	s := Sheet{Titles: []string{"pending because of", ">time, over all jobs", ">share"}}
	for _, c := range r.Waiting.Causes {
		s.add(c.Cause, units.RoughDuration(c.Seconds), Percent(float64(c.Seconds)/float64(total)))
	}
	return s
}

// Idle splits the capacity. The report must have Waiting.
func (r Report) Idle() Sheet {
	s := Sheet{Titles: []string{"capacity", ">used", ">offline", ">reserved", ">promised", ">stranded", ">unwanted"}}
	for _, d := range r.Waiting.Idle {
		s.add(d.Resource, Percent(d.Used), Percent(d.Offline), Percent(d.Reserved), Percent(d.Promised), Percent(d.Stranded), Percent(d.Unwanted))
	}
	return s
}

// WaitingMethod says how Causes and Idle were found, and what their words mean.
func (r Report) WaitingMethod() string {
	method := "Every session was judged."
	switch w := r.Waiting; {
	case w.Length() == 0:
		return "No time has passed, so there is no waiting to split; why all gives the causes of this moment."
	case w.Spacing > 1:
		method = fmt.Sprintf("These are estimates from a sample: the cluster was judged once in every %s.", units.RoughDuration(w.Spacing))
	}
	return method + " Promised capacity is kept for a job that waits for more. Stranded capacity is on a host that a waiting job" +
		" could use, but is too little for it. Unwanted capacity is of no use to any job that waits for room."
}
