package render

import (
	"maps"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/cluster/resreq"
)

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

	completing bool // the text shows this as a state, and JSON does not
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
		if host.completing {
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
