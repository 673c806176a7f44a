package alloc

import (
	"slices"
)

// A stretch is offers from hosts that are listed one after another and weigh the same.
type stretch struct {
	offers   []offer
	weight   int
	tasks    int
	required bool
}

// rankAsSlurm ranks the hosts that Slurm's select/cons_tres would choose with no
// topology, so that the scan meets them first. The offers are as listed.
//
// Slurm takes stretches: the lightest, and of those the smallest that holds
// what is left of the job, else the largest. Within one it goes in order,
// unless one host is all that it lacks, when it takes the tightest fit.
func (t *attempt) rankAsSlurm(p *part, offers []offer) {
	tasks := p.Max
	hosts, _ := p.Hosts(p.Max)
	worth := func(o offer) int {
		if p.Span.Tile > 0 {
			return min(int(o.tasks), p.Span.Tile)
		}
		return int(o.tasks) / p.Block * p.Block
	}
	rank := int32(len(offers))
	take := func(o offer) {
		t.marks[o.host].rank, t.ranked = rank, append(t.ranked, o.host)
		rank, hosts, tasks = rank-1, hosts-1, tasks-worth(o)
	}
	stretches := t.stretches(p, offers, worth)
	for _, o := range offers {
		if p.required != nil && p.required.Test(uint(o.host)) {
			take(o)
		}
	}
	for len(stretches) > 0 && (hosts > 0 || tasks > 0) {
		best := bestStretch(stretches, tasks, hosts)
		chosen := stretches[best].offers
		stretches = slices.Delete(stretches, best, best+1)
		if tightest := t.tightest(chosen, tasks, worth); hosts <= 1 && tightest >= 0 {
			chosen = chosen[tightest : tightest+1]
		}
		for _, o := range chosen {
			if t.marks[o.host].rank == 0 && (hosts > 0 || tasks > 0) {
				take(o)
			}
		}
	}
}

func (t *attempt) stretches(p *part, offers []offer, worth func(offer) int) []stretch {
	stretches := t.stretchBuffer[:0]
	for i, o := range offers {
		weight := t.hardware.Host(o.host).Weight
		if i == 0 || offers[i-1].host+1 != o.host || stretches[len(stretches)-1].weight != weight {
			stretches = append(stretches, stretch{offers: offers[i:i], weight: weight})
		}
		last := &stretches[len(stretches)-1]
		last.offers, last.tasks = last.offers[:len(last.offers)+1], last.tasks+worth(o)
		last.required = last.required || p.required != nil && p.required.Test(uint(o.host))
	}
	t.stretchBuffer = stretches
	return stretches
}

func bestStretch(stretches []stretch, tasks, hosts int) (best int) {
	enough := func(s *stretch) bool { return s.tasks >= tasks && len(s.offers) >= hosts }
	for i := 1; i < len(stretches); i++ {
		s, b := &stretches[i], &stretches[best]
		var better bool
		switch {
		case s.required != b.required:
			better = s.required
		case s.weight != b.weight:
			better = s.weight < b.weight
		case enough(s):
			better = !enough(b) || s.tasks < b.tasks
		default:
			better = !enough(b) && s.tasks > b.tasks
		}
		if better {
			best = i
		}
	}
	return best
}

// tightest returns the unranked offer that holds the tasks with the least to spare, or -1.
func (t *attempt) tightest(offers []offer, tasks int, worth func(offer) int) int {
	best := -1
	for i, o := range offers {
		if t.marks[o.host].rank == 0 && worth(o) >= tasks && (best < 0 || worth(o) < worth(offers[best])) {
			best = i
		}
	}
	return best
}

func (t *attempt) clearRanks() {
	for _, host := range t.ranked {
		t.marks[host].rank = 0
	}
	t.ranked = t.ranked[:0]
}
