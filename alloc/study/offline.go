package study

import (
	"cmp"
	"slices"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/cluster"
)

// mostOutages bounds the outages that are priced, as each takes a forecast.
const mostOutages = 5

func (o *Overview) priceOutages(state *cluster.State, options alloc.Options) error {
	if len(o.Outcomes) == 0 {
		return nil
	}
	groups := offlineGroups(state)
	for _, hosts := range groups[min(len(groups), mostOutages):] {
		o.Unpriced += len(hosts)
	}
	for _, hosts := range groups[:min(len(groups), mostOutages)] {
		outage, err := price(state, hosts, options)
		if err != nil {
			return err
		}
		o.Offline = append(o.Offline, outage)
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

// price forecasts the queue with and without some offline hosts.
func price(state *cluster.State, ids []cluster.HostID, options alloc.Options) (OfflineCost, error) {
	outage, resumed := OfflineCost{Hosts: ids}, state.Clone()
	hosts := make([]cluster.Host, len(ids))
	for i, id := range ids {
		hosts[i] = *state.Hardware().Host(id)
		hosts[i].State, hosts[i].Completing = cluster.HostOK, false
	}
	if _, err := sim.ApplyAll(resumed, []cluster.Change{cluster.PutHosts{Hosts: hosts}}); err != nil {
		return outage, err
	}
	shifts, _, err := explain.WhatIf(state.Clone(), resumed, options)
	for _, shift := range shifts {
		switch outage.Rough = outage.Rough || shift.Rough; {
		case shift.Before >= cluster.Forever:
			outage.Stuck++
		case shift.After < cluster.Forever:
			if outage.Saved += shift.Before - shift.After; shift.After < shift.Before {
				outage.Earlier++
			}
		}
	}
	return outage, err
}
