package edit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/scenarios/internal/lists"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

// A reservationEdit is a reservation, and those keys of a line that count only together.
type reservationEdit struct {
	cluster.Reservation
	length, nodes int64
	partition     string
	maintenance   bool
}

func (e *editor) editReservation(name string, pairs []pair, isNew bool) error {
	r := reservationEdit{Reservation: cluster.Reservation{Name: cmp.Or(name, "reservation"), Start: e.state.Now(), First: true}}
	old, err := e.knownReservation(r.Name)
	switch {
	case isNew && err == nil:
		return fmt.Errorf("reservation %s exists already; scontrol update changes it", old)
	case !isNew && err != nil:
		return err
	case !isNew:
		r.Reservation = e.site.Setup.Reservations[e.state.ReservationIndex(old)]
		r.length = r.End - r.Start
	}
	err = applyPairs("reservation", pairs, []editKey{
		{"StartTime", e.setMoment(&r.Start)}, {"Duration", setTimeLimit(&r.length)},
		{"EndTime", func(value string) error {
			r.length = 0
			return e.setMoment(&r.End)(value)
		}},
		{"Nodes", e.setNodes(&r.Hosts)}, {"NodeCnt", setCount(&r.nodes)},
		{"PartitionName", func(name string) (err error) {
			r.partition, err = e.knownPartition(name)
			return err
		}},
		{"Users", setMembers(&r.Users)}, {"Accounts", setMembers(&r.Accounts)}, {"Flags", r.setFlags},
	})
	if err != nil {
		return err
	}
	if r.length > 0 {
		r.End = min(r.Start+r.length, cluster.Forever)
	}
	if r.End <= r.Start {
		return errors.New("expected a Duration, or an EndTime after the StartTime")
	}
	if r.maintenance && slices.Equal(slices.Concat(r.Users, r.Accounts), cluster.Names{"root"}) {
		r.Users, r.Accounts = nil, nil
	}
	if err := e.chooseNodes(&r); err != nil {
		return err
	}
	if e.Done = "Updated reservation " + r.Name; isNew {
		e.Done = fmt.Sprintf("Created reservation %s on %s", r.Name, r.Hosts)
	}
	e.change(cluster.PutReservation{Reservation: r.Reservation})
	return nil
}

// setMembers reads a reservation's users or accounts. A list after a plus is let in,
// and one after a minus is shut out, whether the reservation names those whom it
// admits or those whom it does not. A list with no sign replaces the old one.
func setMembers(field *cluster.Names) func(string) error {
	return func(list string) error {
		admits := strings.HasPrefix(list, "+")
		if !admits && !strings.HasPrefix(list, "-") {
			*field = values.ReservationFilter(list)
			return nil
		}
		members := slices.Clone(*field)
		isDenyList := len(members) == 0 && !admits || len(members) > 0 && strings.HasPrefix(members[0], "~")
		for _, name := range values.List(list) {
			if name = strings.TrimLeft(name, "+-"); isDenyList {
				name = "~" + name
			}
			if admits == isDenyList {
				members = slices.DeleteFunc(members, func(member string) bool { return member == name })
			} else {
				members = lists.AppendNew(members, name)
			}
		}
		if *field = members; isDenyList && len(members) == 0 {
			*field = values.EveryUser()
		}
		return nil
	}
}

func (r *reservationEdit) setFlags(list string) error {
	for _, word := range values.List(strings.TrimPrefix(list, "+")) {
		flag, err := spelledOut("flag", word, []string{"MAINT", "IGNORE_JOBS", "OVERLAP", "MAGNETIC", "FLEX", "HOURLY", "DAILY", "WEEKLY"})
		if err != nil {
			return err
		}
		r.maintenance = r.maintenance || flag == "MAINT"
		r.Magnetic, r.Flexible = r.Magnetic || flag == "MAGNETIC", r.Flexible || flag == "FLEX"
		r.Every = cmp.Or(values.ReservationPeriods()[flag], r.Every)
	}
	return nil
}

// chooseNodes keeps a reservation within its partition. For NodeCnt it takes the nodes that come free first.
func (e *editor) chooseNodes(r *reservationEdit) error {
	hardware := e.state.Hardware()
	nodes, _ := hardware.HostSet(r.Hosts) // setNodes has checked it
	partition := e.state.QueueHosts(max(0, e.state.QueueIndex(r.partition)))
	switch {
	case r.nodes == 0 && r.Hosts == "" && len(r.Shared) == 0:
		return errors.New("expected Nodes or NodeCnt")
	case r.nodes == 0 && r.partition != "":
		r.Hosts = hostlist.Fold(hardware.Names(nodes.Intersection(partition)))
	}
	if r.nodes == 0 {
		return nil
	}
	var usable []cluster.HostID
	freeAt := map[cluster.HostID]int64{}
	for id := range partition.Intersection(hardware.Up()).EachSet() {
		host := cluster.HostID(id)
		usable, freeAt[host] = append(usable, host), r.Start
		for tenant := range e.state.Tenants(host) {
			freeAt[host] = max(freeAt[host], e.state.Job(tenant.Job).Deadline)
		}
	}
	if int64(len(usable)) < r.nodes {
		return fmt.Errorf("NodeCnt=%d: partition %s has only %d that are up", r.nodes, e.site.Queue(r.partition).Name, len(usable))
	}
	slices.SortStableFunc(usable, func(a, b cluster.HostID) int { return cmp.Compare(freeAt[a], freeAt[b]) })
	nodes = bitset.New(uint(hardware.Len()))
	for _, host := range usable[:r.nodes] {
		nodes.Set(uint(host))
	}
	r.Hosts = hostlist.Fold(hardware.Names(nodes))
	e.warn("NodeCnt is taken to mean %s, which come free first; Slurm may choose others", r.Hosts)
	return nil
}
