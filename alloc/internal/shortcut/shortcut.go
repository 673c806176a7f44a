// Package shortcut names the ways in which the allocator and the scheduler save
// work. None may change a decision. Tests show that by turning each one off.
package shortcut

// A Set is some short cuts.
type Set uint16

// The short cuts. docs/architecture.md says what each one saves.
const (
	HostBlocks Set = 1 << iota
	FullBlocks
	MostFree
	HostsBySlots
	FailedClasses
	SleepingHosts
	GapIndex
	DeferredPromises
	TrialDecisions
	ClassQueues
	NewJobsOnly
	VictimsFirst

	// None turns nothing off, and All everything.
	None Set = 0
	All  Set = VictimsFirst<<1 - 1
)

// Has reports whether a short cut is in the set.
func (s Set) Has(shortcut Set) bool { return s&shortcut != 0 }
