package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fatih/color"

	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/trace"
	"github.com/whypend/whypend/trace/diff"
)

// A Record is the view of a trace record: its facts, and a line for each entry.
type Record struct {
	diff.Header
	Err     *string       `json:"err"`
	Bytes   int           `json:"bytes"`
	Entries []RecordEntry `json:"entries"`

	header trace.Header
	gone   []string // the verdicts that only the job's last record had
}

// A RecordEntry is an entry's facts and its line.
type RecordEntry struct {
	diff.Entry
	Text  string    `json:"text"`
	Host  string    `json:"host,omitempty"`
	Phase hostPhase `json:"phase,omitzero"`

	color color.Attribute
	isNew bool // the job's last record had no such verdict
}

// A hostPhase is an entry's phase in JSON. With no phase it is null in a host's entry, and is left out of any other.
type hostPhase struct {
	phase  trace.Phase
	ofHost bool
}

// MarshalJSON writes the phase's name.
func (p hostPhase) MarshalJSON() ([]byte, error) {
	if p.phase == trace.NoPhase {
		return []byte("null"), nil
	}
	return []byte(strconv.Quote(p.phase.String())), nil
}

// NewRecord returns the view of a record.
func NewRecord(r *trace.Record) Record {
	view := Record{Header: diff.HeaderFacts(&r.Header), Bytes: r.Bytes(), Entries: make([]RecordEntry, r.Len()), header: r.Header}
	if r.Reason.Kind == trace.Failure {
		view.Err = new(r.Reason.Detail)
	}
	entries := slices.AppendSeq(make([]trace.Entry, 0, r.Len()), r.Entries())
	for i, line := range entryLines(entries, r.Epoch) {
		e := &entries[i]
		view.Entries[i] = RecordEntry{Entry: diff.EntryFacts(e), Text: line, Phase: hostPhase{e.Phase, e.Type == trace.Host}, color: entryColor(e)}
		if e.Type == trace.Host || e.Type == trace.HostRow {
			view.Entries[i].Host, view.Entries[i].Hosts = e.Hosts, ""
		}
	}
	return view
}

// Text prints the header, one line for each entry, and the outcome.
func (r Record) Text(p *Printer) {
	h := &r.header
	p.Line("%s  %s", p.Strong(recordTitle(h)), recordSetting(h))
	for i := range r.Entries {
		e := &r.Entries[i]
		margin := "  "
		if e.isNew {
			margin = "+ "
		}
		p.emit(margin + spaces(2*e.Depth) + p.styled(e.Text, e.color).painted())
	}
	for _, line := range r.gone {
		p.Line("%s", p.Dim("- "+line))
	}
	switch omitted := Count(h.Counters.OmittedLines, "more line"); {
	case h.Incomplete:
		p.Line("  %s", p.Warn("... "+omitted+" lost: the record ran out of memory, and is incomplete"))
	case h.Counters.OmittedLines > 0:
		p.Line("  %s", p.Warn(fmt.Sprintf("... %s past the bound of %d; see trace lines and trace hosts", omitted, h.LineBound)))
	}
	if len(h.Outcome.Reasons) > 0 && !h.Outcome.Placed {
		p.Line("  at the last unfilled position:")
		for _, line := range entryLines(h.Outcome.Reasons, h.Epoch) {
			p.Line("    %s", line)
		}
	}
	outcome := p.Warn(outcomeText(h) + ".")
	if h.Outcome.Placed {
		outcome = p.Good(outcomeText(h) + ".")
	}
	p.Line("%s %s", outcome, countersText(&h.Counters))
}

func recordTitle(h *trace.Header) string {
	if h.User == "" {
		return "job " + h.Job
	}
	return "job " + h.Job + " (" + h.User + ")"
}

func recordSetting(h *trace.Header) string {
	var parts []string
	if h.Session > 0 {
		parts = append(parts, "session "+strconv.Itoa(h.Session)+" at "+When(h.Time, h.Epoch))
	}
	if h.Position > 0 {
		parts = append(parts, "position "+strconv.Itoa(h.Position), "pick "+h.Policy)
	}
	if h.Kind == trace.Reconstructed {
		parts = append(parts, "reconstructed")
	}
	return strings.Join(parts, ", ")
}

// outcomeText says what became of a record's job.
func outcomeText(h *trace.Header) string {
	kind, reason := h.Kind, Reason(h.Reason, h.Epoch)
	if kind == trace.Reconstructed {
		kind = h.Was
	}
	switch {
	case kind == trace.NotFound:
		return "no such job; one that gets this id later will be traced"
	case kind == trace.NoSchedObj:
		return "pending, and not offered to the allocator: " + reason
	case kind == trace.PendNoReason:
		return "pending, as the session stopped before it: " + reason
	case kind == trace.InternalError:
		return "pending after an internal " + reason
	case !h.Outcome.Placed:
		return "pending"
	}
	hosts := hostlist.Fold(h.Outcome.Hosts)
	if more := h.Outcome.HostsTotal - len(h.Outcome.Hosts); more > 0 {
		hosts += " and " + strconv.Itoa(more) + " more"
	}
	return "started on " + hosts + prefixed("; ", reason)
}

func countersText(c *trace.Counters) string {
	if c.PlansTried+c.PlansDiscarded == 0 {
		return ""
	}
	text := Count(c.PlansTried, "plan") + " tried"
	if c.PlansDiscarded > 0 {
		text += ", " + strconv.Itoa(c.PlansDiscarded) + " discarded"
	}
	return text + prefixed("; verdicts: ", tallyText(c.HostEvals))
}
