package trial

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render/why"
	"github.com/whypend/whypend/scenarios/source"
)

// A Line is the command line of sbatch or of bsub.
type Line[L any] interface {
	With(options ...string) (L, error)
	Options() []string
	Args() []string
	Words() []string
}

// A planner collects the ways to submit one job.
type planner[L Line[L]] struct {
	*Site
	trials []why.Trial
}

// Plan tries a job as it is given and with each alternative, and each of those in every other queue and QOS.
func Plan[L Line[L]](site *Site, given L, alternatives [][]string) ([]why.Trial, error) {
	p := planner[L]{Site: site}
	for _, alternative := range append([][]string{nil}, alternatives...) {
		line, err := given.With(alternative...)
		if err != nil {
			return nil, fmt.Errorf("--or: %w", err)
		}
		if err := p.tryEverywhere(line, alternative); err != nil {
			return nil, err
		}
	}
	if err := site.answer(p.trials); err != nil {
		return nil, err
	}
	// No suggestion may leave GPUs stranded. What the user asked for is shown in any case.
	return slices.DeleteFunc(p.trials, func(t why.Trial) bool {
		return t.Suggested && explain.StrandsGPUs(t.State, t.Request(), t.Answer.Hosts)
	}), nil
}

func (p *planner[L]) tryEverywhere(line L, change []string) error {
	asked, err := p.trial(line, change)
	if err != nil {
		return err
	}
	p.keep(asked)
	for _, queue := range p.Queues {
		for _, way := range p.waysInto(queue, asked) {
			moved, err := line.With(slices.Concat(way.queue, way.owner)...)
			if err != nil {
				return err
			}
			t, err := p.trial(moved, change)
			if err != nil {
				return err
			}
			t.Suggested, t.Owner = true, source.Join(way.owner...)
			t.Losses = explain.Losses(p.State, asked.Request(), t.Request())
			p.keep(t)
		}
	}
	return nil
}

// A way is the options that move a job to a queue, and those that name its account and QOS there.
type way struct{ queue, owner []string }

// waysInto returns the ways to run a job in a queue, other than the one that was asked for.
func (s *Site) waysInto(queue *cluster.Queue, asked why.Trial) (ways []way) {
	spec, request := asked.State.Job(asked.Job).Spec, asked.Request()
	var plain way
	if queue.Name != request.QueueName || strings.Contains(spec.Queue, ",") {
		if explain.IsGPUQueue(s.State, queue.Name) && !explain.AsksForGPUs(s.State, request) {
			return nil
		}
		plain.queue = s.choose(queue.Name)
	}
	// The other queue's default must not change the job's length unasked.
	if there, limit := (cluster.Request{Queue: queue}), request.TimeLimit(spec); there.TimeLimit(spec) != limit && limit < cluster.Forever {
		plain.queue = append(plain.queue, s.timeOption(limit)...)
	}
	if s.Bsub {
		return []way{plain}
	}
	account, allowed := s.access(queue, spec.Account)
	if account != spec.Account {
		plain.owner = []string{"-A", account}
	}
	ways = []way{plain}
	for _, qos := range allowed {
		if qos != spec.QOS {
			ways = append(ways, way{plain.queue, slices.Concat(plain.owner, []string{"-q", qos})})
		}
	}
	return ways
}

func (p *planner[L]) trial(line L, change []string) (why.Trial, error) {
	job, err := p.Submit(line.Args())
	if err != nil {
		return why.Trial{}, err
	}
	t, err := p.add(job)
	t.Options, t.Words, t.Change = source.Join(line.Options()...), line.Words(), source.Join(change...)
	return t, err
}

func (p *planner[L]) keep(t why.Trial) {
	if !slices.ContainsFunc(p.trials, func(known why.Trial) bool { return known.Options == t.Options }) {
		p.trials = append(p.trials, t)
	}
}

// timeOption spells a limit, rounded up to whole minutes.
func (s *Site) timeOption(seconds int64) []string {
	const hour, day = 60, 24 * 60
	minutes := (seconds + 59) / 60
	switch {
	case s.Bsub:
		return []string{"-W", fmt.Sprintf("%d:%02d", minutes/hour, minutes%hour)}
	case minutes >= day:
		return []string{"-t", fmt.Sprintf("%d-%02d:%02d", minutes/day, minutes%day/hour, minutes%hour)}
	}
	return []string{"-t", fmt.Sprintf("%d:%02d:00", minutes/hour, minutes%hour)}
}
