package scenarios

import (
	"github.com/whypend/whypend/cluster"
)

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
