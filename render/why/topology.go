package why

import (
	"fmt"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render/internal/phrase"
	"github.com/whypend/whypend/trace"
)

// topology states that cause, from a trace.Scattered.
func (t wording) topology(r trace.Reason) string {
	text := t.say("enough {hosts} have room, but it needs %s %s, and ", t.amount(cluster.LimitHosts, r.Need, false), phrase.Together(r.By, r.Max))
	if r.Free < r.Need {
		text += fmt.Sprintf("only %d of them %s that way", r.Free, forCount(r.Free, "lies", "lie"))
	} else {
		text += "those that lie that way will not do"
	}
	if r.By == "switches" {
		text += t.say("; it takes any {hosts} %s", t.at(r.Until))
	}
	return text
}

func (t wording) impossibleTopology(r trace.Reason) string {
	hosts := t.amount(cluster.LimitHosts, r.Need, false)
	switch {
	case r.By == "segment" && r.Need%r.Max != 0:
		return fmt.Sprintf("its %s do not divide into segments of %d", hosts, r.Max)
	case r.Free >= r.Need:
		return t.say("its {hosts} must lie %s, and those that it needs do not", phrase.Together(r.By, r.Max))
	}
	return fmt.Sprintf("it needs %s %s, and of those that suit it at most %d %s that way", hosts, phrase.Together(r.By, r.Max), r.Free, forCount(r.Free, "lies", "lie"))
}

// topologyStage is the last row of the funnel, where the topology is in the way.
func (t wording) topologyStage(o explain.Obstacle) []stageView {
	if len(o.Reasons) == 0 || o.Reasons[0].Kind != trace.Scattered || o.Fit.Jointly {
		return nil
	}
	r, last := o.Reasons[0], o.Fit.Funnel[len(o.Fit.Funnel)-1]
	hosts := min(int(r.Free), last.Together)
	return []stageView{{forCount(hosts, "lies ", "lie ") + phrase.Together(r.By, r.Max), hosts, hosts}}
}
