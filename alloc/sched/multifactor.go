package sched

import (
	"cmp"
	"slices"

	"github.com/google/btree"

	"github.com/whypend/whypend/cluster"
)

// multifactor keeps a line in the order of priorities that move.
//
// Jobs of one owner gain and lose fair share together, and jobs that gain age
// all gain it at one rate. So within a band of such jobs the order never
// changes, and a new calculation only shifts whole bands against each other. A
// job is touched only when it begins or ceases to gain age, and changes band.
type multifactor struct {
	state *cluster.State
	// byOwner and byQueue say what else tells bands apart.
	byOwner, byQueue bool

	seats    []seat // by Ref
	numbered int32
	youngest submission // of the jobs that have their seniority

	changes  *btree.BTreeG[bandChange]
	rankedAt int64
	newBands bool
}

// A seat is where a job stands in the line, or last stood.
type seat struct {
	band  *band
	place int64
	// seniority counts from 1, in order of submission. It holds for as long as the job has this submit time.
	seniority int32
	submit    int64
}

// A bandChange is a job that changes band once priorities are worked out at a time, or later.
type bandChange struct {
	at  int64
	ref cluster.Ref
}

// A place is a job's points, counted down from mostPoints, and then its seniority.
const (
	seniorityBits = 23 // cluster.MaxJobs fits
	mostPoints    = 1 << 38
	anyOwner      = -1
)

func newMultifactor(state *cluster.State) *multifactor {
	policy := &state.Setup().Policy
	bounded := boundsCount(policy)
	return &multifactor{state: state, byOwner: policy.Weights.FairShare > 0 || bounded, byQueue: bounded}
}

// A submission is what settles a tie between two priorities.
type submission struct {
	at  int64
	id  cluster.JobID
	ref cluster.Ref
}

func submissionOf(state *cluster.State, ref cluster.Ref) submission {
	job := state.Job(ref)
	return submission{job.Spec.Submit, job.ID(), ref}
}

func compareSubmissions(a, b submission) int {
	if a.at != b.at {
		return cmp.Compare(a.at, b.at)
	}
	return a.id.Compare(b.id)
}

// clear empties every seat. It numbers the running jobs too, since they may come back.
func (m *multifactor) clear() {
	m.seats, m.numbered = make([]seat, m.state.Len()), 0
	m.changes = btree.NewG(16, func(a, b bandChange) bool { return a.at < b.at || a.at == b.at && a.ref < b.ref })
	jobs := make([]submission, 0, m.state.Count(cluster.Pending)+m.state.Count(cluster.Running))
	for ref := range cluster.Ref(m.state.Len()) {
		if job := m.state.Job(ref); job.State == cluster.Pending || job.OnHosts() {
			jobs = append(jobs, submissionOf(m.state, ref))
		}
	}
	m.number(jobs)
}

// number gives jobs the next seniorities. It fails if one is older than a job that has its seniority already, or they run out.
func (m *multifactor) number(jobs []submission) bool {
	slices.SortFunc(jobs, compareSubmissions)
	if len(jobs) > 0 && m.numbered > 0 && (compareSubmissions(jobs[0], m.youngest) < 0 || int(m.numbered)+len(jobs) >= 1<<seniorityBits) {
		return false
	}
	for _, job := range jobs {
		m.numbered++
		m.seats[job.ref], m.youngest = seat{seniority: m.numbered, submit: job.at}, job
	}
	return true
}

// takeIn seats the jobs that have joined the queue, and reports whether it could.
func (m *multifactor) takeIn(l *line) bool {
	var fresh []submission
	for w := range m.state.JoinedSince(l.joined) {
		if job, known := submissionOf(m.state, w.Ref), &m.seats[w.Ref]; known.seniority == 0 || known.submit != job.at {
			fresh = append(fresh, job)
		}
	}
	if !m.number(fresh) {
		return false
	}
	for w := range m.state.JoinedSince(l.joined) {
		m.seat(l, w)
	}
	return true
}

