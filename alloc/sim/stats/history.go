package stats

import (
	"iter"
	"slices"

	"github.com/whypend/whypend/cluster"
)

// A Stretch is a part of a job's life in which it waited, or held one allocation.
type Stretch struct {
	From, To   int64
	Allocation *cluster.Allocation // nil while it is pending
	Held       bool                // it is pending and on hold
	Admitted   bool                // a session started it at From
}

// A history retells each job's life from its own times and the journal.
type history struct {
	state *cluster.State
	notes map[cluster.Ref][]*cluster.Note // of the few jobs whose lives were not simple
	metAt map[cluster.Condition]int64
	life  []Stretch
}

func newHistory(state *cluster.State) *history {
	h := &history{state: state, notes: map[cluster.Ref][]*cluster.Note{}, metAt: map[cluster.Condition]int64{}}
	for note := range state.Journal(0) {
		switch note.Kind {
		case cluster.NoteRequeued, cluster.NoteGrew, cluster.NoteHeld, cluster.NoteReleased, cluster.NoteSuspended, cluster.NoteResumed:
			h.notes[note.Job] = append(h.notes[note.Job], note)
		}
	}
	return h
}

// Lives yields every job that has been submitted, with its stretches up to the
// clock, in order. The slice is reused for the next job.
func Lives(state *cluster.State) iter.Seq2[cluster.Ref, []Stretch] { return newHistory(state).lives }

func (h *history) lives(yield func(cluster.Ref, []Stretch) bool) {
	for ref := range cluster.Ref(h.state.Len()) {
		if life := h.lifeOf(ref); len(life) > 0 && !yield(ref, life) {
			return
		}
	}
}

func (h *history) lifeOf(ref cluster.Ref) []Stretch {
	job := h.state.Job(ref)
	end := h.state.Now()
	if job.Ended() {
		end = job.End
	}
	if h.life = h.life[:0]; job.State == cluster.Future || job.Spec.Submit > end {
		return nil
	}
	notes := h.notes[ref]
	at, held, running := firstSubmit(job, notes), heldAtFirst(job, notes), false
	waitUntil := func(to int64) {
		if to > at {
			h.life, at = append(h.life, Stretch{From: at, To: to, Held: held}), to
		}
	}
	run := func(start, to int64, allocation *cluster.Allocation, simulated bool) {
		if !running {
			waitUntil(start)
			at = start
		}
		h.life = append(h.life, Stretch{From: at, To: to, Allocation: allocation, Admitted: !running && simulated})
		at, running = to, true
	}
	for i, note := range notes {
		switch note.Kind {
		case cluster.NoteHeld, cluster.NoteReleased:
			waitUntil(note.At)
			held = note.Kind == cluster.NoteHeld
		default:
			start, simulated := h.startOfRun(job, notes[i:])
			run(start, note.At, inUse(note.Allocation, note.Kind == cluster.NoteResumed), simulated)
			running = note.Kind != cluster.NoteRequeued
		}
	}
	if job.Allocation != nil {
		run(job.Start, end, inUse(job.Allocation, job.State == cluster.Suspended), job.Session > 0)
		return h.life
	}
	h.life = append(h.life, Stretch{From: at, To: end, Held: held})
	return h.life
}

// inUse leaves out the slots of a suspended job, which stand idle or are another job's.
func inUse(allocation *cluster.Allocation, suspended bool) *cluster.Allocation {
	if suspended {
		return allocation.WithoutSlots()
	}
	return allocation
}

// firstSubmit allows for preemption, which may submit a job anew.
func firstSubmit(job *cluster.Job, notes []*cluster.Note) int64 {
	if i := slices.IndexFunc(notes, func(n *cluster.Note) bool { return n.Kind == cluster.NoteRequeued }); i >= 0 {
		return notes[i].Submit
	}
	return job.Spec.Submit
}

func heldAtFirst(job *cluster.Job, notes []*cluster.Note) bool {
	for _, note := range notes {
		if note.Kind == cluster.NoteHeld || note.Kind == cluster.NoteReleased {
			return note.Kind == cluster.NoteReleased
		}
	}
	return job.Spec.Hold
}

// startOfRun returns when the run began that the first of some notes is about,
// and whether that was in the simulation rather than in its input.
func (h *history) startOfRun(job *cluster.Job, notes []*cluster.Note) (start int64, simulated bool) {
	if i := slices.IndexFunc(notes, func(n *cluster.Note) bool { return n.Kind == cluster.NoteRequeued }); i >= 0 {
		return notes[i].Start, notes[i].Start >= h.state.Began()
	}
	return job.Start, job.Session > 0
}

// independentAt returns when a dependency, which may be nil, was met, or Forever.
func (h *history) independentAt(d *cluster.Dependency) int64 {
	if d == nil || len(d.Conditions) == 0 {
		return -cluster.Forever
	}
	first, last := cluster.Forever, -cluster.Forever
	for _, c := range d.Conditions {
		at, known := h.metAt[c]
		if !known {
			at = h.whenMet(c)
			h.metAt[c] = at
		}
		first, last = min(first, at), max(last, at)
	}
	if d.Either {
		return first
	}
	return last
}

func (h *history) whenMet(c cluster.Condition) int64 {
	if verdict, _ := h.state.Judge(c); verdict != cluster.Met {
		return cluster.Forever
	}
	at := -cluster.Forever
	for ref := range h.state.Elements(c.Job) {
		if job := h.state.Job(ref); c.Kind == cluster.AfterStart && job.Allocation != nil {
			at = max(at, job.Start)
		} else {
			at = max(at, job.End)
		}
	}
	return at
}
