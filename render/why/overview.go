package why

import (
	"cmp"
	"slices"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/alloc/study"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/internal/sure"
	"github.com/whypend/whypend/render/why/internal/wording"
	"github.com/whypend/whypend/trace"
)

// An Overview is the view of the whole queue, for an administrator.
type Overview struct {
	Time          int64              `json:"time"`
	TimeAt        render.Date        `json:"time_at,omitempty"`
	Pending       int                `json:"pending"`
	Running       int                `json:"running"`
	Unsure        int                `json:"unsure"`
	Causes        map[string]int     `json:"causes"`
	Queues        []QueueSummary     `json:"queues"`
	Never         []NeverJob         `json:"never"`
	AtLimit       []LimitReached     `json:"at_limit"`
	Idle          []IdleRoom         `json:"idle"`
	Offline       []Outage           `json:"offline"`
	Unpriced      int                `json:"offline_not_priced"`
	Disagreements []disagreementView `json:"disagreements"`
	Files         []string           `json:"files,omitempty"` // that were written

	site wording.Site
}

// A QueueSummary counts a queue's pending jobs. A job that names several queues counts in each.
type QueueSummary struct {
	Queue  string         `json:"queue"`
	Causes map[string]int `json:"causes"`
	Never  int            `json:"never"`
	// LongestWait is the seconds since its oldest job that waits for room became eligible.
	LongestWait int64 `json:"longest_wait"`

	waiting int // for the cluster, rather than for their owners or for other jobs
}

// A NeverJob is a job that does not start unless something is changed.
type NeverJob struct {
	Job   string `json:"job"`
	User  string `json:"user"`
	Cause string `json:"cause"`
	Sure  bool   `json:"sure"`

	ref   cluster.Ref
	cause explain.Cause
}

// A LimitReached is someone whose jobs wait for a limit.
type LimitReached struct {
	Limit    string `json:"limit"`
	Who      string `json:"who"`
	Jobs     int    `json:"jobs"`
	Resource string `json:"resource"`
	Max      int64  `json:"max"`

	reason *trace.Reason
}

// An IdleRoom is what is free in a queue for one reason.
type IdleRoom struct {
	Queue    string `json:"queue"`
	Resource string `json:"resource"`
	Amount   int64  `json:"amount"`
	Reason   string `json:"reason"`

	room study.IdleRoom
}

// An Outage is some offline hosts, and the waiting that their return would save.
type Outage struct {
	Hosts   string `json:"hosts"`
	Reason  string `json:"reason"`
	Saved   int64  `json:"seconds_saved"`
	Earlier int    `json:"jobs_earlier"`
	Stuck   int    `json:"jobs_stuck"`
	Rough   bool   `json:"rough"`
}

// NewOverview returns the view of an overview.
func NewOverview(state *cluster.State, found *study.Overview) Overview {
	v := Overview{Time: state.Now(), Pending: len(found.Outcomes), Running: state.Count(cluster.Running), Causes: map[string]int{},
		Unpriced: found.Unpriced, site: wording.For(state)}
	for _, queue := range state.Setup().Queues {
		v.Queues = append(v.Queues, QueueSummary{Queue: queue.Name, Causes: map[string]int{}})
	}
	judge, limits := sure.NewJudge(state), map[[2]string]int{}
	for _, outcome := range found.Outcomes {
		verdict := judge.Verdict(outcome)
		v.count(outcome, &verdict)
		if verdict.Cause == explain.Limit && verdict.Outlook != explain.Never && outcome.Reason != nil {
			v.countAtLimit(limits, state.Job(outcome.Job).Spec, outcome.Reason)
		}
	}
	slices.SortStableFunc(v.AtLimit, func(a, b LimitReached) int { return b.Jobs - a.Jobs })
	for _, room := range found.Idle {
		v.Idle = append(v.Idle, IdleRoom{v.Queues[room.Queue].Queue, state.Hardware().Resources()[room.Resource].Name, room.Amount, room.Reason.String(), room})
	}
	for _, o := range found.Offline {
		host := state.Hardware().Host(o.Hosts[0])
		v.Offline = append(v.Offline, Outage{hostlist.Fold(v.site.HostNames(o.Hosts)), cmp.Or(host.Reason, wording.StateWord(host.State)), o.Saved, o.Earlier, o.Stuck, o.Rough})
	}
	return v
}

func (v *Overview) count(outcome explain.Outcome, verdict *sure.Verdict) {
	job, cause := v.site.State.Job(outcome.Job), verdict.Cause
	v.Causes[cause.String()]++
	if !verdict.Sure() {
		v.Unsure++
	}
	if verdict.Agreement == sure.Differs {
		v.Disagreements = append(v.Disagreements, disagreementView{job.ID().String(), outcome.Cause.String(), job.Spec.Notes.Reason})
	}
	never := verdict.Outlook == explain.Never
	if never {
		v.Never = append(v.Never, NeverJob{job.ID().String(), job.Spec.User, cause.String(), verdict.Sure(), outcome.Job, cause})
	}
	gated := slices.Contains([]explain.Cause{explain.Held, explain.Dependency, explain.Begin, explain.ArrayLimit, explain.Ready}, cause)
	for _, i := range v.site.State.QueuesOf(&job.Spec.Ask) {
		queue := &v.Queues[i]
		switch queue.Causes[cause.String()]++; {
		case never:
			queue.Never++
		case !gated:
			queue.waiting++
			queue.LongestWait = max(queue.LongestWait, v.site.State.Now()-job.Spec.EligibleSince())
		}
	}
}

// countAtLimit adds a job to its row. The rows are indexed by limit and by whom it is counted for.
func (v *Overview) countAtLimit(rows map[[2]string]int, spec *cluster.JobSpec, reason *trace.Reason) {
	who := spec.User
	limits := v.site.State.Setup().Limits
	if i := slices.IndexFunc(limits, func(l cluster.Limit) bool { return l.Name == reason.By }); i >= 0 {
		switch limit := &limits[i]; {
		case limit.Per&cluster.PerUser != 0 || len(limit.Users) == 1 && limit.Users[0] == spec.User:
		case limit.Per&cluster.PerAccount != 0:
			who = "account " + spec.Account
		case len(limit.Accounts) == 1 && limit.Accounts.Admits(limit.Accounts[0]):
			who = "account " + limit.Accounts[0]
		default:
			who = "all its users"
		}
	}
	key := [2]string{reason.By, who}
	if _, known := rows[key]; !known {
		rows[key], v.AtLimit = len(v.AtLimit), append(v.AtLimit, LimitReached{Limit: reason.By, Who: who, Resource: reason.Resource, Max: reason.Max, reason: reason})
	}
	v.AtLimit[rows[key]].Jobs++
}
