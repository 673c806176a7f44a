package room

import (
	"fmt"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render/internal/phrase"
	"github.com/whypend/whypend/render/why/internal/wording"
	"github.com/whypend/whypend/trace"
)

// topology states the cause Topology, from a reason of the kind trace.Scattered.
func topology(site wording.Site, r trace.Reason) string {
	text := site.Say("enough {hosts} have room, but it needs %s %s, and ", site.Amount(cluster.LimitHosts, r.Need, false), phrase.Together(r.By, r.Max))
	if r.Free < r.Need {
		text += fmt.Sprintf("only %d of them %s that way", r.Free, wording.ForCount(r.Free, "lies", "lie"))
	} else {
		text += "those that lie that way will not do"
	}
	if r.By == "switches" {
		text += site.Say("; it takes any {hosts} %s", site.At(r.Until))
	}
	return text
}

func impossibleTopology(site wording.Site, r trace.Reason) string {
	hosts := site.Amount(cluster.LimitHosts, r.Need, false)
	switch {
	case r.By == "segment" && r.Need%r.Max != 0:
		return fmt.Sprintf("its %s do not divide into segments of %d", hosts, r.Max)
	case r.Free >= r.Need:
		return site.Say("its {hosts} must lie %s, and those that it needs do not", phrase.Together(r.By, r.Max))
	}
	return fmt.Sprintf("it needs %s %s, and of those that suit it at most %d %s that way", hosts, phrase.Together(r.By, r.Max), r.Free, wording.ForCount(r.Free, "lies", "lie"))
}

// topologyStage is the last row of the funnel, where the topology is in the way.
func topologyStage(o explain.Obstacle) []Stage {
	if len(o.Reasons) == 0 || o.Reasons[0].Kind != trace.Scattered || o.Fit.Jointly {
		return nil
	}
	r, last := o.Reasons[0], o.Fit.Funnel[len(o.Fit.Funnel)-1]
	hosts := min(int(r.Free), last.Together)
	return []Stage{{wording.ForCount(hosts, "lies ", "lie ") + phrase.Together(r.By, r.Max), hosts, hosts}}
}
