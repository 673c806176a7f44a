package sched

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
)

// A line holds the pending jobs in the order in which a session meets them. It
// lasts from session to session, and takes in the jobs that have joined since.
//
// The line is made of bands. Within a band jobs keep the order of the state's
// queue; the bands are ranked anew for each session. Under priority or first
// come there is one band. Under fair share there is one for each queue priority,
// user and account. Under multifactor priority see multifactor.go.
//
// A long line is also sorted into classes of jobs that ask alike. When one job
// fails, the walk skips those of its class that must fail too. Without that a
// forecast would be quadratic: a session for each job that ends, and a turn for
// every job in each.
type line struct {
	state       *cluster.State
	shares      *fairShare   // nil unless the order is fair share
	multifactor *multifactor // nil unless priorities move
	unsettled   []*queue     // have late entries

	bands   []*band // by rank
	byKey   map[bandKey]*band
	evicted band // in this session. They come last, since the walk may be past their places.

	// The queue is read only as far as a walk gets, until something needs all of it.
	unread    cluster.Cursor
	complete  bool
	batch     []cluster.Waiting
	lastPlace int64
	places    []int64 // by Ref; 0 for a job that is not in line. Nil until a job cuts in.

	joined, cutIn int // as the state counted them when the line was last brought up to date
	sessions      int
	untidy        []*queue // have had jobs taken out
	parked        parking

	classes   map[request.Class]int32 // nil while the line is not sorted into classes
	sortedAt  int                     // its length when it was sorted
	failsFrom []int64                 // by class: in this session, jobs with this time limit or more fail
	failed    []int32                 // the classes that have such a limit
}

// A band is jobs whose order among themselves never changes.
type band struct {
	bandKey
	rank    int   // bands of one rank are merged, by place
	shift   int64 // is added to its jobs' places for that
	all     queue
	byClass map[int32]*queue // nil unless the classes are long enough to pay for it
	classes []*queue
}

type bandKey struct {
	tier  int64
	payer *payer
	// These are for multifactor priority.
	owner           int32
	queue           string
	fairShare, ages bool // what its jobs' priorities move with
}

const (
	noClass = 0
	// placeGap leaves room between two jobs' places for others that cut in.
	placeGap = 1 << 32
	// Sorting into classes pays only for a long line that is walked again and again.
	longLine       = 256
	sessionsToSort = 4
	jobsForAQueue  = 16
	// Past this many jobs that have cut in at once, it is quicker to read the queue anew.
	manyCutIn = 32
)

func newLine(state *cluster.State) *line {
	l := &line{state: state}
	if state.Setup().Policy.Order == cluster.OrderFairShare {
		l.shares = newFairShare(state)
	}
	if state.Setup().Policy.Multifactor() {
		l.multifactor = newMultifactor(state)
	}
	l.clear()
	return l
}

func (l *line) clear() {
	*l = line{state: l.state, shares: l.shares, multifactor: l.multifactor, sessions: l.sessions, joined: l.state.Joined(), cutIn: l.state.CutIn(), byKey: map[bandKey]*band{}, lastPlace: l.lastPlace}
	if l.multifactor != nil {
		l.multifactor.clear()
	}
	if l.banded() {
		l.readAll()
	} else {
		l.bandOf(cluster.NoJob)
	}
}

// banded reports whether bands come and go with their jobs.
func (l *line) banded() bool { return l.shares != nil || l.multifactor != nil }

// Order returns the pending jobs as a session would meet them now.
func Order(state *cluster.State) []cluster.Ref {
	if state.RerankIsDue() {
		state = state.Clone()
		state.Rerank()
	}
	refs, l := make([]cluster.Ref, 0, state.Count(cluster.Pending)), newLine(state)
	l.beginSession(false)
	var c cursor
	c.begin(l, false)
	for next, ok := c.peek(); ok; next, ok = c.peek() {
		refs = append(refs, next.Ref)
		c.advance()
	}
	return refs
}

