package measure

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/alloc/sim/stats"
	"github.com/whypend/whypend/alloc/study"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/render"
)

const (
	timelineColumns = 56
	timelineRows    = 40
	timelineLetters = 26
)

// A cell of a timeline holds the index of a job in Timeline.Jobs, or one of these.
const (
	cellIdle int32 = -1 - iota
	cellReserved
	cellOffline
)

type cells [timelineColumns]int32

// A Timeline is the view of hosts against the time to come.
type Timeline struct {
	stats.Interval
	Jobs []TimelineJob `json:"jobs"`

	epoch    int64
	rows     []timelineRow
	unlisted int // hosts past the last row
}

// A TimelineJob is a job that runs, or has been promised a start.
type TimelineJob struct {
	Job      string `json:"job"`
	User     string `json:"user"`
	Promised bool   `json:"promised"`
	Start    int64  `json:"start"`
	End      *int64 `json:"end"` // by its time limit; nil if it has none
	Slots    int64  `json:"slots"`
	Hosts    string `json:"hosts"` // a hostlist; empty if the promise is for any hosts
}

type timelineRow struct {
	hosts []string
	cells cells
}

// NewTimeline draws some hosts over an interval, which must not be empty.
func NewTimeline(state *cluster.State, bars []study.Bar, hosts *bitset.BitSet, over stats.Interval) Timeline {
	t := Timeline{Interval: over, epoch: state.Setup().Origin.Epoch}
	type share struct {
		job   int32
		tasks int32
	}
	shares := map[cluster.HostID][]share{}
	var unpinned []int32 // the jobs whose promise is for any hosts
	for _, bar := range bars {
		job := state.Job(bar.Job)
		view := TimelineJob{job.ID().String(), job.Spec.User, bar.Promised, bar.From, nil, bar.Slots, ""}
		if bar.To < cluster.Forever {
			view.End = new(bar.To)
		}
		shown := bar.Allocation == nil
		if shown {
			unpinned = append(unpinned, int32(len(t.Jobs)))
		} else {
			view.Hosts = hostlist.Fold(state.Hardware().HostNames(bar.Allocation))
			for _, s := range bar.Allocation.Shares {
				if hosts.Test(uint(s.Host)) {
					shown, shares[s.Host] = true, append(shares[s.Host], share{int32(len(t.Jobs)), s.Tasks})
				}
			}
		}
		if shown {
			t.Jobs = append(t.Jobs, view)
		}
	}
	closures := study.Closures(state, over)
	for host := range hosts.EachSet() {
		row := filled(cellIdle)
		if !state.Hardware().Up().Test(host) {
			row = filled(cellOffline)
		}
		for _, c := range closures {
			if state.ReservationHosts(c.Reservation).Test(host) {
				t.paint(&row, c.From, c.To, cellReserved)
			}
		}
		// What is painted last shows. So a promised job covers a running one, and a larger job a smaller.
		here := shares[cluster.HostID(host)]
		slices.SortStableFunc(here, func(a, b share) int { return int(a.tasks - b.tasks) })
		for _, promised := range []bool{false, true} {
			for _, s := range here {
				if t.Jobs[s.job].Promised == promised {
					t.paintJob(&row, s.job)
				}
			}
		}
		t.addRow(state.Hardware().Host(cluster.HostID(host)).Name, row)
	}
	for _, job := range unpinned[:min(len(unpinned), timelineLetters)] {
		row := filled(cellIdle)
		if t.paintJob(&row, job); row != filled(cellIdle) {
			t.rows = append(t.rows, timelineRow{cells: row})
		}
	}
	return t
}

func filled(with int32) (row cells) {
	for i := range row {
		row[i] = with
	}
	return row
}

func (t *Timeline) paintJob(row *cells, index int32) {
	job, end := t.Jobs[index], cluster.Forever
	if job.End != nil {
		end = *job.End
	}
	t.paint(row, job.Start, end, index)
}

// paint gives even the shortest stretch a cell.
func (t *Timeline) paint(row *cells, from, to int64, with int32) {
	if t.Overlap(from, to) == 0 {
		return
	}
	column := func(at int64) int64 {
		return ((min(max(at, t.From), t.To)-t.From)*timelineColumns + t.Length()/2) / t.Length()
	}
	first := min(column(from), timelineColumns-1)
	for i := first; i < max(column(to), first+1); i++ {
		row[i] = with
	}
}

// addRow puts hosts that look alike on one row.
func (t *Timeline) addRow(host string, row cells) {
	switch i := slices.IndexFunc(t.rows, func(r timelineRow) bool { return r.cells == row }); {
	case i >= 0:
		t.rows[i].hosts = append(t.rows[i].hosts, host)
	case len(t.rows) < timelineRows:
		t.rows = append(t.rows, timelineRow{[]string{host}, row})
	default:
		t.unlisted++
	}
}

// A legend letters jobs as they are first drawn: running ones in capitals.
type legend struct{ running, promised []int32 }

func (l *legend) mark(t *Timeline, cell int32) byte {
	if cell < 0 {
		return ".=!"[cellIdle-cell]
	}
	lettered, first, other := &l.running, byte('A'), byte('#')
	if t.Jobs[cell].Promised {
		lettered, first, other = &l.promised, 'a', '+'
	}
	if !slices.Contains(*lettered, cell) && len(*lettered) < timelineLetters {
		*lettered = append(*lettered, cell)
	}
	if i := slices.Index(*lettered, cell); i >= 0 {
		return first + byte(i)
	}
	return other
}

// Text prints a row for each group of hosts that look alike, and a legend.
func (t Timeline) Text(p *render.Printer) {
	const widestName = 20
	var l legend
	chart := render.NewTable("", t.axis())
	for _, row := range t.rows {
		var marks strings.Builder
		for _, cell := range row.cells {
			marks.WriteByte(l.mark(&t, cell))
		}
		name := "(any hosts)"
		if row.hosts != nil {
			name = Clip(hostlist.Fold(row.hosts), widestName)
		}
		chart.Add(name, marks.String())
	}
	p.Table(chart)
	if t.unlisted > 0 {
		p.Line("and %s not drawn; timeline HOSTLIST chooses which", render.Count(t.unlisted, "host"))
	}
	jobs := Sheet{Titles: []string{"", "job", "user", ">slots", "", "from", "until"}}
	for _, cell := range slices.Concat(l.running, l.promised) {
		job, kind, end := t.Jobs[cell], "running", "no limit"
		if job.Promised {
			kind = "promised"
		}
		if job.End != nil {
			end = render.When(*job.End, t.epoch)
		}
		jobs.add(string(l.mark(&t, cell)), job.Job, job.User, fmt.Sprint(job.Slots), kind, render.When(job.Start, t.epoch), end)
	}
	jobs.print(p)
	p.Blank()
	p.Paragraph(0, "Jobs are drawn up to their time limits; a shared host shows a promised job, else its largest. "+
		"Other marks: . idle, = reserved, ! down or drained, # running, + promised.")
}

func (t Timeline) axis() string {
	const ticks = 4
	var axis strings.Builder
	for i := range int64(ticks) {
		label := "|+" + units.RoughDuration(t.Length()*i/ticks)
		if i == 0 {
			label = "|now"
		}
		fmt.Fprintf(&axis, "%-*s", timelineColumns/ticks, label)
	}
	return axis.String()
}
