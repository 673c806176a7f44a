package render

import (
	"fmt"
	"slices"

	"github.com/whypend/whypend/trace"
)

// This file prints a run's records only where their verdicts change.

// Printing says which of the records of a run are printed. JSON has them all.
type Printing uint8

// The choices, as PrintingNames spells them.
const (
	PrintAll Printing = iota
	PrintChanges
	PrintNone
	// PrintFewChanges is PrintChanges if they are few, and else PrintNone.
	PrintFewChanges
)

// PrintingNames lists the choices that a user has, by value.
func PrintingNames() []string { return []string{"all", "changes", "none"} }

const fewChanges = 20

// A verdict is what an entry says, without the amounts and times that drift from session to session.
type verdict struct {
	kind     trace.Type
	path     trace.Path
	position int
	verdicts trace.Verdict
	hosts    string
	reason   trace.ReasonKind
	resource string
	by       string
}

// verdictsOf returns one verdict for each entry, which is zero if the entry judges nothing.
func verdictsOf(r *trace.Record) []verdict {
	all, position := make([]verdict, 0, r.Len()), 0
	for e := range r.Entries() {
		var v verdict
		switch {
		case e.Type == trace.PosBegin:
			position = e.Number
		case e.Verdicts != 0, e.Type == trace.PosEnd && e.Hosts != "", e.Type == trace.CheckRow && e.Result != trace.Met,
			e.Type == trace.NoPlan, e.Type == trace.PlanDiscarded:
			v = verdict{e.Type, e.Path, position, e.Verdicts, e.Hosts, e.Reason.Kind, e.Reason.Resource, e.Reason.By}
		}
		all = append(all, v)
	}
	return all
}

// judging returns the verdicts of only those entries that judge something.
func judging(r *trace.Record) []verdict {
	return slices.DeleteFunc(verdictsOf(r), func(v verdict) bool { return v == verdict{} })
}

func sameVerdicts(a, b *trace.Record) bool {
	x, y := &a.Header, &b.Header
	return !x.Outcome.Placed && !y.Outcome.Placed && x.Kind == y.Kind && x.Reason.Kind == y.Reason.Kind && x.Reason.By == y.Reason.By &&
		x.Counters.HostEvals == y.Counters.HostEvals && slices.Equal(judging(a), judging(b))
}

// A change is a record whose verdicts differ from its job's last, and how many after it have the same.
type change struct {
	record, earlier *trace.Record // earlier is nil for a job's first
	repeats         int
	last            *trace.Record // of the repeats
}

// changesIn returns the changes among some records. It stops once it has found more than most.
func changesIn(records []*trace.Record, most int) (changes []change) {
	latest := map[trace.Selector]int{}
	for _, record := range records {
		next := change{record: record, last: record}
		if i, seen := latest[record.Selector]; seen {
			if sameVerdicts(changes[i].last, record) {
				changes[i].repeats, changes[i].last = changes[i].repeats+1, record
				continue
			}
			next.earlier = changes[i].last
		}
		latest[record.Selector] = len(changes)
		if changes = append(changes, next); len(changes) > most {
			break
		}
	}
	return changes
}

// view marks the record's new verdicts, and lists those that are gone. Nothing is marked where either record is of a start.
func (c change) view() Record {
	const mostGone = 6
	view := NewRecord(c.record)
	if c.earlier == nil || c.record.Outcome.Placed || c.earlier.Outcome.Placed || c.earlier.Len() == 0 {
		return view
	}
	now, before := verdictsOf(c.record), verdictsOf(c.earlier)
	had, has := setOf(before), setOf(now)
	for i, v := range now {
		view.Entries[i].isNew = !had[v]
	}
	earlier := slices.Collect(c.earlier.Entries())
	for i, v := range before {
		if has[v] {
			continue
		}
		if len(view.gone) == mostGone {
			view.gone = append(view.gone, "and more")
			break
		}
		text := changedLine(&earlier[i], c.earlier.Epoch)
		if isRefusalSummary(&earlier[i]) {
			text = fmt.Sprintf("position %d: %s", v.position, text)
		}
		view.gone = append(view.gone, fmt.Sprintf("in session %d, %s", c.earlier.Session, text))
	}
	return view
}

// setOf always has the zero verdict, so that an entry which judges nothing is never new or gone.
func setOf(verdicts []verdict) map[verdict]bool {
	set := map[verdict]bool{{}: true}
	for _, v := range verdicts {
		set[v] = true
	}
	return set
}

func printRecords(p *Printer, records []*trace.Record, printing Printing) {
	var changes []change
	switch printing {
	case PrintAll:
		for _, record := range records {
			changes = append(changes, change{record: record})
		}
	case PrintChanges:
		changes = changesIn(records, len(records))
	case PrintFewChanges:
		if changes = changesIn(records, fewChanges); len(changes) > fewChanges {
			changes = nil
		}
	}
	for _, c := range changes {
		c.view().Text(p)
		if c.repeats > 0 {
			p.Line("%s", p.Dim(fmt.Sprintf("The verdicts stay the same for %s, up to session %d at %s.",
				Count(c.repeats, "more session"), c.last.Session, When(c.last.Time, c.last.Epoch))))
		}
		p.Blank()
	}
	if len(changes) == 0 && len(records) > 0 {
		p.Paragraph(0, "Kept "+Count(len(records), "record")+" for trace export, trace list and trace show. To print them, add --records changes.")
	}
}
