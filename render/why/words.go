package why

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/trace"
)

// A wording words facts about a state.
type wording struct{ state *cluster.State }

func (t wording) epoch() int64 { return t.state.Setup().Origin.Epoch }

func (t wording) scheduler() cluster.Scheduler { return t.state.Setup().Origin.Scheduler }

// words are the site's own: nodes and partitions, or hosts and queues.
func (t wording) words() render.Words { return render.WordsFor(t.state) }

// say is fmt.Sprintf in the site's words: "{hosts} of {queue} %s".
func (t wording) say(format string, args ...any) string { return t.words().Sprintf(format, args...) }

// id spells a job's id for people. JSON has JobID.String.
func (t wording) id(ref cluster.Ref) string { return t.words().Job(t.state.Job(ref).ID()) }

// longestName is how much of a job's name is shown.
const longestName = 24

// titled is id with the job's name, if it has one.
func (t wording) titled(ref cluster.Ref) string {
	return t.id(ref) + quotedName(t.state.Job(ref).Spec.Name)
}

func quotedName(name string) string {
	if name == "" || name == "sbatch" { // what sbatch calls a job that has no script
		return ""
	}
	return ` "` + render.Shorten(name, longestName) + `"`
}

func (t wording) reason(r trace.Reason) string { return t.words().Reason(r, t.epoch()) }

// known returns nil, which is JSON's null, for a time that never comes.
func known(time int64) *int64 {
	if time >= cluster.Forever {
		return nil
	}
	return &time
}

// sentence makes one of a clause. A clause that asks keeps its question mark.
func sentence(clause string) string {
	if !strings.HasSuffix(clause, "?") {
		clause += "."
	}
	first, size := utf8.DecodeRuneInString(clause)
	return string(unicode.ToUpper(first)) + clause[size:]
}

func ordinal(n int) string {
	suffix := "th"
	if last := n % 10; last >= 1 && last <= 3 && n%100/10 != 1 {
		suffix = [...]string{"st", "nd", "rd"}[last-1]
	}
	return fmt.Sprint(n, suffix)
}

// listed joins words as a sentence does: "a, b and c".
func listed(words []string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " and " + words[last]
	}
	return strings.Join(words, "")
}

