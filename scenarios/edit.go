package scenarios

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/nearest"
)

// An editor turns the KEY=VALUE words of one command into changes.
type editor struct {
	*reader
	w     *writer
	pairs []value
}

func newEditor(state *cluster.State, pairs []string) (*editor, error) {
	setup := state.Setup()
	e := &editor{reader: newReader(setup), w: newWriter(setup.Resources)}
	e.state, e.now = state, state.Now()
	if len(pairs) == 0 {
		return nil, errors.New("expected at least one KEY=VALUE")
	}
	for _, pair := range pairs {
		key, text, ok := strings.Cut(pair, "=")
		if !ok || key == "" {
			return nil, fmt.Errorf("expected KEY=VALUE, found %.60q", pair)
		}
		v := textValue(text).under(key)
		v.fromCommand = true
		e.pairs = append(e.pairs, v)
	}
	return e, nil
}

// Keys lists the keys of a kind of item.
func Keys(kind cluster.Kind) []string {
	switch kind {
	case cluster.KindJob:
		return jobKeys.names()
	case cluster.KindHost:
		return slices.Insert(hostKeys.names(), 1, cluster.SlotsName, cluster.MemName, cluster.GPUName)
	case cluster.KindQueue:
		return queueKeys.names()
	case cluster.KindLimit:
		return limitKeys.names()
	case cluster.KindReservation:
		return reservationKeys.names()
	case cluster.KindResource:
		return resourceKeys.names()
	case cluster.KindAccount:
		return accountKeys.names()
	case cluster.KindUser:
		return userKeys.names()
	}
	return cacheKeys.names()
}

// Add returns the changes that add the item which pairs describe, and
// warnings. A job is user's unless it names another. Hosts may be given as
// like=HOST count=N, and then join that host's queues.
func Add(state *cluster.State, kind cluster.Kind, user string, pairs []string) ([]cluster.Change, []string, error) {
	e, err := newEditor(state, pairs)
	if err != nil {
		return nil, nil, err
	}
	switch kind {
	case cluster.KindJob:
		record := job{JobSpec: cluster.JobSpec{User: user, Submit: e.now}}
		err := jobKeys.create(e, &record)
		return e.result(cluster.AddJob{Record: record}, err)
	case cluster.KindHost:
		if model, found := e.take(likeKey); found {
			return e.results(e.addHostsLike(model))
		}
		return e.result(e.addHosts())
	}
	list, err := namedListOf(e.setup, kind, e.now)
	if err != nil {
		return nil, nil, err
	}
	return e.result(list.add(e))
}

// Modify returns the changes that set the keys of an item, and warnings. An
// empty value clears a key, and max.gpu=16 sets one entry of a map. The name of
// a host may be a hostlist.
func Modify(state *cluster.State, kind cluster.Kind, name string, pairs []string) ([]cluster.Change, []string, error) {
	e, err := newEditor(state, pairs)
	if err != nil {
		return nil, nil, err
	}
	switch kind {
	case cluster.KindJob:
		return e.result(e.modifyJob(name))
	case cluster.KindHost:
		return e.result(e.modifyHosts(name))
	}
	list, err := namedListOf(e.setup, kind, e.now)
	if err != nil {
		return nil, nil, err
	}
	return e.result(list.modify(e, name))
}

// SetPolicy returns the change that sets one key of the policy.
func SetPolicy(state *cluster.State, key, value string) (cluster.Change, error) {
	e, err := newEditor(state, []string{key + "=" + value})
	if err != nil {
		return nil, err
	}
	policy := e.setup.Policy
	if err := policyKeys.update(e, &policy); err != nil {
		return nil, err
	}
	return cluster.SetPolicy{Policy: policy}, nil
}

func (e *editor) result(change cluster.Change, err error) ([]cluster.Change, []string, error) {
	return e.results([]cluster.Change{change}, err)
}

