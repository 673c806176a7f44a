package scenarios

import (
	"strings"

	"github.com/whypend/whypend/cluster"
)

var policyKeys = newTable("policy", cluster.Policy{}, append([]key[cluster.Policy]{
	field("order", "The order of the pending queue.", choice[cluster.Order](cluster.OrderNames()...),
		func(p *cluster.Policy) *cluster.Order { return &p.Order }),
	field("backfill", "What a session does about a job that finds no room.", choice[cluster.Backfill](cluster.BackfillNames()...),
		func(p *cluster.Policy) *cluster.Backfill { return &p.Backfill }),
	field("pick", "The order in which hosts are scanned.", choice[cluster.Pick](cluster.PickNames()...),
		func(p *cluster.Policy) *cluster.Pick { return &p.Pick }),
	field("preempt", "Whom a job may preempt. requeue and queue: those of lower queues; qos: those that its QOS lists.", choice[cluster.Preempt](cluster.PreemptNames()...),
		func(p *cluster.Policy) *cluster.Preempt { return &p.Preempt }),
	field("keep", "What a promise holds.", choice[cluster.Keep](cluster.KeepNames()...),
		func(p *cluster.Policy) *cluster.Keep { return &p.Keep }),
	field("depth", "The most promises in a session, or all. Default 1000.", depthCodec,
		func(p *cluster.Policy) *int { return &p.Depth }),
	field("window", "No start is promised that is further off than this. Default: any.", lengthCodec,
		func(p *cluster.Policy) *int64 { return &p.Window }),
	field("plans", "Which release of Slurm's backfill it plans like, under conservative, keep: hosts and pick: slurm.", choice[cluster.Plans](cluster.PlansNames()...),
		func(p *cluster.Policy) *cluster.Plans { return &p.Plans }),
	field("half_life", "How soon fair-share usage halves. Default 7d.", lengthCodec,
		func(p *cluster.Policy) *int64 { return &p.HalfLife }),
}, priorityKeys...)...)

var depthCodec = scalar("a number or all", func(_ *reader, text string) (int, error) {
	if strings.EqualFold(text, "all") {
		return cluster.DepthAll, nil
	}
	depth, err := parseWhole(text, 1, cluster.DepthAll)
	return int(depth), err
}, func(depth int) value {
	switch {
	case depth == 0:
		return numberValue(cluster.DefaultDepth)
	case depth >= cluster.DepthAll:
		return textValue("all")
	}
	return numberValue(int64(depth))
})

var preemptModeCodec = choice[cluster.PreemptMode](cluster.PreemptModeNames()...)

var preemptionKeys = newTable("preemption", cluster.Preemption{},
	field("mode", "What happens to a preempted job whose queue or QOS does not say. Default requeue.", preemptModeCodec,
		func(p *cluster.Preemption) *cluster.PreemptMode { return &p.Mode }),
	field("exempt", "How long a job is safe after it starts, where its queue and QOS do not say.", lengthCodec,
		func(p *cluster.Preemption) *int64 { return &p.Exempt }),
	field("requeue_delay", "How long a requeued job must wait before it starts again.", lengthCodec,
		func(p *cluster.Preemption) *int64 { return &p.RequeueDelay }),
	field("order", "Which victims are tried first.", either("lowest", "youngest"),
		func(p *cluster.Preemption) *bool { return &p.YoungestFirst }),
	field("no_requeue", "sbatch's default is --no-requeue.", flagCodec,
		func(p *cluster.Preemption) *bool { return &p.NoRequeue }),
)

var preemptibleKeys = newTable("preempted", cluster.Preemptible{},
	field("mode", "What happens to a preempted job; off keeps it safe.", preemptModeCodec,
		func(p *cluster.Preemptible) *cluster.PreemptMode { return &p.Mode }),
	field("grace", "How long a job runs on after it is given notice.", lengthCodec,
		func(p *cluster.Preemptible) *int64 { return &p.Grace }),
	field("exempt", "How long a job is safe after it starts.", optional(exemptCodec),
		func(p *cluster.Preemptible) **int64 { return &p.Exempt }),
)

// exemptCodec spells out 0, which overrides the site's time.
var exemptCodec = scalar("a duration, as in 90m", parseLength, func(seconds int64) value {
	if seconds == 0 {
		return textValue("0s")
	}
	return spellLength(seconds)
})
