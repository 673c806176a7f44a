package avail

import "github.com/whypend/whypend/cluster"

// firstFree returns the first time, now or at a deadline, at which a host has so much of each need free; or Forever.
func (r *Releases) firstFree(needs []cluster.Need, amounts []int64, host cluster.HostID) int64 {
	if r.byHost == nil || len(r.byHost[host].free) == 0 {
		r.freeAt(host, r.state.Now()) // fills it in
	}
	f, width, ended := &r.byHost[host], len(r.state.Hardware().Resources()), 0
	// What is free only grows from one deadline to the next, so each need carries on from the last.
	for i := range needs {
		for amounts[i] > 0 && f.free[ended*width+int(needs[i].Resource)] < amounts[i] {
			if ended == len(f.deadlines) {
				return cluster.Forever
			}
			ended++
		}
	}
	if ended == 0 {
		return r.state.Now()
	}
	return max(r.state.Now(), f.deadlines[ended-1])
}
