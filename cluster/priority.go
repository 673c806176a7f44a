package cluster

import (
	"cmp"
	"math"
)

// PriorityWeights make the priorities of pending jobs move, as Slurm's multifactor
// plugin does. Each weight is the points for a factor that goes from 0 to 1.
type PriorityWeights struct {
	Age, FairShare, Size, Queue, QOS, Assoc int64
	// TRES gives points for the share of its queue's resources that a job asks for.
	// It is a pointer so that a Policy can be compared, and is never written to.
	TRES *[]Weight

	MaxAge    int64 // the wait that earns all of Age; 0 means DefaultMaxAge
	Period    int64 // the least time between two calculations; 0 means DefaultPriorityPeriod
	Algorithm ShareAlgorithm

	FavorSmall   bool
	SizePerTime  bool // a job's size is divided by the minutes of its time limit
	AccrueAlways bool // a job gains age even while it is held or waits for another
	// These factors are taken as they are, and not divided by the highest.
	RawQueue, RawQOS, RawAssoc, RawTRES bool
}

// Defaults and bounds of PriorityWeights, which are Slurm's.
const (
	DefaultMaxAge         = 7 * 24 * 3600
	DefaultPriorityPeriod = 5 * 60
	MaxPoints             = 1<<32 - 1
)

// Multifactor reports whether priorities are worked out from weights.
func (p *Policy) Multifactor() bool {
	return p.Order == OrderPriority && p.Weights != PriorityWeights{}
}

// Points are the parts of a job's priority.
type Points struct {
	Age, FairShare, Size, Queue, QOS, Assoc, TRES int64
	// Site is what the weights do not account for of the priority that the job was given.
	Site int64
	Nice int64 // subtracted from the rest
}

// Sum adds the points up. The priority is that, but at least 1.
func (p Points) Sum() int64 {
	return p.Age + p.FairShare + p.Size + p.Queue + p.QOS + p.Assoc + p.TRES + p.Site - p.Nice
}

// A jobRank is what the state keeps of a job's points under multifactor priority.
type jobRank struct {
	site    int64
	steady  int64 // the points for size, queue, QOS, association and TRES
	accrued int64 // when it began to gain age; Forever if it has not begun
}

// Priority returns a waiting job's priority as it was last worked out.
func (s *State) Priority(ref Ref) int64 {
	job := s.Job(ref)
	if !s.rules.Policy.Multifactor() || job.Spec.FixedPriority || !job.Waits() {
		return job.Spec.Priority
	}
	return max(1, s.PointSum(ref))
}

// PointSum is Points(ref).Sum() for a caller that asks about many jobs.
func (s *State) PointSum(ref Ref) int64 {
	job, rank := s.Job(ref), s.ranks.At(int(ref))
	return rank.site + rank.steady - job.Spec.Nice + s.agePoints(rank.accrued) + s.FairSharePoints(job.OwnerID)
}

// Points returns the parts of a waiting job's multifactor priority.
func (s *State) Points(ref Ref) Points {
	job, rank := s.Job(ref), s.ranks.At(int(ref))
	points := newScorer(s).steady(job)
	points.Age, points.FairShare = s.agePoints(rank.accrued), s.FairSharePoints(job.OwnerID)
	points.Site, points.Nice = rank.site, job.Spec.Nice
	return points
}

// AgeSpan returns when a job begins to gain age and when it has all that it can get.
// Both are Forever until the job is allowed to accrue.
func (s *State) AgeSpan(ref Ref) (from, full int64) {
	from = s.ranks.At(int(ref)).accrued
	return from, Later(from, s.rules.Policy.Weights.FullAge())
}

// FullAge returns MaxAge, or its default.
func (w *PriorityWeights) FullAge() int64 { return cmp.Or(w.MaxAge, DefaultMaxAge) }

// Accrue lets a pending job gain age from now on. The scheduler calls it.
func (s *State) Accrue(ref Ref) { s.ranks.Edit(int(ref)).accrued = s.now }

// AgeClock returns a number that rises by the points that a job gains for its age.
func (s *State) AgeClock() int64 { return s.ageClock(s.ranking.at) }

// ageClock returns the age points from the state's beginning to a time. A job's age
// points are the difference of two readings. Rounding these, and not each wait, makes all
// jobs gain their points at the same moments, so two that gain age never change places.
func (s *State) ageClock(at int64) int64 {
	w := &s.rules.Policy.Weights
	clock := math.Floor(float64(w.Age) * float64(at-s.began) / float64(w.FullAge()))
	return int64(max(-MaxTotal/2, min(clock, MaxTotal/2)))
}

func (s *State) agePoints(accrued int64) int64 {
	w := &s.rules.Policy.Weights
	switch age := s.ranking.at - accrued; {
	case age <= 0:
		return 0
	case age >= w.FullAge():
		return w.Age
	}
	return s.AgeClock() - s.ageClock(accrued)
}

