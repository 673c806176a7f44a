package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/cluster/units"
)

// Status is the view of a whole cluster in a few lines.
type Status struct {
	Name       string          `json:"name"`
	Time       int64           `json:"time"`
	TimeAt     Date            `json:"time_at,omitempty"`
	Session    int             `json:"session"`
	Hosts      int             `json:"hosts"`
	Running    int             `json:"running"`
	Pending    int             `json:"pending"`
	Future     int             `json:"future"`
	Done       int             `json:"done"`
	Cancelled  int             `json:"cancelled"`
	Suspended  int             `json:"suspended,omitempty"`
	Completing int             `json:"completing,omitempty"`
	Policy     policyView      `json:"policy"`
	Resources  []resourceUsage `json:"resources"`
	Gaps       []string        `json:"not_modelled"`
	Warnings   []string        `json:"warnings"`

	words       Words
	weights     string
	epoch, next int64
	due         bool
	hostStates  [cluster.HostDown + 1]int
}

type policyView struct {
	Order    string `json:"order"`
	Backfill string `json:"backfill"`
	Pick     string `json:"pick"`
	Preempt  string `json:"preempt"`
	Keep     string `json:"keep"`
	Depth    string `json:"depth"`
}

type resourceUsage struct {
	Name  string `json:"name"`
	Used  int64  `json:"used"`
	Total int64  `json:"total"`

	size bool
}

// NewStatus returns the status of a state, given the name and the warnings of its source.
func NewStatus(state *cluster.State, source string, warnings []string) Status {
	setup, hardware := state.Setup(), state.Hardware()
	policy := setup.Policy
	s := Status{
		Name: cmp.Or(setup.Name, source), Time: state.Now(), Session: state.Session(), Hosts: len(setup.Hosts),
		Running: state.Count(cluster.Running), Pending: state.Count(cluster.Pending), Future: state.Count(cluster.Future),
		Done: state.Count(cluster.Done), Cancelled: state.Count(cluster.Cancelled),
		Suspended: state.Count(cluster.Suspended), Completing: state.Count(cluster.Completing),
		Policy: policyView{policy.Order.String(), policy.Backfill.String(), policy.Pick.String(), policy.Preempt.String(),
			policy.Keep.String(), strconv.Itoa(cmp.Or(policy.Depth, cluster.DefaultDepth))},
		Gaps: setup.Origin.Gaps, Warnings: warnings, words: WordsFor(state), epoch: setup.Origin.Epoch, next: state.NextEvent(), due: state.Due(),
	}
	if policy.Depth == cluster.DepthAll {
		s.Policy.Depth = "all"
	}
	s.weights = weightsText(&policy)
	for i := range setup.Hosts {
		s.hostStates[setup.Hosts[i].State]++
	}
	for i, resource := range hardware.Resources() {
		id := cluster.ResourceID(i)
		if resource.Name == "" || hardware.Capacity(id) == 0 {
			continue
		}
		usage := resourceUsage{resource.Name, hardware.Capacity(id), hardware.Capacity(id), resource.Size}
		if resource.Shared {
			usage.Used -= state.SharedFree(id)
		} else {
			for host := range hardware.Present().EachSet() {
				usage.Used -= state.Free(id, cluster.HostID(host))
			}
		}
		s.Resources = append(s.Resources, usage)
	}
	return s
}

// jobCounts leaves out the rarer states while they are empty.
func (s Status) jobCounts() string {
	text := fmt.Sprintf("%d running, %d pending", s.Running, s.Pending)
	for i, n := range []int{s.Suspended, s.Completing, s.Future, s.Done, s.Cancelled} {
		if n > 0 {
			text += fmt.Sprintf(", %d %s", n, []string{"suspended", "completing", "to come", "done", "cancelled"}[i])
		}
	}
	return text
}

// Text prints the status.
func (s Status) Text(p *Printer) {
	next := "nothing more will happen"
	if s.due {
		next = s.words.Say("a {session} is due")
	} else if s.next < cluster.Forever {
		next = "the next event is at " + When(s.next, s.epoch)
	}
	p.Line("%s at %s, after %s; %s", p.Strong(s.Name), When(s.Time, s.epoch), Count(s.Session, s.words.Say("{session}")), next)
	hosts := strconv.Itoa(s.Hosts)
	for _, state := range []cluster.HostState{cluster.HostDrain, cluster.HostDown} {
		if n := s.hostStates[state]; n > 0 {
			hosts += fmt.Sprintf(", %d %s", n, state)
		}
	}
	var used []string
	for _, r := range s.Resources {
		used = append(used, fmt.Sprintf("%s %s/%s", s.words.resource(r.Name), Amount(r.Used, r.size), Amount(r.Total, r.size)))
	}
	p.fact(s.words.Say("{hosts}"), hosts)
	p.fact("in use", strings.Join(used, ", "))
	p.fact("jobs", s.jobCounts())
	p.fact("policy", fmt.Sprintf("order %s, backfill %s, pick %s, preempt %s, keep %s, depth %s",
		s.Policy.Order, s.Policy.Backfill, s.Policy.Pick, s.Policy.Preempt, s.Policy.Keep, s.Policy.Depth))
	p.fact("weights", s.weights)
	for _, gap := range s.Gaps {
		p.fact("left out", gap)
	}
}

// fact prints a labelled value. An empty one is left out.
func (p *Printer) fact(label, value string) {
	if value != "" {
		p.beside(p.Dim(label), 15, value)
	}
}

