package rule

import (
	"slices"

	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// The indexes of shardRule's refusals.
const (
	wantsWholeGPUs = iota
	wantsShards
)

// shardRule gives a GPU out whole or in shards, never both, and takes a job's shards on a host from one GPU.
func shardRule() hostRule {
	return hostRule{
		verdict: trace.Shortfall,
		reads:   request.ReadsRequest,
		bears:   func(t *Trial) bool { return len(t.rules.shards) > 0 },
		limit: func(t *Trial, p *request.Part, host cluster.HostID) {
			shard, split := t.shardsOf(host)
			gpuNeed, shardNeed := request.NeedIndex(p.Needs, cluster.GPU), request.NeedIndex(p.Needs, shard)
			if !split || gpuNeed < 0 && shardNeed < 0 {
				return
			}
			use := t.shardUse(host, shard)
			if gpuNeed >= 0 {
				t.room.lower(gpuNeed, use.idleGPUs, wantsWholeGPUs)
			}
			if shardNeed >= 0 && !p.Needs[shardNeed].Whole {
				t.room.lower(shardNeed, use.mostOnOneGPU(), wantsShards)
			}
		},
		reason: func(t *Trial, p *request.Part, refusal Refusal) trace.Reason {
			reason := t.shardDemands(p)[refusal.Key.index]
			reason.Need, reason.Free = refusal.Need, refusal.Free
			return reason
		},
		demands: (*Trial).shardDemands,
	}
}

func (t *Trial) shardDemands(p *request.Part) []trace.Reason {
	shard := t.rules.shards[max(0, slices.IndexFunc(t.rules.shards, func(r cluster.ResourceID) bool { return request.NeedIndex(p.Needs, r) >= 0 }))]
	least := func(r cluster.ResourceID) (refusal Refusal) {
		if need := request.NeedIndex(p.Needs, r); need >= 0 {
			refusal.Need = p.Floor[need]
		}
		return refusal
	}
	return []trace.Reason{
		wantsWholeGPUs: t.about(trace.GPUInShards, cluster.GPU, least(cluster.GPU)),
		wantsShards:    t.about(trace.ShardsApart, shard, least(shard)),
	}
}

func shardResources(hardware *cluster.Hardware) (ids []cluster.ResourceID) {
	for id, resource := range hardware.Resources() {
		if resource.Shards && !resource.Shared {
			ids = append(ids, cluster.ResourceID(id))
		}
	}
	return ids
}

// shardsOf returns the resource that a host's GPUs are split into, if they are.
func (t *Trial) shardsOf(host cluster.HostID) (cluster.ResourceID, bool) {
	for _, r := range t.rules.shards {
		if gpus := t.hardware.Total(cluster.GPU, host); gpus > 0 && t.hardware.Total(r, host) >= gpus {
			return r, true
		}
	}
	return cluster.NoResource, false
}

// A shardUse is how a host's GPUs are split when the window starts.
type shardUse struct {
	perGPU   int64
	held     []int64 // by GPU; it may be shorter than there are GPUs
	idleGPUs int64   // neither held whole nor split
}

func (t *Trial) shardUse(host cluster.HostID, shard cluster.ResourceID) shardUse {
	total, gpus := t.hardware.Total(shard, host), t.hardware.Total(cluster.GPU, host)
	use := shardUse{perGPU: (total + gpus - 1) / gpus, idleGPUs: t.View.Free(cluster.GPU, host)}
	unbound := total - t.View.Free(shard, host)
	for job, share := range t.View.Residents(host) {
		for gpu, count := range job.Allocation.Binding(share).Shards {
			use.hold(gpu, int64(count))
			unbound -= int64(count)
		}
	}
	// Shards whose GPU is not known are taken to lie as close together as they can.
	for gpu, held := range use.held {
		if held > 0 {
			more := max(0, min(unbound, use.perGPU-held))
			use.held[gpu], unbound, use.idleGPUs = held+more, unbound-more, use.idleGPUs-1
		}
	}
	if unbound > 0 {
		use.idleGPUs -= (unbound + use.perGPU - 1) / use.perGPU
		if rest := unbound % use.perGPU; rest > 0 {
			use.hold(use.firstIdle(), rest)
		}
	}
	return use
}

func (u *shardUse) firstIdle() int {
	if gpu := slices.Index(u.held, 0); gpu >= 0 {
		return gpu
	}
	return len(u.held)
}

func (u *shardUse) hold(gpu int, count int64) {
	if gpu == len(u.held) {
		u.held = append(u.held, 0)
	}
	u.held[gpu] += count
}

func (u *shardUse) mostOnOneGPU() (most int64) {
	if u.idleGPUs > 0 {
		return u.perGPU
	}
	for _, held := range u.held {
		if held > 0 {
			most = max(most, u.perGPU-held)
		}
	}
	return most
}

// take returns so many shards, by GPU, from the fullest GPU that has them.
func (u *shardUse) take(count int64) []int {
	best := -1
	for gpu, held := range u.held {
		if held > 0 && held+count <= u.perGPU && (best < 0 || held > u.held[best]) {
			best = gpu
		}
	}
	if best < 0 {
		best = u.firstIdle()
	}
	shards := make([]int, best+1)
	shards[best] = int(min(count, cluster.MaxTasks))
	return shards
}
