// Package trial submits jobs to copies of a cluster, to find where one would
// finish first and which would start now. Every job goes through sbatch or bsub,
// and every answer is that of why, so that the options shown do as promised.
package trial

import (
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render/why"
)

// A Site is a cluster as one user meets it.
type Site struct {
	State   *cluster.State
	Options alloc.Options
	User    string
	Queues  []*cluster.Queue // those that advice may name
	Unknown []string         // the queues that may or may not admit the user
	Bsub    bool             // jobs are spelt for LSF
	// Submit makes a job of the arguments of sbatch or bsub. It is called on one goroutine.
	Submit func(args []string) (cluster.JobRecord, error)
}

// choose returns the option that names a queue. A scenario without queues needs none.
func (s *Site) choose(queue string) []string {
	switch {
	case queue == cluster.DefaultQueue && len(s.State.Setup().Queues) == 1:
		return nil
	case s.Bsub:
		return []string{"-q", queue}
	}
	return []string{"-p", queue}
}

// access returns the account under which the user may enter a queue, and the QOS that they may name there.
// If it is not known which those are, there are none.
func (s *Site) access(queue *cluster.Queue, account string) (admitted string, qos []string) {
	setup := s.State.Setup()
	for _, name := range append([]string{account}, setup.AccountsOf(s.User)...) {
		if queue.Accounts.Admits(s.State.Lineage(name)...) {
			account = name
			break
		}
	}
	if association := setup.AssociationOf(s.User, account, queue.Name); association != nil {
		qos = slices.DeleteFunc(slices.Clone(association.QOS), func(name string) bool { return strings.HasPrefix(name, "~") || !queue.QOS.Admits(name) })
	}
	return account, qos
}

// enter returns the options that put the user's job in a queue, with an account and a QOS if it does not take their defaults.
func (s *Site) enter(queue *cluster.Queue) []string {
	options, user := s.choose(queue.Name), s.State.User(s.User)
	if user == nil || s.Bsub {
		return options
	}
	account, allowed := s.access(queue, user.Account)
	if account != user.Account {
		options = append(options, "-A", account)
	}
	if _, qos := s.State.Setup().DefaultsFor(user, account, queue.Name); len(allowed) > 0 && !queue.QOS.Admits(qos) {
		options = append(options, "-q", allowed[0])
	}
	return options
}

// add returns a trial of a job that has no answer yet.
func (s *Site) add(job cluster.JobRecord) (t why.Trial, err error) {
	t.State = s.State.Clone()
	if _, err := t.State.Apply(cluster.AddJob{Record: job}); err != nil {
		return t, err
	}
	id, _ := t.State.Last()
	t.Job, err = t.State.FindOne(id)
	return t, err
}

// answer gives each trial its cause and its start.
func (s *Site) answer(trials []why.Trial) error {
	return s.Options.Task.Fork("trials", len(trials), func(task *pool.Task, i int) (err error) {
		options, t := s.Options, &trials[i]
		options.Task = task
		detail := explain.Verdict
		if !t.Suggested { // the user is told why it does not start
			detail = explain.NoFixes
		}
		t.Answer, err = explain.Why(t.State, t.Job, options, detail)
		return err
	})
}
