package trial

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render/why"
	"github.com/whypend/whypend/scenarios/source"
)

// A dimension is one way in which a job can be large.
type dimension int

const (
	hosts     dimension = iota
	cpus                // on each host
	gigabytes           // on each host
	gpus                // on each host
	ticks               // of its time limit
	dimensions
)

const (
	// tick is the step in which time limits are tried, in seconds.
	tick = 5 * 60
	// leastTicks is the shortest time limit that is tried. offers may take one tick off it.
	leastTicks = 3
	// longest stands in for the time limit of a queue that has none.
	longest = 30 * 24 * 3600
	// probesPerRound is how many sizes of one job a session tries.
	probesPerRound = 24
)

type size [dimensions]int64

// A growth starts with a small job, and makes it as large as still starts now in one dimension after another.
type growth struct {
	queue      *cluster.Queue
	entry      []string // the options that put a job there
	gpu        string   // the resource, or "" for a job without GPUs
	size, most size
	order      []dimension // still to grow
	// low and high bound the search in the first dimension of order. The job fits at low, and at
	// no value above high. A low below size means that no value is known to fit yet.
	low, high int64
	failed    bool // not even the smallest job starts now
}

// Free returns the largest jobs that start now in each of the site's queues.
func Free(site *Site) ([]why.Trial, error) {
	var growths []*growth
	for _, queue := range site.Queues {
		growths = append(growths, site.growthsIn(queue)...)
	}
	for {
		growing := slices.DeleteFunc(slices.Clone(growths), func(g *growth) bool { return g.failed || len(g.order) == 0 })
		if len(growing) == 0 {
			break
		}
		if err := site.grow(growing); err != nil {
			return nil, err
		}
	}
	return site.offers(slices.DeleteFunc(growths, func(g *growth) bool { return g.failed }))
}

// growthsIn begins three searches for each kind of GPU, and three for no GPU: for the largest job on one
// host, the longest job, and the largest on several hosts. Without GPUs a fourth seeks the most memory.
func (s *Site) growthsIn(queue *cluster.Queue) (growths []*growth) {
	for _, gpu := range s.kindsOfGPU(queue) {
		most := s.bounds(queue, gpu)
		add := func(leastHosts int64, order ...dimension) {
			least := size{hosts: max(leastHosts, int64(queue.MinHosts)), cpus: 1, gpus: min(1, most[gpus]), ticks: min(leastTicks, most[ticks])}
			if least[hosts] <= most[hosts] {
				g := &growth{queue: queue, entry: s.enter(queue), gpu: gpu, size: least, most: most, order: slices.DeleteFunc(order, func(d dimension) bool { return most[d] == 0 })}
				g.low, g.high = least[g.order[0]]-1, most[g.order[0]]
				growths = append(growths, g)
			}
		}
		add(1, gpus, cpus, gigabytes, ticks)
		add(1, ticks, gpus, cpus, gigabytes)
		add(2, gpus, cpus, hosts, gigabytes, ticks)
		if gpu == "" {
			add(1, gigabytes, cpus, ticks)
		}
	}
	return growths
}

// kindsOfGPU returns the models that a queue has, and "" if it has hosts without GPUs.
func (s *Site) kindsOfGPU(queue *cluster.Queue) (kinds []string) {
	var models []string
	for _, r := range s.State.Hardware().Resources() {
		if r.PartOf == cluster.GPUName && !s.Bsub && s.bounds(queue, r.Name)[gpus] > 0 {
			models = append(models, r.Name)
		}
	}
	if len(models) == 0 && s.bounds(queue, cluster.GPUName)[gpus] > 0 {
		models = []string{cluster.GPUName}
	}
	if !explain.IsGPUQueue(s.State, queue.Name) {
		kinds = []string{""}
	}
	return append(kinds, models...)
}

// bounds returns what no job in a queue can exceed.
func (s *Site) bounds(queue *cluster.Queue, gpu string) (most size) {
	w := s.State.Hardware()
	for host := range s.State.QueueHosts(s.State.QueueIndex(queue.Name)).EachSet() {
		id := cluster.HostID(host)
		most[hosts]++
		most[cpus], most[gigabytes] = max(most[cpus], w.Total(cluster.Slots, id)), max(most[gigabytes], w.Total(cluster.Mem, id)>>30)
		if gpu != "" {
			most[gpus] = max(most[gpus], w.Total(w.ResourceID(gpu), id))
		}
	}
	most[ticks] = max(1, min(cmp.Or(queue.MaxTime, longest), cluster.MaxTime)/tick)
	return most
}

