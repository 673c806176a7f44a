package diff

import (
	"fmt"
	"slices"

	"github.com/whypend/whypend/trace"
)

// The types of this file are the JSON of a record's facts. Kinds go by name,
// and facts that are zero are left out.

// Entry is the JSON of a trace.Entry.
type Entry struct {
	Type     string   `json:"type"`
	Depth    int      `json:"depth"`
	Path     []Step   `json:"path"`
	Number   int      `json:"number,omitempty"`
	Of       int      `json:"of,omitempty"`
	Last     int      `json:"last,omitempty"`
	Tasks    int      `json:"tasks,omitempty"`
	MaxTasks int      `json:"max_tasks,omitempty"`
	Units    int      `json:"units,omitempty"`
	Result   string   `json:"result,omitempty"`
	Plan     []Run    `json:"plan,omitempty"`
	Hosts    string   `json:"hosts,omitempty"`
	Count    int      `json:"count,omitempty"`
	Verdicts []string `json:"verdicts,omitempty"`
	Phase    string   `json:"phase,omitempty"`
	Tally    Tally    `json:"tally,omitzero"`
	Reason   Reason   `json:"reason,omitzero"`
	Detail   string   `json:"detail,omitempty"`

	Recounted int    `json:"recounted,omitempty"`
	NewHosts  string `json:"new_hosts,omitempty"`
}

// Step is the JSON of a trace.PathStep.
type Step struct {
	Kind string `json:"kind"`
	I    int    `json:"i"`
	N    int    `json:"n"`
}

// Run is the JSON of a trace.Run.
type Run struct {
	Tasks int `json:"tasks"`
	Hosts int `json:"hosts"`
}

// Reason is the JSON of a trace.Reason.
type Reason struct {
	Kind     string `json:"kind"`
	Resource string `json:"resource,omitempty"`
	Size     bool   `json:"size,omitempty"`
	Need     int64  `json:"need,omitempty"`
	Free     int64  `json:"free,omitempty"`
	Max      int64  `json:"max,omitempty"`
	By       string `json:"by,omitempty"`
	Detail   string `json:"detail,omitempty"`
	At       int64  `json:"at,omitempty"`
	Until    int64  `json:"until,omitempty"`
}

// Tally is the JSON of a count for each verdict.
type Tally struct {
	Accepted  int `json:"accepted"`
	Select    int `json:"select"`
	Shortfall int `json:"shortfall"`
	Limit     int `json:"limit"`
	Claimed   int `json:"claimed"`
	Internal  int `json:"internal"`
}

// Counters is the JSON of trace.Counters.
type Counters struct {
	PlansTried        int   `json:"plans_tried"`
	PlansDiscarded    int   `json:"plans_discarded"`
	ReqsNoneGenerated int   `json:"reqs_none_generated"`
	ReqsAllDiscarded  int   `json:"reqs_all_discarded"`
	ReqsNonePlaced    int   `json:"reqs_none_placed"`
	OmittedLines      int   `json:"omitted_lines"`
	HostEvals         Tally `json:"host_evals"`
}

// Outcome is the JSON of a trace.Outcome.
type Outcome struct {
	Placed     bool     `json:"placed"`
	Hosts      []string `json:"hosts"`
	HostsTotal int      `json:"hosts_total"`
	Reasons    []Entry  `json:"reasons,omitempty"`
}

// Header is the JSON of a trace.Header.
type Header struct {
	Job        string   `json:"job"`
	User       string   `json:"user"`
	Kind       string   `json:"kind"`
	Was        string   `json:"was,omitempty"`
	Reason     Reason   `json:"reason,omitzero"`
	Level      string   `json:"level"`
	Session    int      `json:"session"`
	Time       int64    `json:"time"`
	Epoch      int64    `json:"epoch,omitempty"`
	Position   int      `json:"position"`
	Policy     string   `json:"policy"`
	LineBound  int      `json:"line_bound"`
	Incomplete bool     `json:"incomplete"`
	Counters   Counters `json:"counters"`
	Outcome    Outcome  `json:"outcome"`
}

// EntryFacts returns an entry's JSON.
func EntryFacts(e *trace.Entry) Entry {
	facts := Entry{Type: e.Type.String(), Depth: e.Depth, Path: []Step{}, Number: e.Number, Of: e.Of, Last: e.Last,
		Tasks: e.Tasks, MaxTasks: e.MaxTasks, Units: e.Units, Result: e.Result.String(), Hosts: e.Hosts, Count: e.Count,
		Verdicts: e.Verdicts.Names(), Phase: e.Phase.String(), Tally: tallyFacts(e.Tally), Reason: reasonFacts(e.Reason), Detail: e.Text,
		Recounted: e.Recounted, NewHosts: e.NewHosts}
	for _, step := range e.Path {
		if step.Kind != trace.NoPath {
			facts.Path = append(facts.Path, Step{step.Kind.String(), step.I, step.N})
		}
	}
	for _, run := range e.Plan {
		facts.Plan = append(facts.Plan, Run(run))
	}
	return facts
}

