package trace

import (
	"cmp"
	"iter"
	"math/bits"

	"github.com/whypend/whypend/arena"
)

// A Kind says how a record came about.
type Kind uint8

// The kinds, as KindNames spells them.
const (
	Decision      Kind = iota // the allocator ran
	NotFound                  // a selector names no job
	NoSchedObj                // the job was not offered to the allocator, for Header.Reason
	InternalError             // the allocator, or building its result, failed
	PendNoReason              // the session stopped before the job, for Header.Reason
	Reconstructed             // made afterwards; Header.Was is the kind that it would have had
)

// KindNames lists the spelling of each Kind, by value.
func KindNames() []string {
	return []string{"decision", "not_found", "no_schedobj", "internal_error", "pend_no_reason", "reconstructed"}
}

func (k Kind) String() string { return KindNames()[k] }

// A Header is what a record says outside its line budget. It is always exact.
type Header struct {
	Job       string
	Selector  Selector // the same job, as numbers
	User      string
	Kind, Was Kind
	Reason    Reason // of a kind with no decision; an error is a Failure
	Level     Level
	Session   int
	Time      int64
	Epoch     int64 // the date of time 0, or 0
	Position  int
	Policy    string // the pick policy
	LineBound int
	// Incomplete says that the arena could not grow, so entries are missing.
	Incomplete bool
	Counters   Counters
	Outcome    Outcome
}

// Counters are those of the plain scan, one host at a time, whatever was stored.
type Counters struct {
	PlansTried, PlansDiscarded                          int
	ReqsNoneGenerated, ReqsAllDiscarded, ReqsNonePlaced int
	HostEvals                                           [VerdictKinds]int // by verdict bit
	OmittedLines                                        int
}

// Count adds one host's verdicts.
func (c *Counters) Count(v Verdict) {
	for ; v != 0; v &= v - 1 {
		c.HostEvals[bits.TrailingZeros8(uint8(v))]++
	}
}

// An Outcome is where the job went, if anywhere.
type Outcome struct {
	Placed     bool
	Hosts      []string // the first OutcomeHosts
	HostsTotal int
	// Reasons repeats the last unfilled position's PosSummary entries, if the
	// line bound cut them off.
	Reasons []Entry
}

// A Record explains one decision for one job.
type Record struct {
	Header
	store  *arena.Arena
	stored int

	// The builder's state.
	path    Path
	depth   int
	scratch []byte
}

// NewRecord starts a record under the control block's settings.
func (c *Control) NewRecord(h Header) *Record {
	h.Level, h.LineBound = c.Level, cmp.Or(c.LineBound, DefaultLineBound)
	return &Record{Header: h, store: arena.New(c.Chunks, 0)}
}

// Restore makes a record from what an earlier one held.
func Restore(h Header, entries []Entry, chunks *arena.FreeList) *Record {
	r := &Record{Header: h, store: arena.New(chunks, 0)}
	for i := range entries {
		r.keep(&entries[i])
	}
	return r
}

// Starve lets an empty record's arena grow to one byte only, to show what a
// record that has run out of memory looks like.
func (r *Record) Starve() {
	r.store.Release()
	r.store, r.stored = arena.New(nil, 1), 0
}

// Enter descends one level into the requirement; Leave comes back.
func (r *Record) Enter(kind PathKind, i, n int) {
	level := 0
	if r.path[0].Kind != NoPath {
		level = 1
	}
	r.path[level] = PathStep{kind, i, n}
}

// Leave undoes the latest Enter.
func (r *Record) Leave() {
	if r.path[1].Kind == NoPath {
		r.path[0] = PathStep{}
	}
	r.path[1] = PathStep{}
}

// Spent reports whether further entries are only counted, so that a caller
// need not work out their contents.
func (r *Record) Spent() bool { return r.stored >= r.LineBound || r.Incomplete }

// Add appends an entry, filling in its depth and path.
func (r *Record) Add(e Entry) {
	switch e.Type {
	case ResreqEnd, PlanEnd, PosEnd:
		r.depth--
	}
	e.Depth, e.Path = r.depth, r.path
	switch e.Type {
	case ResreqBegin, PlanBegin, PosBegin:
		r.depth++
	case HostRow:
		e.Depth++
	}
	if r.Spent() || !r.keep(&e) {
		r.Counters.OmittedLines++
	}
}

// keep copies an entry into the arena. A full arena costs the trace, never the decision.
func (r *Record) keep(e *Entry) bool {
	r.scratch = pack(r.scratch[:0], e)
	if _, ok := r.store.Copy(r.scratch); !ok {
		r.Incomplete = true
		return false
	}
	r.stored++
	return true
}

// Len returns the number of stored entries.
func (r *Record) Len() int { return r.stored }

// Entries yields the stored entries in the order in which they were made.
func (r *Record) Entries() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for packed := range r.store.All() {
			if !yield(unpack(packed)) {
				return
			}
		}
	}
}

// headerBytes is about what a Record takes beside its arena.
const headerBytes = 512

// Bytes returns the memory that the record owns.
func (r *Record) Bytes() int { return headerBytes + r.store.Size() }

// Release returns the record's chunks to their free list. It has no entries afterwards.
func (r *Record) Release() {
	r.store.Release()
	r.store, r.stored = arena.New(nil, 0), 0
}
