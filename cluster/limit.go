package cluster

import (
	"errors"
	"fmt"
	"slices"

	"github.com/whypend/whypend/cluster/nearest"
)

// A Limit bounds what the jobs that pass its filters may hold at once.
type Limit struct {
	Name     string
	Per      Per
	Users    Names
	Accounts Names // an account covers those below it
	Queues   Names
	QOS      Names
	Hosts    string   // with PerHost, the hosts to which it applies; empty is all
	Max      []Amount // resources, and what LimitCounts names
	Unlisted []Amount // with PerAll: in use by no listed job, for ever
	MaxTime  int64    // of each job; 0: unbounded
	Min      []Amount // the least that each job must hold
	// MaxMinutes bounds amounts times the minutes that jobs have left to run.
	MaxMinutes []Amount
	Budget     Budget
	// MaxSubmitted, if not nil, bounds pending and running jobs together. Only sbatch reads it.
	MaxSubmitted *int
	// Jobs of these QOS, or in these queues, count on the limit but are not held to it.
	ExemptQOS, ExemptQueues Names
	Source                  LimitSource
}

// Per says for whom a limit is counted. Values combine: PerUser|PerHost.
type Per uint8

// PerAll counts all the jobs that the limit covers together.
const (
	PerAll  Per = 0
	PerUser Per = 1 << (iota - 1)
	PerAccount
	PerQueue
	PerHost
	PerJob
)

// What a limit can bound besides resources.
const (
	LimitJobs  = "jobs"
	LimitHosts = "hosts"
)

// LimitCounts lists what a limit can bound besides resources. LimitHosts is distinct hosts.
func LimitCounts() []string { return []string{LimitJobs, LimitHosts, LimitBilling} }

// A Budget bounds the minutes that jobs use over time, as Slurm's GrpTRESMins
// does. A job starts only if what is spent, what running jobs may yet use, and
// all that it could use itself are within the budget.
type Budget struct {
	// Minutes are amounts times minutes, with the names of a Limit's Max.
	Minutes []Amount
	// Spent is what had been used of them by the time At. Jobs are charged from then on.
	Spent []Amount
	At    int64
	// HalfLife is how soon what is spent halves. With 0 it stays.
	HalfLife int64
	// Resets is when what is spent goes back to nothing. With 0 it never does.
	Resets int64
	// Overdraws lets any job start while something is left, as Slurm does without AccountingStorageEnforce=safe.
	Overdraws bool
}

// A LimitSource says where a site keeps a limit, so that advice can name the command that changes it.
type LimitSource struct {
	Kind SourceKind
	Name string // of the QOS, or else of the account
}

// A SourceKind is a kind of record in Slurm's database.
type SourceKind uint8

// The kinds, as SourceNames spells them.
const (
	NoSource SourceKind = iota
	SourceQOS
	SourceAccount
	SourceUser      // the Max limits of a user's association with the account
	SourceUserGroup // its Grp limits
)

// SourceNames lists the spelling of each SourceKind, by value.
func SourceNames() []string { return []string{"none", "qos", "account", "user", "user_group"} }

// Covers reports whether a limit counts an owner's jobs in a queue.
func (s *State) Covers(limit *Limit, owner Owner, queue string) bool {
	return limit.Users.Admits(owner.User) && limit.Queues.Admits(queue) && limit.QOS.Admits(owner.QOS) &&
		limit.Accounts.Admits(s.Lineage(owner.Account)...)
}

// Exempts reports whether a job that counts on a limit is not held to it.
func (l *Limit) Exempts(qos, queue string) bool {
	return slices.Contains(l.ExemptQOS, qos) || slices.Contains(l.ExemptQueues, queue)
}

// bounds returns the amounts of all the limit's kinds of bound.
func (l *Limit) bounds() []Amount { return slices.Concat(l.Max, l.Min, l.MaxMinutes, l.Budget.Minutes) }

func (r *rules) checkLimits(hw *Hardware) error {
	return checkEach(KindLimit, r.Limits, limitName, func(l *Limit) error {
		if len(l.Min)+len(l.MaxMinutes)+len(l.Budget.Minutes) > 0 && l.Per&PerHost != 0 {
			return errors.New("min, max_minutes and budget are for a whole job, and cannot hold for each host")
		}
		if len(l.Budget.Spent) > 0 && l.Per != PerAll {
			return errors.New("what is spent of a budget can be given only with per: all")
		}
		for _, bound := range l.bounds() {
			switch name := bound.Resource; {
			case hw.ResourceID(name) != NoResource:
			case !slices.Contains(LimitCounts(), name):
				return fmt.Errorf("unknown resource %q%s", name, nearest.Hint(name, append(hw.ResourceNames(), LimitCounts()...)))
			case name == LimitBilling && l.Per&PerHost != 0:
				return errors.New("billing is for a whole job, and cannot be limited for each host")
			}
		}
		_, err := hw.HostSet(l.Hosts)
		return err
	})
}

func (r *rules) checkAccrualLimits() error {
	for i := range r.AccrualLimits {
		limit := &r.AccrualLimits[i]
		onlyJobs := len(limit.Max) == 1 && limit.Max[0].Resource == LimitJobs && limit.MaxTime == 0
		if !onlyJobs || limit.Per&^(PerUser|PerAccount) != 0 {
			return fmt.Errorf("accrual limit %s: expected max: {jobs: N}, and per: user, account or all", limit.Name)
		}
	}
	return nil
}
