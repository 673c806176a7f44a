package scenarios

import (
	"math"

	"github.com/whypend/whypend/cluster"
)

var accountKeys = newTable("account", cluster.Account{},
	field("name", "The account's name.", nameCodec,
		func(a *cluster.Account) *string { return &a.Name }).identity(),
	field("parent", "The account above it.", nameCodec,
		func(a *cluster.Account) *string { return &a.Parent }),
	field("shares", "Its fair-share weight. Default 1.", sharesCodec,
		func(a *cluster.Account) *int64 { return &a.Shares }),
	field("share_kind", "With parent, those below it count as its parent's own; with none, it comes last.", shareKindCodec,
		func(a *cluster.Account) *cluster.ShareKind { return &a.ShareKind }),
	field("users", "Who may charge jobs to it.", namesCodec,
		func(a *cluster.Account) *cluster.Names { return &a.Users }),
)

var userKeys = newTable("user", cluster.User{},
	field("name", "The user's name. Users need not be declared.", nameCodec,
		func(u *cluster.User) *string { return &u.Name }).identity(),
	field("account", "The account of a job that names none.", nameCodec,
		func(u *cluster.User) *string { return &u.Account }),
	field("qos", "The QOS of a job that names none.", nameCodec,
		func(u *cluster.User) *string { return &u.QOS }),
	field("shares", "The user's fair-share weight. Default 1.", sharesCodec,
		func(u *cluster.User) *int64 { return &u.Shares }),
)

var memberKeys = newTable("member", cluster.Member{},
	field("user", "The user.", nameCodec,
		func(m *cluster.Member) *string { return &m.User }).identity(),
	field("account", "The account.", nameCodec,
		func(m *cluster.Member) *string { return &m.Account }),
	field("shares", "The user's fair-share weight in this account. Default: the user's shares.", sharesCodec,
		func(m *cluster.Member) *int64 { return &m.Shares }),
	field("share_kind", "With parent, the member stands or falls with the account; with none, it comes last.", shareKindCodec,
		func(m *cluster.Member) *cluster.ShareKind { return &m.ShareKind }),
	field("priority", "What weight_assoc weighs.", weightCodec,
		func(m *cluster.Member) *int64 { return &m.Priority }),
)

var shareKindCodec = choice[cluster.ShareKind](cluster.ShareKindNames()...)

var associationKeys = newTable("association", cluster.Association{},
	field("users", "Whom it is for. Default: everyone.", namesCodec,
		func(a *cluster.Association) *cluster.Names { return &a.Users }),
	field("account", "The account that it is for. Default: any.", nameCodec,
		func(a *cluster.Association) *string { return &a.Account }),
	field("queue", "The queue that it is for. Default: any.", nameCodec,
		func(a *cluster.Association) *string { return &a.Queue }),
	field("qos", "The QOS that they may name. Default: any.", namesCodec,
		func(a *cluster.Association) *cluster.Names { return &a.QOS }),
	field("default_qos", "The QOS of a job that names none.", nameCodec,
		func(a *cluster.Association) *string { return &a.DefaultQOS }),
)

var qosKeys = newTable("QOS", cluster.QOS{},
	field("name", "The name of the QOS. Its bounds are limits that name it.", nameCodec,
		func(q *cluster.QOS) *string { return &q.Name }).identity(),
	field("priority", "Its priority among the QOS.", priorityCodec,
		func(q *cluster.QOS) *int64 { return &q.Priority }),
	field("preempts", "Under preempt: qos, the QOS whose jobs its own may preempt.", words(nameCodec, ","),
		func(q *cluster.QOS) *[]string { return &q.Preempts }),
	field("preempted", "Under preempt: qos, how its jobs are preempted.", preemptibleKeys.record(),
		func(q *cluster.QOS) *cluster.Preemptible { return &q.Preempted }),
	field("behind", "Under preempt: qos, its pending jobs stand behind those of every QOS with a lower value. Default 0.", whole[int](0, cluster.MaxBehind),
		func(q *cluster.QOS) *int { return &q.Behind }),
	field("lifts_max_time", "Its jobs are not held to their queue's max_time.", flagCodec,
		func(q *cluster.QOS) *bool { return &q.LiftsMaxTime }),
	field("lifts_max_hosts", "Its jobs are not held to their queue's max_hosts.", flagCodec,
		func(q *cluster.QOS) *bool { return &q.LiftsMaxHosts }),
	field("lifts_min_hosts", "Its jobs are not held to their queue's min_hosts.", flagCodec,
		func(q *cluster.QOS) *bool { return &q.LiftsMinHosts }),
	field("deny_on_limit", "sbatch refuses a job that a limit would never let start.", flagCodec,
		func(q *cluster.QOS) *bool { return &q.DenyOnLimit }),
	field("usage_factor", "Multiplies the minutes that its jobs are charged. Default 1.", optional(usageFactorCodec),
		func(q *cluster.QOS) **float64 { return &q.UsageFactor }),
)

var usageFactorCodec = scalar("a factor, as in 0.5",
	func(_ *reader, text string) (float64, error) { return parseDecimal(text, math.MaxInt32) },
	func(factor float64) value { return textValue(spellDecimal(factor)) })

var usageKeys = newTable("usage", cluster.PastUsage{},
	field("user", "Who ran the jobs.", nameCodec,
		func(u *cluster.PastUsage) *string { return &u.User }),
	field("account", "The account that they were charged to.", nameCodec,
		func(u *cluster.PastUsage) *string { return &u.Account }),
	field("slot_seconds", "What ended jobs have charged.", totalCodec,
		func(u *cluster.PastUsage) *int64 { return &u.Amount }),
	field("at", "The time from which it decays. Default now.", momentCodec,
		func(u *cluster.PastUsage) *int64 { return &u.At }),
)
