package diff

import (
	"reflect"
	"slices"
	"strings"

	"github.com/whypend/whypend/trace"
)

// A stage is an entry that both levels store, with the host scans that follow it.
type stage struct {
	trace.Entry
	filled   []trace.Entry // as PosSummary has them: Hosts filled positions Number to Last
	refused  []trace.Entry // Hosts were refused position Number
	detailed []int         // the positions whose refusals are stored
}

func stagesOf(r *trace.Record) []stage {
	var stages []stage
	position := 0
	for e := range r.Entries() {
		if !dependsOnLevel(e) {
			if bearsOnOutcome(&e) {
				stages = append(stages, stage{Entry: e})
			}
			continue
		}
		if len(stages) == 0 {
			continue
		}
		switch s := &stages[len(stages)-1]; {
		case e.Type == trace.PosBegin:
			position, s.detailed = e.Number, append(s.detailed, e.Number)
		case e.Type == trace.PosEnd && e.Result == trace.Met:
			e.Last = e.Number
			s.filled = append(s.filled, e)
		case e.Type == trace.PosSummary && e.Verdicts == trace.Accepted:
			s.filled = append(s.filled, e)
		case e.Verdicts != 0 && e.Verdicts != trace.Claimed && e.Reason.Kind != trace.NoReason:
			e.Number = position
			s.refused = append(s.refused, e)
		}
	}
	return stages
}

// bearsOnOutcome leaves out the rows that are met and the events, but for
// preemption: their amounts may differ without turning a decision.
func bearsOnOutcome(e *trace.Entry) bool {
	if e.Type == trace.Event {
		return slices.Contains([]trace.ReasonKind{trace.Preempted, trace.PreemptCancels, trace.PreemptSuspends, trace.GraceTime}, e.Reason.Kind)
	}
	return e.Type != trace.CheckRow || e.Result != trace.Met
}

// sameEntry leaves out which hosts are recounted. That follows from the rest, and earlier exports lack it.
func sameEntry(a, b *trace.Entry) bool {
	if a == nil || b == nil {
		return a == b
	}
	x, y := *a, *b
	x.Recounted, x.NewHosts, y.Recounted, y.NewHosts = 0, "", 0, ""
	return reflect.DeepEqual(x, y)
}

// divergenceOf works out why a pair of records differs.
func divergenceOf(p Pair, expand func(string) []string) *Divergence {
	d := &Divergence{Pair: p, SameOutcome: p.sameOutcome()}
	switch {
	case d.SameOutcome:
		change, differ := p.firstDifference(bearsOnOutcome)
		if d.SameVerdicts = !differ; !differ {
			change, _ = p.firstDifference(anyEntry)
		}
		if change != (LineChange{}) {
			d.Lines = []LineChange{change}
		} else if differ && (isCut(p.Before) || isCut(p.After)) {
			d.Hidden = ByLineBound
		}
	case p.Before != nil && p.After != nil && p.Before.Reason.Kind == trace.NoReason && p.After.Reason.Kind == trace.NoReason:
		d.findCause(func(list string) []string { return expand(strings.TrimSuffix(list, ",...")) })
	}
	return d
}

// findCause walks two decisions side by side until they part. A changed
// requirement or plan is noted and passed, since a host's verdict may say more.
func (d *Divergence) findCause(expand func(string) []string) {
	before, after := stagesOf(d.Before), stagesOf(d.After)
	for i := range min(len(before), len(after)) {
		a, b := &before[i], &after[i]
		if !sameEntry(&a.Entry, &b.Entry) {
			d.Lines = append(d.Lines, LineChange{&a.Entry, &b.Entry})
			if a.Type != b.Type || a.Type != trace.ResreqBegin && a.Type != trace.PlanBegin {
				return
			}
		}
		d.Host = turnedHost(a, b, expand)
		if freed := turnedHost(b, a, expand); freed != nil && (d.Host == nil || freed.Position < d.Host.Position) {
			d.Host, freed.NowAccepted = freed, true
		}
		if d.Host != nil {
			return
		}
		if i == len(before)-1 && isCut(d.Before) || i == len(after)-1 && isCut(d.After) {
			break
		}
		if !slices.Equal(a.hosts(expand), b.hosts(expand)) {
			d.noteFilling(a, b)
			return
		}
	}
	if isCut(d.Before) || isCut(d.After) {
		d.Hidden = ByLineBound
	}
}

// turnedHost returns the first host that filled a position in one stage and was refused it in the other.
func turnedHost(accepting, refusing *stage, expand func(string) []string) *HostChange {
	if len(refusing.refused) == 0 {
		return nil
	}
	// A run of positions does not say which host had which, so in a run only a
	// host that the other side used nowhere has surely turned.
	usedElsewhere := refusing.hosts(expand)
	for _, filled := range accepting.filled {
		candidates := expand(filled.Hosts)
		if filled.Last > filled.Number {
			candidates = slices.DeleteFunc(candidates, func(h string) bool { return slices.Contains(usedElsewhere, h) })
		}
		var change *HostChange
		for _, refusal := range refusing.refused {
			if refusal.Number < filled.Number || refusal.Number > filled.Last {
				continue
			}
			refused := expand(refusal.Hosts)
			if i := slices.IndexFunc(candidates, func(h string) bool { return slices.Contains(refused, h) }); i >= 0 && change == nil {
				change = &HostChange{Host: candidates[i], Position: refusal.Number}
			}
			if change != nil && change.Position == refusal.Number && slices.Contains(refused, change.Host) {
				change.Refusals = append(change.Refusals, refusal)
			}
		}
		if change != nil {
			return change
		}
	}
	return nil
}

// hosts returns the hosts that filled the stage's positions, sorted.
func (s *stage) hosts(expand func(string) []string) (names []string) {
	for _, filled := range s.filled {
		names = append(names, expand(filled.Hosts)...)
	}
	slices.Sort(names)
	return names
}

// noteFilling tells of the first positions that other hosts filled, where no
// stored verdict says why: the scan took another order, or a summary hides it.
func (d *Divergence) noteFilling(a, b *stage) {
	for i := range max(len(a.filled), len(b.filled)) {
		x, y := at(a.filled, i), at(b.filled, i)
		if x != nil && y != nil && x.Hosts == y.Hosts {
			continue
		}
		d.Lines = append(d.Lines, LineChange{x, y})
		if a.hides(y) || b.hides(x) {
			d.Hidden = BySummary
		}
		return
	}
}

// hides reports whether the stage may lack a refusal of a host that filled some positions in the other run.
func (s *stage) hides(filled *trace.Entry) bool {
	return filled != nil && (filled.Last > filled.Number || !slices.Contains(s.detailed, filled.Number) ||
		slices.ContainsFunc(s.refused, func(e trace.Entry) bool { return strings.HasSuffix(e.Hosts, "...") }))
}
