package stats

import (
	"slices"

	"github.com/whypend/whypend/cluster"
)

// A demand is what an Ask wants of one resource. Its amounts are the least
// over its queues and alternatives.
type demand struct {
	resource      cluster.ResourceID
	total, onHost int64
}

// demandsOf lists the resources that an Ask wants any of, slots first.
func demandsOf(state *cluster.State, ask *cluster.Ask) []demand {
	var terms []cluster.Term
	var demands []demand
	for _, request := range state.Requests(ask) {
		terms = append(terms, request.Terms...)
	}
	for _, term := range terms {
		for _, part := range term.Parts {
			for _, need := range slices.Concat(part.Needs, part.Shared) {
				if !slices.ContainsFunc(demands, func(d demand) bool { return d.resource == need.Resource }) {
					demands = append(demands, leastOf(terms, need.Resource))
				}
			}
		}
	}
	return demands
}

func leastOf(terms []cluster.Term, r cluster.ResourceID) demand {
	least := demand{r, cluster.MaxTotal, cluster.MaxTotal}
	for _, term := range terms {
		total, _ := term.Total(r)
		least.total = min(least.total, total)
		for _, part := range term.Parts {
			least.onHost = min(least.onHost, leastOnHost(part, r))
		}
	}
	return least
}

// leastOnHost returns no more than any host that takes some of a part must give it.
func leastOnHost(part *cluster.Part, r cluster.ResourceID) int64 {
	i := slices.IndexFunc(part.Needs, func(need cluster.Need) bool { return need.Resource == r })
	if i < 0 {
		return 0
	}
	need := &part.Needs[i]
	if hosts, fixed := part.Hosts(part.Min); hosts == 1 && fixed {
		return part.Least(need, part.Min, 1)
	}
	// What is divided among the hosts may leave any one of them none.
	divided := part.Least(need, 0, 0)
	return part.Least(need, min(part.Block, part.Min), 1) - divided
}

// Wants lists the resources that a job asks for in any of its alternatives.
func Wants(state *cluster.State, job *cluster.Job) []cluster.ResourceID {
	var resources []cluster.ResourceID
	for _, d := range demandsOf(state, &job.Spec.Ask) {
		resources = append(resources, d.resource)
	}
	return resources
}

// SlotsOf returns the slots that a job was given, or the fewest that it asks for.
func SlotsOf(state *cluster.State, job *cluster.Job) int64 {
	if job.Allocation != nil {
		return job.Allocation.Slots
	}
	return demandsOf(state, &job.Spec.Ask)[0].total
}
