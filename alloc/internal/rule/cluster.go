package rule

import (
	"github.com/whypend/whypend/alloc/internal/avail"
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// A Want is a part at some size, which would come on top of the trial's claims.
// With no tasks, only the claims count, and they count exactly.
type Want struct {
	Part         *request.Part
	Tasks, Hosts int
}

// Smallest returns a part at its smallest size.
func Smallest(p *request.Part) Want {
	hosts, _ := p.Hosts(p.Min)
	return Want{p, p.Min, hosts}
}

// A Row is one line of the cluster-wide check.
type Row struct {
	trace.Reason
	// Promised says that enough is free now, and only a promise is in the way.
	Promised bool
}

// Met reports whether the row lets the job through.
func (r *Row) Met() bool { return r.Need <= r.Free }

type rows struct {
	list       []Row
	metOnesToo bool
}

// wanted reports whether a row with these amounts is to be made.
func (r *rows) wanted(need, free int64) bool { return need > free || r.metOnesToo }

func (t *Trial) addRow(row Row) { t.rows.list = append(t.rows.list, row) }

// Unmet returns the rows of the cluster-wide check that rule a size out. They last until the next check.
func (t *Trial) Unmet(want Want) []Row {
	t.rows = rows{list: t.rows.list[:0]}
	for _, rule := range t.clusterRules {
		before := len(t.rows.list)
		rule.check(t, want)
		if len(t.rows.list) > before {
			t.Read |= rule.reads
		}
	}
	return t.rows.list
}

// Rows returns every row of the cluster-wide check. They last until the next check.
func (t *Trial) Rows(want Want) []Row {
	t.rows = rows{list: t.rows.list[:0], metOnesToo: true}
	for _, rule := range t.clusterRules {
		rule.check(t, want)
	}
	return t.rows.list
}

// sharedRule gives a job no more of a shared resource than the cluster has left.
func sharedRule() clusterRule {
	return clusterRule{
		reads: request.ReadsTime,
		bears: func(t *Trial) bool { return t.Queue.Shared && !t.Assume.Has(avail.NoShared) },
		check: func(t *Trial, want Want) {
			for _, need := range want.Part.Shared {
				if row := t.clusterRow(need.Resource, t.Claims.least(want, need.Resource)); t.rows.wanted(row.Need, row.Free) {
					t.addRow(row)
				}
			}
		},
	}
}

// promisedSlotsRule keeps slots for promises that pin no hosts.
func promisedSlotsRule() clusterRule {
	return clusterRule{
		reads: request.ReadsTime,
		bears: func(t *Trial) bool { return t.View.SlotsPromised() },
		check: func(t *Trial, want Want) {
			if row := t.clusterRow(cluster.Slots, int64(want.Tasks)); row.Kind == trace.Promised {
				t.addRow(row)
			}
		},
	}
}

// clusterRow compares a need with what the whole cluster has free during the window.
func (t *Trial) clusterRow(r cluster.ResourceID, need int64) Row {
	least, now := t.View.ClusterFree(r)
	row := Row{t.about(trace.Short, r, Refusal{Need: need, Free: least}), least < need && need <= now}
	row.Max = t.hardware.Resources()[r].Total
	if !row.Promised {
		return row
	}
	if keeper, found := t.View.Keeper(r); found {
		row.Kind, row.By, row.At = trace.Promised, t.state.Job(keeper.Job).ID().String(), keeper.Start
	}
	return row
}
