package stats

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"

	"github.com/whypend/whypend/cluster"
)

// slowdownFloor keeps very short jobs from dominating the mean slowdown.
const slowdownFloor = 10

// Waits sum up the seconds from submission to start. Percentiles are by nearest rank.
type Waits struct {
	Jobs       int     `json:"jobs"`
	MeanWait   float64 `json:"mean_wait"`
	MedianWait int64   `json:"median_wait"`
	P95Wait    int64   `json:"p95_wait"`
	MaxWait    int64   `json:"max_wait"`
}

// Figures describe some jobs. Only those that have started have a wait.
type Figures struct {
	Waits
	Slowdown    float64 `json:"mean_bounded_slowdown"`
	Utilization float64 `json:"utilization"` // of the whole cluster's slots
	Pending     int     `json:"pending"`
	// RealMeanWait is over those of the started jobs that have a real start.
	RealMeanWait *float64 `json:"real_mean_wait"`
}

// A Group is the jobs of one queue, user or size.
type Group struct {
	Name string `json:"name"`
	Figures
}

// A Bin is the jobs whose waits were at least From, and less than the next Bin's.
type Bin struct {
	From int64 `json:"from"`
	Jobs int   `json:"jobs"`
}

// A tally is a group while it is being counted.
type tally struct {
	Group
	wait, slowdown, used, realWait float64
	realJobs, ranked               int
}

// rank notes the percentiles. It is called with each of the group's waits, in ascending order.
func (t *tally) rank(wait int64) {
	t.ranked++
	if t.ranked == (t.Jobs+1)/2 {
		t.MedianWait = wait
	}
	if t.ranked == (t.Jobs*95+99)/100 {
		t.P95Wait = wait
	}
	t.MaxWait = wait
}

func (t *tally) finish(capacity float64) Group {
	t.MeanWait, t.Slowdown = ratio(t.wait, float64(t.Jobs)), ratio(t.slowdown, float64(t.Jobs))
	if t.Utilization = ratio(t.used, capacity); t.realJobs > 0 {
		t.RealMeanWait = new(t.realWait / float64(t.realJobs))
	}
	return t.Group
}

// A membership is the tallies that a job counts in: all jobs, its queue, its user and its size.
type membership [4]int32

// A sort key has a wait in its high 41 bits, and the job's index in members in the rest, which MaxJobs fits.
const indexBits = 23

// groups tallies jobs. One sort of all the waits gives every group its percentiles.
type groups struct {
	state         *cluster.State
	tallies       []tally // the first is of all jobs
	queues, users map[string]int32
	byOwner       []int32   // by OwnerID; 0 until it is known
	sizes         [64]int32 // by the bits of the slots; likewise
	members       []membership
	keys          []uint64 // of the waits above 0
	realWaits     []int64
}

func newGroups(state *cluster.State) *groups {
	return &groups{state: state, tallies: make([]tally, 1), queues: map[string]int32{}, users: map[string]int32{},
		members: make([]membership, 0, state.Len()), keys: make([]uint64, 0, state.Len())}
}

func (g *groups) newTally(name string) int32 {
	g.tallies = append(g.tallies, tally{Group: Group{Name: name}})
	return int32(len(g.tallies) - 1)
}

func (g *groups) named(index map[string]int32, name string) int32 {
	i, known := index[name]
	if !known {
		i = g.newTally(name)
		index[name] = i
	}
	return i
}

func (g *groups) membershipOf(job *cluster.Job, slots int64) membership {
	queue := cmp.Or(job.Spec.Queue, g.state.Setup().Queues[0].Name)
	if job.Allocation != nil {
		queue = job.Allocation.Queue
	}
	for int(job.OwnerID) >= len(g.byOwner) {
		g.byOwner = append(g.byOwner, 0)
	}
	if g.byOwner[job.OwnerID] == 0 {
		g.byOwner[job.OwnerID] = g.named(g.users, job.Spec.User)
	}
	size := bits.Len64(uint64(max(1, slots) - 1))
	if g.sizes[size] == 0 {
		g.sizes[size] = g.newTally(sizeName(size))
	}
	return membership{0, g.named(g.queues, queue), g.byOwner[job.OwnerID], g.sizes[size]}
}

