package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/trace"
	"github.com/whypend/whypend/trace/diff"
)

// A TraceDiff is the view of how two runs differ.
type TraceDiff struct {
	Same            bool         `json:"same"`
	Decisions       int          `json:"decisions"`
	First           *Divergence  `json:"first"`
	OutcomesChanged int          `json:"outcomes_changed"`
	Changed         []ChangedJob `json:"changed"`
	OtherReasons    int          `json:"other_reasons"`
	OtherSettings   int          `json:"other_settings"`
	Caveats         []string     `json:"caveats"`
}

// A Divergence is the first decision that differs.
type Divergence struct {
	ChangedJob
	Session      int           `json:"session"`
	SameOutcome  bool          `json:"same_outcome"`
	SameVerdicts bool          `json:"same_verdicts"`
	Host         string        `json:"host,omitempty"`
	Verdict      string        `json:"verdict,omitempty"`
	Lines        []BeforeAfter `json:"lines"`
}

// A ChangedJob is a job's outcome in two runs.
type ChangedJob struct {
	Job string `json:"job"`
	BeforeAfter
}

// BeforeAfter is one fact in two runs.
type BeforeAfter struct {
	Before string `json:"before"`
	After  string `json:"after"`
}

// NewTraceDiff returns the view of a comparison.
func NewTraceDiff(report diff.Report) TraceDiff {
	view := TraceDiff{Same: report.First == nil, Decisions: report.Decisions, OutcomesChanged: len(report.Later), OtherReasons: report.OtherReasons,
		OtherSettings: report.OtherSettings}
	for _, pair := range report.Later {
		view.Changed = append(view.Changed, changedJob(pair, "not started"))
	}
	if first := report.First; first != nil {
		view.First = newDivergence(first)
		switch first.Hidden {
		case diff.ByLineBound:
			view.Caveats = append(view.Caveats, "The line bound hides the verdict that differs. Raise it with trace lines, or narrow it with trace hosts.")
		case diff.BySummary:
			view.Caveats = append(view.Caveats, "Level summary does not keep the verdict that differs. Record both runs with trace level full.")
		}
	}
	if report.Cut > 0 && view.Same {
		view.Caveats = append(view.Caveats, "A line bound cut "+Count(report.Cut, "decision")+" short. Past it, only counters and outcomes were compared.")
	}
	if report.Mixed > 0 {
		view.Caveats = append(view.Caveats, "The levels differ for "+Count(report.Mixed, "decision")+", whose hosts were compared by their counters only.")
	}
	return view
}

func changedJob(pair diff.Pair, missing string) ChangedJob {
	outcome := func(r *trace.Record) string {
		switch {
		case r == nil:
			return missing
		case r.Outcome.Placed:
			return outcomeText(&r.Header) + " at " + When(r.Time, r.Epoch)
		}
		return outcomeText(&r.Header)
	}
	return ChangedJob{pair.Either().Job, BeforeAfter{outcome(pair.Before), outcome(pair.After)}}
}

func newDivergence(d *diff.Divergence) *Divergence {
	view := &Divergence{ChangedJob: changedJob(d.Pair, "no record in this session"), Session: d.Either().Session, SameOutcome: d.SameOutcome, SameVerdicts: d.SameVerdicts}
	if d.Before == nil || d.After == nil {
		return view
	}
	note := func(before, after string) {
		if before != after {
			view.Lines = append(view.Lines, BeforeAfter{before, after})
		}
	}
	before, after := d.Before.Header, d.After.Header
	before.Kind, after.Kind = trace.Decision, trace.Decision // being reconstructed is no difference
	for _, change := range d.Lines {
		note(changedLine(change.Before, before.Epoch), changedLine(change.After, after.Epoch))
	}
	if d.Host != nil {
		view.Host, view.Verdict = d.Host.Host, turnedVerdict(d.Host, after.Epoch)
	} else if len(d.Lines) == 0 && before.Reason == after.Reason {
		note(countersText(&before.Counters), countersText(&after.Counters))
	}
	note(recordSetting(&before), recordSetting(&after))
	return view
}

func changedLine(e *trace.Entry, epoch int64) string {
	switch {
	case e == nil:
		return "(no such line)"
	case e.Type == trace.HostRow:
		return e.Hosts + ": " + entryText(e, epoch)
	}
	return entryText(e, epoch)
}

// turnedVerdict words a host's change: "gpu02: accepted, now short of mem (mem: needs 64G, 48G free)".
func turnedVerdict(change *diff.HostChange, epoch int64) string {
	var verdicts, reasons []string
	for _, e := range change.Refusals {
		verdict := verdictText(e.Verdicts)
		if e.Verdicts == trace.Shortfall {
			verdict = "short of " + cmp.Or(e.Reason.Resource, "room")
		}
		verdicts, reasons = append(verdicts, verdict), append(reasons, ownWords().reasonOver(e.Reason, e.Count, epoch))
	}
	before, after := "accepted", strings.Join(slices.Compact(verdicts), " and ")+" ("+strings.Join(reasons, "; ")+")"
	if change.NowAccepted {
		before, after = after, before
	}
	return fmt.Sprintf("%s: %s, now %s", change.Host, before, after)
}

// Text prints the first divergence, its cause, and what followed.
func (d TraceDiff) Text(p *Printer) {
	if d.Same {
		p.Line("%s", p.Good("No difference in "+Count(d.Decisions, "decision")+"."))
	} else {
		d.First.print(p)
		d.printConsequences(p)
	}
	for _, caveat := range d.Caveats {
		p.Paragraph(0, caveat)
	}
}

func (d *Divergence) print(p *Printer) {
	heading := "The first decision that diverges is job %s in session %d."
	switch {
	case d.SameVerdicts:
		heading = "Every outcome and every verdict is the same. Only the setting differs, first for job %s in session %d."
	case d.SameOutcome:
		heading = "Every outcome is the same. The first verdict that differs is for job %s in session %d."
	}
	p.Heading(fmt.Sprintf(heading, d.Job, d.Session))
	for _, line := range append([]BeforeAfter{d.BeforeAfter}, d.Lines...) {
		if line.Before != line.After {
			p.Line("  %s", p.Bad("- "+line.Before))
			p.Line("  %s", p.Good("+ "+line.After))
		}
	}
	if d.Verdict != "" {
		p.Line("  %s", p.Warn(d.Verdict))
	}
}

func (d TraceDiff) printConsequences(p *Printer) {
	const shown = 10
	if d.First.SameVerdicts {
		return
	}
	if d.First.SameOutcome {
		p.Line("Verdicts differ in %d of %s.", d.OtherReasons, Count(d.Decisions, "decision"))
		return
	}
	p.Line("After it, the outcome changed for %s.", Count(d.OutcomesChanged, "other job"))
	for _, job := range d.Changed[:min(len(d.Changed), shown)] {
		p.Line("  job %s: %s, now %s", job.Job, job.Before, job.After)
	}
	if len(d.Changed) > shown {
		p.Line("  and %d more", len(d.Changed)-shown)
	}
}
