package alloc

import (
	"slices"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
)

// hostNames names sets of hosts as hostlists that fit on a line.
type hostNames struct {
	hardware *cluster.Hardware
	follows  []knowledge // by host: does its name continue the range of the one before?
}

func (n *hostNames) ofClaims(claims []cluster.Claim) string {
	hosts := make([]cluster.HostID, len(claims))
	for i := range claims {
		hosts[i] = claims[i].Host
	}
	return n.of(hosts)
}

// of names some hosts, which it sorts in place. Past a few ranges the list ends in "...".
func (n *hostNames) of(hosts []cluster.HostID) string {
	const shown = 8
	if !slices.IsSorted(hosts) {
		slices.Sort(hosts)
	}
	var runs []hostlist.Run
	for i, host := range hosts {
		name := n.hardware.Host(host).Name
		switch {
		case i > 0 && hosts[i-1]+1 == host && n.followsPrevious(host):
			runs[len(runs)-1].Last = name
		case len(runs) == shown:
			return hostlist.FoldRuns(runs) + ",..."
		default:
			runs = append(runs, hostlist.Run{First: name, Last: name})
		}
	}
	return hostlist.FoldRuns(runs)
}

func (n *hostNames) followsPrevious(host cluster.HostID) bool {
	if n.follows == nil {
		n.follows = make([]knowledge, n.hardware.Len())
	}
	if n.follows[host] == unknown {
		n.follows[host] = knowing(hostlist.Follows(n.hardware.Host(host-1).Name, n.hardware.Host(host).Name))
	}
	return n.follows[host] == yes
}
