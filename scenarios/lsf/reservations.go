package lsf

import (
	"slices"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/scenarios/internal/lists"
)

func (r *reader) readReservations() {
	rows := r.tables[reservationsFile]
	for len(rows) > 0 {
		end := 1
		for end < len(rows) && rows[end].cell["RSVID"] == "" {
			end++
		}
		if name := rows[0].cell["RSVID"]; name != "" && !r.hasReservation(name) {
			r.readReservation(name, rows[:end])
		}
		rows = rows[end:]
	}
}

func (r *reader) hasReservation(name string) bool {
	return slices.ContainsFunc(r.Reservations, func(other cluster.Reservation) bool { return other.Name == name })
}

// readReservation reads a reservation's row and those of its further hosts.
func (r *reader) readReservation(name string, rows []row) {
	first := rows[0].cell
	start, end, ok := parseWindow(first["TIME_WINDOW"], r.clock)
	if !ok {
		r.omit(fits, "reservation %s is not modelled: only a window that comes once is read", name)
		return
	}
	var hosts []string
	for _, listed := range rows {
		match := reservedHost.FindStringSubmatch(listed.cell["RSV_HOSTS"])
		if match == nil {
			continue
		}
		if i, known := r.hosts.byName[match[1]]; known {
			hosts = lists.AppendNew(hosts, match[1])
			if slots, _ := parseWhole(match[2]); int64(slots) < lists.AmountOf(r.Hosts[i].Total, cluster.SlotsName) {
				r.omit(cluster.AnswerNoRoom, "reservation %s has only some slots of a host, but is taken to have all", name)
			}
		}
	}
	if len(hosts) == 0 {
		r.gap("reservation %s is not modelled: none of its hosts is listed", name)
		return
	}
	reservation := cluster.Reservation{Name: name, Hosts: hostlist.Fold(hosts), Start: start.Unix() - r.clock.Unix(), End: end.Unix() - r.clock.Unix()}
	if first["TYPE"] != "sys" {
		reservation.Users = r.reservationUsers(name, first["USER"])
	}
	r.Reservations = append(r.Reservations, reservation)
}

// reservationUsers returns who may use a reservation. The list is never empty, as that would mean maintenance.
func (r *reader) reservationUsers(name, list string) cluster.Names {
	users, _ := r.userGroups.filter(list)
	if len(users) == 0 {
		users = cluster.Names{list + "/"}
	}
	// LSF let these jobs in, perhaps by a group whose members we cannot see.
	for _, job := range r.jobs {
		if job.Reservation == name && job.User != "" {
			users = lists.AppendNew(users, job.User)
		}
	}
	return users
}
