package cluster

// A Change is the one way to alter a State from outside the scheduler.
// Commands parse to changes, history replays them, and a fix is a list of them.
type Change interface {
	apply(s *State) (warnings []string, err error)
}

// AddJob submits a job. An ID of 0 takes the next free number.
type AddJob struct{ Record JobRecord }

// ModifyJob replaces the spec of a job, an element, or the waiting elements of an
// array; if none waits, of its running ones. A running job keeps all that decided its place.
type ModifyJob struct {
	Job  JobID
	Spec JobSpec
}

// HoldJob holds a waiting job, or releases it.
type HoldJob struct {
	Job  JobID
	Hold bool
}

// CancelJob ends a job that has not ended.
type CancelJob struct{ Job JobID }

// PutHosts adds hosts, or replaces those of the same names.
type PutHosts struct{ Hosts []Host }

// PutQueue adds a queue, or replaces the one of its name.
type PutQueue struct{ Queue Queue }

// PutLimit adds a limit, or replaces the one of its name.
type PutLimit struct{ Limit Limit }

// PutReservation adds a reservation, or replaces the one of its name.
type PutReservation struct{ Reservation Reservation }

// PutResource adds a resource, or replaces the one of its name.
type PutResource struct{ Resource Resource }

// PutQOS adds a QOS, or replaces the one of its name.
type PutQOS struct{ QOS QOS }

// SetShares sets the fair-share weight of an account or, with a User, of that member of it.
type SetShares struct {
	Account, User string
	Shares        int64
	Kind          ShareKind
}

// Remove takes away a queue, limit, reservation, resource, or a hostlist's hosts.
type Remove struct {
	Kind Kind
	Name string
}

// SetPolicy replaces the policy.
type SetPolicy struct{ Policy Policy }

// A Kind is one of the lists of a Description.
type Kind uint8

// The kinds, as KindNames spells them.
const (
	KindJob Kind = iota
	KindHost
	KindQueue
	KindLimit
	KindReservation
	KindResource
	KindAccount
	KindUser
	KindCache
)

// KindNames lists the spelling of each Kind, by value.
func KindNames() []string {
	return []string{"job", "host", "queue", "limit", "reservation", "resource", "account", "user", "cache"}
}

func (k Kind) String() string { return KindNames()[k] }

func (k Kind) withArticle() string {
	if k == KindAccount {
		return "an account"
	}
	return "a " + k.String()
}

// An ItemError is a fault in one item of a Description. A reader finds the
// item's line by its Kind and Index.
type ItemError struct {
	Kind  Kind
	Index int
	Err   error
}

func (e *ItemError) Error() string { return e.Err.Error() }
func (e *ItemError) Unwrap() error { return e.Err }
