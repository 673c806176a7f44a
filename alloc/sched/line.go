package sched

import (
	"iter"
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
// A job's place is a number that rises along its band. A job "cuts in" if it joins
// the state's queue anywhere but at the end.
//
// A long line is also sorted into classes: see classes.go.
type line struct {
	state       *cluster.State
	shares      *fairShare   // nil unless the order is fair share
	multifactor *multifactor // nil unless priorities move
	unsettled   []*queue     // have late entries

	bands   []*band // by rank
	byKey   map[bandKey]*band
	evicted band // the jobs evicted in this session. They come last, since the walk may be past their places.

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
	// placeGap leaves room between two jobs' places for others that cut in.
	placeGap = 1 << 32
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

// clear empties the line, so that it is read anew from the state's queue.
func (l *line) clear() {
	*l = line{state: l.state, shares: l.shares, multifactor: l.multifactor, sessions: l.sessions, lastPlace: l.lastPlace,
		joined: l.state.Joined(), cutIn: l.state.CutIn(), byKey: map[bandKey]*band{}}
	if l.multifactor != nil {
		l.multifactor.clear()
	}
	if l.banded() {
		l.readAll()
	} else {
		l.bandWith(bandKey{})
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

// takeInJoiners adds the jobs that have joined the state's queue since the last session.
// Where it cannot place them one by one, it reads the queue anew.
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

// bandOf returns a job's band, unless the order is multifactor.
func (l *line) bandOf(ref cluster.Ref) *band {
	if l.shares == nil {
		return l.bands[0]
	}
	return l.bandWith(bandKey{tier: l.state.Tier(ref), payer: l.shares.payerOf(l.state.Job(ref))})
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

// settle merges in the jobs that addLate has added.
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

// takeOut marks a job as gone from its band's queues.
func (l *line) takeOut(b *band, e entry) {
	for _, q := range [...]*queue{&b.all, b.byClass[e.class]} {
		if q != nil && q.remove(e) && b != &l.evicted {
			l.untidy = append(l.untidy, q)
		}
	}
}

// tidy drops the jobs that are gone from a queue, and the queue or its band once that is empty.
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
