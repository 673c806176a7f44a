// Package wording has the words that all the answers of package why share: how a job, a host, a time,
// an amount and a cause are put into a sentence, in the terms of the cluster's own scheduler.
package wording

import (
	"fmt"
	"slices"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/internal/sure"
	"github.com/whypend/whypend/trace"
)

// A Site words facts about one state of a cluster.
//
// A view keeps its Site in an unexported field. If it were embedded, the whole state would become part of the view's JSON.
type Site struct{ State *cluster.State }

// For returns the Site of a state.
func For(state *cluster.State) Site { return Site{state} }

// Epoch returns the Unix time of the cluster's time 0, or 0 if its input has no dates.
func (s Site) Epoch() int64 { return s.State.Setup().Origin.Epoch }

// Scheduler returns the real scheduler that the cluster was read from, if any.
func (s Site) Scheduler() cluster.Scheduler { return s.State.Setup().Origin.Scheduler }

// Words are the site's own: nodes and partitions, or hosts and queues.
func (s Site) Words() render.Words { return render.WordsFor(s.State) }

// Say is fmt.Sprintf in the site's words: "{hosts} of {queue} %s".
func (s Site) Say(format string, args ...any) string { return s.Words().Sprintf(format, args...) }

// ID spells a job's id for people. JSON has JobID.String.
func (s Site) ID(ref cluster.Ref) string { return s.Words().Job(s.State.Job(ref).ID()) }

// LongestName is how much of a job's name is shown.
const LongestName = 24

// Titled is ID with the job's name, if it has one.
func (s Site) Titled(ref cluster.Ref) string {
	return s.ID(ref) + QuotedName(s.State.Job(ref).Spec.Name)
}

// QuotedName returns a space and a job's name in quotes, or nothing if the name says nothing.
func QuotedName(name string) string {
	if name == "" || name == "sbatch" { // what sbatch calls a job that has no script
		return ""
	}
	return ` "` + render.Shorten(name, LongestName) + `"`
}

// Reason words a reason as a trace does, but in the site's words.
func (s Site) Reason(r trace.Reason) string { return s.Words().Reason(r, s.Epoch()) }

// HostNames returns the names of some hosts, in their order.
func (s Site) HostNames(hosts []cluster.HostID) []string {
	names := make([]string, len(hosts))
	for i, host := range hosts {
		names[i] = s.State.Hardware().Host(host).Name
	}
	return names
}

// Hosts names some hosts, or counts them if that would take half a line.
func (s Site) Hosts(hosts []cluster.HostID) string {
	const longest = 40
	names := s.HostNames(hosts)
	if list := hostlist.Fold(names); len(list) <= longest || len(names) == 1 {
		return list
	}
	return fmt.Sprintf("%s and %d more", names[0], len(names)-1)
}

// On is " on HOSTS", or nothing if there are none.
func (s Site) On(hosts []cluster.HostID) string {
	if len(hosts) == 0 {
		return ""
	}
	return " on " + s.Hosts(hosts)
}

// StateWord words the state of a host that is out of service.
func StateWord(state cluster.HostState) string {
	if state == cluster.HostDrain {
		return "drained"
	}
	return "down"
}

// Named words a job with its user.
func (s Site) Named(ref cluster.Ref) string {
	job := s.State.Job(ref)
	if job.Spec.User == "" {
		return "job " + s.ID(ref)
	}
	return fmt.Sprintf("job %s (%s)", s.ID(ref), job.Spec.User)
}

// StuckAdvice says what ends a wait for a host that is stuck completing.
const StuckAdvice = "an administrator must end the process or the epilog that hangs, or restart the node"

// StuckHosts words those of some hosts that are stuck completing, if any are.
func (s Site) StuckHosts(hosts []cluster.HostID) (clauses []string) {
	var stuck []cluster.HostID
	for _, id := range hosts {
		if host := s.State.Hardware().Host(id); host.Completing && host.State == cluster.HostOK {
			stuck = append(stuck, id)
		}
	}
	if len(stuck) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s %s stuck completing a job (%s)", s.Hosts(stuck), ForCount(len(stuck), "is", "are"), StuckAdvice)}
}

// LimitNamed returns a limit. For an unknown name it returns one that has only that name.
func (s Site) LimitNamed(name string) *cluster.Limit {
	limits := s.State.Setup().Limits
	if i := slices.IndexFunc(limits, func(l cluster.Limit) bool { return l.Name == name }); i >= 0 {
		return &limits[i]
	}
	return &cluster.Limit{Name: name}
}

// Holder names whose limit it is, as its users know it.
func Holder(limit *cluster.Limit) string {
	switch limit.Source.Kind {
	case cluster.SourceQOS:
		return "QOS " + limit.Source.Name
	case cluster.SourceAccount:
		return "account " + limit.Source.Name
	case cluster.SourceUser, cluster.SourceUserGroup:
		return "its user's share of account " + limit.Source.Name
	}
	return "limit " + limit.Name
}

// SchedulerName is what to call the real scheduler at the start of a sentence.
func (s Site) SchedulerName() string { return sure.SchedulerName(s.Scheduler()) }

// HeldByAdministrator reports whether an administrator holds a job. Only Slurm's reason tells that.
func HeldByAdministrator(spec *cluster.JobSpec) bool {
	return spec.Hold && spec.Notes != nil && spec.Notes.Reason == "JobHeldAdmin"
}
