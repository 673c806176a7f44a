package scenarios

import (
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
)

// Command returns the words of the command that makes a change, naming only
// the keys that differ from the state's. A command sets one key of the policy
// and gives all its hosts the same values, so a change should do no more.
func Command(state *cluster.State, change cluster.Change) []string {
	setup := state.Setup()
	w := newWriter(setup.Resources)
	switch c := change.(type) {
	case cluster.AddJob:
		blank := job{JobSpec: cluster.JobSpec{Submit: state.Now()}}
		return append([]string{"add", "job"}, jobKeys.pairs(w, &blank, &c.Record)...)
	case cluster.ModifyJob:
		spec, _ := state.FindSpec(c.Job) // of an unknown job, every key is named
		spec.ID, spec.Notes = c.Spec.ID, c.Spec.Notes
		return append([]string{"modify", "job", c.Job.String()}, jobKeys.pairs(w, &job{JobSpec: spec}, &job{JobSpec: c.Spec})...)
	case cluster.HoldJob:
		if c.Hold {
			return []string{"hold", c.Job.String()}
		}
		return []string{"release", c.Job.String()}
	case cluster.CancelJob:
		return []string{"cancel", c.Job.String()}
	case cluster.PutHosts:
		return hostsCommand(w, setup, c.Hosts)
	case cluster.PutQueue:
		return queuesOf(setup).command(w, c.Queue)
	case cluster.PutLimit:
		return limitsOf(setup).command(w, c.Limit)
	case cluster.PutReservation:
		return reservationsOf(setup, state.Now()).command(w, c.Reservation)
	case cluster.PutResource:
		return resourcesOf(setup).command(w, c.Resource)
	case cluster.Remove:
		return []string{"remove", c.Kind.String(), c.Name}
	case cluster.SetPolicy:
		// If no key differs, the command sets the order that is set already.
		pairs := append(policyKeys.pairs(w, &setup.Policy, &c.Policy), "order="+c.Policy.Order.String())
		key, text, _ := strings.Cut(pairs[0], "=")
		return []string{"set", key, text}
	}
	return nil
}

func (l namedList[T]) command(w *writer, item T) []string {
	if i := l.index(l.name(item)); i >= 0 {
		return append([]string{"modify", l.keys.noun, l.name(item)}, l.keys.pairs(w, &l.items[i], &item)...)
	}
	return append([]string{"add", l.keys.noun}, l.keys.pairs(w, &l.initial, &item)...)
}

func hostsCommand(w *writer, setup *cluster.Setup, hosts []cluster.Host) []string {
	if len(hosts) == 0 {
		return nil
	}
	existing := hostsByName(setup)
	var names, pairs []string
	for _, host := range hosts {
		names = append(names, host.Name)
		if existing[host.Name] == nil {
			continue
		}
		old := *existing[host.Name]
		if old.State != cluster.HostOK && host.State == cluster.HostOK {
			old.Reason, old.Status = host.Reason, host.Status // state=ok clears them
		}
		for _, pair := range hostKeys.pairs(w, &old, &host) {
			if !slices.Contains(pairs, pair) {
				pairs = append(pairs, pair)
			}
		}
	}
	first := hosts[0]
	if existing[first.Name] != nil {
		return append([]string{"modify", "host", hostlist.Fold(names)}, pairs...)
	}
	first.Name = hostlist.Fold(names)
	return append([]string{"add", "host"}, hostKeys.pairs(w, &hostKeys.initial, &first)...)
}

// pairs returns the KEY=VALUE words that turn one item into another.
func (t *table[T]) pairs(w *writer, from, to *T) []string {
	var pairs []string
	before := t.encode(w, from)
	for i, v := range t.encode(w, to) {
		old := before[i]
		if v.equal(old) {
			continue
		}
		if v.kind != mapKind && old.kind != mapKind || t.keys[i].fixed {
			pairs = append(pairs, v.key+"="+commandText(v))
			continue
		}
		for _, entry := range changedEntries(&old, &v) {
			if v.key != t.inline || !t.canInline(w, entry.key) {
				entry.key = v.key + "." + entry.key
			}
			pairs = append(pairs, entry.key+"="+commandText(entry))
		}
	}
	return pairs
}

// changedEntries returns the entries of a map that are new or differ, and a
// null for each that is gone.
func changedEntries(from, to *value) []value {
	var changed []value
	for _, entry := range to.items {
		if old := from.find(entry.key); old == nil || !old.equal(entry) {
			changed = append(changed, entry)
		}
	}
	for _, entry := range from.items {
		if to.find(entry.key) == nil {
			changed = append(changed, value{key: entry.key})
		}
	}
	return changed
}

// commandText returns a value as a command gives it.
func commandText(v value) string {
	if v.kind == nullKind || v.isScalar() {
		return v.text
	}
	var words []string
	for _, item := range v.items {
		if v.kind == listKind && item.isScalar() && !strings.ContainsAny(item.text, ",[{ ") {
			words = append(words, item.text)
		}
	}
	if len(words) > 0 && len(words) == len(v.items) {
		return strings.Join(words, ",")
	}
	return string(yamlStyle.flow(nil, v))
}
