// Package trace is the record of one allocator decision, and the control block
// that says which decisions to record.
//
// A record is built while its job is decided and is self-contained afterwards:
// its entries lie in its own arena and refer to nothing in the cluster. Only
// the caller publishes a control block. With none no record is built, and each
// hook in the allocator costs a nil check.
package trace

import "github.com/whypend/whypend/arena"

// The bounds on a record's size.
const (
	DefaultLineBound = 1000
	MinLineBound     = 50
	MaxLineBound     = 100_000
	OutcomeHosts     = 50 // named in an outcome
	OutcomeReasons   = 10 // repeated in an outcome when the bound cut them off
)

// Level is how much a record says about hosts.
type Level uint8

// Summary stores a line for each distinct reason, Full a line for each host.
const (
	Summary Level = iota
	Full
)

// LevelNames lists the spelling of each Level, by value.
func LevelNames() []string { return []string{"summary", "full"} }

func (l Level) String() string { return LevelNames()[l] }

// WholeJob is the Element of a Selector for a plain job or a whole array.
const WholeJob = -1

// A Selector picks a job, every element of an array, or one element.
type Selector struct {
	Number  int64
	Element int32
}

// A Control says what to record. It must not change during a session.
type Control struct {
	All       bool
	Selectors []Selector
	Level     Level
	LineBound int    // 0 means DefaultLineBound
	Hosts     string // a hostlist: store lines about these hosts only
	// Chunks is where records get their memory; it may be nil.
	Chunks *arena.FreeList
	// Deliver is handed each finished record, and owns it from then on.
	Deliver func(*Record)
}

// Wants reports whether a job is selected. A nil Control selects none.
func (c *Control) Wants(number int64, element int32) bool {
	if c == nil {
		return false
	}
	for _, s := range c.Selectors {
		if s.Number == number && (s.Element == WholeJob || s.Element == element) {
			return true
		}
	}
	return c.All
}
