package scenarios

import "github.com/whypend/whypend/cluster"

var (
	weightCodec = whole[int64](0, cluster.MaxPoints)
	pointsCodec = whole[int64](-cluster.MaxPoints, cluster.MaxPoints)

	factorCodec = scalar("a number from 0 to 1",
		func(_ *reader, text string) (float64, error) { return parseDecimal(text, 1) },
		func(factor float64) value { return literal(spellDecimal(factor)) })
)

// priorityKeys are the policy's keys for multifactor priority and for backfill's bounds.
var priorityKeys = []key[cluster.Policy]{
	field("weight_age", "Under order: priority, the points for having waited max_age.", weightCodec,
		func(p *cluster.Policy) *int64 { return &p.Weights.Age }),
	field("weight_fairshare", "The points for the user who stands best under fair share.", weightCodec,
		func(p *cluster.Policy) *int64 { return &p.Weights.FairShare }),
	field("weight_size", "The points for a job as large as the cluster.", weightCodec,
		func(p *cluster.Policy) *int64 { return &p.Weights.Size }),
	field("weight_partition", "The points for the queue with the highest job_factor.", weightCodec,
		func(p *cluster.Policy) *int64 { return &p.Weights.Queue }),
	field("weight_qos", "The points for the QOS with the highest priority.", weightCodec,
		func(p *cluster.Policy) *int64 { return &p.Weights.QOS }),
	field("weight_assoc", "The points for the member with the highest priority.", weightCodec,
		func(p *cluster.Policy) *int64 { return &p.Weights.Assoc }),
	field("weight_tres", "By resource, the points for asking for all that the queue has of it.", optional(weightsCodec),
		func(p *cluster.Policy) **[]cluster.Weight { return &p.Weights.TRES }),
	field("max_age", "The wait that earns all of weight_age. Default 7d.", boundCodec,
		func(p *cluster.Policy) *int64 { return &p.Weights.MaxAge }),
	field("calc_period", "The least time between two calculations of priorities. Default 5m.", boundCodec,
		func(p *cluster.Policy) *int64 { return &p.Weights.Period }),
	field("fair_share", "How shares and usage give a factor; fixed keeps those under ranked.", choice[cluster.ShareAlgorithm](cluster.ShareAlgorithmNames()...),
		func(p *cluster.Policy) *cluster.ShareAlgorithm { return &p.Weights.Algorithm }),
	field("favor_small", "Small jobs get the points for size.", flagCodec,
		func(p *cluster.Policy) *bool { return &p.Weights.FavorSmall }),
	field("size_per_time", "A job's size is divided by the minutes of its time limit.", flagCodec,
		func(p *cluster.Policy) *bool { return &p.Weights.SizePerTime }),
	field("accrue_always", "A job gains age even while it is held or waits for another.", flagCodec,
		func(p *cluster.Policy) *bool { return &p.Weights.AccrueAlways }),
	field("raw_partition", "A queue's job_factor is not divided by the highest.", flagCodec,
		func(p *cluster.Policy) *bool { return &p.Weights.RawQueue }),
	field("raw_qos", "The priority of a QOS is not divided by the highest.", flagCodec,
		func(p *cluster.Policy) *bool { return &p.Weights.RawQOS }),
	field("raw_assoc", "A member's priority is not divided by the highest.", flagCodec,
		func(p *cluster.Policy) *bool { return &p.Weights.RawAssoc }),
	field("raw_tres", "What a job asks for is not divided by what its queue has.", flagCodec,
		func(p *cluster.Policy) *bool { return &p.Weights.RawTRES }),
	field("bf_max_job_user", "Backfill looks at only so many waiting jobs of a user. Default: all.", countCodec,
		func(p *cluster.Policy) *int { return &p.Bounds.PerUser }),
	field("bf_max_job_part", "The same for a queue.", countCodec,
		func(p *cluster.Policy) *int { return &p.Bounds.PerQueue }),
	field("bf_max_job_user_part", "The same for a user in a queue.", countCodec,
		func(p *cluster.Policy) *int { return &p.Bounds.PerUserInQueue }),
	field("bf_max_job_assoc", "The same for a user in an account.", countCodec,
		func(p *cluster.Policy) *int { return &p.Bounds.PerAssoc }),
	field("bf_min_age_reserve", "A job gets no promise until it has been eligible for so long.", boundCodec,
		func(p *cluster.Policy) *int64 { return &p.Bounds.MinAge }),
	field("bf_min_prio_reserve", "A job of a lower priority gets no promise.", weightCodec,
		func(p *cluster.Policy) *int64 { return &p.Bounds.MinPriority }),
}

var rankedKeys = newTable("ranked", cluster.Ranked{},
	field("at", "When priorities were last worked out. Default now.", momentCodec,
		func(r *cluster.Ranked) *int64 { return &r.At }),
	field("charged", "The usage includes what running jobs had used by this time. Default now.", momentCodec,
		func(r *cluster.Ranked) *int64 { return &r.Charged }),
	field("factors", "The fair-share factors that came of it.", shareFactorKeys.list(nil),
		func(r *cluster.Ranked) *[]cluster.ShareFactor { return &r.Factors }),
)

// rankedCodec writes even a Ranked that has only defaults, since having none means something else.
var rankedCodec = codec[*cluster.Ranked]{
	read: optional(rankedKeys.record()).read,
	write: func(w *writer, ranked *cluster.Ranked) value {
		if ranked == nil {
			return value{}
		}
		entries := rankedKeys.record().write(w, *ranked).items
		if len(entries) == 0 {
			entries = []value{numberValue(0).under("charged")}
		}
		return collection(mapKind, entries)
	},
	schema: rankedKeys.schema,
}

var shareFactorKeys = newTable("factor", cluster.ShareFactor{},
	field("user", "The user.", nameCodec,
		func(f *cluster.ShareFactor) *string { return &f.User }).identity(),
	field("account", "The account.", nameCodec,
		func(f *cluster.ShareFactor) *string { return &f.Account }),
	field("factor", "From 0 to 1.", factorCodec,
		func(f *cluster.ShareFactor) *float64 { return &f.Factor }),
)

var pointKeys = newTable("points", cluster.Points{},
	field("age", "For its wait.", pointsCodec, func(p *cluster.Points) *int64 { return &p.Age }),
	field("fairshare", "For fair share.", pointsCodec, func(p *cluster.Points) *int64 { return &p.FairShare }),
	field("size", "For its size.", pointsCodec, func(p *cluster.Points) *int64 { return &p.Size }),
	field("partition", "For its queue.", pointsCodec, func(p *cluster.Points) *int64 { return &p.Queue }),
	field("qos", "For its QOS.", pointsCodec, func(p *cluster.Points) *int64 { return &p.QOS }),
	field("assoc", "For its user in its account.", pointsCodec, func(p *cluster.Points) *int64 { return &p.Assoc }),
	field("tres", "For the resources that it asks for.", pointsCodec, func(p *cluster.Points) *int64 { return &p.TRES }),
	field("site", "From the site's own rules.", pointsCodec, func(p *cluster.Points) *int64 { return &p.Site }),
	field("nice", "Taken off.", pointsCodec, func(p *cluster.Points) *int64 { return &p.Nice }),
)
