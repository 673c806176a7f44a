package alloc

import "github.com/whypend/whypend/cluster"

// Work is counted and not timed, so that the same input always gets as far
// within a budget. Measuring one host is one unit, about 40 ns. These are what
// the other steps cost, by profile.
const (
	attemptWork   = 3  // beginning to try a job in a queue
	planWork      = 6  // trying a plan
	searchWork    = 25 // beginning the search for a start, and booking it
	accountWork   = 40 // a job's start or end
	looksForAUnit = 10 // of those that slurmPlanLooks counts
)

// Work returns how much the allocator has done so far.
func (a *Allocator) Work() int64 {
	if a.attempt.trial == nil {
		return a.work
	}
	return a.work + a.attempt.trial.Work
}

// Roughen makes later decisions cheap, and no longer exact: hosts are taken as
// they are listed, and plans get their earliest starts. Each job that starts is
// given a time limit that is so many seconds shorter than its own.
func (a *Allocator) Roughen(slack int64) {
	a.attempt.scan.order.pick, a.slack = cluster.PickFirst, slack
}
