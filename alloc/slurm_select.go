package alloc

import (
	"cmp"
	"slices"

	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
)

// A slurmChoice ranks the hosts that Slurm's select/cons_tres would choose with
// no topology, so that the scan meets them first.
//
// Slurm takes stretches of neighbouring hosts: the lightest, and of those the
// smallest that holds what is left of the job, else the largest. Within one it
// goes in order, unless it lacks only one host, when it takes the tightest fit.
type slurmChoice struct {
	ranks     []int32     // by host: the highest goes first; 0 is not chosen
	chosen    []candidate // by rank
	stretches []stretch

	part         *request.Part
	tasks, hosts int // that the job still lacks
}

// A stretch is candidates that are listed one after another and weigh the same.
type stretch struct {
	candidates []candidate
	weight     int
	tasks      int
	required   bool
}

func (s *slurmChoice) clear() {
	for _, c := range s.chosen {
		s.ranks[c.host] = 0
	}
	s.chosen = s.chosen[:0]
}

func (s *slurmChoice) compare(hardware *cluster.Hardware, a, b cluster.HostID) int {
	if s.ranks != nil && s.ranks[a] != s.ranks[b] {
		return cmp.Compare(s.ranks[b], s.ranks[a])
	}
	return cmp.Compare(hardware.Host(a).Weight, hardware.Host(b).Weight)
}

// choose ranks hosts among a part's candidates, which come as they are listed.
func (s *slurmChoice) choose(hardware *cluster.Hardware, p *request.Part, all []candidate) {
	if s.ranks == nil {
		s.ranks = make([]int32, hardware.Len())
	}
	s.part, s.tasks = p, p.Max
	s.hosts, _ = p.Hosts(p.Max)
	for i := 0; p.Required != nil && i < len(all); i++ {
		if p.Required.Test(uint(all[i].host)) {
			s.take(all[i])
		}
	}
	for stretches := s.findStretches(hardware, all); len(stretches) > 0 && s.lacksSome(); {
		best := s.bestOf(stretches)
		chosen := stretches[best].candidates
		stretches = slices.Delete(stretches, best, best+1)
		if tightest := s.tightest(chosen); s.hosts <= 1 && tightest >= 0 {
			chosen = chosen[tightest : tightest+1]
		}
		for _, c := range chosen {
			if s.ranks[c.host] == 0 && s.lacksSome() {
				s.take(c)
			}
		}
	}
}

func (s *slurmChoice) lacksSome() bool { return s.hosts > 0 || s.tasks > 0 }

// usable returns how many of a candidate's tasks the job can use.
func (s *slurmChoice) usable(c candidate) int {
	switch p := s.part; {
	case p.Span.Tile > 0:
		return min(int(c.tasks), p.Span.Tile)
	case p.Block > 1:
		return int(c.tasks) / p.Block * p.Block
	}
	return int(c.tasks)
}

func (s *slurmChoice) take(c candidate) {
	s.ranks[c.host], s.chosen = int32(len(s.ranks)-len(s.chosen)), append(s.chosen, c)
	s.hosts, s.tasks = s.hosts-1, s.tasks-s.usable(c)
}

func (s *slurmChoice) findStretches(hardware *cluster.Hardware, all []candidate) []stretch {
	s.stretches = s.stretches[:0]
	for i, c := range all {
		weight := hardware.Host(c.host).Weight
		if i == 0 || all[i-1].host+1 != c.host || s.stretches[len(s.stretches)-1].weight != weight {
			s.stretches = append(s.stretches, stretch{candidates: all[i:i], weight: weight})
		}
		last := &s.stretches[len(s.stretches)-1]
		last.candidates, last.tasks = last.candidates[:len(last.candidates)+1], last.tasks+s.usable(c)
		last.required = last.required || s.part.Required != nil && s.part.Required.Test(uint(c.host))
	}
	return s.stretches
}

func (s *slurmChoice) bestOf(stretches []stretch) (best int) {
	enough := func(of *stretch) bool { return of.tasks >= s.tasks && len(of.candidates) >= s.hosts }
	for i := 1; i < len(stretches); i++ {
		this, other := &stretches[i], &stretches[best]
		var better bool
		switch {
		case this.required != other.required:
			better = this.required
		case this.weight != other.weight:
			better = this.weight < other.weight
		case enough(this):
			better = !enough(other) || this.tasks < other.tasks
		default:
			better = !enough(other) && this.tasks > other.tasks
		}
		if better {
			best = i
		}
	}
	return best
}

// tightest returns the candidate, of those not yet chosen, that holds the
// remaining tasks with the least to spare; or -1.
func (s *slurmChoice) tightest(among []candidate) int {
	best := -1
	for i, c := range among {
		if s.ranks[c.host] == 0 && s.usable(c) >= s.tasks && (best < 0 || s.usable(c) < s.usable(among[best])) {
			best = i
		}
	}
	return best
}
