package rule

import (
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// Claims is the hosts that a decision has taken so far, and those that it keeps
// for a later member or position. A job has each host only once.
type Claims struct {
	List []cluster.Claim
	// Member is the member of a compound that is being placed, from 1; else 0.
	Member int16

	marks []mark // by host
	kept  []cluster.HostID
}

// A mark says who has a host. Positions and members count from 1; 0 is none.
type mark struct {
	position, keptPosition int32
	member, keptMember     int16
}

// Taken reports whether a host is claimed, or kept for another member or for a
// position other than this one. Position 0 is any.
func (c *Claims) Taken(host cluster.HostID, position int) bool {
	m := &c.marks[host]
	return m.position != 0 || m.keptMember != 0 && m.keptMember != c.Member ||
		position != 0 && m.keptPosition != 0 && int(m.keptPosition) != position
}

// Add claims a host for a position of the member in hand.
func (c *Claims) Add(p *request.Part, host cluster.HostID, position int, at *cluster.Position) {
	c.marks[host].position, c.marks[host].member = int32(position), c.Member
	c.List = append(c.List, cluster.Claim{Part: p.Part, Host: host, Position: *at})
}

// Truncate gives up all claims but the first so many.
func (c *Claims) Truncate(keep int) {
	for i := keep; i < len(c.List); i++ {
		c.marks[c.List[i].Host].position = 0
	}
	c.List = c.List[:keep]
}

// Position returns the position that has claimed a host for the member in hand, or 0.
func (c *Claims) Position(host cluster.HostID) int {
	if c.marks[host].member != c.Member {
		return 0
	}
	return int(c.marks[host].position)
}

// KeepForPosition keeps a host for one position; 0 lets it go.
func (c *Claims) KeepForPosition(host cluster.HostID, position int) {
	c.marks[host].keptPosition = int32(position)
}

// KeepForMembers keeps each claimed host for the member that has it, until StopKeeping.
func (c *Claims) KeepForMembers() {
	for i := range c.List {
		host := c.List[i].Host
		c.marks[host].keptMember, c.kept = c.marks[host].member, append(c.kept, host)
	}
}

// StopKeeping undoes KeepForMembers.
func (c *Claims) StopKeeping() {
	for _, host := range c.kept {
		c.marks[host].keptMember = 0
	}
	c.kept = c.kept[:0]
}

// refusal returns the refusal of a host that is Taken. Its Need is the position that has the host.
func (c *Claims) refusal(host cluster.HostID) Refusal {
	m := c.marks[host]
	key := RefusalKey{trace.Claimed, byClaim, int32(m.member), 0}
	if m.position == 0 {
		key.rule, key.index = byKeeping, int32(m.keptMember)
	}
	return Refusal{Key: key, Need: int64(max(m.position, m.keptPosition))}
}

func (c *Claims) reason(refusal Refusal) trace.Reason {
	reason := trace.Reason{Kind: trace.ClaimedBy, Need: refusal.Need}
	if refusal.Key.rule == byKeeping {
		reason.Kind = trace.KeptFor
	}
	if int16(refusal.Key.index) != c.Member {
		reason.Max = int64(refusal.Key.index)
	}
	return reason
}

// least returns the least that the job would hold of a resource: what it has claimed, and what it still wants.
func (c *Claims) least(want Want, r cluster.ResourceID) (total int64) {
	for i := 0; i < len(c.List); {
		part, tasks, hosts := c.List[i].Part, 0, 0
		need := request.NeedIndex(part.Needs, r)
		for ; i < len(c.List) && c.List[i].Part == part; i++ {
			claim := &c.List[i]
			tasks, hosts = tasks+claim.Tasks, hosts+1
			if need >= 0 {
				total += part.Amount(&part.Needs[need], claim.Host, &claim.Position, part.SlotsTaken(claim.Host, claim.Tasks))
			}
		}
		if shared := request.NeedIndex(part.Shared, r); shared >= 0 {
			total += part.Least(&part.Shared[shared], tasks, hosts)
		}
	}
	p := want.Part
	for _, needs := range [...][]cluster.Need{p.Needs, p.Shared} {
		if i := request.NeedIndex(needs, r); i >= 0 && want.Tasks > 0 {
			total += max(p.Least(&needs[i], want.Tasks, want.Hosts), p.LeastOnWholeHosts(r)*int64(min(want.Hosts, p.Selection.Count)))
		}
	}
	return total
}
