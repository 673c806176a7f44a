package scenarios

import (
	"fmt"
	"math"
	"slices"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
)

// asManyAsSlots stands for the tasks of a share that does not state them.
const asManyAsSlots = -1

var shareKeys = newTable("share", cluster.HostShare{Slots: asManyAsSlots},
	field("tasks", "The job's tasks on the host, if not as many as its slots there.", countCodec,
		func(s *cluster.HostShare) *int { return &s.Slots }),
	field("kept_slots", "Of a suspended job: those of its slots there that no other job has taken.", countCodec,
		func(s *cluster.HostShare) *int { return &s.Kept }),
	field("socket_slots", "Its slots on each socket, as in 12,0.", countsCodec,
		func(s *cluster.HostShare) *[]int { return &s.Binding.Slots }),
	field("socket_gpus", "Its GPUs on each socket.", countsCodec,
		func(s *cluster.HostShare) *[]int { return &s.Binding.GPUs }),
	field("gpu_shards", "Its shards of each GPU.", countsCodec,
		func(s *cluster.HostShare) *[]int { return &s.Binding.Shards }),
).withAmounts(jobAmounts, func(s *cluster.HostShare) *[]cluster.Amount { return &s.Holds })

func heldSlots(share cluster.HostShare) int {
	for _, amount := range share.Holds {
		if amount.Resource == cluster.SlotsName {
			return int(min(amount.Value, math.MaxInt32))
		}
	}
	return 0
}

func readRunningOn(r *reader, j *job, v *value) (err error) {
	if v.kind == nullKind {
		return nil
	}
	j.Run = &cluster.RunRecord{Start: r.now}
	if v, err = v.parsed(); err != nil {
		return err
	}
	if v.kind != mapKind {
		list, err := hostlistCodec.read(r, v)
		if err != nil || list == "" {
			return err
		}
		return r.addShares(j.Run, list, cluster.HostShare{})
	}
	entries, err := v.entries()
	if err != nil {
		return err
	}
	j.Run.Hosts = slices.Grow(j.Run.Hosts, len(entries))
	for i := range entries {
		share, err := readShare(r, &entries[i])
		if err == nil {
			err = r.addShares(j.Run, entries[i].key, share)
		}
		if err != nil {
			return within(&entries[i], err)
		}
	}
	return nil
}

func readShare(r *reader, v *value) (share cluster.HostShare, err error) {
	if v.kind != mapKind {
		share.Slots, err = countCodec.read(r, v)
		return share, err
	}
	share, err = shareKeys.record().read(r, v)
	if share.Holds == nil {
		share.Holds = []cluster.Amount{}
	}
	if share.Slots == asManyAsSlots {
		share.Slots = heldSlots(share)
	}
	return share, err
}

func (r *reader) addShares(run *cluster.RunRecord, list string, share cluster.HostShare) (err error) {
	if isOneHost(list) && list != cluster.AllHosts {
		share.Host, err = parseUniqueName(r, list)
		run.Hosts = append(run.Hosts, share)
		return err
	}
	names, err := r.hostNames(list)
	for _, share.Host = range names {
		run.Hosts = append(run.Hosts, share)
	}
	// The slack lets a small mistake reach the check that names the unknown host.
	if len(run.Hosts) > len(r.setup.Hosts)+1000 {
		return fmt.Errorf("names %d hosts, but the cluster has %d", len(run.Hosts), len(r.setup.Hosts))
	}
	return err
}

func writeRunningOn(w *writer, j *job) value {
	if j.Run == nil {
		return value{}
	}
	var entries []value
	for shares := j.Run.Hosts; len(shares) > 0; {
		first := shares[0]
		var names []string
		for ; len(shares) > 0 && sameShare(first, shares[0]); shares = shares[1:] {
			names = append(names, shares[0].Host)
		}
		if len(names) == len(j.Run.Hosts) && sameShare(first, cluster.HostShare{}) {
			return textValue(hostlist.Fold(names))
		}
		entries = append(entries, writeShare(w, first).under(hostlist.Fold(names)))
	}
	return value{kind: mapKind, items: entries}
}

func sameShare(a, b cluster.HostShare) bool {
	return a.Slots == b.Slots && a.Kept == b.Kept && a.Binding.Equal(&b.Binding) && (a.Holds == nil) == (b.Holds == nil) && slices.Equal(a.Holds, b.Holds)
}

func writeShare(w *writer, share cluster.HostShare) value {
	if share.Holds == nil {
		return numberValue(int64(share.Slots))
	}
	if share.Slots == heldSlots(share) {
		share.Slots = asManyAsSlots
	}
	return shareKeys.write(w, &share, shareKeys.encode(w, &shareKeys.initial))
}
