package alloc

import (
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/alloc/internal/rule"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// A recorder writes a decision's trace entries. For a job that is not traced it
// has no record, and its methods do nothing.
type recorder struct {
	record   *trace.Record
	trial    *rule.Trial
	hardware *cluster.Hardware

	everyHost []cluster.HostID // in the order of the scan
	summary   summary
	names     hostNames
	// unnamed is the first of the claims that no line has named yet.
	unnamed int
	// A compound that fails is summed up from these.
	verdictsBefore [trace.VerdictKinds]int
	unfilled       []trace.Entry // the lines of the last unfilled position
}

func (r *recorder) on() bool { return r.record != nil }

func (r *recorder) refusedAtOnce(reason trace.Reason) {
	if r.on() {
		r.unmetRow(reason)
		r.record.Add(trace.Entry{Type: trace.CheckEnd, Result: trace.Unmet})
	}
}

func (r *recorder) unmetRow(reason trace.Reason) {
	if r.on() {
		r.record.Add(trace.Entry{Type: trace.CheckRow, Reason: reason, Result: trace.Unmet})
	}
}

func (r *recorder) alternativeSkipped(number, of int, reason trace.Reason) {
	if r.on() {
		r.record.Add(trace.Entry{Type: trace.AltSkipped, Number: number, Of: of, Reason: reason})
	}
}

func (r *recorder) alternativeChosen(number, of int) {
	if r.on() && of > 1 {
		r.record.Add(trace.Entry{Type: trace.AltResult, Number: number, Of: of})
	}
}

func (r *recorder) enterTerm(term *request.Term, number, of int) {
	switch {
	case !r.on():
	case of > 1:
		r.record.Enter(trace.PathAlternative, number, of)
	case term.Compound:
		r.record.Enter(trace.PathCompound, number, of)
	default:
		r.record.Enter(trace.PathSingle, number, of)
	}
}

func (r *recorder) enterMember(number, of int) {
	if r.on() {
		r.record.Enter(trace.PathMember, number, of)
	}
}

func (r *recorder) leave() {
	if r.on() {
		r.record.Leave()
	}
}

func (r *recorder) partBegun(p *request.Part) {
	if r.on() {
		r.record.Add(trace.Entry{Type: trace.ResreqBegin, Text: p.String(), Tasks: p.Min, MaxTasks: p.Max, Reason: r.inQueue()})
	}
}

func (r *recorder) compoundBegun(term *request.Term) {
	if !r.on() {
		return
	}
	entry := trace.Entry{Type: trace.ResreqBegin, Of: len(term.Parts), Reason: r.inQueue()}
	for _, p := range term.Parts {
		entry.Tasks, entry.MaxTasks = entry.Tasks+p.Min, entry.MaxTasks+p.Max
	}
	r.record.Add(entry)
	r.verdictsBefore, r.unfilled = r.record.Counters.HostEvals, nil
}

// inQueue names the queue of a job that has several.
func (r *recorder) inQueue() trace.Reason {
	if !r.trial.Queue.OneOfMany {
		return trace.Reason{}
	}
	return trace.Reason{Kind: trace.OutsideQueue, By: r.trial.Queue.QueueName}
}

func (r *recorder) requirementEnded(result trace.Result, membersNotTried int) {
	if r.on() {
		r.record.Add(trace.Entry{Type: trace.ResreqEnd, Result: result, Count: membersNotTried})
	}
}

func (r *recorder) memberFailed(number, of int, text string) {
	if r.on() {
		r.record.Add(trace.Entry{Type: trace.MemberFailed, Number: number, Of: of, Text: text})
	}
}

func (r *recorder) compoundFailed(inexact bool) {
	if !r.on() {
		return
	}
	entry := trace.Entry{Type: trace.AttemptReasons}
	for i, count := range r.record.Counters.HostEvals {
		entry.Tally[i] = count - r.verdictsBefore[i]
	}
	var resources, hosts []string
	for _, line := range r.unfilled {
		if line.Verdicts&(trace.Shortfall|trace.Limit) != 0 && line.Reason.Resource != "" {
			resources, hosts = append(resources, line.Reason.Resource), append(hosts, line.Hosts)
		}
	}
	entry.Text, entry.Hosts = strings.Join(slices.Compact(resources), ", "), strings.Join(slices.Compact(hosts), ",")
	if inexact {
		entry.Reason.Kind = trace.NoneFound
	}
	r.record.Add(entry)
}

func (r *recorder) clusterCheck(want rule.Want) {
	if !r.on() {
		return
	}
	met := true
	for _, row := range r.trial.Rows(want) {
		r.record.Add(trace.Entry{Type: trace.CheckRow, Reason: row.Reason, Result: resultOf(row.Met())})
		met = met && row.Met()
	}
	r.record.Add(trace.Entry{Type: trace.CheckEnd, Result: resultOf(met)})
}

func (r *recorder) noPlan(result trace.Result, reason trace.Reason, text string) {
	if r.on() {
		r.record.Counters.ReqsNoneGenerated++
		r.record.Add(trace.Entry{Type: trace.NoPlan, Result: result, Reason: reason, Text: text})
	}
}

func (r *recorder) searchFailed(plans planCounts, inexact bool) {
	if !r.on() {
		return
	}
	if plans.tried > 0 {
		r.record.Counters.ReqsNonePlaced++
	} else {
		r.record.Counters.ReqsAllDiscarded++
	}
	entry := trace.Entry{Type: trace.SearchEnd, Count: plans.generated}
	switch {
	case plans.generated >= MaxPlans:
		entry.Reason = trace.Reason{Kind: trace.PlanLimit, Max: MaxPlans}
	case inexact:
		entry.Reason.Kind = trace.NoneFound
	case r.record.Level == trace.Summary:
		return
	}
	r.record.Add(entry)
}

func (r *recorder) planDiscarded(number int, n *plan, reason trace.Reason) {
	if r.on() {
		r.record.Counters.PlansDiscarded++
		r.record.Add(trace.Entry{Type: trace.PlanDiscarded, Number: number, Plan: runsOf(n), Reason: reason})
	}
}

func (r *recorder) planNotTried(number int, n *plan, text string) {
	if r.on() {
		r.record.Add(trace.Entry{Type: trace.PlanNotTried, Number: number, Plan: runsOf(n), Text: text})
	}
}

func (r *recorder) planBegun(number int, n *plan) {
	if r.on() {
		r.record.Counters.PlansTried++
		r.record.Add(trace.Entry{Type: trace.PlanBegin, Number: number, Plan: runsOf(n), Tasks: n.unplaced})
		r.unnamed = len(r.trial.Claims.List)
	}
}

func runsOf(n *plan) (runs []trace.Run) {
	for _, at := range n.positions {
		if last := len(runs) - 1; last >= 0 && runs[last].Tasks == at.tasks {
			runs[last].Hosts += at.repeat
		} else {
			runs = append(runs, trace.Run{Tasks: at.tasks, Hosts: at.repeat})
		}
	}
	return runs
}

func (r *recorder) planEnded(number int, result trace.Result, unfilled int) {
	if r.on() {
		r.record.Add(trace.Entry{Type: trace.PlanEnd, Number: number, Result: result, Last: unfilled})
	}
}

func (r *recorder) rolledBack(keep int) {
	if undone := r.trial.Claims.List[keep:]; r.on() && len(undone) > 0 {
		r.record.Add(trace.Entry{Type: trace.Rollback, Count: len(undone), Hosts: r.names.ofClaims(undone)})
	}
}

func (r *recorder) finalizeFailed(plan int, text string) {
	if r.on() {
		r.record.Add(trace.Entry{Type: trace.FinalizeFailed, Number: plan, Text: text})
	}
}

func (r *recorder) committed(plan int) {
	if claims := r.trial.Claims.List; r.on() {
		r.record.Add(trace.Entry{Type: trace.Commit, Number: plan, Count: len(claims), Hosts: r.names.ofClaims(claims)})
	}
}
