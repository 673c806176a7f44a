package explain

import (
	"slices"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/internal/forecast"
	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// A Past explains a job that is not pending: why it started then, and there.
type Past struct {
	// Waited is what stopped it in the session before it started, if it was pending then.
	Waited *Obstacle
	// Freed is the jobs that ended as it started, those on its hosts first.
	Freed []Blocker
	// PassedOver is the hosts that the scan met before its first one, by reason.
	PassedOver []trace.Entry
	// Growth is what it lacks, if it waits to grow, and Holders who has that.
	Growth  *cluster.GrowthShortfall
	Holders []Blocker
	// Start is the forecast of a job that has not been submitted yet, or Forever.
	Start int64
}

// WhyThen explains a job that is not pending, by replaying its timeline.
func WhyThen(timeline *sim.Timeline, ref cluster.Ref, options alloc.Options) (*Past, error) {
	state, past := timeline.State(), &Past{Start: cluster.Forever}
	job := *state.Job(ref)
	if job.State == cluster.Future && !newProber(state, options).neverStarts(ref) {
		options.Budget = false // a Past has no way to say that its start is rough
		f, err := forecast.Run(state, options, []cluster.Ref{ref}, cluster.Forever)
		past.Start = f.FirstStart(ref).Time
		return past, err
	}
	if job.WaitsToGrow() {
		past.Growth, past.Holders = growthOf(state, ref)
	}
	if job.Allocation == nil || job.Session == 0 {
		return past, nil
	}
	past.Freed = endedAt(state, job.Start, hostsOf(job.Allocation))
	records, err := timeline.Reconstruct(job.ID(), int(job.Session), trace.Control{}, options)
	if err != nil {
		return nil, err
	}
	past.PassedOver = passedOver(records[0])
	if job.Session == 1 {
		return past, nil
	}
	before, err := timeline.Before(int(job.Session)-1, options)
	if err != nil || int(ref) >= before.Len() || before.Job(ref).State != cluster.Pending {
		return past, err
	}
	in, err := inquire(before, options, ref, nil)
	if err != nil {
		return nil, err
	}
	if obstacles := in.obstacles(ref); len(obstacles) > 0 {
		past.Waited = &obstacles[0]
	}
	return past, in.err
}

func growthOf(state *cluster.State, ref cluster.Ref) (*cluster.GrowthShortfall, []Blocker) {
	short, lacks := state.Shortfall(ref)
	if !lacks {
		return nil, nil
	}
	return &short, slices.DeleteFunc(tenants(state, short.Host), func(b Blocker) bool {
		return b.Job == ref || state.Job(b.Job).Allocation.Total(short.Resource) == 0
	})
}

// endedAt returns the jobs that ended at a time, those on some hosts first.
func endedAt(state *cluster.State, time int64, hosts []cluster.HostID) (ended []Blocker) {
	for ref, job := range state.Jobs() {
		if job.Ended() && job.End == time && job.Allocation != nil {
			ended = append(ended, jobBlocker(state, ref, Holds, overlap(job.Allocation, hosts)))
		}
	}
	slices.SortStableFunc(ended, func(a, b Blocker) int { return min(1, len(b.Hosts)) - min(1, len(a.Hosts)) })
	return ended[:min(len(ended), maxBlockers)]
}

// passedOver returns the reasons of the first position of the last plan.
func passedOver(record *trace.Record) (lines []trace.Entry) {
	for entry := range record.Entries() {
		switch {
		case entry.Type == trace.PlanBegin:
			lines = nil
		case entry.Type == trace.PosSummary && entry.Verdicts != trace.Accepted:
			lines = append(lines, entry)
		}
	}
	return lines
}