// beside prints a label, and text that starts in a column and wraps to it.
func (p *Printer) beside(label Styled, column int, text string) {
	for _, line := range p.wrap(Clean(text), column) {
		p.emit(fmt.Sprintf("  %-*s %s", column-3, label, line))
		label = Styled{}
	}
}

// Loaded is the Status of a cluster that has just been read, in one line.
type Loaded struct{ Status }

// Text prints the line.
func (l Loaded) Text(p *Printer) {
	p.Paragraph(0, fmt.Sprintf("Loaded %s at %s: %s; jobs: %s.", l.Name, When(l.Time, l.epoch), Count(l.Hosts, l.words.Say("{host}")), l.jobCounts()))
}

// Hosts is the view of some hosts.
type Hosts struct {
	Hosts []hostView `json:"hosts"`

	words     Words
	resources []cluster.Resource // that are not shared
}

type hostView struct {
	Name   string           `json:"name"`
	State  string           `json:"state"`
	Reason string           `json:"reason,omitempty"`
	Total  map[string]int64 `json:"total"`
	Used   map[string]int64 `json:"used"`
	Attrs  string           `json:"attrs,omitempty"`

	stuck bool // completing, which is no state of its own in JSON
}

// NewHosts returns the view of a set of hosts.
func NewHosts(state *cluster.State, set *bitset.BitSet) Hosts {
	hardware := state.Hardware()
	view := Hosts{words: WordsFor(state)}
	var ids []cluster.ResourceID
	for i, resource := range hardware.Resources() {
		if resource.Name != "" && !resource.Shared {
			view.resources, ids = append(view.resources, resource), append(ids, cluster.ResourceID(i))
		}
	}
	var last hostView
	total, used := map[string]int64{}, map[string]int64{}
	for index := range set.EachSet() {
		id := cluster.HostID(index)
		clear(total)
		clear(used)
		for i, r := range ids {
			if has, name := hardware.Total(r, id), view.resources[i].Name; has > 0 || r <= cluster.GPU {
				total[name], used[name] = has, has-state.Free(r, id)
			}
		}
		// Neighbours are mostly alike, and then share their maps.
		if !maps.Equal(total, last.Total) {
			last.Total = maps.Clone(total)
		}
		if !maps.Equal(used, last.Used) {
			last.Used = maps.Clone(used)
		}
		host := hardware.Host(id)
		view.Hosts = append(view.Hosts, hostView{host.Name, host.State.String(), host.Reason, last.Total, last.Used, attrsText(host.Attrs),
			host.Completing && host.State == cluster.HostOK})
	}
	return view
}

func attrsText(attrs []cluster.Attr) string {
	words := make([]string, len(attrs))
	for i, attr := range attrs {
		if words[i] = attr.Name; attr.Value != resreq.NumberValue(1) {
			words[i] += "=" + attr.Value.String()
		}
	}
	return strings.Join(words, " ")
}

// alike groups the hosts by a text, in the order in which the texts first come.
func (h Hosts) alike(text func(*hostView) string) (texts []string, names map[string][]string) {
	names = map[string][]string{}
	for i := range h.Hosts {
		key := text(&h.Hosts[i])
		if names[key] == nil {
			texts = append(texts, key)
		}
		names[key] = append(names[key], h.Hosts[i].Name)
	}
	return texts, names
}

// Text prints one line for all the hosts that are alike, and then their attributes and reasons.
func (h Hosts) Text(p *Printer) {
	if len(h.Hosts) == 0 {
		p.Line("%s", h.words.Say("There are no {hosts}."))
		return
	}
	titles := []string{">N", "STATE"}
	for _, resource := range h.resources {
		titles = append(titles, ">"+strings.ToUpper(h.words.resource(resource.Name)))
	}
	table := NewTable(append(titles, h.words.Say("{HOSTS}"))...)
	lines, names := h.alike(func(host *hostView) string {
		line := host.State
		if host.stuck {
			line = "completing"
		}
		for _, resource := range h.resources {
			if line += "\t"; host.Total[resource.Name] > 0 {
				line += Amount(host.Used[resource.Name], resource.Size) + "/" + Amount(host.Total[resource.Name], resource.Size)
			}
		}
		return line
	})
	for _, line := range lines {
		cells := strings.Split(line, "\t")
		row := []any{len(names[line]), cells[0]}
		if cells[0] != cluster.HostOK.String() {
			row[1] = p.Bad(cells[0])
		}
		for _, cell := range cells[1:] {
			row = append(row, cell)
		}
		table.Add(append(row, hostlist.Fold(names[line]))...)
	}
	p.Table(table.WithoutEmptyColumns())
	p.Line("%s", p.Dim(h.words.Say("Amounts are used/total, on each {host}.")))
	h.notes(p, "Attributes", func(host *hostView) string { return host.Attrs })
	h.notes(p, "Reasons", func(host *hostView) string { return host.Reason })
}

func (h Hosts) notes(p *Printer, title string, note func(*hostView) string) {
	notes, names := h.alike(note)
	for i, text := range slices.DeleteFunc(notes, func(text string) bool { return text == "" }) {
		if i == 0 {
			p.Line("%s", p.Strong(title))
		}
		p.beside(p.Plain(hostlist.Fold(names[text])), 15, text)
	}
}

// lengthText spells a length of time, of which 0 is none.
func lengthText(seconds int64) string {
	switch {
	case seconds == 0:
		return ""
	case seconds >= cluster.Forever:
		return "unlimited"
	}
	return units.Duration(seconds)
}

// finite returns nil for a length of time that is none, or has no end.
func finite(seconds int64) *int64 {
	if seconds == 0 || seconds >= cluster.Forever {
		return nil
	}
	return &seconds
}
