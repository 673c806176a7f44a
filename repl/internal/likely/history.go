// Package likely says when waiting jobs will probably start, from what
// followed like situations in the site's own history.
//
// Learn rebuilds past moments and describes some jobs that waited at each. A
// forest learns from those cases, and answers for the jobs that wait now, which
// the same code describes. docs/likely.md has the method.
package likely

import (
	"slices"

	"github.com/whypend/whypend/cluster"
)

const (
	// Window is how far back a history is read, unless more is asked for.
	Window = 28 * day
	// maxRows bounds a history's memory. Past it, the earliest days go.
	maxRows = 1_500_000

	never = cluster.Forever
)

// A row is a job, with no name and no pointer in it.
type row struct {
	Eligible, Start, End int64
	Need                 amounts
	Limit                int32
	User                 uint32 // a hash of the name
	Queue                int32  // index in the site's queues
}

// leaves returns when the job stops waiting.
func (r *row) leaves() int64 { return min(r.Start, r.End) }

// A History is the jobs that a site had in a span of time.
type History struct {
	site        *Site
	from, until int64
	rows        []row
}

// NewHistory returns an empty history that keeps only what is known at until,
// and only jobs that had not ended before from.
func NewHistory(site *Site, from, until int64) *History {
	return &History{site: site, from: from, until: until}
}

// Add takes in a job, unless its queue is gone or it lies outside the span.
func (h *History) Add(job cluster.PastJob) {
	if r, known := h.site.row(job); known {
		h.add(r)
	}
}

func (h *History) add(r row) {
	if r.Eligible > h.until || r.End <= h.from {
		return
	}
	if r.Start > h.until {
		r.Start = never
	}
	if r.End > h.until {
		r.End = never
	}
	if len(h.rows) == maxRows {
		h.shorten()
	}
	h.rows = append(h.rows, r)
}

// shorten drops the quarter of the rows that ended first, or else any quarter.
func (h *History) shorten() {
	ended, quarter := inOrderOf(h.rows, func(r *row) int64 { return r.End }), len(h.rows)/4
	if len(ended) <= quarter {
		h.rows = slices.Delete(h.rows, 0, quarter)
		return
	}
	h.from = h.rows[ended[quarter]].End
	h.rows = slices.DeleteFunc(h.rows, func(r row) bool { return r.End <= h.from })
}

// asOf returns the history as it could have been read at an earlier time.
func (h *History) asOf(now int64) *History {
	earlier := NewHistory(h.site, max(h.from, now-Window), now)
	for _, r := range h.rows {
		earlier.add(r)
	}
	return earlier
}

// settle orders the rows as they became eligible, and narrows the span to what they cover.
func (h *History) settle() {
	ordered := make([]row, 0, len(h.rows))
	for _, i := range inOrderOf(h.rows, func(r *row) int64 { return r.Eligible }) {
		ordered = append(ordered, h.rows[i])
	}
	h.rows = ordered
	// sacct lists the jobs that were alive at its start, however old. So a history is whole only from its first end.
	firstEnd, last := h.until, h.from
	for _, r := range h.rows {
		firstEnd = min(firstEnd, r.End)
		for _, at := range [...]int64{r.Eligible, r.Start, r.End} {
			if at != never {
				last = max(last, at)
			}
		}
	}
	h.from = max(h.from, firstEnd)
	if h.until-last > day { // a file that is older than its capture, or a log
		h.until = last
	}
}

// A Summary says what a history holds.
type Summary struct {
	From, Until int64
	Jobs        int
	OneUser     bool // the jobs are all one user's, or nobody's
}

func (h *History) summary() Summary {
	several := slices.ContainsFunc(h.rows, func(r row) bool { return r.User != h.rows[0].User })
	return Summary{h.from, h.until, len(h.rows), !several && len(h.rows) > 0}
}

// inOrderOf returns the indexes of the rows that have a time, earliest first.
func inOrderOf(rows []row, time func(*row) int64) []int32 {
	// Numbers sort several times faster than rows do. A time takes 40 bits, and an index the rest.
	const indexBits = 23
	keys := make([]uint64, 0, len(rows))
	for i := range rows {
		if at := time(&rows[i]); at != never {
			keys = append(keys, uint64(min(max(at, 0), cluster.MaxTime))<<indexBits|uint64(i))
		}
	}
	slices.Sort(keys)
	order := make([]int32, len(keys))
	for i, key := range keys {
		order[i] = int32(key & (1<<indexBits - 1))
	}
	return order
}
