package lsf

import (
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/scenarios/internal/lists"
)

func (r *reader) readQueues() {
	known := map[string]bool{}
	defaults := strings.Fields(lookUp(r.params, defaultQueueParam))
	for _, listed := range r.queues {
		if known[listed.name] || listed.name == "" {
			r.gap(queuesFile+" lists queue %s twice; without -l or -w, bqueues cuts names short", listed.name)
			continue
		}
		known[listed.name] = true
		r.Queues = append(r.Queues, r.readQueue(listed))
		r.readQueueLimits(listed)
		r.noteQueueRules(listed)
		if listed.isDefault {
			defaults = lists.AppendNew(defaults, listed.name)
		}
	}
	for _, job := range r.Jobs {
		if job.Queue == "" || known[job.Queue] {
			continue
		}
		known[job.Queue] = true
		r.Queues = append(r.Queues, cluster.Queue{Name: job.Queue, Hosts: cluster.AllHosts})
		if r.has(queuesFile) {
			r.gap(queuesFile+" does not list queue %s: it is given every host and no limits", job.Queue)
		}
	}
	if len(defaults) > 1 {
		r.Submit.DefaultQueues = defaults
	}
	for _, name := range defaults {
		if i := slices.IndexFunc(r.Queues, func(q cluster.Queue) bool { return q.Name == name }); i >= 0 {
			r.Queues = slices.Concat(r.Queues[i:i+1], r.Queues[:i], r.Queues[i+1:])
			return
		}
	}
	if len(r.Queues) > 1 {
		r.warn("the capture names no default queue: bsub without -q uses %s", r.Queues[0].Name)
	}
}

func (r *reader) readQueue(listed listedQueue) cluster.Queue {
	queue := cluster.Queue{Name: listed.name, Hosts: cluster.AllHosts, Stopped: strings.Contains(listed.cell["STATUS"], "Inact")}
	queue.Closed = strings.HasPrefix(listed.cell["STATUS"], "Closed")
	queue.NoExclusive = listed.fields != nil && !strings.Contains(lookUp(listed.fields, "SCHEDULING POLICIES"), "EXCLUSIVE")
	queue.Priority, _ = strconv.ParseInt(listed.cell["PRIO"], 10, 32)
	queue.MaxTime, _ = parsePrintedLimit(listed.maxTime)
	queue.Defaults.Time, _ = parsePrintedLimit(listed.defaultTime)
	if hosts, ok := parseWhole(lookUp(listed.fields, "HOSTLIMIT_PER_JOB")); ok {
		queue.MaxHosts = hosts
	}
	list := plainList(lookUp(listed.fields, "HOSTS"))
	if choice := r.hosts.choose(list); r.hosts.namesUnknownGroup(list) {
		r.omit(fits, "queue %s names a host group that is not listed, and is given every host", queue.Name)
	} else if !choice.everyHost {
		queue.Hosts = hostlist.Fold(choice.names)
	}
	if users, unknown := r.userGroups.filter(plainList(lookUp(listed.fields, "USERS"))); len(unknown) > 0 {
		r.gap("queue %s names a user group that is not listed, and is open to everyone", queue.Name)
	} else {
		queue.Users = users
	}
	parsed := r.requirement(lookUp(listed.fields, "RES_REQ"))
	single := parsed.req == nil || len(parsed.req.Terms) == 1 && !parsed.req.Terms[0].Compound
	if single {
		queue.Defaults.Req = parsed.req
	}
	if !single || len(parsed.left) > 0 {
		r.omit(fits, "RES_REQ of queue %s is not modelled in full", queue.Name)
	}
	return queue
}

func (r *reader) readQueueLimits(listed listedQueue) {
	add := func(suffix string, per cluster.Per, text string, unlisted int64) {
		slots, bounded := parseWhole(text)
		if !bounded {
			return
		}
		limit := cluster.Limit{Name: listed.name + suffix, Per: per, Queues: cluster.Names{listed.name}, Max: slotCount(int64(slots))}
		if unlisted > 0 {
			limit.Unlisted = slotCount(unlisted)
		}
		r.addLimit(limit)
	}
	add("-slots", cluster.PerAll, listed.cell["MAX"], listed.slotsInUse()-r.held.inQueue[listed.name])
	add("-slots-per-user", cluster.PerUser, listed.cell["JL/U"], 0)
	add("-slots-per-host", cluster.PerHost, listed.cell["JL/H"], 0)
	if tasks := strings.Fields(listed.taskLimit); len(tasks) > 0 {
		add("-slots-per-job", cluster.PerJob, tasks[len(tasks)-1], 0)
		if slices.ContainsFunc(tasks[:len(tasks)-1], func(n string) bool { return n != "1" }) {
			r.gap("a job's minimum and default tasks are not modelled, in queue %s", listed.name)
		}
	}
}
