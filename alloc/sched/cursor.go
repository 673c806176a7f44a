package sched

import "math"

// A cursor walks the line once. It takes the bands rank by rank, and merges the
// queues of one rank by place.
type cursor struct {
	line *line
	// skips says that it passes over jobs which are known to fail, or need more than mostSlots.
	skips     bool
	mostSlots int32

	first, next int           // bands first to next-1 are open. The index past the line's last band is that of the evicted jobs.
	open        []queueCursor // a heap, by place
}

// A queueCursor is how far a cursor has come in one queue.
type queueCursor struct {
	place int64 // no later than that of the queue's next job
	queue *queue
	at    int
}

func (c *cursor) begin(l *line, skips bool) {
	*c = cursor{line: l, skips: skips, mostSlots: math.MaxInt32, open: c.open[:0]}
}

// peek returns the job at the cursor.
func (c *cursor) peek() (entry, bool) {
	for len(c.open) > 0 || c.openNextRank() {
		top := &c.open[0]
		top.at = c.seek(top.queue, top.at)
		switch {
		case top.at < len(top.queue.jobs):
			next := top.queue.jobs[top.at]
			next.place += top.queue.band.shift
			if next.place == top.place || len(c.open) == 1 {
				return next, true
			}
			top.place = next.place
		case c.line.readMore():
			continue
		default:
			last := len(c.open) - 1
			c.open[0], c.open = c.open[last], c.open[:last]
		}
		c.siftDown(0)
	}
	return entry{}, false
}

// advance moves past the job that peek returned.
func (c *cursor) advance() { c.open[0].at++ }

// skipAlike moves past the job that peek returned, and past those behind it that the line knows to be of the same owner and queues.
func (c *cursor) skipAlike() {
	if top := &c.open[0]; c.line.multifactor != nil && c.line.multifactor.byQueue && top.queue.band != &c.line.evicted {
		top.at = len(top.queue.jobs) - 1
	}
	c.advance()
}

// remove takes the job that peek returned out of the line.
func (c *cursor) remove() {
	top := &c.open[0]
	c.line.remove(top.queue.band, top.queue.jobs[top.at])
}

// seek returns the index of a queue's next job that is to have a turn.
func (c *cursor) seek(q *queue, at int) int {
	jobs, failsFrom := q.jobs, c.line.failsFrom
	if c.skips && q.class != noClass && len(jobs) > 0 && (failsFrom[q.class] == 0 || jobs[0].LeastSlots > c.mostSlots) {
		return len(jobs)
	}
	for at < len(jobs) {
		switch e := &jobs[at]; {
		case e.LeastSlots > c.mostSlots || e.gone:
			at++
		case c.skips && e.class != noClass && e.time >= failsFrom[e.class]:
			at += int(e.toShorter)
		default:
			return at
		}
	}
	return len(jobs)
}

// openNextRank opens the bands of the next rank that has jobs, and reports whether there is one.
func (c *cursor) openNextRank() bool {
	bands := c.line.bands
	for len(c.open) == 0 {
		if c.next > len(bands) {
			return false
		}
		c.first, c.next = c.next, c.next+1
		for c.next < len(bands) && bands[c.next].rank == bands[c.first].rank {
			c.next++
		}
		c.openBands(0)
	}
	return true
}

// resumeAfter moves the cursor to just behind a place, in the rank that it is in.
func (c *cursor) resumeAfter(place int64) {
	c.next = max(c.next, 1)
	c.openBands(place)
}

func (c *cursor) openBands(after int64) {
	c.open = c.open[:0]
	for i := c.first; i < c.next; i++ {
		b := &c.line.evicted
		if i < len(c.line.bands) {
			b = c.line.bands[i]
		}
		if b.byClass == nil || !c.skips {
			c.openQueue(&b.all, after)
			continue
		}
		for _, q := range b.classes {
			c.openQueue(q, after)
		}
	}
	for i := len(c.open)/2 - 1; i >= 0; i-- {
		c.siftDown(i)
	}
}

func (c *cursor) openQueue(q *queue, after int64) {
	at := 0
	if after > 0 {
		at = q.after(after - q.band.shift)
	}
	at = c.seek(q, at)
	switch {
	case at < len(q.jobs):
		c.open = append(c.open, queueCursor{q.jobs[at].place + q.band.shift, q, at})
	case !c.line.complete:
		c.open = append(c.open, queueCursor{0, q, at})
	}
}

func (c *cursor) siftDown(i int) {
	for heap := c.open; ; {
		child := 2*i + 1
		if child+1 < len(heap) && heap[child+1].place < heap[child].place {
			child++
		}
		if child >= len(heap) || heap[i].place <= heap[child].place {
			return
		}
		heap[i], heap[child], i = heap[child], heap[i], child
	}
}
