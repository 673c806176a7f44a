package lsf

import (
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/scenarios/internal/lists"
)

// holdings is what the listed jobs hold, to set against LSF's own totals.
type holdings struct {
	onHost  map[int][]cluster.Amount
	inQueue map[string]int64 // slots
	shared  []cluster.Amount
}

// parseExecHosts reads 4*a:2*b or a:a:b.
func parseExecHosts(text string) (shares []cluster.HostShare, tasks int, ok bool) {
	position := map[string]int{}
	for item := range strings.SplitSeq(text, ":") {
		slots := 1
		if count, name, counted := strings.Cut(item, "*"); counted {
			if slots, ok = parseWhole(count); !ok {
				return nil, 0, false
			}
			item = name
		}
		if tasks += slots; item == "" || slots == 0 || tasks > cluster.MaxTasks {
			return nil, 0, false
		}
		if _, seen := position[item]; !seen {
			position[item], shares = len(shares), append(shares, cluster.HostShare{Host: item})
		}
		shares[position[item]].Slots += slots
	}
	return shares, tasks, true
}

// readRun says exactly what a started job holds, so that a queue's RES_REQ of
// today is not charged to a job that started without it.
func (j *jobReader) readRun() {
	job := &j.job
	run := &cluster.RunRecord{Start: j.pastTime("START_TIME", j.listed.StartTime), Shared: []cluster.Amount{}}
	job.Run, job.Submit = run, min(job.Submit, run.Start)
	if strings.HasSuffix(j.listed.State, "SUSP") {
		j.gap("suspended jobs are taken to run on, and to end at their limits: %s", j.listed.ID)
	}
	shares, tasks, ok := parseExecHosts(j.listed.ExecHosts)
	if !ok {
		j.unreadable("EXEC_HOST", j.listed.ExecHosts)
		return
	}
	j.held.inQueue[job.Queue] += int64(tasks)
	if _, _, err := job.Req.Size(tasks, tasks); err == nil && (tasks < job.MinSlots || tasks > job.MaxSlots) {
		job.MinSlots, job.MaxSlots = tasks, tasks
	}
	members := []resreq.Member{{}}
	if job.Req != nil {
		members = job.Req.Terms[0].Members
	}
	// Members never share a host, and EXEC_HOST lists them in order.
	for i, member := range members {
		hosts := 0
		for placed := 0; hosts < len(shares) && (placed < member.Count || i == len(members)-1); hosts++ {
			placed += shares[hosts].Slots
		}
		j.charge(member.Usage, shares[:hosts])
		shares = shares[hosts:]
	}
}

// charge works out what one member of the job holds on each of its hosts, and of shared resources.
func (j *jobReader) charge(usage []resreq.Usage, shares []cluster.HostShare) {
	run, tasks := j.job.Run, 0
	for _, share := range shares {
		tasks += share.Slots
	}
	for _, share := range shares {
		share.Holds = slotCount(int64(share.Slots))
		for _, item := range usage {
			switch amount := amountFor(item, share.Slots, tasks); {
			case item.Resource == cluster.MemName || item.Resource == cluster.GPUName:
				share.Holds = lists.AddAmount(share.Holds, item.Resource, amount)
			case j.site.Kind(item.Resource) != resreq.SharedCount:
			case item.Scope != resreq.PerJob:
				j.chargeShared(item.Resource, amount)
			case share.Host == shares[0].Host:
				j.chargeShared(item.Resource, item.Amount)
			}
		}
		i, known := j.hosts.byName[share.Host]
		if !known {
			j.warn("jobs run on %s, which "+hostsFile+" does not list", share.Host)
			continue
		}
		if j.job.Exclusive {
			share.Holds[0].Value = max(share.Holds[0].Value, lists.AmountOf(j.Hosts[i].Total, cluster.SlotsName))
		}
		for _, amount := range share.Holds {
			j.held.onHost[i] = lists.AddAmount(j.held.onHost[i], amount.Resource, amount.Value)
		}
		run.Hosts = append(run.Hosts, share)
	}
}

func (j *jobReader) chargeShared(resource string, amount int64) {
	j.job.Run.Shared = lists.AddAmount(j.job.Run.Shared, resource, amount)
	j.held.shared = lists.AddAmount(j.held.shared, resource, amount)
}

// amountFor returns what a host with so many of a member's tasks holds of an item.
func amountFor(item resreq.Usage, here, tasks int) int64 {
	switch item.Scope {
	case resreq.PerTask:
		return min(item.Amount, cluster.MaxTotal/int64(here)) * int64(here)
	case resreq.PerJob:
		each, rest := item.Amount/int64(tasks), item.Amount%int64(tasks)
		return each*int64(here) + rest*int64(here)/int64(tasks)
	}
	return item.Amount
}
