package rule

import (
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/alloc/internal/avail"
	"github.com/whypend/whypend/cluster"
)

// MayPreempt returns the terms on which a preemptor may preempt the job that holds an allocation, if it may.
func MayPreempt(state *cluster.State, p cluster.Preemptor, job *cluster.Job, allocation *cluster.Allocation) (cluster.PreemptTerms, bool) {
	if !state.Outranks(p, allocation.Queue, job.Spec.QOS) {
		return cluster.PreemptTerms{}, false
	}
	terms := state.PreemptTerms(job.Spec, allocation.Queue)
	return terms, terms.Mode != cluster.ModeOff
}

// LossesTo returns the test for the victims of a preemptor.
func LossesTo(state *cluster.State, p cluster.Preemptor) avail.LossTest {
	return func(job *cluster.Job, allocation *cluster.Allocation) (avail.Loss, int64) {
		terms, may := MayPreempt(state, p, job, allocation)
		if !may {
			return avail.LosesNothing, cluster.Forever
		}
		return LossIn(terms.Mode), cluster.Later(job.Start, terms.Exempt)
	}
}

// LossIn returns what a job loses by being preempted in some mode.
func LossIn(mode cluster.PreemptMode) avail.Loss {
	if mode == cluster.ModeSuspend {
		return avail.LosesSlots
	}
	return avail.LosesAll
}

// UsesAny reports whether an allocation has any of some hosts.
func UsesAny(allocation *cluster.Allocation, hosts *bitset.BitSet) bool {
	return slices.ContainsFunc(allocation.Shares, func(s cluster.Share) bool { return hosts.Test(uint(s.Host)) })
}
