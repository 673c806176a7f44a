package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/sched"
	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/cluster"
)

// A Hindsight is what most likely held up a job of a real cluster. It is worked out, not recorded.
type Hindsight struct {
	// Obstacle is the one found most often. Its cause is Unknown if the history shows none.
	Obstacle Obstacle
	// Found is at how many of the Tried moments.
	Found, Tried int
}

// MomentsOfWait returns the moments at which Reconstruct should look at a wait: evenly
// spread, and the last shortly before its end.
func MomentsOfWait(from, until int64) (moments []int64) {
	const count = 5
	last := until - min(60, (until-from)/10+1)
	for i := range int64(count) {
		moments = append(moments, from+(last-from)*(i+1)/count)
	}
	return slices.Compact(moments)
}

// Reconstruct finds what held up a job of a history, whose jobs have their RealStart. At each moment
// it places the jobs that really ran then, and asks what stops the job.
func Reconstruct(history cluster.Description, job int64, moments []int64, options alloc.Options) (*Hindsight, error) {
	at := slices.IndexFunc(history.Jobs, func(j cluster.JobRecord) bool { return j.ID == job })
	if at < 0 {
		return nil, fmt.Errorf("the history does not have job %d", job)
	}
	h, counts := &Hindsight{Tried: len(moments)}, map[Cause]int{}
	for _, moment := range moments {
		obstacle, err := obstacleAt(history, history.Jobs[at], moment, options)
		if err != nil {
			return nil, err
		}
		counts[obstacle.Cause]++
		if counts[obstacle.Cause] >= h.Found {
			h.Obstacle, h.Found = obstacle, counts[obstacle.Cause]
		}
	}
	return h, nil
}

func obstacleAt(history cluster.Description, subject cluster.JobRecord, moment int64, options alloc.Options) (Obstacle, error) {
	then, overtaken := history, false
	then.Jobs, then.Now = nil, moment
	for _, job := range history.Jobs {
		start := *job.Notes.RealStart
		switch {
		case job.ID == subject.ID:
		case start <= moment && moment < cluster.Later(start, cmp.Or(job.Runtime, job.Time, cluster.Forever)):
			job.Submit, job.Begin = start, 0 // they are placed in the order in which they started
			then.Jobs = append(then.Jobs, job)
		case job.Queue == subject.Queue && job.EligibleSince() <= moment && moment < start && start <= *subject.Notes.RealStart:
			overtaken = true
		}
	}
	subject.Hold = true
	then.Jobs = append(then.Jobs, subject)
	state, _, err := cluster.New(then)
	if err != nil {
		return Obstacle{}, err
	}
	clock, id := sim.NewClock(state, options), cluster.WholeJob(subject.ID)
	clock.MoveTo(moment)
	if err := clock.Session(sched.Observer{}); err != nil {
		return Obstacle{}, err
	}
	if _, err := sim.ApplyAll(state, []cluster.Change{cluster.HoldJob{Job: id}}); err != nil {
		return Obstacle{}, err
	}
	ref, err := state.FindOne(id)
	if err != nil {
		return Obstacle{}, err
	}
	in, answer, err := findCause(state, ref, options)
	if err != nil {
		return Obstacle{}, err
	}
	switch {
	case answer.Cause == Ready && overtaken:
		return Obstacle{Cause: Priority}, in.err
	case answer.Cause == Ready || answer.Obstacles[0].Never: // it did start, so today's rules are not those of then
		return Obstacle{Cause: Unknown}, in.err
	case answer.Cause == Priority: // the only jobs ahead are those that really ran, and found no place here
		return Obstacle{Cause: Resources}, in.err
	}
	return answer.Obstacles[0], in.err
}