// beginSession brings the line up to date, and ranks its bands.
func (l *line) beginSession(maySort bool) {
	l.sessions++
	l.evicted.all = queue{band: &l.evicted}
	l.unpark()
	l.takeInJoiners()
	if l.multifactor != nil {
		l.multifactor.changeBands(l)
	}
	for _, q := range l.untidy {
		l.tidy(q)
	}
	l.untidy = l.untidy[:0]
	l.forgetFailures()
	switch pending := l.state.Count(cluster.Pending); {
	case maySort && l.sessions >= sessionsToSort && pending >= max(longLine, 2*l.sortedAt):
		l.sortIntoClasses()
	case l.classes != nil && pending < longLine/2:
		l.clear()
	}
	if l.shares != nil {
		l.shares.rank(l.bands)
	}
	if l.multifactor != nil {
		l.multifactor.rank(l)
	}
}

// fail notes that the jobs of a class with some time limit, or a longer one, fail in this session.
func (l *line) fail(class int32, from int64) {
	l.failsFrom[class], l.failed = from, append(l.failed, class)
}

func (l *line) forgetFailures() {
	for _, class := range l.failed {
		l.failsFrom[class] = math.MaxInt64
	}
	l.failed = l.failed[:0]
}

// readMore appends the next jobs of the state's queue, and reports whether there were any.
func (l *line) readMore() bool {
	const batchSize = 128
	if l.complete {
		return false
	}
	l.batch = l.state.Read(&l.unread, slices.Grow(l.batch[:0], batchSize))
	for _, w := range l.batch {
		l.add(w, l.lastPlace+placeGap)
	}
	l.complete = len(l.batch) == 0
	return !l.complete
}

func (l *line) readAll() {
	for l.readMore() {
	}
}

func (l *line) takeInJoiners() {
	joiners, cutIn := l.state.Joined()-l.joined, l.state.CutIn() != l.cutIn
	if joiners == 0 {
		return
	}
	if l.multifactor != nil {
		if !l.multifactor.takeIn(l) {
			l.clear()
		}
		l.joined = l.state.Joined()
		return
	}
	if !l.complete || cutIn && joiners > manyCutIn {
		l.clear()
		l.readAll()
		return
	}
	for w := range l.state.JoinedSince(l.joined) {
		place, found := l.lastPlace+placeGap, true
		if cutIn {
			place, found = l.placeFor(w.Ref)
		}
		if !found {
			l.clear()
			l.readAll()
			return
		}
		l.add(w, place)
	}
	l.joined, l.cutIn = l.state.Joined(), l.state.CutIn()
}

// placeFor returns a place between those of a job's neighbours, if one is left.
func (l *line) placeFor(ref cluster.Ref) (int64, bool) {
	if l.places == nil {
		l.places = make([]int64, l.state.Len())
		for _, b := range l.bands {
			for _, e := range b.all.jobs {
				if !e.gone {
					l.places[e.Ref] = e.place
				}
			}
		}
		for e := range l.parked.all() {
			l.places[e.Ref] = e.place
		}
	}
	nearest := func(neighbours iter.Seq[cluster.Ref], otherwise int64) int64 {
		for other := range neighbours {
			if l.places[other] != 0 {
				return l.places[other]
			}
		}
		return otherwise
	}
	before, after := nearest(l.state.Ahead(ref), 0), nearest(l.state.Behind(ref), l.lastPlace+2*placeGap)
	// Jobs tend to cut in one after another, so most of the room is left behind this one.
	place := before + min((after-before)/2, 1<<16)
	return place, place > before && l.places[ref] == 0
}

func (l *line) bandOf(ref cluster.Ref) *band {
	var key bandKey
	if l.shares != nil {
		key = bandKey{tier: l.state.Tier(ref), payer: l.shares.payerOf(l.state.Job(ref))}
	} else if len(l.bands) > 0 {
		return l.bands[0]
	}
	return l.bandWith(key)
}

func (l *line) bandWith(key bandKey) *band {
	b := l.byKey[key]
	if b == nil {
		b = &band{bandKey: key}
		b.all.band, l.byKey[key], l.bands = b, b, append(l.bands, b)
	}
	return b
}

func (l *line) add(w cluster.Waiting, place int64) {
	if l.multifactor != nil {
		l.multifactor.seat(l, w)
		return
	}
	e, b := entry{Waiting: w, place: place}, l.bandOf(w.Ref)
	l.lastPlace = max(l.lastPlace, place)
	if l.places != nil {
		l.places[w.Ref] = place
	}
	if l.classes != nil {
		l.classify(&e)
	}
	b.all.insert(e)
	if b.byClass != nil {
		b.queueFor(e).insert(e)
	}
}

