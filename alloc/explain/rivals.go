package explain

import (
	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/cluster"
)

// maxSurveys bounds the distinct requests whose hosts are worked out to count a
// job's rivals. Any others are taken to want every host of their queues.
const maxSurveys = 200

// rivalsAhead returns the jobs ahead of the subject that could take a host which it can use.
// One that is held, or waits for a dependency or its begin time, is not in line yet.
func (in *inquiry) rivalsAhead() (rivals []cluster.Ref) {
	own := in.usableHosts(in.subject)
	byQueue, byClass := map[string]bool{}, map[alloc.Class]bool{}
	for _, ref := range in.ahead() {
		queue := in.state.Job(ref).Spec.Queue
		shares, known := byQueue[queue]
		if !known {
			shares = in.queueHosts(ref).IntersectionCardinality(own) > 0
			byQueue[queue] = shares
		}
		if !shares || len(in.allocator.Gates(ref)) > 0 {
			continue
		}
		class := in.allocator.ClassOf(ref, emptied)
		competes, known := byClass[class]
		if !known && len(byClass) < maxSurveys {
			competes, known = in.usableHosts(ref).IntersectionCardinality(own) > 0, true
			byClass[class] = competes
		}
		if competes || !known {
			rivals = append(rivals, ref)
		}
	}
	return rivals
}

// queueHosts returns the hosts of all of a job's queues.
func (in *inquiry) queueHosts(ref cluster.Ref) *bitset.BitSet {
	hosts := &bitset.BitSet{}
	for _, request := range in.state.Requests(&in.state.Job(ref).Spec.Ask) {
		if request.Queue != nil {
			hosts.InPlaceUnion(in.state.QueueHosts(in.state.QueueIndex(request.Queue.Name)))
		}
	}
	return hosts
}

// usableHosts returns the hosts that could hold some of a job if they were empty.
func (in *inquiry) usableHosts(ref cluster.Ref) *bitset.BitSet {
	survey, known := in.allocator.Survey(ref, emptied|alloc.AllUp)
	if !known || survey.Queue.Of > 1 || survey.Alternative.Of > 1 || survey.Member.Of > 1 {
		return in.queueHosts(ref) // a survey covers only one queue, alternative and member
	}
	hosts := survey.Demands[0].Hosts.Clone()
	for _, demand := range survey.Demands[1:] {
		hosts.InPlaceIntersection(demand.Hosts)
	}
	return hosts
}
