package cluster

// An InputFile is one of the files that a capture should have.
type InputFile struct {
	Name    string
	Missing bool
}

// An Omission is a rule of the real scheduler that is not modelled, or a fact
// that the capture hides. An answer is not sure if it is of a kind that the
// omission doubts, and is about a job that passes all its filters.
type Omission struct {
	What   string  // a clause: "limits on billing are not modelled"
	Doubts Answers // none, if it can only move a start that is a forecast anyway

	Users, Accounts, Queues, QOS Names  // an account covers those below it
	Reservations                 Names  // of which the job names one
	Resource                     string // that the job asks for
	Hosts                        string // a hostlist, on which the forecast starts the job
	MultiHost                    bool   // the job needs several hosts
	Unsubmitted                  bool   // the real scheduler has not seen the job
}

// Answers is a set of kinds of answer about a pending job.
type Answers uint8

// The kinds of answer, as AnswerNames spells them.
const (
	AnswerRefused Answers = 1 << iota // its queue refuses it
	AnswerNoHosts                     // no hosts could hold it, or none that are in service
	AnswerBarred                      // a limit or a reservation stops it for ever
	AnswerGated                       // it waits for another job, its begin time or its array
	AnswerLimited                     // it waits for a limit or a licence
	AnswerNoRoom                      // it waits for room that is free and unreserved
	AnswerBehind                      // it fits, and waits for jobs ahead
	AnswerReady                       // it starts now
)

// AnswerNames lists the spelling of each kind of answer, by bit.
func AnswerNames() []string {
	return []string{"refused", "no_hosts", "barred", "gated", "limited", "no_room", "behind", "ready"}
}
