package html

import (
	"slices"

	"github.com/whypend/whypend/alloc/sim/stats"
	"github.com/whypend/whypend/alloc/study"
	"github.com/whypend/whypend/cluster"
)

// A hostChart is hosts against time, with the jobs on them.
type hostChart struct {
	Names  []string  `json:"names"`
	Runs   []run     `json:"runs"`
	Closed []closure `json:"closed"`
	Users  []string  `json:"users"` // who have a colour of their own
}

// A run is a time in which a job holds slots, or has been promised them.
type run struct {
	stats.Interval
	Job      int    `json:"job"` // its index in the page's jobs
	Bands    []band `json:"bands"`
	Promised bool   `json:"promised,omitempty"`
}

// A closure is a time in which some hosts are out of service, or reserved.
type closure struct {
	stats.Interval
	Bands    []band `json:"bands"`
	Label    string `json:"label"`
	Reserved bool   `json:"reserved,omitempty"`
}

// intervals returns all the time that there is to draw, and the part to show
// at first: what has been measured, and not so much of the future as to squeeze it.
func (r Report) intervals() (whole, opening stats.Interval) {
	const hour = 3600
	measured, now := r.View.Interval, r.State.Now()
	if len(r.Bars) == 0 {
		return measured, measured
	}
	whole = stats.Interval{From: min(now, measured.From), To: study.Horizon(now, r.Bars)}
	var promises, ends []int64
	for _, bar := range r.Bars {
		whole.From = min(whole.From, bar.From)
		if bar.To < cluster.Forever {
			whole.To, ends = max(whole.To, bar.To), append(ends, bar.To-now)
		}
		if bar.Promised && bar.From > now {
			promises = append(promises, bar.From-now)
		}
	}
	if measured.Length() > 0 {
		return whole, stats.Interval{From: measured.From, To: min(whole.To, now+(measured.Length()+1)/2)}
	}
	ahead := max(hour, 3*median(promises), median(ends))
	return whole, stats.Interval{From: max(whole.From, now-ahead/3), To: min(whole.To, now+ahead)}
}

// median is 0 if there are no values.
func median(values []int64) int64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[(len(values)-1)/2]
}

// hostChart returns nil if there is nothing to draw.
func (r Report) hostChart(over stats.Interval, listed []cluster.Ref) *hostChart {
	w := r.State.Hardware()
	if over.Length() == 0 || w.Len() == 0 {
		return nil
	}
	c := &hostChart{Runs: []run{}, Closed: r.closures(over), Users: []string{}}
	for host := range cluster.HostID(w.Len()) {
		c.Names = append(c.Names, clip(w.Host(host).Name))
	}
	for _, user := range r.View.ByUser[:min(len(r.View.ByUser), colours)] {
		c.Users = append(c.Users, clip(user.Name))
	}
	index := make(map[cluster.Ref]int, len(listed))
	for i, ref := range listed {
		index[ref] = i
	}
	blocks := r.blocks(over)
	layOut(blocks, r.Review.Slots, w.Up())
	for _, b := range blocks {
		if i, found := index[b.Job]; found && len(b.bands) > 0 {
			c.Runs = append(c.Runs, run{stats.Interval{From: b.From, To: b.To}, i, b.bands, b.Promised})
		}
	}
	return c
}

// closures returns the outages and the reservations.
func (r Report) closures(over stats.Interval) []closure {
	closed := []closure{}
	for _, outage := range r.Review.Outages {
		label := outage.State
		if outage.Reason != "" {
			label += ": " + clip(outage.Reason)
		}
		closed = append(closed, closure{Interval: outage.Interval, Bands: []band{{float64(outage.Host), float64(outage.Host + 1)}}, Label: label})
	}
	for _, window := range study.Closures(r.State, over) {
		c := closure{Interval: window.Interval, Bands: []band{}, Reserved: true, Label: "reservation " + clip(r.State.Setup().Reservations[window.Reservation].Name)}
		for host := range r.State.ReservationHosts(window.Reservation).EachSet() {
			c.Bands = appendBand(c.Bands, band{float64(host), float64(host + 1)})
		}
		closed = append(closed, c)
	}
	return closed
}

// blocks returns the past runs, and the bars of the present and the future.
func (r Report) blocks(over stats.Interval) []*block {
	var blocks []*block
	add := func(b study.Bar) {
		if over.Overlap(b.From, b.To) > 0 {
			blocks = append(blocks, &block{Bar: b})
		}
	}
	for ref, life := range stats.Lives(r.State) {
		job := r.State.Job(ref)
		for i, s := range life {
			if job.State == cluster.Running && i == len(life)-1 {
				s.To = job.Deadline
			} else if job.Suspension != nil && i == len(life)-1 {
				s.To = job.Suspension.Since
			}
			if s.Allocation != nil {
				add(study.Bar{Job: ref, From: s.From, To: s.To, Slots: s.Allocation.Slots, Allocation: s.Allocation})
			}
		}
	}
	for _, b := range r.Bars {
		if b.Promised {
			add(b)
		}
	}
	return blocks
}