// sizeName names the sizes above one power of two, up to the next.
func sizeName(power int) string {
	if power < 2 {
		return fmt.Sprint(1 << power)
	}
	return fmt.Sprintf("%d-%d", 1<<(power-1)+1, 1<<power)
}

// add counts a job that has used so many slot-seconds, and its wait if it has started.
func (g *groups) add(job *cluster.Job, slots int64, started bool, used float64) {
	if !started && used == 0 && job.State != cluster.Pending {
		return
	}
	member := g.membershipOf(job, slots)
	for _, i := range member {
		if g.tallies[i].used += used; job.State == cluster.Pending {
			g.tallies[i].Pending++
		}
	}
	if !started {
		return
	}
	wait, end := job.Start-job.Spec.Submit, job.End
	if end >= cluster.Forever {
		end = g.state.Now()
	}
	slowdown := max(1, float64(end-job.Spec.Submit)/float64(max(end-job.Start, slowdownFloor)))
	for _, i := range member {
		t := &g.tallies[i]
		t.Jobs, t.wait, t.slowdown = t.Jobs+1, t.wait+float64(wait), t.slowdown+slowdown
		if wait == 0 {
			t.ranked++
		}
	}
	if wait > 0 {
		g.keys = append(g.keys, uint64(min(wait, 1<<(64-indexBits)-1))<<indexBits|uint64(len(g.members)))
		g.members = append(g.members, member)
	}
	if notes := job.Spec.Notes; notes != nil && notes.RealStart != nil {
		realWait := max(0, *notes.RealStart-job.Spec.Submit)
		g.realWaits = append(g.realWaits, realWait)
		for _, i := range member {
			g.tallies[i].realJobs++
			g.tallies[i].realWait += float64(realWait)
		}
	}
}

// finish fills in a report's figures, given the slot-seconds that there were.
func (g *groups) finish(r *Report, capacity float64) {
	slices.Sort(g.keys)
	for _, key := range g.keys {
		for _, i := range g.members[key&(1<<indexBits-1)] {
			g.tallies[i].rank(int64(key >> indexBits))
		}
	}
	r.Figures = g.tallies[0].finish(capacity).Figures
	r.Distribution = g.distribution()
	r.ByQueue, r.ByUser = g.busiestFirst(g.queues, capacity), g.busiestFirst(g.users, capacity)
	for _, i := range g.sizes {
		if i != 0 {
			r.BySize = append(r.BySize, g.tallies[i].finish(capacity))
		}
	}
	if r.RealMeanWait != nil {
		actual := tally{}
		actual.Jobs, actual.MeanWait = len(g.realWaits), *r.RealMeanWait
		slices.Sort(g.realWaits)
		for _, wait := range g.realWaits {
			actual.rank(wait)
		}
		r.Real = &actual.Waits
	}
}

func (g *groups) busiestFirst(index map[string]int32, capacity float64) []Group {
	var list []Group
	for _, i := range index {
		list = append(list, g.tallies[i].finish(capacity))
	}
	slices.SortFunc(list, func(a, b Group) int {
		return cmp.Or(cmp.Compare(b.Utilization, a.Utilization), cmp.Compare(a.Name, b.Name))
	})
	return list
}

// distribution counts the waits by length. The keys must be sorted.
func (g *groups) distribution() []Bin {
	const minute, hour, day = 60, 3600, 24 * 3600
	bins := []Bin{{0, g.tallies[0].Jobs - len(g.keys)}}
	for _, from := range []int64{1, minute, 10 * minute, hour, 4 * hour, 12 * hour, day, 7 * day} {
		shorter, _ := slices.BinarySearch(g.keys, uint64(from)<<indexBits)
		bins = append(bins, Bin{from, len(g.keys) - shorter})
	}
	for i := 1; i+1 < len(bins); i++ {
		bins[i].Jobs -= bins[i+1].Jobs
	}
	return bins
}
