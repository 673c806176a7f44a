package cluster

import "iter"

// A Note records something that the jobs' own starts and ends do not show.
// Reports read the journal; the future never depends on it.
type Note struct {
	At   int64
	Kind NoteKind
	Job  Ref // whom it happened to, or who caused it; NoJob for a described cache entry

	Host     HostID
	Resource ResourceID
	Key      string
	Units    int64
	Whole    bool // an eviction took the last of the entry
	Spilled  bool // the evicted units went to the resource's spill

	Start      int64       // of the run that was cut short, or of the wait to grow
	Allocation *Allocation // what the job held until then
	Stuck      bool        // it had not passed its earlier progress
	Submit     int64       // when it had been submitted until then

	By    Ref // the job that it makes way for
	Mode  PreemptMode
	Until int64 // the end of its grace time
}

// A NoteKind says which of a Note's fields count.
type NoteKind uint8

// The kinds of Note.
const (
	NoteRequeued NoteKind = iota // Start, Allocation, Stuck, Submit; Resource if it made way for growth
	NoteGrew                     // Start, Allocation
	NoteCached                   // Host, Resource, Key: Units more are cached
	NoteReused                   // Host, Resource, Key: the job took Units out of the cache
	NoteEvicted                  // Host, Resource, Key, Units, Whole, Spilled
	NoteHeld
	NoteReleased
	NotePreempted // By, Mode, Until, Allocation. Under ModeRequeue a NoteRequeued follows at that time
	NoteSuspended // Allocation
	NoteResumed   // Allocation; also when a suspended job is ended or requeued
)

func (s *State) note(n Note) {
	n.At = s.now
	s.journal.Push(n)
}

// JournalLen returns the number of notes so far.
func (s *State) JournalLen() int { return s.journal.Len() }

// Journal yields the notes from an index on, oldest first.
func (s *State) Journal(from int) iter.Seq[*Note] {
	return func(yield func(*Note) bool) {
		for i := from; i < s.journal.Len() && yield(s.journal.At(i)); {
			i++
		}
	}
}