// results returns a command's changes and warnings. If the command's amounts have
// shown a resource to be a size, a change that says so comes first.
func (e *editor) results(own []cluster.Change, err error) ([]cluster.Change, []string, error) {
	if err != nil {
		return nil, nil, err
	}
	var changes []cluster.Change
	for i, resource := range e.withSizesMarked(e.setup.Resources) {
		if resource != e.setup.Resources[i] {
			changes = append(changes, cluster.PutResource{Resource: resource})
		}
	}
	return append(changes, own...), trimWarnings(e.warnings), nil
}

func (t *table[T]) create(e *editor, item *T) error {
	entries, err := t.entries(e, item)
	if err != nil {
		return err
	}
	return t.read(e.reader, item, &value{kind: mapKind, items: entries})
}

func (t *table[T]) update(e *editor, item *T) error {
	entries, err := t.entries(e, item)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if t.keys[t.index[entry.key]].fixed {
			return fmt.Errorf("the %s of a %s cannot be changed", entry.key, t.noun)
		}
	}
	_, err = t.apply(e.reader, item, entries)
	return err
}

// entries returns the command's pairs as keys of the table. A pair that sets
// one entry of a map is laid over the map that the item has.
func (t *table[T]) entries(e *editor, item *T) ([]value, error) {
	result := value{kind: mapKind}
	for _, pair := range e.pairs {
		row, inner, err := t.placePair(e.reader, pair.key)
		if err != nil {
			return nil, err
		}
		k := &t.keys[row]
		if inner == "" {
			result.items = append(result.items, pair.under(k.name))
			continue
		}
		if result.find(k.name) == nil {
			var current value
			if k.write != nil {
				current = k.write(e.w, item)
			}
			result.items = append(result.items, value{kind: mapKind, key: k.name, items: current.items})
		}
		outer := result.find(k.name)
		if outer.kind != mapKind {
			return nil, givenTwice(outer)
		}
		if entry := outer.find(inner); entry != nil {
			*entry = pair.under(inner)
		} else {
			outer.items = append(outer.items, pair.under(inner))
		}
	}
	return result.items, nil
}

// placePair returns the row that a pair's key sets, and the entry within it.
func (t *table[T]) placePair(r *reader, name string) (row int, inner string, err error) {
	row, inner, err = t.place(r, name)
	switch {
	case err == nil && row < 0:
		return t.index[t.inline], inner, nil
	case err == nil:
		return row, "", nil
	}
	if outer, inner, dotted := strings.Cut(name, "."); dotted && inner != "" {
		if row, _, err := t.place(r, outer); err != nil || row >= 0 {
			return row, inner, err
		}
	}
	return 0, "", err
}

func (e *editor) modifyJob(name string) (cluster.Change, error) {
	if last, ok := e.state.Last(); ok && name == "last" {
		name = last.String()
	}
	id, err := cluster.ParseJobID(name)
	if err != nil {
		return nil, err
	}
	spec, err := e.state.FindSpec(id)
	if err != nil {
		return nil, err
	}
	record := job{JobSpec: spec}
	err = jobKeys.update(e, &record)
	return cluster.ModifyJob{Job: id, Spec: record.JobSpec}, err
}

func hostsByName(setup *cluster.Setup) map[string]*cluster.Host {
	hosts := make(map[string]*cluster.Host, len(setup.Hosts))
	for i := range setup.Hosts {
		hosts[setup.Hosts[i].Name] = &setup.Hosts[i]
	}
	return hosts
}

func (e *editor) addHosts() (cluster.Change, error) {
	hosts := []cluster.Host{{}}
	err := hostKeys.create(e, &hosts[0])
	if err == nil {
		hosts, err = hostAdded(e.reader, hosts, 0)
	}
	if err != nil {
		return nil, err
	}
	existing := hostsByName(e.setup)
	for _, host := range hosts {
		if existing[host.Name] != nil {
			return nil, errExists(hostKeys.noun, host.Name)
		}
	}
	return cluster.PutHosts{Hosts: hosts}, nil
}

