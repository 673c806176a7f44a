package scenarios

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
)

// The keys of "add host" that no scenario has.
const (
	likeKey  = "like"
	countKey = "count"
)

// take removes a pair from the command, and returns its value.
func (e *editor) take(key string) (text string, found bool) {
	i := slices.IndexFunc(e.pairs, func(v value) bool { return strings.EqualFold(v.key, key) })
	if i < 0 {
		return "", false
	}
	text = e.pairs[i].text
	e.pairs = slices.Delete(e.pairs, i, i+1)
	return text, true
}

// addHostsLike adds empty copies of a host, which join its queues and are held to its limits.
func (e *editor) addHostsLike(name string) ([]cluster.Change, error) {
	id, err := e.state.Hardware().FindHost(name)
	if err != nil {
		return nil, err
	}
	model := e.state.Hardware().Host(id)
	names, err := e.namesOfCopies(model.Name)
	if err != nil {
		return nil, err
	}
	host := cluster.Host{Total: model.Total, Attrs: model.Attrs, Threads: model.Threads, Weight: model.Weight, Sockets: model.Sockets, SocketGPUs: model.SocketGPUs}
	if err := hostKeys.update(e, &host); err != nil {
		return nil, err
	}
	if !slices.Equal(host.Total, model.Total) && slices.Equal(host.SocketGPUs, model.SocketGPUs) {
		host.SocketGPUs = nil // they may no longer add up
	}
	existing, hosts := hostsByName(e.setup), make([]cluster.Host, len(names))
	for i, name := range names {
		if existing[name] != nil {
			return nil, errExists(hostKeys.noun, name)
		}
		hosts[i], hosts[i].Name = host, name
	}
	if !e.setup.Topology.Flat() {
		e.warn("the new hosts are outside the topology, so a job that it binds cannot use them together with the hosts in it")
	}
	return append([]cluster.Change{cluster.PutHosts{Hosts: hosts}}, e.joinModel(id, names)...), nil
}

// numbered matches what comes before a name's last number, the number, and what follows.
var numbered = regexp.MustCompile(`^(.*?)(\d{1,9})(\D*)$`)

// namesOfCopies returns the names that the command gives, or else goes on from the highest number of the model's series.
func (e *editor) namesOfCopies(model string) ([]string, error) {
	list, named := e.take("name")
	text, counted := e.take(countKey)
	if named && counted {
		return nil, errors.New("expected either name or count, as a hostlist gives its own count")
	}
	if named {
		return hostlist.Expand(list, cluster.MaxHosts)
	}
	count := int64(1)
	if counted {
		var err error
		if count, err = strconv.ParseInt(text, 10, 32); err != nil || count < 1 || count > cluster.MaxHosts {
			return nil, fmt.Errorf("count: expected a number from 1 to %d, found %.40q", cluster.MaxHosts, text)
		}
	}
	series := numbered.FindStringSubmatch(model)
	if series == nil {
		series = []string{model, model, "0", ""}
	}
	highest := 0
	for _, host := range e.setup.Hosts {
		if parts := numbered.FindStringSubmatch(host.Name); parts != nil && parts[1] == series[1] && parts[3] == series[3] {
			number, _ := strconv.Atoi(parts[2]) // the pattern has only digits there
			highest = max(highest, number)
		}
	}
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprintf("%s%0*d%s", series[1], len(series[2]), highest+1+i, series[3])
	}
	return names, nil
}

// joinModel adds hosts to the queues and limits that list the model, and to maintenance of the whole cluster.
func (e *editor) joinModel(model cluster.HostID, names []string) (changes []cluster.Change) {
	hardware := e.state.Hardware()
	extend := func(list *string) bool {
		members, _ := hardware.HostSet(*list) // the cluster's own list
		if *list == cluster.AllHosts || !members.Test(uint(model)) {
			return false
		}
		*list = hostlist.Fold(append(hardware.Names(members), names...))
		return true
	}
	for _, queue := range e.setup.Queues {
		if extend(&queue.Hosts) {
			changes = append(changes, cluster.PutQueue{Queue: queue})
		}
	}
	for _, limit := range e.setup.Limits {
		if extend(&limit.Hosts) {
			changes = append(changes, cluster.PutLimit{Limit: limit})
		}
	}
	for i, r := range e.setup.Reservations {
		if r.Maintenance() && e.state.ReservationHosts(i).IsSuperSet(hardware.Present()) && extend(&r.Hosts) {
			changes = append(changes, cluster.PutReservation{Reservation: r})
		}
	}
	return changes
}