// addLate adds a job that may belong anywhere in its band. It is in line after settle.
func (l *line) addLate(b *band, e entry) {
	e.toShorter = 1
	if l.classes != nil {
		l.classify(&e)
	}
	queues := []*queue{&b.all}
	if b.byClass != nil {
		queues = append(queues, b.queueFor(e))
	}
	for _, q := range queues {
		if q.late == nil {
			l.unsettled = append(l.unsettled, q)
		}
		q.late = append(q.late, e)
	}
}

func (l *line) settle() {
	for _, q := range l.unsettled {
		q.takeInLate()
	}
	l.unsettled = l.unsettled[:0]
}

// addEvicted gives a job that has just been evicted a turn at the end of this session.
func (l *line) addEvicted(ref cluster.Ref) {
	l.evicted.all.insert(entry{Waiting: cluster.Waiting{Ref: ref, LeastSlots: 1}, place: int64(len(l.evicted.all.jobs) + 1)})
}

// remove takes a job that has started out of a band.
func (l *line) remove(b *band, e entry) {
	if l.places != nil {
		l.places[e.Ref] = 0
	}
	l.parked.release(e.Ref)
	l.takeOut(b, e)
}

func (l *line) takeOut(b *band, e entry) {
	for _, q := range [...]*queue{&b.all, b.byClass[e.class]} {
		if q != nil && q.remove(e) && b != &l.evicted {
			l.untidy = append(l.untidy, q)
		}
	}
}

// tidy drops a queue's started jobs, and the queue or its band once that is empty.
func (l *line) tidy(q *queue) {
	q.tidy()
	switch b := q.band; {
	case len(q.jobs) > 0:
	case q != &b.all:
		delete(b.byClass, q.class)
		b.classes = slices.DeleteFunc(b.classes, func(other *queue) bool { return other == q })
	case l.banded():
		delete(l.byKey, b.bandKey)
		l.bands = slices.DeleteFunc(l.bands, func(other *band) bool { return other == b })
	}
}

func (l *line) sortIntoClasses() {
	l.readAll()
	l.classes, l.failsFrom, l.sortedAt = map[request.Class]int32{}, make([]int64, noClass+1), l.state.Count(cluster.Pending)
	for _, b := range l.bands {
		b.all.dropStarted()
		seen := map[int32]bool{}
		for i := range b.all.jobs {
			l.classify(&b.all.jobs[i])
			seen[b.all.jobs[i].class] = true
		}
		b.byClass, b.classes = nil, nil
		if len(b.all.jobs) < jobsForAQueue*len(seen) {
			continue
		}
		b.byClass = map[int32]*queue{}
		for _, e := range b.all.jobs {
			b.queueFor(e).insert(e)
		}
		for _, q := range b.classes {
			q.link()
		}
	}
}

// classify puts a job with those that ask alike, whatever their time limits.
func (l *line) classify(e *entry) {
	job, reads := l.state.Job(e.Ref), request.ReadsRequest
	if job.Spec.LeastTime() == 0 {
		reads |= request.ReadsTime // a default cannot be compared with other limits
	}
	if l.state.Setup().Policy.Preempt == cluster.PreemptByQOS {
		reads |= request.ReadsOwner // its QOS decides whom it may preempt
	}
	if sharesGates(job) {
		reads |= request.ReadsSpec
	}
	key := request.ClassOf(e.Ref, job, reads)
	class, known := l.classes[key]
	if !known {
		class = int32(len(l.failsFrom))
		l.classes[key], l.failsFrom = class, append(l.failsFrom, math.MaxInt64)
	}
	e.class, e.time = class, job.Spec.LeastTime()
}

// sharesGates reports whether a job is an element of an array whose gates open
// and close for all its elements at once, and never open during a session.
func sharesGates(job *cluster.Job) bool {
	spec := job.Spec
	if job.Element == cluster.NoElement || !spec.Hold && spec.After == nil && spec.Begin == 0 && spec.Throttle == 0 {
		return false
	}
	return !spec.After.WaitsForAStart()
}

func (b *band) queueFor(e entry) *queue {
	q := b.byClass[e.class]
	if q == nil {
		q = &queue{band: b, class: e.class}
		b.byClass[e.class], b.classes = q, append(b.classes, q)
	}
	return q
}

func comparePlace(e entry, place int64) int { return cmp.Compare(e.place, place) }
