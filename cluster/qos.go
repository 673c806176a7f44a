package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A QOS is a quality of service that jobs may name. It need not be declared.
// Its bounds are Limits that have its name as a filter.
type QOS struct {
	Name      string
	Priority  int64
	Preempts  []string // under PreemptByQOS, the QOS whose jobs its own may preempt
	Preempted Preemptible
	// Its jobs are not held to these bounds of their queue.
	LiftsMaxTime, LiftsMaxHosts, LiftsMinHosts bool
	// DenyOnLimit makes sbatch refuse a job that a limit would never let start.
	DenyOnLimit bool
	// UsageFactor multiplies the minutes that its jobs are charged. Nil means 1.
	UsageFactor *float64
	// Behind puts its pending jobs behind those of every QOS with a lower value, whatever their queues and priorities.
	// Slurm does that to the jobs that others may preempt. It counts only under PreemptByQOS, and not under OrderFCFS.
	Behind int
}

// MaxBehind is the highest value of QOS.Behind.
const MaxBehind = 1000

// An Association says which QOS some users may name with an account.
type Association struct {
	Users      Names
	Account    string // empty is any
	Queue      string // empty is any; an association that names the job's queue takes precedence
	QOS        Names  // empty is any
	DefaultQOS string
}

func (r *rules) checkQOS() error {
	seen := make(map[string]bool, len(r.QOS))
	for i := range r.QOS {
		if seen[r.QOS[i].Name] {
			return fmt.Errorf("QOS %s is declared twice", r.QOS[i].Name)
		}
		seen[r.QOS[i].Name] = true
		if behind := r.QOS[i].Behind; behind < 0 || behind > MaxBehind {
			return fmt.Errorf("QOS %s: behind must be from 0 to %d", r.QOS[i].Name, MaxBehind)
		}
	}
	return nil
}

// behindByQOS returns the values of Behind that count, and are not 0.
func (s *Setup) behindByQOS() map[string]int {
	if s.Policy.Preempt != PreemptByQOS || s.Policy.Order == OrderFCFS {
		return nil
	}
	behind := map[string]int{}
	for i := range s.QOS {
		if s.QOS[i].Behind > 0 {
			behind[s.QOS[i].Name] = s.QOS[i].Behind
		}
	}
	return behind
}

// FindQOS returns a declared QOS, or nil. Of a job's choice of several, "fast,slow", it returns the first.
func (s *Setup) FindQOS(name string) *QOS {
	name, _, _ = strings.Cut(name, ",")
	if i := slices.IndexFunc(s.QOS, func(q QOS) bool { return q.Name == name }); i >= 0 {
		return &s.QOS[i]
	}
	return nil
}

// AssociationOf returns what is known of a user's QOS with an account in a queue, or nil.
func (s *Setup) AssociationOf(user, account, queue string) (found *Association) {
	for i := range s.Associations {
		switch a := &s.Associations[i]; {
		case a.Account != "" && a.Account != account, !a.Users.Admits(user):
		case a.Queue != "" && a.Queue == queue:
			return a
		case a.Queue == "" && found == nil:
			found = a
		}
	}
	return found
}

// DefaultsFor returns the account and the QOS that a job gets in a queue, or in the first of several.
func (s *Setup) DefaultsFor(user *User, account, queues string) (string, string) {
	account = cmp.Or(account, user.Account)
	queue, _, _ := strings.Cut(queues, ",")
	if queue == "" && len(s.Queues) > 0 {
		queue = s.Queues[0].Name
	}
	if a := s.AssociationOf(user.Name, account, queue); a != nil && a.DefaultQOS != "" {
		return account, a.DefaultQOS
	}
	return account, user.QOS
}

// ChooseQOS settles which of its several QOS a job that has just started runs under.
func (s *State) ChooseQOS(ref Ref, qos string) {
	s.detach(ref) // its charges and the end of its exemption go by its QOS
	job := s.jobs.Edit(int(ref))
	job.Spec = new(*job.Spec)
	job.Spec.QOS = qos
	job.AskID, job.OwnerID = s.askID(job.Spec), s.owners.Number(job.Spec.Owner())
	s.attach(ref)
	if s.rules.Policy.Multifactor() { // it needs a priority again if it is requeued
		s.ranking.tree = s.memberTree()
	}
}

// Lifts is the bounds of a queue that a job is not held to.
type Lifts struct{ MaxTime, MaxHosts, MinHosts bool }

// LiftsOf returns the bounds that a QOS lifts. For a choice of several, it returns those that any of them lifts.
func (s *Setup) LiftsOf(choices string) (lifts Lifts) {
	if len(s.QOS) == 0 {
		return lifts
	}
	for name := range strings.SplitSeq(choices, ",") {
		if q := s.FindQOS(name); q != nil {
			lifts = Lifts{lifts.MaxTime || q.LiftsMaxTime, lifts.MaxHosts || q.LiftsMaxHosts, lifts.MinHosts || q.LiftsMinHosts}
		}
	}
	return lifts
}

// From returns a queue without the bounds that are lifted.
func (l Lifts) From(queue *Queue) *Queue {
	if l == (Lifts{}) {
		return queue
	}
	queue = new(*queue)
	if l.MaxTime {
		queue.MaxTime = 0
	}
	if l.MaxHosts {
		queue.MaxHosts = 0
	}
	if l.MinHosts {
		queue.MinHosts = 0
	}
	return queue
}