// forCount returns the form of a word that goes with a number.
func forCount[N int | int64](n N, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// jobList words some job ids: "job 7", "jobs 7, 8, 9 and others".
func jobList(ids []string, most int) string {
	if len(ids) > most {
		ids = append(slices.Clone(ids[:most]), "others")
	}
	return forCount(len(ids), "job ", "jobs ") + listed(ids)
}

// from words a time to come, as a wait.
func (t wording) from(at int64) string { return wait(at - t.state.Now()) }

func wait(seconds int64) string {
	if seconds <= 0 {
		return "now"
	}
	return "in " + units.RoughDuration(seconds)
}

// at is from with the date, where there is one.
func (t wording) at(at int64) string {
	if t.epoch() == 0 || at <= t.state.Now() {
		return t.from(at)
	}
	return t.from(at) + " (" + t.clock(at) + ")"
}

// clock words a time as a date, or on the scenario's clock.
func (t wording) clock(at int64) string {
	if t.epoch() == 0 {
		return units.Duration(at)
	}
	return time.Unix(t.epoch()+at, 0).UTC().Format("2006-01-02 15:04")
}

// length words a time limit.
func length(seconds int64) string {
	if seconds >= cluster.Forever {
		return "unlimited"
	}
	return units.Duration(seconds)
}

// until words how long a job still runs: exactly if the input has its run time.
func (t wording) until(ref cluster.Ref, end int64) string {
	switch {
	case end >= cluster.Forever:
		return "with no known end"
	case t.state.Job(ref).Spec.Runtime != 0:
		return "for " + units.RoughDuration(end-t.state.Now()) + " more"
	}
	return "for up to " + units.RoughDuration(end-t.state.Now()) + " more"
}

func (t wording) hostNames(hosts []cluster.HostID) []string {
	names := make([]string, len(hosts))
	for i, host := range hosts {
		names[i] = t.state.Hardware().Host(host).Name
	}
	return names
}

// hosts names some hosts, or counts them if that would take half a line.
func (t wording) hosts(hosts []cluster.HostID) string {
	const longest = 40
	names := t.hostNames(hosts)
	if list := hostlist.Fold(names); len(list) <= longest || len(names) == 1 {
		return list
	}
	return fmt.Sprintf("%s and %d more", names[0], len(names)-1)
}

// on is " on HOSTS", or nothing if there are none.
func (t wording) on(hosts []cluster.HostID) string {
	if len(hosts) == 0 {
		return ""
	}
	return " on " + t.hosts(hosts)
}

func stateWord(state cluster.HostState) string {
	if state == cluster.HostDrain {
		return "drained"
	}
	return "down"
}

// named words a job with its user.
func (t wording) named(ref cluster.Ref) string {
	job := t.state.Job(ref)
	if job.Spec.User == "" {
		return "job " + t.id(ref)
	}
	return fmt.Sprintf("job %s (%s)", t.id(ref), job.Spec.User)
}

// resource is what people call so many of a resource.
func (t wording) resource(name string, n int64) string {
	var noun string
	switch model, isGPU := strings.CutPrefix(name, cluster.GPUName+"."); {
	case name == cluster.MemName:
		return "memory"
	case name == cluster.SlotsName && t.scheduler() == cluster.LSF:
		noun = "slot"
	case name == cluster.SlotsName:
		noun = "CPU"
	case name == cluster.GPUName:
		noun = "GPU"
	case isGPU:
		noun = model + " GPU"
	case name == cluster.LimitJobs:
		noun = "job"
	case name == cluster.LimitBilling:
		noun = "billing unit"
	case name == cluster.LimitHosts:
		noun = t.say("{host}")
	case t.isLicence(name):
		noun = name + " licence"
	default:
		return name
	}
	return forCount(n, noun, noun+"s")
}

// isLicence reports whether a resource is shared and counted, as a licence is.
func (t wording) isLicence(name string) bool {
	r := t.state.Hardware().ResourceID(name)
	return r != cluster.NoResource && t.state.Hardware().Resources()[r].Shared && !t.state.Hardware().Resources()[r].Size
}

// plural is what people call a resource.
func (t wording) plural(name string) string { return t.resource(name, 0) }

func (t wording) cpus(n int64) string { return t.amount(cluster.SlotsName, n, false) }

// amount words so much of a resource: "2 GPUs", "64G of memory".
func (t wording) amount(resource string, n int64, size bool) string {
	return t.spelt(resource, n, size, render.Amount(n, size))
}

// spelt is amount with the number already spelt.
func (t wording) spelt(resource string, n int64, size bool, number string) string {
	switch {
	case n == 0:
		number = "no"
	case size:
		number += " of"
	}
	return number + " " + t.resource(resource, n)
}

// isOrAre returns the verb for an amount.
func isOrAre(n int64, size bool) string {
	if size {
		return "is"
	}
	return forCount(n, "is", "are")
}

func (t wording) scopeWords(scope resreq.Scope) string {
	return [...]string{resreq.PerHost: t.say(" a {host}"), resreq.PerTask: " a task", resreq.PerJob: "", resreq.PerSlot: " a CPU",
		resreq.PerBlock: " a task", resreq.Pooled: "", resreq.PerUnit: " a GPU"}[scope]
}

// causePhrase completes "the job ...".
func (t wording) causePhrase(cause explain.Cause) string {
	return t.words().Say([...]string{
		explain.Held:          "is on hold",
		explain.Dependency:    "waits for another job",
		explain.Begin:         "waits for its begin time",
		explain.Deadline:      "cannot end by its deadline",
		explain.Queue:         "is refused by its {queue}",
		explain.Impossible:    "asks for what no {hosts} have",
		explain.Unavailable:   "needs {hosts} that are down or drained",
		explain.ArrayLimit:    "waits for its turn in its array",
		explain.Limit:         "is held back by a limit",
		explain.License:       "waits for a licence",
		explain.Reservation:   "is held back by a reservation",
		explain.Priority:      "waits behind other jobs",
		explain.Fragmentation: "waits for room in the right shape",
		explain.Resources:     "waits for room",
		explain.Preemption:    "waits for the jobs that it preempts",
		explain.Topology:      "waits for room that lies close together",
		explain.Ready:         "is about to start",
		explain.Unknown:       "cannot be judged",
	}[cause])
}
