package study

import (
	"cmp"
	"slices"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/internal/forecast"
	"github.com/whypend/whypend/cluster"
)

// mostOutages bounds the outages that are priced, as each takes a forecast.
const mostOutages = 5

func (o *Overview) priceOutages(state *cluster.State, options alloc.Options) error {
	groups := offlineGroups(state)
	if len(o.Outcomes) == 0 || len(groups) == 0 {
		return nil
	}
	for _, hosts := range groups[min(len(groups), mostOutages):] {
		o.Unpriced += len(hosts)
	}
	groups = groups[:min(len(groups), mostOutages)]
	resumed := make([]*cluster.State, len(groups))
	for i, hosts := range groups {
		resumed[i] = state.Clone()
		if err := resume(resumed[i], hosts); err != nil {
			return err
		}
	}
	pairs, err := forecast.Compare(state, resumed, options)
	if err != nil {
		return err
	}
	for i, hosts := range groups {
		o.Offline = append(o.Offline, price(hosts, &pairs[i]))
	}
	slices.SortStableFunc(o.Offline, func(a, b OfflineCost) int { return cmp.Or(b.Stuck-a.Stuck, cmp.Compare(b.Saved, a.Saved)) })
	return nil
}

// offlineGroups returns a few offline hosts one by one. More are grouped by their reason, the largest group first.
func offlineGroups(state *cluster.State) (groups [][]cluster.HostID) {
	w := state.Hardware()
	offline, byReason := w.Present().Difference(w.Up()), map[string]int{}
	grouped := offline.Count() > mostOutages
	for id := range offline.EachSet() {
		host := w.Host(cluster.HostID(id))
		key := host.Name
		if grouped {
			key = host.Reason
		}
		if _, known := byReason[key]; !known {
			byReason[key], groups = len(groups), append(groups, nil)
		}
		groups[byReason[key]] = append(groups[byReason[key]], cluster.HostID(id))
	}
	slices.SortStableFunc(groups, func(a, b []cluster.HostID) int { return len(b) - len(a) })
	return groups
}

// resume puts some hosts back in service.
func resume(state *cluster.State, ids []cluster.HostID) error {
	hosts := make([]cluster.Host, len(ids))
	for i, id := range ids {
		hosts[i] = *state.Hardware().Host(id)
		hosts[i].State, hosts[i].Completing = cluster.HostOK, false
	}
	_, err := state.Apply(cluster.PutHosts{Hosts: hosts})
	return err
}

// price sums up how the starts differ once some hosts are back.
func price(hosts []cluster.HostID, pair *forecast.Pair) OfflineCost {
	cost := OfflineCost{Hosts: hosts}
	for ref := range cluster.Ref(pair.Before.State.Len()) {
		before, after, rough := pair.Starts(ref)
		if before == after {
			continue
		}
		cost.Rough = cost.Rough || rough
		switch {
		case before >= cluster.Forever:
			cost.Stuck++
		case after < cluster.Forever:
			cost.Saved += before - after
			if after < before {
				cost.Earlier++
			}
		}
	}
	return cost
}