// firstAccrual returns when a job begins to gain age, or Forever if the scheduler must decide that with Accrue.
func (s *State) firstAccrual(spec *JobSpec) int64 {
	switch {
	case s.rules.Policy.Weights.AccrueAlways:
		return spec.Submit
	case spec.Hold || spec.After != nil || len(s.rules.AccrualLimits) > 0:
		return Forever
	}
	return spec.EligibleSince()
}

// rankNew gives points to the jobs of some records, which are the last that were added.
func (s *State) rankNew(records []JobRecord, first Ref) {
	if !s.rules.Policy.Multifactor() {
		return
	}
	s.ranks.Grow(s.jobs.Len())
	if !s.ranking.knowsEveryOwner(s) {
		s.workOutFairShare()
	}
	scores, ref := newScorer(s), first
	for i := range records {
		for range max(1, len(records[i].Elements)) {
			job, rank := s.Job(ref), s.ranks.Edit(int(ref))
			*rank = jobRank{steady: scores.steady(job).Sum(), accrued: Forever}
			if job.Waits() {
				rank.accrued = *cmp.Or(records[i].Accrued, new(s.firstAccrual(job.Spec)))
				s.startFromPriority(ref)
			}
			ref++
		}
	}
}

// startFromPriority sets a job's site points so that its priority now is the one in its spec.
// A job whose spec has none gets what the weights give.
func (s *State) startFromPriority(ref Ref) {
	spec, rank := s.Job(ref).Spec, s.ranks.Edit(int(ref))
	rank.site = 0
	sum := s.PointSum(ref)
	// Slurm shows 1 for any sum below that, which says nothing about how far below.
	if spec.Priority != 0 && (spec.Priority != 1 || spec.Nice <= 0 || sum > 1) {
		rank.site = boundPoints(spec.Priority) - sum
	}
}

func boundPoints(points int64) int64 { return max(-MaxPoints, min(points, MaxPoints)) }

// rankChanged updates the points of a waiting job that has been given another spec.
func (s *State) rankChanged(ref Ref, old *JobSpec, scores *scorer) {
	if !s.rules.Policy.Multifactor() {
		return
	}
	if !s.ranking.knowsEveryOwner(s) {
		s.workOutFairShare()
	}
	job, rank := s.Job(ref), s.ranks.Edit(int(ref))
	spec := job.Spec
	rank.steady = scores.steady(job).Sum()
	switch {
	case s.rules.Policy.Weights.AccrueAlways || spec.Submit != old.Submit:
		rank.accrued = s.firstAccrual(spec)
	case spec.Hold || spec.Begin != old.Begin || s.JudgeAll(spec.After) != Met:
		rank.accrued = Forever
	}
	if spec.Priority != old.Priority {
		s.startFromPriority(ref)
	}
}

// rankAll works all points out anew, after the rules have changed.
func (s *State) rankAll(wasMultifactor bool) {
	s.resetBills()
	if !s.rules.Policy.Multifactor() {
		return
	}
	kept := s.ranks.Len()
	s.ranks.Grow(s.jobs.Len())
	if !wasMultifactor {
		s.ranking.at = s.now
	}
	s.workOutFairShare()
	scores := newScorer(s)
	for ref := range Ref(s.jobs.Len()) {
		job, rank := s.Job(ref), *s.ranks.At(int(ref))
		if job.Ended() {
			continue
		}
		if int(ref) >= kept {
			rank = jobRank{site: boundPoints(job.Spec.Priority), accrued: s.firstAccrual(job.Spec)}
		}
		if rank.steady = scores.steady(job).Sum(); rank != *s.ranks.At(int(ref)) {
			*s.ranks.Edit(int(ref)) = rank
		}
	}
}

// describeRank puts a waiting job's priority as it is now into its record.
func (s *State) describeRank(ref Ref, record *JobRecord) {
	if !s.rules.Policy.Multifactor() || !s.Job(ref).Waits() {
		return
	}
	rank := s.ranks.At(int(ref))
	if record.Priority != 0 || rank.site != 0 {
		record.Priority = s.Priority(ref)
	}
	if usual := s.firstAccrual(&record.JobSpec); rank.accrued != usual && s.rules.Policy.Weights.Age > 0 {
		record.Accrued = new(rank.accrued)
		if rank.accrued == Forever { // the next session lets it accrue
			*record.Accrued = max(s.now, usual)
		}
	}
}

// sameRank reports whether one record can describe two elements of an array.
func (s *State) sameRank(a, b Ref) bool {
	return !s.rules.Policy.Multifactor() || !s.Job(a).Waits() || *s.ranks.At(int(a)) == *s.ranks.At(int(b))
}

// resetAge makes a job that goes back to the queue begin its wait anew.
func (s *State) resetAge(ref Ref) {
	if int(ref) >= s.ranks.Len() {
		return
	}
	rank := s.ranks.Edit(int(ref))
	rank.accrued = Forever
	if s.rules.Policy.Weights.AccrueAlways {
		rank.accrued = s.Job(ref).Spec.Submit
	}
}
