package likely

import (
	"cmp"
	"slices"
)

// A moment is who runs and who waits at one time. Nothing that describes a
// moment reads a waiting job's Start or a running one's End.
type moment struct {
	now     int64
	running []*row
	waiting []*row // in the order of the line
	*recall
}

// A recall is what has happened up to a moment.
type recall struct {
	site *Site
	// byShape is for a history that does not tell users apart. Jobs of one size and limit then count as one owner's.
	byShape bool
	starts  map[uint32][]*row // by owner, in order
	started [][]*row          // by pool, in order
	runs    runTimes
}

func (r *recall) owner(job *row) uint32 {
	if r.byShape {
		return uint32(mix(int64(job.User), int64(job.Limit), job.Need.Slots, job.Need.GPUs))
	}
	return job.User
}

// mix hashes some numbers.
func mix(numbers ...int64) (sum uint64) {
	for _, n := range numbers {
		sum = (sum ^ uint64(n) + 1) * 0x9e3779b97f4a7c15
		sum ^= sum >> 29
	}
	return sum
}

// A replay walks forward through rows.
type replay struct {
	recall
	rows           []row
	coming         []row   // not yet eligible
	toStart, toEnd []int32 // in order
	alive          []*row
}

// newReplay takes rows in the order in which they became eligible.
func newReplay(site *Site, rows []row, byShape bool) *replay {
	return &replay{
		recall: recall{site, byShape, map[uint32][]*row{}, make([][]*row, len(site.pools)), runTimes{}},
		rows:   rows, coming: rows,
		toStart: inOrderOf(rows, func(r *row) int64 { return r.Start }),
		toEnd:   inOrderOf(rows, func(r *row) int64 { return r.End }),
	}
}

// recallUntil takes in the starts and ends up to a time.
func (p *replay) recallUntil(now int64) *recall {
	for ; len(p.toStart) > 0 && p.rows[p.toStart[0]].Start <= now; p.toStart = p.toStart[1:] {
		p.noteStart(&p.rows[p.toStart[0]])
	}
	for ; len(p.toEnd) > 0 && p.rows[p.toEnd[0]].End <= now; p.toEnd = p.toEnd[1:] {
		if job := &p.rows[p.toEnd[0]]; job.Start <= job.End {
			p.runs.add(job)
		}
	}
	return &p.recall
}

func (r *recall) noteStart(job *row) {
	owner, pool := r.owner(job), r.site.queues[job.Queue].pool
	r.starts[owner] = append(r.starts[owner], job)
	r.started[pool] = append(r.started[pool], job)
}

// advance returns the moment at a time no earlier than the last. Past
// priorities are not known, so its line is in order of tier and then of age.
func (p *replay) advance(now int64) *moment {
	for ; len(p.coming) > 0 && p.coming[0].Eligible <= now; p.coming = p.coming[1:] {
		p.alive = append(p.alive, &p.coming[0])
	}
	p.alive = slices.DeleteFunc(p.alive, func(job *row) bool {
		runaway := now-job.Start > int64(job.Limit)+day // accounting never heard of its end
		return job.End <= now || runaway
	})
	m := &moment{now: now, recall: p.recallUntil(now)}
	for _, job := range p.alive {
		if job.Start <= now {
			m.running = append(m.running, job)
		} else {
			m.waiting = append(m.waiting, job)
		}
	}
	slices.SortStableFunc(m.waiting, func(a, b *row) int {
		return cmp.Compare(p.site.queues[b.Queue].tier, p.site.queues[a.Queue].tier)
	})
	return m
}
