package slurm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/internal/lists"
	"github.com/whypend/whypend/scenarios/slurm/internal/gres"
	"github.com/whypend/whypend/scenarios/slurm/internal/record"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

// This file reads how a site shares its nodes: among users, by socket, and by shards of GPUs.

// sharingOf reads a partition's OverSubscribe, ExclusiveUser and MaxCPUsPerSocket.
func (r *reader) sharingOf(p *record.Record) cluster.Sharing {
	sharing := cluster.Sharing{
		ExclusiveUser: p.Get("ExclusiveUser") == "YES" || p.Get("Exclusive") == "USER",
		SocketSlots:   int(min(p.Count("MaxCPUsPerSocket"), cluster.MaxTasks)),
	}
	if jobs, forced := jobsPerCPU(p); jobs > 1 {
		sharing.JobsPerSlot, sharing.OnRequest = jobs, !forced
	}
	return sharing
}

// jobsPerCPU reads OverSubscribe=FORCE:2 or YES:4.
func jobsPerCPU(partition *record.Record) (jobs int, forced bool) {
	const usual, most = 4, 1<<15 - 1
	kind, number, _ := strings.Cut(partition.Get("OverSubscribe", "Shared"), ":")
	if kind != "FORCE" && kind != "YES" {
		return 1, false
	}
	if count, err := values.ParseCount(number); err == nil {
		return int(min(count, most)), kind == "FORCE"
	}
	return usual, kind == "FORCE"
}

// readyAt returns when a node that is powering down can be given out again. Slurm
// does not say when it began to, so this is the latest that it can be.
func (r *reader) readyAt(node *record.Record) int64 {
	const usualTimeout = 30
	if state := node.Get("State"); !strings.Contains(state, "POWERING_DOWN") && !strings.Contains(state, "%") {
		return 0
	}
	seconds, _ := values.ParseCount(strings.TrimSuffix(r.setting("SuspendTimeout"), " sec")) // 0 if the capture does not say
	return min(cmp.Or(seconds, usualTimeout), cluster.MaxTime)
}

// readSockets gives the nodes their sockets, unless the capture does not say which of them running jobs use.
func (r *reader) readSockets() {
	if r.anyJob(func(job *record.Record) bool {
		return isIn(job, cluster.Running) && (len(job.Shares) == 0 || job.Shares[0].CPUIDs == "" || strings.HasPrefix(job.Shares[0].CPUIDs, unknownCPUs))
	}) {
		return
	}
	for i, node := range r.hostRecords {
		host, sockets := &r.out.Hosts[i], node.Count("Sockets")
		if sockets > cluster.MaxSockets {
			continue
		}
		host.Sockets = int(sockets)
		if on := socketOfEachGPU(node.Get("Gres"), host.Sockets); len(on) > 0 && int64(len(on)) == lists.AmountOf(host.Total, cluster.GPUName) {
			host.SocketGPUs = make([]int, host.Sockets)
			for _, socket := range on {
				host.SocketGPUs[socket]++
			}
		}
	}
}

// unknownCPUs begins the CPU_IDs of a job from JSON, which says how many CPUs the job has
// but not which. They are written as a range of that length, from an id that no node has.
const unknownCPUs = "1000001-"

// socketOfEachGPU reads gpu:a100:4(S:0-1), which names only the sockets, so the GPUs are
// split evenly and in order. It returns nil unless every GPU is tied to some of several sockets.
func socketOfEachGPU(list string, sockets int) (on []int) {
	const mostGPUs = 1024
	if sockets < 2 || !strings.Contains(list, "(S:") {
		return nil
	}
	all, _ := gres.Parse(list) // checked by readNode
	for _, g := range all {
		if !g.IsGPU() {
			continue
		}
		named, _, err := values.ParseArray(strings.TrimPrefix(g.Remark, "S:"))
		if err != nil || len(named) == 0 || int(slices.Max(named)) >= sockets || g.Count > mostGPUs {
			return nil
		}
		for gpu := range int(g.Count) {
			on = append(on, int(named[gpu*len(named)/int(g.Count)]))
		}
	}
	return on
}

// bindingOf reads where on a node a running job's share lies.
func (r *reader) bindingOf(hostID int, detail record.Share, cpus int64, held []gres.Gres) (binding cluster.Binding) {
	host, node := &r.out.Hosts[hostID], r.hostRecords[hostID]
	for _, g := range held {
		if g.IsShardOfGPU() {
			binding.Shards = shardsByGPU(g.Remark)
		}
	}
	// Beside a job that has the whole node, sockets matter to no one.
	if host.Sockets < 2 || cpus >= lists.AmountOf(host.Total, cluster.SlotsName) {
		return binding
	}
	binding.Slots = cpusBySocket(detail.CPUIDs, host.Sockets, values.Times(node.Count("CoresPerSocket"), max(1, node.Count("ThreadsPerCore"))), cpus)
	for _, g := range held {
		indexes, listed := strings.CutPrefix(g.Remark, "IDX:")
		if !g.IsGPU() || !listed || host.SocketGPUs == nil {
			continue
		}
		on := socketOfEachGPU(node.Get("Gres"), host.Sockets)
		gpus, _, _ := values.ParseArray(indexes) // none for N/A
		for _, gpu := range gpus {
			if binding.GPUs == nil {
				binding.GPUs = make([]int, host.Sockets)
			}
			if int(gpu) < len(on) {
				binding.GPUs[on[gpu]]++
			}
		}
	}
	return binding
}

// cpusBySocket reads CPU_IDs, which number each socket's threads in turn, even on a node whose CPUs are its cores.
func cpusBySocket(ids string, sockets int, perSocket, cpus int64) []int {
	listed := values.CountIndexes(ids)
	if listed == 0 || listed > cluster.MaxTasks || perSocket > cluster.MaxTasks {
		return nil
	}
	counts := make([]int, sockets)
	for socket := range int64(sockets) {
		var count int64
		for item := range strings.SplitSeq(ids, ",") {
			if first, last, ok := values.ParseRange(item); ok {
				count += max(0, min(last+1, (socket+1)*perSocket)-max(first, socket*perSocket))
			}
		}
		counts[socket] = int(count * min(cpus, cluster.MaxTasks) / listed)
	}
	return counts
}

// shardsByGPU reads 3/4,0/4. It returns nil for anything else.
func shardsByGPU(remark string) (shards []int) {
	for item := range strings.SplitSeq(remark, ",") {
		used, _, found := strings.Cut(item, "/")
		count, err := values.ParseCount(used)
		if !found || err != nil || count > cluster.MaxTasks {
			return nil
		}
		shards = append(shards, int(count))
	}
	return shards
}
