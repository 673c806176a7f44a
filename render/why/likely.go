package why

import (
	"fmt"
	"slices"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/internal/sure"
)

// Likely is what a site's history says of some pending jobs.
type Likely struct {
	// Starts has the 10th, 50th and 90th percentile of each start that the history can judge.
	Starts map[cluster.Ref][3]int64
	// Span is the length of the history, 0 if there is none, and Age how long before the snapshot it ends.
	Span, Age int64
	OneUser   bool // it holds only one user's jobs
	CanLearn  bool // the learn command would read more of it
}

// A likelyView has three percentiles of a start. They are seconds on the same clock as start.
type likelyView struct {
	P10   int64       `json:"p10"`
	P10At render.Date `json:"p10_at,omitempty"`
	P50   int64       `json:"p50"`
	P50At render.Date `json:"p50_at,omitempty"`
	P90   int64       `json:"p90"`
	P90At render.Date `json:"p90_at,omitempty"`
}

// WithLikely adds likely starts to a result of Pending or List. It calls ask
// only if the result has jobs whose wait a history could judge.
func WithLikely(state *cluster.State, result render.Result, ask func(jobs []cluster.Ref) Likely) render.Result {
	if state.Setup().Origin.Scheduler != cluster.Slurm || !state.AsRead() { // the history is not that of a changed cluster
		return result
	}
	switch v := result.(type) {
	case jobView:
		if v.pending != nil && learnable(v.pending.job, &v.pending.verdict) {
			v.pending.addLikely(&v, ask([]cluster.Ref{v.pending.answer.Job}))
		}
		return v
	case allView:
		if len(v.learnable) > 0 {
			v.addLikely(ask(v.learnable))
		}
		return v
	}
	return result
}

// learnable reports whether a history can judge a job's wait: the job must wait for room, for its turn or
// at a limit, as the jobs of a history did. A doubt about a rule of the whole site does not matter, since
// the history followed that rule too. A doubt about this job alone does matter.
func learnable(job *cluster.Job, v *sure.Verdict) bool {
	ordinary := func(cause explain.Cause) bool {
		return slices.Contains([]explain.Cause{explain.Ready, explain.Resources, explain.Fragmentation, explain.Topology, explain.Priority, explain.Limit}, cause)
	}
	switch {
	case v.Outlook != explain.Now && v.Outlook != explain.Later:
		return false
	case v.Agreement == sure.Differs || !v.Reason.Silent && len(v.Reason.Fits) == 0:
		return false
	case job.Spec.Reservation != "" || job.Spec.Notes != nil && len(job.Spec.Notes.Unmodelled) > 0:
		return false
	}
	return ordinary(v.Cause) && !slices.ContainsFunc(v.Also, func(c explain.Cause) bool { return !ordinary(c) && c != explain.Reservation })
}

// of returns a job's likely start, or nil. The history has only jobs that had
// to wait, so it cannot judge one that has room and has only just come.
func (l Likely) of(state *cluster.State, ref cluster.Ref, hasRoom bool) *likelyView {
	starts, found := l.Starts[ref]
	if !found || hasRoom && state.Now()-state.Job(ref).Spec.EligibleSince() < minute {
		return nil
	}
	return &likelyView{P10: starts[0], P50: starts[1], P90: starts[2]}
}

func (c pendingCase) addLikely(v *jobView, l Likely) {
	hasRoom := c.verdict.Outlook == explain.Now
	v.Likely = l.of(c.State, c.answer.Job, hasRoom)
	if v.Likely == nil && (hasRoom || v.Start == nil) {
		return
	}
	note := l.note(v.Likely != nil)
	v.Caveats, v.details = append(v.Caveats, note), replaceOrAdd(v.details, c.Assumption(), note)
	if v.Likely == nil {
		return
	}
	low, middle, high := v.Likely.rounded(c.State.Now())
	when := fmt.Sprintf("in about %s (8 in 10: %s to %s)", middle, low, high)
	if hasRoom && v.Sure {
		v.lead = []string{v.Summary, "If it stays pending, it is likely to start " + when + "."}
		return
	}
	v.headline, v.lead = c.subject()+" is likely to start "+when+".", []string{v.Summary}
	if !v.Sure {
		v.headline = c.subject() + " may start " + when + ", but whypend is not sure."
	}
	if v.Start != nil && !hasRoom {
		v.lead = slices.Insert(v.lead, 0, "On paper, with full time limits and no new jobs: "+c.startWords()+".")
	}
}

