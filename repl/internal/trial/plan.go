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

// Plan tries a job as it is given and with each alternative, and each of those in every other queue.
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
	// What the user asked for is shown whatever it gets.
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
	spec, request := asked.State.Job(asked.Job).Spec, asked.Request()
	limit := request.TimeLimit(spec)
	for _, queue := range p.Queues {
		sameQueue := queue.Name == request.QueueName && !strings.Contains(spec.Queue, ",")
		if sameQueue || explain.IsGPUQueue(p.State, queue.Name) && !explain.AsksForGPUs(p.State, request) {
			continue
		}
		options := p.choose(queue.Name)
		// The other queue's default must not change the job's length unasked.
		if there := (cluster.Request{Queue: queue}); there.TimeLimit(spec) != limit && limit < cluster.Forever {
			options = append(options, p.timeOption(limit)...)
		}
		moved, err := line.With(options...)
		if err != nil {
			return err
		}
		t, err := p.trial(moved, change)
		if err != nil {
			return err
		}
		t.Suggested, t.Losses = true, explain.Losses(p.State, request, t.Request())
		p.keep(t)
	}
	return nil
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
