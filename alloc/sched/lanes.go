package sched

import (
	"container/heap"
	"slices"

	"github.com/whypend/whypend/cluster"
)

// lanes is a long queue sorted into lanes of twins, so that a session costs the
// number of lanes and not of jobs. Without it a forecast would be quadratic: a
// session for each job that ends, and a walk of the queue in each.
//
// It is a picture of the queue, good until another job joins that. Jobs that
// start stay in it, until there are enough of them to pay for taking them out.
type lanes struct {
	order []cluster.Waiting
	head  int // jobs before it have started
	all   []*lane
	open  laneHeap

	joined int // State.Joined, when it was made
	quiet  int // sessions since a job last joined
}

// A lane is jobs with one request, and one array if that has a throttle.
type lane struct {
	jobs     []laneJob
	head, at int
}

type laneJob struct {
	place       int32 // in lanes.order
	nextShorter int32 // the next job of the lane with a shorter time limit
	time        int64
}

const (
	longQueue     = 256
	quietSessions = 3
)

// refresh makes the picture anew if need be, and reports whether it can be used.
func (l *lanes) refresh(state *cluster.State) bool {
	if l.joined != state.Joined() {
		*l = lanes{joined: state.Joined()}
	}
	pending := state.Count(cluster.Pending)
	if l.quiet++; l.quiet <= quietSessions || pending < longQueue {
		return false
	}
	if l.order == nil {
		l.build(state)
	} else if started := len(l.order) - pending; started*started > 64*pending {
		l.dropStarted(state)
	}
	return true
}

func (l *lanes) build(state *cluster.State) {
	type key struct {
		ask      int32
		array    int64
		throttle int
		defaults bool // its time limit is its queue's
	}
	byKey := map[key]*lane{}
	l.order = make([]cluster.Waiting, 0, state.Count(cluster.Pending))
	for w := range state.Queue() {
		job := state.Job(w.Ref)
		k := key{ask: job.AskID, defaults: job.Spec.Time == 0}
		if job.Spec.Throttle > 0 {
			k.array, k.throttle = job.Spec.ID, job.Spec.Throttle
		}
		twins := byKey[k]
		if twins == nil {
			twins = &lane{}
			byKey[k], l.all = twins, append(l.all, twins)
		}
		twins.jobs = append(twins.jobs, laneJob{place: int32(len(l.order)), time: job.Spec.Time})
		l.order = append(l.order, w)
	}
	for _, lane := range l.all {
		lane.linkShorter()
	}
}

func (l *lanes) dropStarted(state *cluster.State) {
	const gone = -1
	places, kept := make([]int32, len(l.order)), l.order[:0]
	for i, w := range l.order {
		if places[i] = gone; state.Job(w.Ref).State == cluster.Pending {
			places[i], kept = int32(len(kept)), append(kept, w)
		}
	}
	l.order, l.head = kept, 0
	for _, lane := range l.all {
		jobs := lane.jobs[:0]
		for _, job := range lane.jobs {
			if job.place = places[job.place]; job.place != gone {
				jobs = append(jobs, job)
			}
		}
		lane.jobs, lane.head = jobs, 0
		lane.linkShorter()
	}
	l.all = slices.DeleteFunc(l.all, func(lane *lane) bool { return len(lane.jobs) == 0 })
}

func (l *lane) linkShorter() {
	for i := len(l.jobs) - 1; i >= 0; i-- {
		next := i + 1
		for next < len(l.jobs) && l.jobs[next].time >= l.jobs[i].time {
			next = int(l.jobs[next].nextShorter)
		}
		l.jobs[i].nextShorter = int32(next)
	}
}

// walkLanes is the walk of the queue, less the jobs that a twin has shown to be hopeless.
func (s *Scheduler) walkLanes() error {
	l := &s.lanes
	waits := func(place int32) bool { return s.state.Job(l.order[place].Ref).State == cluster.Pending }
	for l.head < len(l.order) && !waits(int32(l.head)) {
		l.head++
	}
	l.open = l.open[:0]
	for _, lane := range l.all {
		for lane.head < len(lane.jobs) && !waits(lane.jobs[lane.head].place) {
			lane.head++
		}
		if lane.at = lane.head; lane.at < len(lane.jobs) {
			l.open = append(l.open, openLane{lane.jobs[lane.at].place, lane})
		}
	}
	heap.Init(&l.open)
	for len(l.open) > 0 && !s.stopped && s.state.OpenSlots() > 0 {
		lane, next := l.open[0].lane, l.open[0].lane.at+1
		if job := lane.jobs[lane.at]; waits(job.place) {
			w := l.order[job.place]
			s.owed = l.order[l.head:job.place]
			started, err := s.tryToStart(w, nil)
			switch {
			case err != nil || started && s.Until != nil && s.Until():
				return err
			case started:
			case s.allocator.NoTwinCanStart(w):
				next = len(lane.jobs)
			case s.allocator.Hopeless(w):
				next = int(job.nextShorter)
			}
		}
		if lane.at = next; next < len(lane.jobs) {
			l.open[0].place = lane.jobs[next].place
			heap.Fix(&l.open, 0)
		} else {
			heap.Pop(&l.open)
		}
	}
	s.owed = l.order[l.head:]
	return nil
}

type openLane struct {
	place int32 // of its next job
	lane  *lane
}

// laneHeap has the lane with the first job in line on top.
type laneHeap []openLane

func (h laneHeap) Len() int           { return len(h) }
func (h laneHeap) Less(i, j int) bool { return h[i].place < h[j].place }
func (h laneHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *laneHeap) Push(lane any)     { *h = append(*h, lane.(openLane)) }

func (h *laneHeap) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil // no caller wants the lane back
}
