package scenarios

import (
	"errors"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
)

type job = cluster.JobRecord

const (
	defaultUser = "user"
	unnumbered  = -1 // the id of a job in a file that gives it none
)

var jobKeys = newTable("job", job{JobSpec: cluster.JobSpec{ID: unnumbered, User: defaultUser}}, slices.Concat([]key[job]{
	field("id", "The job's number. Left out, the next free one.", whole[int64](0, cluster.MaxTotal-1),
		func(j *job) *int64 { return &j.ID }).unmodifiable(),
}, requestKeys, historyKeys)...)

// requestKeys say what a job asks for. A generated workload's shapes share them.
var requestKeys = []key[job]{
	field("user", "Who submits it.", nameCodec,
		func(j *job) *string { return &j.User }),
	submitKey("sbatch"),
	submitKey("bsub"),
	field("name", "The job's name.", nameCodec,
		func(j *job) *string { return &j.Name }),
	field("account", "The account that it is charged to.", nameCodec,
		func(j *job) *string { return &j.Account }),
	field("qos", "Its quality of service, which limits and queues can filter on.", nameCodec,
		func(j *job) *string { return &j.QOS }),
	field("queue", "Its queue, or several of which any will do.", joined(nameCodec),
		func(j *job) *string { return &j.Queue }),
	{
		name: "array", doc: "Its elements, as in 1-10, 1-9:2 or 1,4-6; %2 lets two run at once.",
		fixed: true, schema: scalarSchema, read: readArray,
		write: func(_ *writer, j *job) value { return textValue(spellElements(j.Elements)) },
	},
	field("throttle", "The most elements of its array that run at once.", countCodec,
		func(j *job) *int { return &j.Throttle }),
	{
		name: "slots", doc: "Its tasks: a number, or min-max. Default 1.",
		schema: scalarSchema, read: readSlots, write: writeSlots,
	},
	field("req", "Its requirement: select, order, rusage, span, same, cu.", requirementCodec,
		func(j *job) **resreq.Requirement { return &j.Req }),
	usageKey(cluster.MemName),
	usageKey(cluster.GPUName),
	field("time", "Its time limit, or unlimited. Left out, the queue's default, else its max_time.", lengthCodec,
		func(j *job) *int64 { return &j.Time }),
	field("time_min", "The shortest time limit that it takes to start sooner.", boundCodec,
		func(j *job) *int64 { return &j.TimeMin }),
	field("deadline", "It starts only if it can end by this time.", momentCodec,
		func(j *job) *int64 { return &j.FinishBy }),
	field("runtime", "How long it really runs. Default: its time limit.", runtimeCodec,
		func(j *job) *int64 { return &j.Runtime }),
	field("priority", "Within a queue, higher goes first. Under weights it is where the job starts from.", priorityCodec,
		func(j *job) *int64 { return &j.Priority }),
	field("fixed_priority", "Weights do not move its priority.", flagCodec,
		func(j *job) *bool { return &j.FixedPriority }),
	field("nice", "Under weights, the points that are taken off its priority.", pointsCodec,
		func(j *job) *int64 { return &j.Nice }),
	field("hosts", "A hostlist of the only hosts allowed.", hostlistCodec,
		func(j *job) *string { return &j.Hosts }),
	field("exclusive", "It takes whole hosts.", flagCodec,
		func(j *job) *bool { return &j.Exclusive }),
	field("exclusive_user", "No other user's job may be on its hosts.", flagCodec,
		func(j *job) *bool { return &j.ExclusiveUser }),
	field("oversubscribe", "It shares its slots, in a queue that leaves that to the job.", flagCodec,
		func(j *job) *bool { return &j.Oversubscribe }),
	field("switches", "The most leaf switches that its hosts may lie under, for as long as switch_wait.", countCodec,
		func(j *job) *int { return &j.Switches }),
	field("switch_wait", "How long it waits for that. Default: the topology's max_switch_wait.", boundCodec,
		func(j *job) *int64 { return &j.SwitchWait }),
	field("segment", "The hosts of each piece of it that must lie in one block. Default: all.", countCodec,
		func(j *job) *int { return &j.Segment }),
	field("no_requeue", "Preemption cancels it where it would requeue it.", flagCodec,
		func(j *job) *bool { return &j.NoRequeue }),
	field("reservation", "The reservation that it runs in.", nameCodec,
		func(j *job) *string { return &j.Reservation }),
	field("begin", "It does not start before this time.", momentCodec,
		func(j *job) *int64 { return &j.Begin }),
	field("hold", "It is on hold.", flagCodec,
		func(j *job) *bool { return &j.Hold }),
	field("after", "What it waits for: ok:2, any:2, notok:2, start:2 or singleton; a comma means and, ? means or.", dependencyCodec,
		func(j *job) **cluster.Dependency { return &j.After }),
	field("cache_key", "The name under which its units of a cache resource stay on the host.", nameCodec,
		func(j *job) *string { return &j.CacheKey }),
	field("grow", "What it asks for on each host while it runs.", growthKeys.list(nil),
		func(j *job) *[]cluster.Growth { return &j.Grow }),
	field("fails", "It ends badly.", flagCodec,
		func(j *job) *bool { return &j.Fails }),
	field("fault", "Makes its decision go wrong, to show whypend's own error paths.", choice[cluster.Fault](cluster.FaultNames()...),
		func(j *job) *cluster.Fault { return &j.Fault }),
}

