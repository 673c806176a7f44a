package rule

import (
	"math"
	"slices"
	"sort"

	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// minutesRule bounds amounts times minutes: of one job, of what running jobs have left, or of a budget.
func minutesRule() clusterRule {
	return clusterRule{
		reads: request.ReadsOwner | request.ReadsTime,
		bears: func(t *Trial) bool { return t.Limited() && len(t.limits.meters) > 0 },
		check: func(t *Trial, want Want) {
			for _, m := range t.limits.meters {
				if need, left := m.compare(t, want); need > 0 && t.rows.wanted(need, left) {
					t.addRow(Row{Reason: m.reason(t, need, left)})
				}
			}
		},
	}
}

// A meter counts one amount times the time that it is held, for one tally.
// Its sums are in seconds, and are floats because bytes times seconds overflow an integer.
// Products are converted before they are added, so that no processor fuses the two and rounds differently.
type meter struct {
	counter
	tally  *tally
	max    int64           // minutes
	budget *cluster.Budget // nil if only the time still to run counts

	runs    []meteredRun
	spent   float64 // by runs that have ended, as of spentAt
	spentAt int64

	// left caches its answer here.
	free      int64 // minutes, as of freeAt
	freeAt    int64
	freeKnown bool // no run has begun or ended since
}

// A meteredRun is a running job, charged at a rate since some time.
type meteredRun struct {
	allocation      *cluster.Allocation
	rate            float64
	since, deadline int64
}

func (u *Usage) addMeters(t *tally) {
	for _, most := range t.limit.MaxMinutes {
		t.meters = append(t.meters, &meter{counter: counterFor(u.state, most.Resource), tally: t, max: most.Value})
	}
	budget := &t.limit.Budget
	for _, most := range budget.Minutes {
		m := &meter{counter: counterFor(u.state, most.Resource), tally: t, max: most.Value, budget: budget, spentAt: budget.At}
		for _, spent := range budget.Spent {
			if spent.Resource == most.Resource {
				m.spent = float64(spent.Value) * 60
			}
		}
		t.meters = append(t.meters, m)
	}
}

func usageFactor(state *cluster.State, qos string) float64 {
	if q := state.Setup().FindQOS(qos); q != nil && q.UsageFactor != nil {
		return *q.UsageFactor
	}
	return 1
}

func (m *meter) rateOf(state *cluster.State, job *cluster.Job, a *cluster.Allocation) float64 {
	return float64(m.used(job, a)) * usageFactor(state, job.Spec.QOS)
}

// begin starts to charge a job, from a time on.
func (m *meter) begin(state *cluster.State, job *cluster.Job, a *cluster.Allocation, since int64) {
	if rate := m.rateOf(state, job, a); rate > 0 {
		m.runs, m.freeKnown = append(m.runs, meteredRun{a, rate, since, job.Deadline}), false
	}
}

// end stops charging a job.
func (m *meter) end(a *cluster.Allocation, now int64) {
	if i := slices.IndexFunc(m.runs, func(run meteredRun) bool { return run.allocation == a }); i >= 0 {
		m.charge(m.runs[i].rate, m.runs[i].since, now, now)
		m.runs, m.freeKnown = slices.Delete(m.runs, i, i+1), false
	}
}

// charge adds a run that is over to what is spent.
func (m *meter) charge(rate float64, from, to, now int64) {
	if m.budget != nil {
		now = max(now, m.spentAt)
		m.spent, m.spentAt = m.spentBefore(now)+m.cost(rate, from, to, now), now
	}
}

// chargeEndedRuns charges budgets for what ran before this Usage was made.
func (u *Usage) chargeEndedRuns() {
	if !slices.ContainsFunc(u.state.Setup().Limits, func(l cluster.Limit) bool { return len(l.Budget.Minutes) > 0 }) {
		return
	}
	charge := func(job *cluster.Job, a *cluster.Allocation, from, to int64) {
		for _, t := range u.talliesOf(job, a.Queue) {
			for _, m := range t.meters {
				m.charge(m.rateOf(u.state, job, a), from, to, u.state.Now())
			}
		}
	}
	for ref := range cluster.Ref(u.state.Len()) {
		if job := u.state.Job(ref); job.Ended() && job.Allocation != nil {
			charge(job, job.Allocation, job.Start, job.End)
		}
	}
	for note := range u.state.Journal(0) {
		if note.Kind == cluster.NoteRequeued {
			charge(u.state.Job(note.Job), note.Allocation, note.Start, note.At)
		}
	}
}

// remaining returns the fraction of some use that still counts so many seconds later.
func (m *meter) remaining(elapsed int64) float64 {
	const whole = 1 << 50
	if m.budget.HalfLife == 0 || elapsed <= 0 {
		return 1
	}
	return float64(cluster.Policy{HalfLife: m.budget.HalfLife}.Decay(whole, elapsed)) / whole
}

func (m *meter) resetsBetween(from, to int64) bool {
	return m.budget.Resets != 0 && from < m.budget.Resets && m.budget.Resets <= to
}

// spentBefore returns what ended runs count for at a time.
func (m *meter) spentBefore(at int64) float64 {
	if m.resetsBetween(m.spentAt, at) {
		return 0
	}
	return float64(m.spent * m.remaining(at-m.spentAt))
}

// cost returns what running between two times counts for at a later one.
func (m *meter) cost(rate float64, from, to, at int64) float64 {
	from = max(from, m.budget.At)
	if m.resetsBetween(from, at) {
		from = m.budget.Resets
	}
	switch {
	case to <= from:
		return 0
	case m.budget.HalfLife == 0:
		return float64(rate * float64(to-from))
	}
	return float64(rate * float64(m.budget.HalfLife) / math.Ln2 * (m.remaining(at-to) - m.remaining(at-from)))
}

// leftAt returns the minutes that are unspent at a time. Of those, free are the ones that
// running jobs could not use up even by their time limits. Both are negative if the budget is overdrawn.
func (m *meter) leftAt(at int64) (unspent, free int64) {
	var spent, toRun float64
	if m.budget != nil {
		spent = m.spentBefore(at)
	}
	for _, run := range m.runs {
		if m.budget != nil {
			spent += m.cost(run.rate, run.since, min(at, run.deadline), at)
		}
		toRun += float64(run.rate * float64(max(0, run.deadline-at)))
	}
	// Slurm's GrpWall, a budget of job minutes, sets nothing aside for running jobs.
	if m.budget != nil && (m.budget.Overdraws || m.name == cluster.LimitJobs) {
		toRun = 0
	}
	return m.max - wholeMinutes(spent), m.max - wholeMinutes(spent+toRun)
}

func wholeMinutes(seconds float64) int64 {
	return int64(min(math.Ceil(seconds/60), float64(cluster.Forever)))
}

// left returns the minutes that a new job may take. On the emptied cluster, that is the most that waiting can bring.
func (m *meter) left(t *Trial) int64 {
	now := t.state.Now()
	switch {
	case t.View.InUse():
		if !m.freeKnown || m.freeAt != now {
			_, m.free = m.leftAt(now)
			m.freeAt, m.freeKnown = now, true
		}
		return m.free
	case m.budget == nil || m.budget.HalfLife > 0 || m.budget.Resets > now:
		return m.max
	}
	unspent, _ := m.leftAt(now)
	return unspent
}

// compare returns the minutes that a job needs, and those that are left. The need is 0
// if the meter lets the job start whatever it would use.
func (m *meter) compare(t *Trial, want Want) (need, left int64) {
	rate := float64(m.least(t, &tally{}, want)) * usageFactor(t.state, t.QOS)
	need, left = wholeMinutes(float64(rate*float64(t.View.Length))), m.left(t)
	switch {
	case m.budget == nil:
		return need, max(0, left)
	case m.budget.Overdraws && left > 0:
		return 0, left
	case need == 0 && left <= 0 && m.max > 0 && m.isUsedUp(t):
		return 1, left // Slurm then stops even a job that would be charged nothing
	}
	return need, left
}

func (m *meter) isUsedUp(t *Trial) bool {
	unspent, _ := m.leftAt(t.state.Now())
	return unspent <= 0
}

func (m *meter) reason(t *Trial, need, left int64) trace.Reason {
	reason := trace.Reason{Kind: trace.OverMinutes, By: m.tally.limit.Name, Detail: m.tally.subject, Resource: m.name, Size: m.size, Need: need, Free: left, Max: m.max}
	if m.budget == nil {
		return reason
	}
	reason.Kind = trace.OverBudget
	if unspent, _ := m.leftAt(t.state.Now()); need > left && need <= unspent && t.View.InUse() {
		reason.Kind = trace.BudgetCommitted
	} else if need > left {
		reason.Free = unspent
	}
	return reason
}

// NextOpening returns the first time before some other at which a meter that
// stops a pending job will let it through, although no job ends. It is Forever if there is none.
func (r *Rules) NextOpening(before int64) int64 {
	least := r.leastUnmetNeeds()
	now, first := r.state.Now(), cluster.Forever
	span := int(min(before-now, cluster.MaxTime))
	for m, need := range least {
		opens := sort.Search(span, func(wait int) bool {
			_, free := m.leftAt(now + 1 + int64(wait))
			return free >= need
		})
		if opens < span {
			first = min(first, now+1+int64(opens))
		}
	}
	return first
}

// leastUnmetNeeds returns, for each meter that stops pending jobs, the fewest free minutes with which one would pass.
func (r *Rules) leastUnmetNeeds() map[*meter]int64 {
	least, seen := map[*meter]int64{}, map[request.Class]bool{}
	for waiting := range r.state.Queue() {
		job := r.state.Job(waiting.Ref)
		class := request.ClassOf(waiting.Ref, job, request.ReadsOwner|request.ReadsTime)
		if seen[class] || r.Gated(job) {
			continue
		}
		seen[class] = true
		for _, queue := range r.catalog.Of(job).Queues {
			if r.Admits(job, queue, 0) {
				r.Begin(waiting.Ref, queue, 0, nil).noteUnmetNeeds(least)
			}
		}
	}
	return least
}

func (t *Trial) noteUnmetNeeds(least map[*meter]int64) {
	for i := 0; t.Limited() && i < len(t.limits.meters); i++ {
		m := t.limits.meters[i]
		for _, term := range t.Queue.Terms {
			need, left := m.compare(t, Smallest(term.Parts[0]))
			if m.budget != nil && m.budget.Overdraws {
				need = min(need, 1)
			}
			if known, found := least[m]; need > max(0, left) && (!found || need < known) {
				least[m] = need
			}
		}
	}
}

// Committed returns the minutes of the job's budget that are not spent, but that running jobs may yet use.
func (t *Trial) Committed(limit, resource string) int64 {
	for _, counted := range t.talliesNamed(limit) {
		for _, m := range counted.meters {
			if m.name == resource && m.budget != nil {
				unspent, free := m.leftAt(t.state.Now())
				return unspent - free
			}
		}
	}
	return 0
}