// HeaderFacts returns a header's JSON.
func HeaderFacts(h *trace.Header) Header {
	c := h.Counters
	facts := Header{Job: h.Job, User: h.User, Kind: h.Kind.String(), Reason: reasonFacts(h.Reason), Level: h.Level.String(),
		Session: h.Session, Time: h.Time, Epoch: h.Epoch, Position: h.Position, Policy: h.Policy, LineBound: h.LineBound, Incomplete: h.Incomplete,
		Counters: Counters{c.PlansTried, c.PlansDiscarded, c.ReqsNoneGenerated, c.ReqsAllDiscarded, c.ReqsNonePlaced, c.OmittedLines, tallyFacts(c.HostEvals)},
		Outcome:  Outcome{Placed: h.Outcome.Placed, Hosts: append([]string{}, h.Outcome.Hosts...), HostsTotal: h.Outcome.HostsTotal}}
	if h.Kind == trace.Reconstructed {
		facts.Was = h.Was.String()
	}
	for i := range h.Outcome.Reasons {
		facts.Outcome.Reasons = append(facts.Outcome.Reasons, EntryFacts(&h.Outcome.Reasons[i]))
	}
	return facts
}

func reasonFacts(r trace.Reason) Reason {
	if r.Kind == trace.NoReason {
		return Reason{}
	}
	return Reason{r.Kind.String(), r.Resource, r.Size, r.Need, r.Free, r.Max, r.By, r.Detail, r.At, r.Until}
}

func tallyFacts(n [trace.VerdictKinds]int) Tally { return Tally{n[0], n[1], n[2], n[3], n[4], n[5]} }

func (t Tally) counts() [trace.VerdictKinds]int {
	return [...]int{t.Accepted, t.Select, t.Shortfall, t.Limit, t.Claimed, t.Internal}
}

// A decoder turns facts back into a record's parts, and keeps the first error.
type decoder struct{ err error }

func (d *decoder) require(ok bool, format string, args ...any) {
	if !ok && d.err == nil {
		d.err = fmt.Errorf(format, args...)
	}
}

func named[T ~uint8](d *decoder, what, name string, names []string) T {
	i := slices.Index(names, name)
	d.require(i >= 0, "unknown %s %.40q", what, name)
	return T(max(i, 0))
}

// deepest is more than any record nests: container, member, plan, position, host, row.
const deepest = 16

func (d *decoder) entries(list []Entry) (entries []trace.Entry) {
	for _, f := range list {
		e := trace.Entry{Type: named[trace.Type](d, "entry type", f.Type, trace.TypeNames()), Depth: f.Depth, Recounted: f.Recounted, NewHosts: f.NewHosts,
			Number: f.Number, Of: f.Of, Last: f.Last, Tasks: f.Tasks, MaxTasks: f.MaxTasks, Units: f.Units,
			Result: named[trace.Result](d, "result", f.Result, trace.ResultNames()), Hosts: f.Hosts, Count: f.Count,
			Phase: named[trace.Phase](d, "phase", f.Phase, trace.PhaseNames()), Tally: f.Tally.counts(), Reason: d.reason(f.Reason), Text: f.Detail}
		d.require(0 <= f.Depth && f.Depth <= deepest, "depth is %d; expected 0 to %d", f.Depth, deepest)
		d.require(len(f.Path) <= len(e.Path), "a path has %d steps; expected at most %d", len(f.Path), len(e.Path))
		for i, step := range f.Path[:min(len(f.Path), len(e.Path))] {
			e.Path[i] = trace.PathStep{Kind: 1 + named[trace.PathKind](d, "path kind", step.Kind, trace.PathNames()[1:]), I: step.I, N: step.N}
		}
		for _, run := range f.Plan {
			e.Plan = append(e.Plan, trace.Run(run))
		}
		for _, name := range f.Verdicts {
			e.Verdicts |= 1 << named[uint8](d, "verdict", name, trace.VerdictNames())
		}
		entries = append(entries, e)
	}
	return entries
}

func (d *decoder) reason(r Reason) trace.Reason {
	d.require(r.Kind != "" || r == Reason{}, "a reason has no kind")
	return trace.Reason{Kind: named[trace.ReasonKind](d, "reason", r.Kind, trace.ReasonNames()), Resource: r.Resource, Size: r.Size,
		Need: r.Need, Free: r.Free, Max: r.Max, By: r.By, Detail: r.Detail, At: r.At, Until: r.Until}
}

func (d *decoder) header(f *Header) trace.Header {
	c := f.Counters
	h := trace.Header{Job: f.Job, Selector: trace.Selector{Element: trace.WholeJob}, User: f.User,
		Kind: named[trace.Kind](d, "record kind", f.Kind, trace.KindNames()), Reason: d.reason(f.Reason),
		Level: named[trace.Level](d, "level", f.Level, trace.LevelNames()), Session: f.Session, Time: f.Time, Epoch: f.Epoch,
		Position: f.Position, Policy: f.Policy, LineBound: f.LineBound, Incomplete: f.Incomplete,
		Counters: trace.Counters{PlansTried: c.PlansTried, PlansDiscarded: c.PlansDiscarded, ReqsNoneGenerated: c.ReqsNoneGenerated,
			ReqsAllDiscarded: c.ReqsAllDiscarded, ReqsNonePlaced: c.ReqsNonePlaced, HostEvals: c.HostEvals.counts(), OmittedLines: c.OmittedLines},
		Outcome: trace.Outcome{Placed: f.Outcome.Placed, Hosts: append([]string(nil), f.Outcome.Hosts...),
			HostsTotal: f.Outcome.HostsTotal, Reasons: d.entries(f.Outcome.Reasons)}}
	if f.Was != "" {
		h.Was = named[trace.Kind](d, "record kind", f.Was, trace.KindNames())
	}
	// A plain job's id ends after the first number, which Sscanf calls an error.
	numbers, _ := fmt.Sscanf(f.Job, "%d[%d]", &h.Selector.Number, &h.Selector.Element)
	d.require(numbers > 0, "job is %.40q; expected an id like 7 or 12[3]", f.Job)
	return h
}