func (e *editor) modifyHosts(list string) (cluster.Change, error) {
	names, err := e.hostNames(list)
	if err != nil {
		return nil, err
	}
	existing, hosts := hostsByName(e.setup), make([]cluster.Host, len(names))
	for i, name := range names {
		if existing[name] == nil {
			all, _ := e.hostNames(cluster.AllHosts) // "all" cannot fail
			return nil, errUnknown(hostKeys.noun, name, all)
		}
		hosts[i] = *existing[name]
		if err := hostKeys.update(e, &hosts[i]); err != nil {
			return nil, err
		}
	}
	return cluster.PutHosts{Hosts: hosts}, nil
}

func errExists(noun, name string) error {
	return fmt.Errorf("%s %.60q exists already; modify changes it", noun, name)
}

func errUnknown(noun, name string, names []string) error {
	return fmt.Errorf("unknown %s %.60q%s", noun, name, nearest.Hint(name, names))
}

// A namedList is a list of the setup whose items are put one at a time.
type namedList[T any] struct {
	keys    *table[T]
	items   []T
	initial T
	name    func(T) string
	put     func(T) cluster.Change
}

// editable is a namedList of any type.
type editable interface {
	add(e *editor) (cluster.Change, error)
	modify(e *editor, name string) (cluster.Change, error)
}

func namedListOf(setup *cluster.Setup, kind cluster.Kind, now int64) (editable, error) {
	switch kind {
	case cluster.KindQueue:
		return queuesOf(setup), nil
	case cluster.KindLimit:
		return limitsOf(setup), nil
	case cluster.KindReservation:
		return reservationsOf(setup, now), nil
	case cluster.KindResource:
		return resourcesOf(setup), nil
	}
	return nil, fmt.Errorf("only a scenario file can give a %s; expected job, host, queue, limit, reservation or resource", kind)
}

func queuesOf(setup *cluster.Setup) namedList[cluster.Queue] {
	return namedList[cluster.Queue]{queueKeys, setup.Queues, queueKeys.initial,
		func(q cluster.Queue) string { return q.Name },
		func(q cluster.Queue) cluster.Change { return cluster.PutQueue{Queue: q} }}
}

func limitsOf(setup *cluster.Setup) namedList[cluster.Limit] {
	return namedList[cluster.Limit]{limitKeys, setup.Limits, limitKeys.initial,
		func(l cluster.Limit) string { return l.Name },
		func(l cluster.Limit) cluster.Change { return cluster.PutLimit{Limit: l} }}
}

func reservationsOf(setup *cluster.Setup, now int64) namedList[cluster.Reservation] {
	initial := reservationKeys.initial
	initial.Start = now
	return namedList[cluster.Reservation]{reservationKeys, setup.Reservations, initial,
		func(r cluster.Reservation) string { return r.Name },
		func(r cluster.Reservation) cluster.Change { return cluster.PutReservation{Reservation: r} }}
}

func resourcesOf(setup *cluster.Setup) namedList[cluster.Resource] {
	return namedList[cluster.Resource]{resourceKeys, setup.Resources, resourceKeys.initial,
		func(r cluster.Resource) string { return r.Name },
		func(r cluster.Resource) cluster.Change { return cluster.PutResource{Resource: r} }}
}

func (l namedList[T]) index(name string) int {
	return slices.IndexFunc(l.items, func(item T) bool { return l.name(item) == name })
}

func (l namedList[T]) add(e *editor) (cluster.Change, error) {
	item := l.initial
	if err := l.keys.create(e, &item); err != nil {
		return nil, err
	}
	if l.index(l.name(item)) >= 0 {
		return nil, errExists(l.keys.noun, l.name(item))
	}
	return l.put(item), nil
}

func (l namedList[T]) modify(e *editor, name string) (cluster.Change, error) {
	i := l.index(name)
	if i < 0 {
		var names []string
		for _, item := range l.items {
			names = append(names, l.name(item))
		}
		return nil, errUnknown(l.keys.noun, name, names)
	}
	item := l.items[i]
	err := l.keys.update(e, &item)
	return l.put(item), err
}