func (a *allView) addLikely(l Likely) {
	for i := range a.Jobs {
		row := &a.Jobs[i]
		row.Likely = l.of(a.site.State, row.ref, row.Outlook == explain.Now.String())
		a.anyLikely = a.anyLikely || row.Likely != nil
	}
	note := l.note(a.anyLikely)
	a.Caveats = append(a.Caveats, note)
	if a.anyLikely {
		note = "8 in 10 jobs start within the range. " + note + " On paper, jobs use their whole limits and none arrive."
	}
	a.notes = replaceOrAdd(a.notes, a.site.Assumption(), note)
}

func replaceOrAdd(sentences []string, old, with string) []string {
	if i := slices.Index(sentences, old); i >= 0 {
		return slices.Replace(sentences, i, i+1, with)
	}
	return append(sentences, with)
}

// note says where a likely start comes from, or why there is none.
func (l Likely) note(given bool) string {
	const old = 7 * day
	history := roundLength(l.Span) + " of this site's history"
	if l.OneUser {
		history = roundLength(l.Span) + " of one user's history"
	}
	var note string
	switch {
	case l.Span == 0 && l.CanLearn:
		return "Times assume full time limits and no new jobs. For likely ones, say learn."
	case l.Span == 0:
		return "Times assume full time limits and no new jobs. For likely ones, capture with --history 28d."
	case given:
		note = "Likely starts are learned from " + history + "."
	default:
		note = "Times assume full time limits and no new jobs. There are too few similar waits in " + history + " for likely ones."
	}
	if l.Age >= old {
		note += " That ended " + roundLength(l.Age) + " ago."
		if l.CanLearn {
			note += " To bring it up to date, say learn."
		}
	}
	return note
}

// likely words the cell of a list, for a job that has a likely start.
func (row prospectView) likely(now int64) string {
	low, middle, high := row.Likely.rounded(now)
	if !row.Sure {
		middle += "?"
	}
	return middle + " (" + low + " to " + high + ")"
}

// rounded rounds the range outwards, so that a narrow one does not shrink to a point.
func (v likelyView) rounded(now int64) (low, middle, high string) {
	const horizon = 29 * day // longer waits are not told apart
	from, _ := roundBounds(v.P10 - now)
	_, to := roundBounds(v.P90 - now)
	low, middle, high = spellRound(from), roundLength(v.P50-now), spellRound(to)
	if v.P90-now > horizon {
		high += " or more"
	}
	return low, middle, high
}

const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
)

// roundBounds returns the round lengths on either side of a length. There are few, since a forecast is no finer.
func roundBounds(seconds int64) (below, above int64) {
	for _, length := range [...]int64{
		minute, 2 * minute, 5 * minute, 10 * minute, 15 * minute, 20 * minute, 30 * minute, 45 * minute,
		hour, 2 * hour, 3 * hour, 4 * hour, 6 * hour, 8 * hour, 12 * hour, 18 * hour, 24 * hour, 30 * hour, 36 * hour, 2 * day,
	} {
		if seconds < length {
			return below, length
		}
		below = length
	}
	return seconds / day * day, (seconds + day - 1) / day * day
}

// roundLength spells the round length that is nearest.
func roundLength(seconds int64) string {
	below, above := roundBounds(seconds)
	if below > 0 && seconds-below < above-seconds {
		return spellRound(below)
	}
	return spellRound(above)
}

func spellRound(length int64) string {
	switch {
	case length < hour:
		return fmt.Sprint(length/minute, "m")
	case length < 2*day:
		return fmt.Sprint(length/hour, "h")
	}
	return fmt.Sprint(length/day, "d")
}