// historyKeys say what has happened to a job.
var historyKeys = []key[job]{
	{
		name: "running_on", doc: "Where it runs: a hostlist, or a map of hosts to slots or to all that it holds there.",
		fixed: true, read: readRunningOn, write: writeRunningOn,
		schema: func() *jsonschema.Schema {
			return anyOf(hostlistCodec.schema(), mapSchema(anyOf(scalarSchema(), shareKeys.schema())))
		},
	},
	ofRun(field("start", "When it started. Default now.", momentCodec,
		func(run *cluster.RunRecord) *int64 { return &run.Start })),
	ofRun(key[cluster.RunRecord]{
		name: "end", doc: "When it ended.", schema: scalarSchema,
		read: func(r *reader, run *cluster.RunRecord, v *value) (err error) {
			run.Ended = true
			run.End, err = momentCodec.read(r, v)
			return err
		},
		write: func(w *writer, run *cluster.RunRecord) value {
			if !run.Ended {
				return value{}
			}
			return momentCodec.write(w, run.End)
		},
	}),
	{
		name: "submit", doc: "When it was or will be submitted. Default now, or its start if that is earlier.", schema: scalarSchema,
		read: func(r *reader, j *job, v *value) (err error) {
			j.Submit, err = momentCodec.readOrZero(r, v)
			return err
		},
		write: func(w *writer, j *job) value {
			if j.Submit == 0 || j.Run != nil && j.Submit == min(0, j.Run.Start) {
				return value{}
			}
			return momentCodec.write(w, j.Submit)
		},
	},
	ofRun(key[cluster.RunRecord]{
		name: "shared", doc: "What it holds of shared resources, in place of what req says.", schema: jobAmounts.schema,
		read: func(r *reader, run *cluster.RunRecord, v *value) (err error) {
			run.Shared, err = jobAmounts.read(r, v)
			return err
		},
		write: func(w *writer, run *cluster.RunRecord) value {
			if run.Shared == nil {
				return value{}
			}
			return value{kind: mapKind, items: jobAmounts.write(w, run.Shared).items}
		},
	}),
	ofRun(field("running_in", "The one of its queues that it runs in. Default: the highest.", nameCodec,
		func(run *cluster.RunRecord) *string { return &run.Queue })),
	ofRun(field("grown", "The steps of grow that are behind it.", countCodec,
		func(run *cluster.RunRecord) *int { return &run.Grown })),
	ofRun(field("stopped", "How long it has waited to grow, or was suspended before it last resumed.", lengthCodec,
		func(run *cluster.RunRecord) *int64 { return &run.Stopped })),
	ofRun(field("suspended", "When it was suspended. It resumes when its slots come free, unless it is on hold.", optional(momentCodec),
		func(run *cluster.RunRecord) **int64 { return &run.Suspended })),
	ofRun(field("notice_ends", "It has been given notice, and is preempted at this time.", optional(momentCodec),
		func(run *cluster.RunRecord) **int64 { return &run.NoticeEnds })),
	ofRun(field("completing", "It has ended, but its hosts are still clearing up after it.", flagCodec,
		func(run *cluster.RunRecord) *bool { return &run.Completing })),
	field("accrued", "Since when it gains points for its age. Default: once nothing but the scheduler holds it back.", optional(momentCodec),
		func(j *job) **int64 { return &j.Accrued }).unmodifiable(),
	field("cancelled", "It was cancelled.", flagCodec,
		func(j *job) *bool { return &j.Cancelled }).unmodifiable(),
	field("requeued", "What being preempted has left on it.", requeueKeys.record(),
		func(j *job) *cluster.Requeues { return &j.Requeues }).unmodifiable(),
	field("notes", "What is known of it and decides nothing.", optional(noteKeys.record()),
		func(j *job) **cluster.Notes { return &j.Notes }),
}