// grow tries some sizes of each job, all in one session, and narrows its range.
func (s *Site) grow(growths []*growth) error {
	type probe struct {
		*growth
		value int64
	}
	var probes []probe
	var jobs []cluster.JobRecord
	steps := make([]int64, len(growths))
	for i, g := range growths {
		steps[i] = max(1, (g.high-g.low+probesPerRound-1)/probesPerRound)
		for value := g.low + 1; value <= g.high; value += steps[i] {
			tried := g.size
			tried[g.order[0]] = value
			job, err := s.Submit(s.spell(g, tried))
			if err != nil {
				return err
			}
			if !job.Refused() {
				probes, jobs = append(probes, probe{g, value}), append(jobs, job)
			}
		}
	}
	fits, err := explain.FitNow(s.State, s.Options, jobs)
	if err != nil {
		return err
	}
	grown := map[*growth]bool{}
	for i, p := range probes {
		if fits[i] {
			p.low, grown[p.growth] = p.value, true
		}
	}
	for i, g := range growths {
		if grown[g] {
			g.high = min(g.high, g.low+steps[i]-1)
		}
		if !grown[g] || g.low == g.high {
			g.settle()
		}
	}
	return nil
}

// settle fixes the dimension in hand, and turns to the next.
func (g *growth) settle() {
	g.failed = g.low < g.size[g.order[0]]
	g.size[g.order[0]], g.order = g.low, g.order[1:]
	if len(g.order) > 0 {
		g.low, g.high = g.size[g.order[0]], g.most[g.order[0]]
	}
}

// complete gives a job a CPU for each GPU and half a gigabyte for each CPU, without which it would be of no use.
func (g *growth) complete(z size) size {
	z[cpus] = max(z[cpus], z[gpus])
	z[gigabytes] = min(max(z[gigabytes], (z[cpus]+1)/2), g.most[gigabytes])
	return z
}

// spell returns the options of sbatch or bsub that ask for a size.
func (s *Site) spell(g *growth, z size) []string {
	z = g.complete(z)
	words := slices.Clone(g.entry)
	add := func(wanted bool, more ...string) {
		if wanted {
			words = append(words, more...)
		}
	}
	if s.Bsub {
		requirement := fmt.Sprintf("span[ptile=%d]", z[cpus])
		if z[gigabytes] > 0 {
			requirement += fmt.Sprintf(" rusage[mem=%dGB/host]", z[gigabytes])
		}
		add(true, "-n", fmt.Sprint(z[hosts]*z[cpus]), "-R", requirement)
		add(z[gpus] > 0, "-gpu", fmt.Sprintf("num=%d/host", z[gpus]))
	} else {
		add(z[hosts] > 1, "-N", fmt.Sprint(z[hosts]))
		add(true, "-c", fmt.Sprint(z[cpus]))
		add(z[gigabytes] > 0, fmt.Sprintf("--mem=%dG", z[gigabytes]))
		add(z[gpus] > 0, fmt.Sprintf("--gres=%s:%d", strings.Replace(g.gpu, ".", ":", 1), z[gpus]))
	}
	return append(words, s.timeOption(z[ticks]*tick)...)
}

// offers drops each job that another covers, and then each that why does not find to start now.
func (s *Site) offers(growths []*growth) (trials []why.Trial, err error) {
	for _, g := range growths {
		g.size = g.complete(g.size)
		if s.fillsGap(g) {
			g.size[ticks]-- // so that the job still fits when it is submitted
		}
	}
	for i, g := range growths {
		covers := func(other *growth) bool { return other.covers(g) }
		outdoes := func(other *growth) bool { return other.covers(g) && other.size != g.size }
		if slices.ContainsFunc(growths[:i], covers) || slices.ContainsFunc(growths[i+1:], outdoes) {
			continue
		}
		args := s.spell(g, g.size)
		job, err := s.Submit(args)
		if err != nil {
			return nil, err
		}
		t, err := s.add(job)
		if err != nil {
			return nil, err
		}
		t.Options, t.Suggested = source.Join(args...), true
		trials = append(trials, t)
	}
	if err := s.answer(trials); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(trials, func(t why.Trial) bool { return t.Answer.Outlook != explain.Now }), nil
}

// fillsGap reports whether a job is as long as it is because something is to start
// after it. On a real cluster that gap shrinks while the user reads the answer.
func (s *Site) fillsGap(g *growth) bool {
	setup := s.State.Setup()
	atLimit := slices.ContainsFunc(setup.Limits, func(l cluster.Limit) bool { return l.MaxTime == g.size[ticks]*tick })
	return setup.Origin.Scheduler != cluster.NoScheduler && g.size[ticks] < g.most[ticks] && !atLimit
}

// covers reports whether a job is at least as large as another like it. One on several
// hosts does not stand for one on a single host, which is what most users want.
func (g *growth) covers(other *growth) bool {
	for d := range dimensions {
		if g.size[d] < other.size[d] {
			return false
		}
	}
	return g.queue == other.queue && g.gpu == other.gpu && (g.size[hosts] == 1) == (other.size[hosts] == 1)
}