// keyOf returns the band that a job belongs in, and its priority.
func (m *multifactor) keyOf(ref cluster.Ref) (bandKey, int64) {
	job, weights := m.state.Job(ref), &m.state.Setup().Policy.Weights
	key := bandKey{tier: m.state.Tier(ref), owner: anyOwner}
	if m.byOwner {
		key.owner = job.OwnerID
	}
	if m.byQueue {
		key.queue = job.Spec.Queue
	}
	sum := m.state.PointSum(ref)
	// No priority is below 1, so jobs that are too nice ever to get more all tie there.
	if job.Spec.FixedPriority || sum+weights.Age+weights.FairShare <= 1 {
		return key, m.state.Priority(ref)
	}
	from, full := m.state.AgeSpan(ref)
	key.fairShare = weights.FairShare > 0
	key.ages = weights.Age > 0 && from < m.state.RankedAt() && m.state.RankedAt() < full
	if !key.fairShare && !key.ages {
		sum = max(1, sum)
	}
	return key, sum
}

// offset returns the points that all the jobs of a band have alike.
func (m *multifactor) offset(key bandKey) (points int64) {
	if key.fairShare {
		points = m.state.FairSharePoints(key.owner)
	}
	if key.ages {
		points += m.state.AgeClock()
	}
	return max(-mostPoints/2, min(points, mostPoints/2))
}

// seat puts a job in its band. The line must settle before it is walked.
func (m *multifactor) seat(l *line, w cluster.Waiting) {
	key, priority := m.keyOf(w.Ref)
	own := max(-mostPoints/2, min(priority-m.offset(key), mostPoints/2))
	b := l.bandWith(key)
	e := entry{Waiting: w, place: (mostPoints-own)<<seniorityBits | int64(m.seats[w.Ref].seniority)}
	m.newBands = m.newBands || len(b.all.jobs)+len(b.all.late) == 0
	m.seats[w.Ref].band, m.seats[w.Ref].place = b, e.place
	l.addLate(b, e)
	m.expectChange(w.Ref)
}

// expectChange notes when a job next begins or ceases to gain age.
func (m *multifactor) expectChange(ref cluster.Ref) {
	from, full := m.state.AgeSpan(ref)
	switch {
	case m.state.Setup().Policy.Weights.Age == 0 || from == cluster.Forever:
	case m.state.RankedAt() <= from:
		m.changes.ReplaceOrInsert(bandChange{from + 1, ref})
	case m.state.RankedAt() < full:
		m.changes.ReplaceOrInsert(bandChange{full, ref})
	}
}

// changeBands moves the jobs that have begun or ceased to gain age.
func (m *multifactor) changeBands(l *line) {
	l.settle()
	for change, ok := m.changes.Min(); ok && change.at <= m.state.RankedAt(); change, ok = m.changes.Min() {
		m.changes.DeleteMin()
		// The job may have started, or be out of line for a while.
		if old := m.seats[change.ref]; old.band != nil {
			if e, found := old.band.all.find(old.place, change.ref); found {
				l.takeOut(old.band, e)
				m.seat(l, e.Waiting)
			}
		}
	}
	l.settle()
}

// rank orders the bands by tier, and shifts them by the state's last calculation.
func (m *multifactor) rank(l *line) {
	l.settle()
	if m.newBands {
		slices.SortStableFunc(l.bands, func(a, b *band) int { return cmp.Compare(b.tier, a.tier) })
	}
	if m.newBands || m.rankedAt != m.state.RankedAt() {
		for i, b := range l.bands {
			b.rank, b.shift = i, -m.offset(b.bandKey)<<seniorityBits
			if i > 0 && l.bands[i-1].tier == b.tier {
				b.rank = l.bands[i-1].rank
			}
		}
	}
	m.newBands, m.rankedAt = false, m.state.RankedAt()
}