var jobAmounts = amountRules{}.codec()

var growthKeys = newTable("grow", cluster.Growth{},
	field("after", "How much running comes before it.", lengthCodec,
		func(g *cluster.Growth) *int64 { return &g.After }),
).withAmounts(jobAmounts, func(g *cluster.Growth) *[]cluster.Amount { return &g.More })

var requeueKeys = newTable("requeued", cluster.Requeues{},
	field("at_head", "It goes before every other pending job.", flagCodec,
		func(r *cluster.Requeues) *bool { return &r.AtHead }),
	field("progress", "The longest that it had run when it was preempted.", lengthCodec,
		func(r *cluster.Requeues) *int64 { return &r.Progress }),
	field("stuck", "The times that it was preempted without passing that.", countCodec,
		func(r *cluster.Requeues) *int { return &r.Stuck }),
)

var noteKeys = newTable("notes", cluster.Notes{},
	field("reason", "The real scheduler's reason for the wait.", proseCodec,
		func(n *cluster.Notes) *string { return &n.Reason }),
	field("estimate", "The real scheduler's estimate of the start.", optional(momentCodec),
		func(n *cluster.Notes) **int64 { return &n.Estimate }),
	field("planned_on", "The hosts that the real scheduler keeps for it from then.", hostlistCodec,
		func(n *cluster.Notes) *string { return &n.PlannedOn }),
	field("eligible", "When a hold, a dependency or a begin time let it go.", optional(momentCodec),
		func(n *cluster.Notes) **int64 { return &n.Eligible }),
	field("points", "The real scheduler's parts of its priority.", optional(pointKeys.record()),
		func(n *cluster.Notes) **cluster.Points { return &n.Points }),
	field("real_start", "In a replayed history, when it really started.", optional(momentCodec),
		func(n *cluster.Notes) **int64 { return &n.RealStart }),
	field("unread", "Why the real scheduler's record of it could not be read.", proseCodec,
		func(n *cluster.Notes) *string { return &n.Unread }),
	field("unmodelled", "What it asks for that the simulation leaves out.", linesCodec,
		func(n *cluster.Notes) *[]string { return &n.Unmodelled }),
	field("defaults", "What the submit command filled in, and from where.", linesCodec,
		func(n *cluster.Notes) *[]string { return &n.Defaults }),
	field("refused", "Why the real sbatch or bsub would not take it.", linesCodec,
		func(n *cluster.Notes) *[]string { return &n.Refused }),
	field("other_ids", "Other ids that the real scheduler knows it by, such as an array element's own number.", linesCodec,
		func(n *cluster.Notes) *[]string { return &n.OtherIDs }),
	field("options", "What it asks of the hosts, as options of sbatch or bsub. Printed commands start from these.", linesCodec,
		func(n *cluster.Notes) *[]string { return &n.Options }),
)

// ofRun turns a key of a job's run into a key of the job. It needs running_on, and
// is not written while it has its zero value.
func ofRun(k key[cluster.RunRecord]) key[job] {
	return key[job]{
		name: k.name, doc: k.doc, schema: k.schema, fixed: true,
		read: func(r *reader, j *job, v *value) error {
			if v.kind == nullKind {
				return nil
			}
			if j.Run == nil {
				return errors.New("only a job with running_on can have this key")
			}
			return k.read(r, j.Run, v)
		},
		write: func(w *writer, j *job) value {
			if j.Run == nil {
				return value{}
			}
			if v := k.write(w, j.Run); !v.equal(k.write(w, &cluster.RunRecord{})) {
				return v
			}
			return value{}
		},
	}
}
