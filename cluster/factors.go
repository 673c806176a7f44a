package cluster

import "github.com/bits-and-blooms/bitset"

// A scorer works out a job's steady points: those that stay the same while it waits.
// It caches them, and is valid until the rules change.
type scorer struct {
	state   *State
	weights *PriorityWeights
	// These are the highest priorities, by which the others are divided.
	topQueue, topQOS, topAssoc int64

	byAsk   map[askAndTime]Points
	byOwner map[int32]Points
	totals  map[int]*queueTotals // by queue; wholeCluster for all hosts
}

// askAndTime is the key of the points for an Ask. Its time is 0 unless SizePerTime is set.
type askAndTime struct {
	ask  int32
	time int64
}

type queueTotals struct {
	hosts   int64   // how many there are
	largest int64   // the slots of the largest host
	of      []int64 // by resource
}

const wholeCluster = -1

func newScorer(s *State) *scorer {
	return &scorer{state: s, weights: &s.rules.Policy.Weights}
}

func (c *scorer) prepare() {
	c.byAsk, c.byOwner, c.totals = map[askAndTime]Points{}, map[int32]Points{}, map[int]*queueTotals{}
	rules := c.state.rules
	for i := range rules.Queues {
		c.topQueue = max(c.topQueue, rules.Queues[i].JobFactor)
	}
	for i := range rules.QOS {
		c.topQOS = max(c.topQOS, rules.QOS[i].Priority)
	}
	for i := range rules.Members {
		c.topAssoc = max(c.topAssoc, rules.Members[i].Priority)
	}
}

func (c *scorer) steady(job *Job) Points {
	if c.byAsk == nil {
		c.prepare()
	}
	key := askAndTime{ask: job.AskID}
	if c.weights.SizePerTime {
		key.time = job.Spec.Time
	}
	points, known := c.byAsk[key]
	if !known {
		points = c.ofAsk(job.Spec)
		c.byAsk[key] = points
	}
	own, known := c.byOwner[job.OwnerID]
	if !known {
		own = c.ofOwner(job)
		c.byOwner[job.OwnerID] = own
	}
	points.QOS, points.Assoc = own.QOS, own.Assoc
	return points
}

// weigh returns the points for a priority, which is divided by the highest of its kind unless it is raw.
func weigh(weight, priority, top int64, raw bool) int64 {
	if raw {
		top = 1
	}
	if priority <= 0 || top <= 0 {
		return 0
	}
	return int64(min(float64(weight)*float64(priority)/float64(top), MaxPoints))
}

// pointsFor returns weight times factor, rounded down as Slurm does. The millionth keeps
// a product that should be whole from losing a point to its last bit.
func pointsFor(weight, factor float64) int64 {
	return int64(min(float64(weight*factor)+1e-6, MaxPoints))
}

func (c *scorer) ofOwner(job *Job) (points Points) {
	if qos := c.state.rules.FindQOS(job.Spec.QOS); qos != nil {
		points.QOS = weigh(c.weights.QOS, qos.Priority, c.topQOS, c.weights.RawQOS)
	}
	if c.weights.Assoc > 0 {
		tree := c.state.ranking.tree
		points.Assoc = weigh(c.weights.Assoc, tree.nodes[tree.leafOf[job.OwnerID]].priority, c.topAssoc, c.weights.RawAssoc)
	}
	return points
}

// ofAsk scores a job in the queue that does most for it, among those of its highest tier.
func (c *scorer) ofAsk(spec *JobSpec) (best Points) {
	w, rules := c.weights, c.state.rules
	queues := c.state.QueuesOf(&spec.Ask)
	for _, q := range queues {
		queue := &rules.Queues[q]
		if queue.Priority < rules.Queues[queues[0]].Priority {
			break
		}
		points := Points{Queue: weigh(w.Queue, queue.JobFactor, c.topQueue, w.RawQueue)}
		if w.Size > 0 || w.TRES != nil {
			request := c.state.request(&spec.Ask, queue.Name)
			points.Size = pointsFor(float64(w.Size), c.sizeFactor(request, q, request.TimeLimit(spec)))
			points.TRES = c.tresPoints(&request.Terms[0], q)
		}
		if points.Sum() > best.Sum() {
			best = points
		}
	}
	return best
}

// size returns the hosts and slots that a job would hold.
func (c *scorer) size(term *Term, queue int) (hosts, slots int64) {
	totals := c.totalsOf(queue)
	least, _ := term.Hosts()
	slots, _ = term.Total(Slots)
	hosts = int64(least)
	if totals.largest == 0 {
		return hosts, slots
	}
	hosts = max(hosts, (slots+totals.largest-1)/totals.largest)
	if term.Parts[0].Place.Exclusive {
		slots = max(slots, times(hosts, totals.of[Slots]/totals.hosts))
	}
	return hosts, slots
}

func (c *scorer) sizeFactor(request *Request, queue int, timeLimit int64) float64 {
	all := c.totalsOf(wholeCluster)
	if all.of[Slots] == 0 {
		return 0
	}
	hosts, slots := c.size(&request.Terms[0], queue)
	ofHosts, ofSlots := float64(hosts)/float64(all.hosts), float64(slots)/float64(all.of[Slots])
	factor := float64((ofHosts + ofSlots) / 2)
	if c.weights.SizePerTime {
		factor = max(ofHosts, ofSlots) / float64(max(1, timeLimit/60))
	}
	if c.weights.FavorSmall {
		factor = 1 - factor
	}
	return max(0, min(factor, 1))
}

func (c *scorer) tresPoints(term *Term, queue int) (points int64) {
	if c.weights.TRES == nil {
		return 0
	}
	hardware := c.state.hardware
	for _, weight := range *c.weights.TRES {
		r := hardware.ResourceID(weight.Resource)
		if r == NoResource {
			continue
		}
		asked, _ := term.Total(r)
		total := c.totalsOf(queue).of[r]
		switch {
		case c.weights.RawTRES && hardware.resources[r].Size:
			total = 1 << 20 // Slurm counts in MiB
		case c.weights.RawTRES:
			total = 1
		}
		if total > 0 {
			points += pointsFor(weight.PerUnit, float64(asked)/float64(total))
		}
	}
	return min(points, MaxPoints)
}

func (c *scorer) totalsOf(queue int) *queueTotals {
	if known := c.totals[queue]; known != nil {
		return known
	}
	hardware := c.state.hardware
	var hosts *bitset.BitSet
	if queue != wholeCluster {
		hosts = c.state.rules.queueHosts[queue]
	} else {
		// A host that is down and in no queue is left out, so that adding one changes no job's place.
		hosts = hardware.up.Clone()
		for _, members := range c.state.rules.queueHosts {
			hosts.InPlaceUnion(members)
		}
	}
	totals := &queueTotals{hosts: int64(hosts.Count()), of: make([]int64, len(hardware.resources))}
	for r, resource := range hardware.resources {
		if resource.Shared {
			totals.of[r] = resource.Total
			continue
		}
		for host := range hosts.EachSet() {
			totals.of[r] += hardware.total[r][host]
			totals.largest = max(totals.largest, hardware.total[Slots][host])
		}
	}
	c.totals[queue] = totals
	return totals
}
