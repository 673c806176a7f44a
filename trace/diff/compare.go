package diff

import (
	"cmp"
	"slices"

	"github.com/whypend/whypend/trace"
)

// A Report says how the records of two runs differ.
type Report struct {
	Decisions int // pairs of a job and a session, in either run
	// First is the first decision with another outcome, or else with another verdict,
	// or else the first that differs in any way. It is nil if none does.
	First *Divergence
	// OtherReasons counts the decisions that reach the same outcome by other verdicts.
	OtherReasons int
	// OtherSettings counts those with the same verdicts too, and another place in line, time, policy or standing.
	OtherSettings int
	// Later lists the other jobs that start elsewhere, at another time, or in one run only.
	Later []Pair
	// Cut counts the decisions of which a line bound hides a part, and Mixed
	// those recorded at different levels, whose host lines cannot be compared.
	Cut, Mixed int
}

// A Pair is what two runs recorded of one job. A side is nil if it has no such record.
type Pair struct{ Before, After *trace.Record }

// Either returns a side that is not nil.
func (p Pair) Either() *trace.Record { return cmp.Or(p.Before, p.After) }

// A Divergence is a decision that differs, and why.
type Divergence struct {
	Pair
	SameOutcome  bool
	SameVerdicts bool
	Lines        []LineChange // in the order of the decision
	Host         *HostChange  // the verdict that turned it, if that is known
	Hidden       Hidden
}

// A LineChange is an entry that differs. A side is nil if it has none there.
type LineChange struct{ Before, After *trace.Entry }

// A HostChange is a host that one run accepted and the other refused.
type HostChange struct {
	Host        string
	Position    int
	NowAccepted bool
	Refusals    []trace.Entry // each with Verdicts, a Reason and the Count of hosts that share it
}

// Hidden is what keeps the cause of a divergence out of sight.
type Hidden uint8

// What can hide a cause.
const (
	NotHidden Hidden = iota
	ByLineBound
	BySummary
)

// Compare aligns two runs by job and session. expand lists a hostlist's names.
func Compare(before, after []*trace.Record, expand func(hostlist string) []string) Report {
	pairs := align(before, after)
	report := Report{Decisions: len(pairs)}
	var firstOutcome, firstReason, firstSetting *Pair
	for i, p := range pairs {
		if !p.sameOutcome() {
			firstOutcome = cmp.Or(firstOutcome, &pairs[i])
			continue
		}
		if _, differ := p.firstDifference(bearsOnOutcome); differ {
			firstReason = cmp.Or(firstReason, &pairs[i])
			report.OtherReasons++
		} else if _, differ := p.firstDifference(anyEntry); differ || !p.sameSetting() {
			firstSetting = cmp.Or(firstSetting, &pairs[i])
			report.OtherSettings++
		}
		if isCut(p.Before) || isCut(p.After) {
			report.Cut++
		}
		if p.Before.Level != p.After.Level {
			report.Mixed++
		}
	}
	if first := cmp.Or(firstOutcome, firstReason, firstSetting); first != nil {
		report.First = divergenceOf(*first, expand)
		report.Later = slices.DeleteFunc(changedStarts(pairs), func(p Pair) bool { return p.Either().Job == first.Either().Job })
	}
	return report
}

// align pairs records, in the order in which they were decided.
func align(before, after []*trace.Record) []Pair {
	type key struct {
		job     string
		session int
	}
	pairs, unmatched := make([]Pair, len(before)), map[key][]int{}
	for i, r := range before {
		k := key{r.Job, r.Session}
		pairs[i].Before, unmatched[k] = r, append(unmatched[k], i)
	}
	for _, r := range after {
		if k := (key{r.Job, r.Session}); len(unmatched[k]) > 0 {
			pairs[unmatched[k][0]].After, unmatched[k] = r, unmatched[k][1:]
		} else {
			pairs = append(pairs, Pair{After: r})
		}
	}
	slices.SortStableFunc(pairs, func(a, b Pair) int {
		return cmp.Or(cmp.Compare(a.Either().Session, b.Either().Session), cmp.Compare(a.Either().Position, b.Either().Position))
	})
	return pairs
}

// changedStarts pairs each job's last start, whatever its session, and returns those that differ.
func changedStarts(pairs []Pair) []Pair {
	var starts []Pair
	index := map[string]int{}
	for _, p := range pairs {
		i, seen := index[p.Either().Job]
		if !seen {
			i, starts = len(starts), append(starts, Pair{})
			index[p.Either().Job] = i
		}
		if p.Before != nil && p.Before.Outcome.Placed {
			starts[i].Before = p.Before
		}
		if p.After != nil && p.After.Outcome.Placed {
			starts[i].After = p.After
		}
	}
	return slices.DeleteFunc(starts, Pair.sameOutcome)
}

func (p Pair) sameOutcome() bool {
	if p.Before == nil || p.After == nil {
		return p.Before == p.After
	}
	a, b := p.Before.Outcome, p.After.Outcome
	return kindOf(p.Before) == kindOf(p.After) && p.Before.Reason.Kind == p.After.Reason.Kind && a.Placed == b.Placed &&
		a.HostsTotal == b.HostsTotal && slices.Equal(a.Hosts, b.Hosts) && (!a.Placed || p.Before.Time == p.After.Time)
}

// kindOf looks through a reconstruction, which makes the same decision.
func kindOf(r *trace.Record) trace.Kind {
	if r.Kind == trace.Reconstructed {
		return r.Was
	}
	return r.Kind
}

func isCut(r *trace.Record) bool { return r.Counters.OmittedLines > 0 }

func anyEntry(*trace.Entry) bool { return true }

func (p Pair) sameSetting() bool {
	return p.Before.Position == p.After.Position && p.Before.Time == p.After.Time && p.Before.Policy == p.After.Policy
}

// firstDifference reports whether two records differ in their counters, or in any of
// some entries that both hold. The change is zero if the difference is not in an entry.
func (p Pair) firstDifference(counts func(*trace.Entry) bool) (LineChange, bool) {
	ignored := func(e trace.Entry) bool { return !counts(&e) }
	a, b := slices.DeleteFunc(slices.Collect(p.Before.Entries()), ignored), slices.DeleteFunc(slices.Collect(p.After.Entries()), ignored)
	if p.Before.Level != p.After.Level {
		a, b = slices.DeleteFunc(a, dependsOnLevel), slices.DeleteFunc(b, dependsOnLevel)
	}
	for i := range max(len(a), len(b)) {
		change := LineChange{at(a, i), at(b, i)}
		if change.Before == nil && isCut(p.Before) || change.After == nil && isCut(p.After) {
			break
		}
		if !sameEntry(change.Before, change.After) {
			return change, true
		}
	}
	x, y := p.Before.Header, p.After.Header
	x.Counters.OmittedLines, y.Counters.OmittedLines = 0, 0
	return LineChange{}, x.Counters != y.Counters || x.Reason != y.Reason
}

func at(entries []trace.Entry, i int) *trace.Entry {
	if i >= len(entries) {
		return nil
	}
	return &entries[i]
}

// dependsOnLevel reports whether the two levels store an entry differently.
func dependsOnLevel(e trace.Entry) bool {
	switch e.Type {
	case trace.PosBegin, trace.PosEnd, trace.PosSummary, trace.Host, trace.HostRow:
		return true
	}
	return e.Type == trace.SearchEnd && e.Reason.Kind == trace.NoReason
}
