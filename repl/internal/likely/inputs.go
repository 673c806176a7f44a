package likely

import (
	"slices"
	"sort"
)

// inputs describe a waiting job to the forest. Each is a step of some scale.
type inputs [inputCount]uint8

// The places of the inputs. A change here needs a new cacheVersion.
const (
	age = iota
	shareOfPool
	timeLimit
	tier
	queueName
	gpus
	ownAhead         // its user's jobs that wait ahead of it
	ownRunning       // and those that run
	sinceOwnStart    // since its user's last start, or its own age if that is less
	ownPace          // how long those ahead would take, at the rate that its user's jobs have been starting
	passedBy         // later jobs, at least as large and as long and of no higher tier, that have started
	sinceFirstPassed // since the first of those started
	hourOfDay
	dayOfWeek
	onPaper // its start in the play with whole limits
	earliestFuture
	middleFuture
	latestFuture
	inputCount
)

// passersSeen is how many of a pool's latest starts are searched for jobs that passed a waiting one.
const passersSeen = 1000

// A standing is what a user has at a moment.
type standing struct {
	running int64
	oldest  int64 // when the longest of their waits began
	ahead   int64 // of the job that is being described
}

// describe calls found with the inputs of each wanted job, by its place in line.
func (m *moment) describe(wanted func(place int) bool, found func(place int, in inputs)) {
	standings := map[uint32]*standing{}
	for _, job := range m.waiting {
		if own := standings[m.owner(job)]; own != nil {
			own.oldest = min(own.oldest, job.Eligible)
		} else {
			standings[m.owner(job)] = &standing{oldest: job.Eligible}
		}
	}
	for _, job := range m.running {
		if own := standings[m.owner(job)]; own != nil {
			own.running++
		}
	}
	played := m.play()
	var in inputs
	var previous *row
	for place, job := range m.waiting {
		own := standings[m.owner(job)]
		if wanted(place) {
			if previous == nil || !alike(job, previous) || job.Eligible != previous.Eligible {
				in, previous = m.describeJob(job), job
			}
			starts := m.starts[m.owner(job)]
			since := len(starts) - sort.Search(len(starts), func(i int) bool { return starts[i].Start >= own.oldest })
			in[ownAhead], in[ownRunning] = countStep(own.ahead), countStep(own.running)
			in[ownPace] = step((own.ahead + 1) * min(m.now-own.oldest, Longest) / int64(since+1))
			drawn := played[place][1:]
			slices.Sort(drawn)
			in[onPaper], in[earliestFuture], in[middleFuture], in[latestFuture] = played[place][0], drawn[0], drawn[futures/2], drawn[futures-1]
			found(place, in)
		}
		own.ahead++
	}
}

// describeJob returns the inputs that do not depend on a job's place in line.
func (m *moment) describeJob(job *row) inputs {
	const firstWeekday = 3 // day 0 was a Thursday, and the week begins on Monday
	q := &m.site.queues[job.Queue]
	in := inputs{
		age: step(m.now - job.Eligible), shareOfPool: countStep(job.Need.shareOf(m.site.pools[q.pool])), timeLimit: step(int64(job.Limit)),
		tier: countStep(q.tier), queueName: uint8(hash(q.name)), gpus: countStep(job.Need.GPUs),
		hourOfDay: uint8(m.now % day / hour), dayOfWeek: uint8((m.now/day + firstWeekday) % 7),
	}
	in[sinceOwnStart] = in[age]
	if starts := m.starts[m.owner(job)]; len(starts) > 0 {
		in[sinceOwnStart] = min(in[age], step(m.now-starts[len(starts)-1].Start))
	}
	var passers int64
	started := m.started[q.pool]
	for _, other := range slices.Backward(started[max(0, len(started)-passersSeen):]) {
		if other.Start <= job.Eligible {
			break
		}
		if other.Eligible > job.Eligible && other.Limit >= job.Limit && job.Need.fits(other.Need) && m.site.queues[other.Queue].tier <= q.tier {
			passers++
			in[sinceFirstPassed] = step(m.now - other.Start)
		}
	}
	in[passedBy] = countStep(passers)
	return in
}
