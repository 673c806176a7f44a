package scenarios

import (
	"math"
	"strconv"

	"github.com/whypend/whypend/cluster"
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

var usageFactorCodec = scalar("a factor, as in 0.5", func(_ *reader, text string) (float64, error) {
	factor, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(factor) || factor < 0 || factor > math.MaxInt32 {
		return 0, errMalformed
	}
	return factor, nil
}, func(factor float64) value { return textValue(strconv.FormatFloat(factor, 'f', -1, 64)) })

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

var budgetKeys = newTable("budget", cluster.Budget{},
	field("minutes", "The most of each amount times the minutes that it is held.", limitAmounts,
		func(b *cluster.Budget) *[]cluster.Amount { return &b.Minutes }),
	field("spent", "What has been used of them.", limitAmounts,
		func(b *cluster.Budget) *[]cluster.Amount { return &b.Spent }),
	field("at", "When that was counted. Jobs are charged from then on. Default now.", momentCodec,
		func(b *cluster.Budget) *int64 { return &b.At }),
	field("half_life", "How soon what is spent halves. Default: never.", boundCodec,
		func(b *cluster.Budget) *int64 { return &b.HalfLife }),
	field("resets", "When what is spent goes back to nothing. Default: never.", momentCodec,
		func(b *cluster.Budget) *int64 { return &b.Resets }),
	field("overdraws", "Any job may start while something is left.", flagCodec,
		func(b *cluster.Budget) *bool { return &b.Overdraws }),
)

var limitSourceKeys = newTable("source", cluster.LimitSource{},
	field("kind", "The kind of record.", choice[cluster.SourceKind](cluster.SourceNames()...),
		func(s *cluster.LimitSource) *cluster.SourceKind { return &s.Kind }),
	field("name", "The name of the QOS, or else of the account.", nameCodec,
		func(s *cluster.LimitSource) *string { return &s.Name }),
)
