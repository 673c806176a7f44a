package likely

import (
	"hash/crc32"
	"math"
	"strings"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/cluster"
)

const megabyte = 1 << 20

// amounts are what the plays count. Mem is in megabytes.
type amounts struct{ Slots, GPUs, Mem int64 }

func (a amounts) plus(b amounts) amounts {
	return amounts{a.Slots + b.Slots, a.GPUs + b.GPUs, a.Mem + b.Mem}
}

func (a amounts) minus(b amounts) amounts {
	return amounts{a.Slots - b.Slots, a.GPUs - b.GPUs, a.Mem - b.Mem}
}

func (a amounts) atMost(b amounts) amounts {
	return amounts{min(a.Slots, b.Slots), min(a.GPUs, b.GPUs), min(a.Mem, b.Mem)}
}

// fits allows for room that is overdrawn in something that is not asked for.
func (a amounts) fits(room amounts) bool {
	return a.Slots <= room.Slots && a.GPUs <= max(room.GPUs, 0) && a.Mem <= max(room.Mem, 0)
}

// wholeShare is the share of all that there is.
const wholeShare = 1 << 16

// shareOf returns the share that a takes of whatever it takes the most of.
func (a amounts) shareOf(total amounts) int64 {
	return max(a.Slots*wholeShare/max(total.Slots, 1), a.GPUs*wholeShare/max(total.GPUs, 1), a.Mem*wholeShare/max(total.Mem, 1))
}

// A Site is a cluster's queues and what their hosts add up to.
type Site struct {
	queues []queue
	byName map[string]int32
	// pools are the totals of the sets of queues that compete for hosts. Each is played apart.
	pools []amounts
}

type queue struct {
	name  string
	tier  int64
	pool  int
	total amounts
}

// NewSite adds up a cluster. It counts hosts that are down too, since the
// history does not say which were.
func NewSite(state *cluster.State) *Site {
	site, queues := &Site{byName: map[string]int32{}}, state.Setup().Queues
	countsMemory := false // only where jobs are given memory
	for ref := range cluster.Ref(state.Len()) {
		if job := state.Job(ref); job.State == cluster.Running && job.Allocation.Total(cluster.Mem) > 0 {
			countsMemory = true
			break
		}
	}
	total := func(hosts *bitset.BitSet) (sum amounts) {
		for host := range hosts.EachSet() {
			sum = sum.plus(hostTotal(state, cluster.HostID(host)))
		}
		if !countsMemory {
			sum.Mem = 0
		}
		return sum.atMost(amounts{math.MaxInt32, math.MaxInt32, 1 << 40})
	}
	for i, q := range queues {
		site.byName[q.Name] = int32(i)
		site.queues = append(site.queues, queue{name: q.Name, tier: q.Priority, pool: -1, total: total(state.QueueHosts(i))})
	}
	for i := range queues {
		if site.queues[i].pool < 0 {
			site.pools = append(site.pools, total(site.gatherPool(state, i)))
		}
	}
	return site
}

func hostTotal(state *cluster.State, host cluster.HostID) amounts {
	w := state.Hardware()
	return amounts{w.Total(cluster.Slots, host), w.Total(cluster.GPU, host), w.Total(cluster.Mem, host) / megabyte}
}

// gatherPool puts a queue in the next pool, with all that share hosts with it or with those, and returns their hosts.
func (s *Site) gatherPool(state *cluster.State, first int) *bitset.BitSet {
	hosts := state.QueueHosts(first).Clone()
	s.queues[first].pool = len(s.pools)
	for grown := true; grown; {
		grown = false
		for i := range s.queues {
			if s.queues[i].pool < 0 && hosts.IntersectionCardinality(state.QueueHosts(i)) > 0 {
				hosts.InPlaceUnion(state.QueueHosts(i))
				s.queues[i].pool, grown = len(s.pools), true
			}
		}
	}
	return hosts
}

// row counts a job that waits in several queues in the first, and one that names none in the default.
func (s *Site) row(job cluster.PastJob) (row, bool) {
	name, _, _ := strings.Cut(job.Queue, ",")
	index, known := s.byName[name]
	if !known && name != "" {
		return row{}, false
	}
	return row{
		Eligible: min(job.Eligible, job.Start), Start: job.Start, End: job.End,
		Need:  amounts{max(job.Slots, 1), job.GPUs, job.Mem / megabyte}.atMost(s.queues[index].total),
		Limit: int32(min(max(job.Limit, 1), Longest)), User: hash(job.User), Queue: index,
	}, true
}

func hash(name string) uint32 { return crc32.ChecksumIEEE([]byte(name)) }
