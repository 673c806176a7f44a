package slurm

import (
	"slices"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/internal/lists"
	"github.com/whypend/whypend/scenarios/slurm/internal/gres"
	"github.com/whypend/whypend/scenarios/slurm/internal/record"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

func (r *reader) readReservations() {
	var gaps tally
	taken := map[string]bool{}
	for _, rec := range r.reservations {
		flags := values.List(rec.Get("Flags"))
		has := func(names ...string) bool {
			return slices.ContainsFunc(flags, func(flag string) bool { return slices.Contains(names, flag) })
		}
		start, startOK := r.moment(rec, "StartTime")
		end, endOK := r.moment(rec, "EndTime")
		v := cluster.Reservation{Hosts: r.knownHosts(rec), Start: start, End: max(end, start+1), Shared: r.reservedLicenses(rec),
			First: true, Magnetic: has("MAGNETIC"), Flexible: has("FLEX") || has("ANY_NODES") && rec.Get("Nodes") != ""}
		var even bool
		if v.Slots, even = r.reservedCPUs(rec, v.Hosts); !even || !startOK || !endOK || rec.Get("Nodes") == "" && len(v.Shared) == 0 {
			gaps.add(!even, "a reservation of different parts of its nodes is left out: jobs may wait for %s", rec.Name())
			r.lostReservations[rec.Name()] = true
			continue
		}
		v.Name = values.UniqueName(taken, rec.Name())
		if has("TIME_FLOAT") {
			v.Start, v.End, v.Ahead = 0, cluster.Forever, min(max(1, start), cluster.MaxTime)
		}
		for flag, every := range values.ReservationPeriods() {
			if has(flag) && v.End-v.Start < every {
				v.Every = max(v.Every, every)
			}
		}
		r.admitToReservation(&v, rec, has("MAINT"))
		r.out.Reservations = append(r.out.Reservations, v)
		gaps.add(rec.Get("Groups") != "", "who is in the groups of reservation %s is not known", v.Name)
		gaps.add(has("WEEKDAY", "WEEKEND"), "only the next weekday or weekend turn of reservation %s is modelled", v.Name)
		gaps.add(has("REPLACE"), "reservation %s moves (REPLACE), but is taken to stay as it is", v.Name)
	}
	gaps.report(r.gap)
}

// reservedCPUs returns what a reservation keeps of each of its nodes, or 0 for all of
// them. Only the total is read, so it reports whether that divides evenly.
func (r *reader) reservedCPUs(rec *record.Record, hosts string) (cpus int, even bool) {
	names, cores := rec.Expand("Nodes", hosts), rec.Count("CoreCnt")
	if len(names) == 0 || !rec.Has("CoreIDs") && (cores == 0 || cores >= r.countCores(names)) {
		return 0, true
	}
	each, threads := cores/int64(len(names)), int64(1)
	if id, known := r.hostIDs[names[0]]; known {
		threads = int64(max(1, r.out.Hosts[id].Threads))
	}
	even = each > 0 && cores%int64(len(names)) == 0 && (!rec.Has("CoreIDs") || values.CountIndexes(rec.Get("CoreIDs")) == each)
	return int(min(values.Times(each, threads), cluster.MaxTasks)), even
}

// reservedLicenses leaves out those that the capture does not list.
func (r *reader) reservedLicenses(rec *record.Record) (amounts []cluster.Amount) {
	licenses, err := gres.ParseLicenses(rec.Get("Licenses"))
	if err != nil {
		rec.Fail("Licenses", rec.Get("Licenses"), err)
	}
	for _, license := range licenses {
		if name := r.site.License(license.Name); r.licensed.find(name) != nil && license.Count > 0 {
			amounts = lists.AddAmount(amounts, name, license.Count)
		}
	}
	return amounts
}

func (r *reader) countCores(hosts []string) (cores int64) {
	for _, name := range hosts {
		if id, known := r.hostIDs[name]; known {
			cores += lists.AmountOf(r.out.Hosts[id].Total, cluster.SlotsName) / int64(max(1, r.out.Hosts[id].Threads))
		}
	}
	return cores
}

func (r *reader) admitToReservation(v *cluster.Reservation, rec *record.Record, maintenance bool) {
	if users := rec.Get("Users"); users != "" && (!maintenance || users != "root") {
		v.Users = values.ReservationFilter(users)
	}
	if accounts := rec.Get("Accounts"); accounts != "" && (!maintenance || accounts != "root") {
		v.Accounts = values.ReservationFilter(accounts)
	}
	if !v.Maintenance() {
		return
	}
	if rec.Get("QOS", "AllowedPartitions") != "" && !maintenance {
		v.Users = values.EveryUser()
		r.gap("reservation %s is for some QOS or partitions, and is taken to admit any job that names it", v.Name)
		return
	}
	// It names no user or account, so it is for groups or for root. Whoever has a job in it has been let in.
	for _, job := range r.jobs {
		if job.Get("Reservation") == rec.Name() {
			v.Users = lists.AppendNew(v.Users, values.WithoutID(job.Get("UserId")))
		}
	}
	if v.Maintenance() && !maintenance {
		v.Users = cluster.Names{"root"}
	}
}
