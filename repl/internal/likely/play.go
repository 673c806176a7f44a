package likely

import (
	"math/rand/v2"
	"slices"
)

const (
	// futures is the number of plays with drawn run times. One more has whole limits.
	futures = 7
	// backfillDepth is how many jobs a round of a play refuses before it gives up.
	backfillDepth = 200
	steps         = 256
)

// A player is a job in the plays of its pool.
type player struct {
	need  amounts
	queue int32
	limit int32              // what is left of it
	runs  [1 + futures]int32 // what is left, in each play
}

// starts holds the step at which a job starts in each play.
type starts [1 + futures]uint8

// play simulates the moment forward with nothing arriving, and returns the starts of each waiting job. It counts
// free amounts in place of running the allocator, as there are a thousand plays.
func (m *moment) play() []starts {
	all := make([]starts, len(m.waiting))
	running, waiting, places := make([][]*row, len(m.site.pools)), make([][]*row, len(m.site.pools)), make([][]int, len(m.site.pools))
	for _, job := range m.running {
		pool := m.site.queues[job.Queue].pool
		running[pool] = append(running[pool], job)
	}
	for place, job := range m.waiting {
		pool := m.site.queues[job.Queue].pool
		waiting[pool], places[pool] = append(waiting[pool], job), append(places[pool], place)
	}
	for pool, total := range m.site.pools {
		if len(waiting[pool]) == 0 || m.site.allFit(total, running[pool], waiting[pool]) {
			continue
		}
		p := play{site: m.site, total: total, random: rand.New(rand.NewPCG(uint64(m.now), 0))}
		p.running, p.waiting = m.players(running[pool], true, p.random), m.players(waiting[pool], false, p.random)
		for future := range 1 + futures {
			p.run(future, func(i int32, at uint8) { all[places[pool][i]][future] = at })
		}
	}
	return all
}

// allFit reports whether a pool has room for all its jobs at once, so that there is nothing to play.
func (s *Site) allFit(free amounts, running, waiting []*row) bool {
	used := make([]amounts, len(s.queues))
	for _, jobs := range [][]*row{running, waiting} {
		for _, job := range jobs {
			used[job.Queue] = used[job.Queue].plus(job.Need)
			if !job.Need.fits(free) || !used[job.Queue].fits(s.queues[job.Queue].total) {
				return false
			}
			free = free.minus(job.Need)
		}
	}
	return true
}

// players draws the run times of some jobs, one for each play.
func (m *moment) players(jobs []*row, running bool, random *rand.Rand) []player {
	players := make([]player, len(jobs))
	var left []int64
	for i, job := range jobs {
		var ran int64
		if running {
			ran = m.now - job.Start
		}
		if running || i == 0 || !alike(job, jobs[i-1]) {
			left = m.runs.like(left[:0], job, ran)
		}
		p := &players[i]
		p.need, p.queue, p.limit = job.Need, job.Queue, int32(max(0, int64(job.Limit)-ran))
		p.runs[0] = p.limit
		for future := 1; future <= futures; future++ {
			p.runs[future] = int32(left[random.IntN(len(left))])
		}
	}
	return players
}

// alike reports whether two jobs are one user's and ask for the same.
func alike(a, b *row) bool {
	return a.User == b.User && a.Queue == b.Queue && a.Limit == b.Limit && a.Need == b.Need
}

// A play is a quick simulation of one pool under EASY backfill. It schedules once on each step of the scale of times.
type play struct {
	site             *Site
	total            amounts
	running, waiting []player
	random           *rand.Rand

	future    int
	free      amounts
	queueFree []amounts      // a queue may have only some of the pool's hosts
	ending    [steps][]hold  // by the step at which jobs really end
	due       [steps]amounts // by the step at which their limits run out, which is all that a scheduler knows
}

// A hold is a job that runs in a play, and the step at which its limit runs out.
type hold struct {
	*player
	due uint8
}

func (p *play) run(future int, started func(job int32, at uint8)) {
	p.future, p.free, p.due, p.queueFree = future, p.total, [steps]amounts{}, p.queueFree[:0]
	for _, q := range p.site.queues {
		p.queueFree = append(p.queueFree, q.total)
	}
	for at := range p.ending {
		p.ending[at] = p.ending[at][:0]
	}
	for i := range p.running {
		p.take(&p.running[i], 0, max(1, step(int64(p.running[i].runs[future]))))
	}
	line := make([]int32, len(p.waiting))
	for i := range line {
		line[i] = int32(i)
	}
	last := step(Longest)
	for at := uint8(0); at < last && len(line) > 0; at++ {
		for _, h := range p.ending[at] {
			p.free, p.queueFree[h.queue], p.due[h.due] = p.free.plus(h.need), p.queueFree[h.queue].plus(h.need), p.due[h.due].minus(h.need)
		}
		if at == 0 || len(p.ending[at]) > 0 {
			line = p.schedule(at, line, started)
		}
	}
	for _, i := range line {
		started(i, last)
	}
}

// take gives a job its amounts until a step.
func (p *play) take(job *player, now int64, end uint8) {
	due := max(end, step(now+int64(job.limit)))
	p.free, p.queueFree[job.queue], p.due[due] = p.free.minus(job.need), p.queueFree[job.queue].minus(job.need), p.due[due].plus(job.need)
	p.ending[end] = append(p.ending[end], hold{job, due})
}

// schedule starts what can start on a step, and returns the rest of the line.
func (p *play) schedule(at uint8, line []int32, started func(job int32, at uint8)) []int32 {
	now := seconds(int(at))
	length := seconds(int(at)+1) - now
	var spare amounts // beside the first job that had no room, when that starts
	promised, refused, seen := never, 0, 0
	for ; seen < len(line) && refused < backfillDepth && p.free.Slots > 0; seen++ {
		i := line[seen]
		job := &p.waiting[i]
		inQueue, inPool, delays := job.need.fits(p.queueFree[job.queue]), job.need.fits(p.free), now+int64(job.limit) > promised
		if !inQueue || !inPool || delays && !job.need.fits(spare) {
			if !inPool && promised == never {
				promised, spare = p.promise(at, job.need)
			}
			line[refused] = i
			refused++
			continue
		}
		started(i, at)
		// Late steps are hours long. Rounding ends up or down at random keeps the work done in them right.
		if end := step(now + int64(job.runs[p.future]) + p.random.Int64N(length)); end > at {
			p.take(job, now, end)
			if delays {
				spare = spare.minus(job.need)
			}
		}
	}
	copy(line[seen-refused:], line[:refused])
	return slices.Clip(line[seen-refused:])
}

// promise returns when limits leave room for a need, and what is spare then.
func (p *play) promise(at uint8, need amounts) (when int64, spare amounts) {
	room, then := p.free, int(at)
	for ; then < steps-1 && !need.fits(room); then++ {
		room = room.plus(p.due[then+1])
	}
	return seconds(then + 1), room.minus(need)
}
