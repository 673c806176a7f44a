package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/nearest"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/trace"
)

// summary is one sentence about an obstacle, for someone who knows no scheduler terms.
func (t teller) summary(answer *explain.Answer, o explain.Obstacle) string {
	var first trace.Reason
	if len(o.Reasons) > 0 {
		first = o.Reasons[0]
	}
	switch o.Cause {
	case explain.Dependency:
		return t.dependency(answer, first)
	case explain.Begin:
		return "It was submitted with a begin time, which comes " + t.at(first.At) + "."
	case explain.Queue:
		return t.refusal(first)
	case explain.Impossible:
		return t.impossible(answer, first)
	case explain.Unavailable:
		return t.unavailable(answer)
	case explain.Limit:
		return t.limit(first, o.Never)
	case explain.License:
		return fmt.Sprintf("It needs %s of the shared resource %s, and %s of %s %s free.", Amount(first.Need, first.Size), first.Resource,
			Amount(max(0, first.Free), first.Size), Amount(first.Max, first.Size), agreeing(int(first.Free), "is", "are"))
	case explain.Reservation:
		return t.reservation(first, o.Never)
	case explain.Priority:
		return t.priority(answer)
	case explain.Fragmentation:
		return t.fragmentation(answer)
	case explain.Resources:
		return t.resources(answer, o.Reasons)
	}
	return upperFirst(Reason(first, t.epoch())) + "."
}

func (t teller) dependency(answer *explain.Answer, gate trace.Reason) string {
	if len(answer.Chain) == 0 {
		return upperFirst(Reason(gate, t.epoch())) + "."
	}
	first, last := answer.Chain[0], answer.Chain[len(answer.Chain)-1]
	waits := "It waits for " + awaited(trace.Reason{By: first.Condition.Job.String(), Detail: first.Condition.Kind.String()})
	if len(answer.Chain) > 1 && last.Cycle || last.Job == answer.Job {
		return waits + ", and the dependencies form a cycle."
	}
	if len(answer.Chain) > 1 {
		return fmt.Sprintf("%s, and through it for job %s, which %s.", waits, last.Condition.Job, t.standing(last))
	}
	return fmt.Sprintf("%s, and that job %s.", waits, t.standing(last))
}

func (t teller) standing(link explain.Link) string {
	if link.Job == cluster.NoJob {
		return "is not known"
	}
	switch job := t.state.Job(link.Job); {
	case !job.Ended() && job.Spec.Fails && link.Condition.Kind == cluster.AfterOK:
		return "is set to fail"
	case !job.Ended() && !job.Spec.Fails && link.Condition.Kind == cluster.AfterNotOK && link.Cause != explain.Held:
		return "succeeds in the forecast"
	case job.State == cluster.Pending:
		return causePhrase(link.Cause)
	case job.State == cluster.Future:
		return "has not been submitted yet"
	case job.State == cluster.Running:
		return "is running, " + t.until(link.Job, job.End)
	case job.State == cluster.Cancelled:
		return "was cancelled"
	case job.Spec.Fails:
		return "has failed"
	}
	return "has succeeded"
}

// causePhrase completes "the job ...".
func causePhrase(cause explain.Cause) string {
	return [...]string{
		explain.Held:          "is on hold",
		explain.Dependency:    "waits for another job",
		explain.Begin:         "waits for its begin time",
		explain.Queue:         "is refused by its queue",
		explain.Impossible:    "asks for more than the cluster has",
		explain.Unavailable:   "needs hosts that are down or drained",
		explain.ArrayLimit:    "waits for its turn in its array",
		explain.Limit:         "is held back by a limit",
		explain.License:       "waits for a licence",
		explain.Reservation:   "is held back by a reservation",
		explain.Priority:      "waits behind other jobs",
		explain.Fragmentation: "waits for room in the right shape",
		explain.Resources:     "waits for room",
		explain.Ready:         "is about to start",
	}[cause]
}

func (t teller) refusal(r trace.Reason) string {
	switch r.Kind {
	case trace.QueueTime:
		return fmt.Sprintf("Its time limit is %s, and queue %s allows %s at most.", strings.TrimSuffix(timeLimit(r.Need), " time"), r.By, timeLimit(r.Max))
	case trace.QueueMaxHosts, trace.QueueMinHosts:
		return "It " + strings.Replace(Reason(r, 0), ", ", ", and ", 1) + "."
	}
	return upperFirst(Reason(r, t.epoch())) + "."
}

// apart words a reason's two amounts so that they can be told apart.
func (t teller) apart(r trace.Reason) (need, have string) {
	need, have = needAndFree(r, 1)
	return t.spelt(r.Resource, r.Need, r.Size, need), t.spelt(r.Resource, r.Free, r.Size, have)
}

func (t teller) impossible(answer *explain.Answer, r trace.Reason) string {
	switch survey := answer.Survey; {
	case r.Kind == trace.NoneFound:
		return "No placement was found even on empty hosts, though the search of a request like this is not exhaustive."
	case r.Kind == trace.UnknownResource:
		near := nearest.Hint(r.Resource, t.state.Hardware().ResourceNames())
		return "It asks for " + t.resource(r.Resource, 2) + ", which this cluster does not have" + cmp.Or(near, ".")
	case r.Kind == trace.Short:
		return fmt.Sprintf("It needs %s of the shared resource %s, and the cluster has %s.", Amount(r.Need, r.Size), r.Resource, Amount(r.Max, r.Size))
	case survey == nil || survey.Fault.Kind != trace.NoReason:
		return "It " + Reason(r, 0) + "."
	case len(answer.Conflict) > 0:
		return upperFirst(t.member(answer) + lowerFirst(t.conflict(answer)))
	}
	for _, total := range answer.Survey.Totals {
		if need, have := t.apart(total); total.Need > total.Free {
			return fmt.Sprintf("%sit needs %s in all, and the hosts that it can use have %s between them.",
				cmp.Or(t.member(answer), "Even on empty hosts, "), need, have)
		}
	}
	return "Even empty, the hosts cannot hold it in the shape that it asks" + t.shapeRule(answer) + "."
}

func (t teller) member(answer *explain.Answer) string {
	if answer.Survey.Of < 2 {
		return ""
	}
	return fmt.Sprintf("For part %d of its %d: ", answer.Survey.Member, answer.Survey.Of)
}

// shapeRule names what constrains a job's hosts beyond what each must have.
func (t teller) shapeRule(answer *explain.Answer) string {
	request := t.state.Requests(&t.state.Job(answer.Job).Spec.Ask)[0]
	term, survey := request.Terms[0], answer.Survey
	part := term.Parts[max(0, survey.Member-1)]
	switch same := slices.Concat(term.Same, part.Same); {
	case survey.Split && survey.Room < survey.Tasks:
		return fmt.Sprintf(": between them they hold %d of its %s", survey.Room, t.amount(cluster.SlotsName, int64(survey.Tasks), false))
	case len(same) > 0:
		return ", all with the same " + listed(same)
	case part.Units.Max > 0:
		return fmt.Sprintf(", within %d of %s", part.Units.Max, part.Units.Attribute)
	case part.Place.Include != "":
		return ", with " + part.Place.Include + " among them"
	case len(term.Parts) > 1:
		return ", each of its parts on hosts of its own"
	case part.Span.MaxHosts > 0:
		return ", on " + Count(part.Span.MaxHosts, "host")
	case request.Queue != nil && request.Queue.MaxHosts > 0:
		return fmt.Sprintf(", on the %s that queue %s allows", Count(request.Queue.MaxHosts, "host"), request.QueueName)
	}
	return ""
}

// conflict words the fewest demands that cannot be met together, and the nearest miss.
func (t teller) conflict(answer *explain.Answer) string {
	stages, hosts := answer.Conflict, answer.Survey.Hosts
	last, queue := stages[len(stages)-1], "queue "+stages[0].Reason.By
	if len(stages) == 1 {
		return fmt.Sprintf("It needs %s, and %s has %d.", Count(hosts, "host"), queue, last.Together)
	}
	var demands []string
	for _, stage := range stages[1:] {
		demands = append(demands, t.demand(stage.Reason, hosts, false))
	}
	wanted := agreeing(hosts, "a host", Count(hosts, "host")) + " that " + listed(demands)
	sentence := fmt.Sprintf("It needs %s, and %s has none", wanted, queue)
	if last.Together > 0 {
		sentence = fmt.Sprintf("It needs %s, and %s has only %d", wanted, queue, last.Together)
	}
	switch r := last.Reason; {
	case r.Kind == trace.Short && r.Free > 0 && r.Detail == "":
		need, have := needAndFree(r, 1)
		among := agreeing(len(stages)-1, "", " of those")
		return fmt.Sprintf("%s: %s%s %s %s.", strings.Replace(sentence, Amount(r.Need, r.Size)+" ", need+" ", 1),
			agreeing(hosts, "the largest", fmt.Sprint("the largest ", hosts)), among, agreeing(hosts, "has", "have at least"), have)
	case r.Kind == trace.Mismatch && r.Detail != "" && last.Together == 0:
		return fmt.Sprintf("%s: their %s is %s.", sentence, r.Resource, strings.ReplaceAll(r.Detail, ", ", " or "))
	case r.Kind == trace.Mismatch && r.Resource != "" && t.state.Setup().Site().Kind(r.Resource) == resreq.Unknown:
		return sentence + cmp.Or(nearest.Hint(r.Resource, t.attributes()), ".")
	}
	return sentence + "."
}

func (t teller) attributes() []string {
	var names []string
	for _, host := range t.state.Setup().Hosts {
		for _, attr := range host.Attrs {
			if !slices.Contains(names, attr.Name) {
				names = append(names, attr.Name)
			}
		}
	}
	return names
}

func (t teller) unavailable(answer *explain.Answer) string {
	w := t.state.Hardware()
	var hosts []cluster.HostID
	var states, reasons []string
	for _, blocker := range answer.Blockers {
		if id, err := w.FindHost(blocker.Name); blocker.Kind == cluster.KindHost && err == nil {
			hosts = append(hosts, id)
			states = append(states, Reason(trace.Reason{Kind: trace.HostState, By: w.Host(id).State.String()}, 0))
			reasons = append(reasons, w.Host(id).Reason)
		}
	}
	if len(hosts) == 0 {
		return "It cannot run without hosts that are down or drained."
	}
	slices.Sort(states)
	why := ""
	if reasons = slices.Compact(reasons); len(reasons) == 1 && reasons[0] != "" {
		why = " (" + reasons[0] + ")"
	}
	return fmt.Sprintf("Even if every other job ended, it would need a host that takes no jobs: %s %s %s%s.",
		t.hosts(hosts), agreeing(len(hosts), "is", "are"), strings.Join(slices.Compact(states), " or "), why)
}

func (t teller) limit(r trace.Reason, never bool) string {
	switch {
	case r.Kind != trace.OverLimit:
		return "A limit on what may run on each host leaves it no place."
	case r.Resource == "time":
		return fmt.Sprintf("Its time limit is %s, and limit %s allows %s at most.", strings.TrimSuffix(timeLimit(r.Need), " time"), r.By, timeLimit(r.Max))
	}
	allows := fmt.Sprintf("Limit %s allows %s%s", r.By, t.amount(r.Resource, r.Max, r.Size), prefixed(" for ", r.Detail))
	if never {
		return fmt.Sprintf("%s, and this job alone needs %s.", allows, Amount(r.Need, r.Size))
	}
	used := r.Max - r.Free
	return fmt.Sprintf("%s at once; %s %s in use, and this job needs %s more.", allows, Amount(used, r.Size), agreeing(int(used), "is", "are"), Amount(r.Need, r.Size))
}

func (t teller) reservation(r trace.Reason, never bool) string {
	switch {
	case r.Kind == trace.ReservationInactive && r.At < cluster.Forever:
		return fmt.Sprintf("It belongs to reservation %s, which begins %s.", r.By, t.at(r.At))
	case r.Kind == trace.NoReason:
		return "The hosts that have room for it are reserved."
	case r.Kind != trace.Reserved:
		return upperFirst(Reason(r, t.epoch())) + "."
	}
	kind := "reservation "
	if t.state.Setup().Reservations[t.state.ReservationIndex(r.By)].Maintenance() {
		kind = "maintenance reservation "
	}
	switch {
	case never:
		return fmt.Sprintf("With a time limit of %s, it would run into %s%s whenever it began.", strings.TrimSuffix(timeLimit(r.Need), " time"), kind, r.By)
	case r.At <= t.state.Now():
		return fmt.Sprintf("There is room for it, but on hosts that %s%s keeps for %s more.", kind, r.By, units.RoughDuration(r.Until-t.state.Now()))
	}
	return fmt.Sprintf("There is room for it, but with a time limit of %s it could still be running when %s%s begins, %s.",
		strings.TrimSuffix(timeLimit(r.Need), " time"), kind, r.By, t.at(r.At))
}

func (t teller) priority(answer *explain.Answer) string {
	for _, b := range answer.Blockers {
		switch b.Role {
		case explain.StopsQueue:
			return fmt.Sprintf("There is room for it, but %s is ahead and has none, and with no backfill no job may pass.", t.job(b.Job))
		case explain.IsPromised:
			return fmt.Sprintf("There is room for it now, but it would still be running when %s, which is ahead in line, is due to start there, %s.", t.job(b.Job), t.from(b.Start))
		case explain.Starts:
			return fmt.Sprintf("There is room for it now, but %s is ahead in line and takes it.", t.job(b.Job))
		}
	}
	return "There is room for it now, but jobs that are ahead in line take it or are promised it."
}

// shortages returns the funnel's demands on resources that some host does not meet.
func (t teller) shortages(answer *explain.Answer) (short []trace.Reason) {
	for _, stage := range answer.Funnel {
		if kind := stage.Reason.Kind; stage.Bites && (kind == trace.Short || kind == trace.MismatchFree) && !t.impliedByItsKind(stage.Reason, answer.Funnel) {
			short = append(short, stage.Reason)
		}
	}
	return short
}

func (t teller) fragmentation(answer *explain.Answer) string {
	if answer.Survey == nil {
		return "There is enough free in all, but not on the same hosts."
	}
	survey, fit := answer.Survey, answer.Funnel[len(answer.Funnel)-1].Together
	var amounts, tests, totals []string
	for _, r := range t.shortages(answer) {
		if i := slices.IndexFunc(survey.Totals, func(total trace.Reason) bool { return total.Resource == r.Resource }); i >= 0 {
			amounts, totals = append(amounts, t.wanted(r)), append(totals, t.amount(r.Resource, survey.Totals[i].Free, r.Size))
		} else {
			tests = append(tests, r.By)
		}
	}
	if fit >= survey.Hosts || len(amounts)+len(tests) == 0 {
		var names []string
		for _, total := range survey.Totals {
			names = append(names, t.resource(total.Resource, 2))
		}
		return upperFirst(fmt.Sprintf("%senough is free in all (%s), but the hosts do not hold it in the shape that it asks%s.",
			t.member(answer), strings.Join(names, ", "), t.shapeRule(answer)))
	}
	together := listed(append(amounts, tests...)) + " free" + agreeing(len(amounts)+len(tests), "", " together")
	have := "no host has " + together
	if fit > 0 {
		have = fmt.Sprintf("only %s %s %s", Count(fit, "host"), agreeing(fit, "has", "have"), together)
	}
	if survey.Hosts > 1 {
		have += fmt.Sprintf(", and it needs %d such hosts", survey.Hosts)
	}
	return upperFirst(fmt.Sprintf("%sthe hosts that it can use have %s free in all, but %s.", t.member(answer), cmp.Or(listed(totals), "enough"), have))
}

func (t teller) resources(answer *explain.Answer, lacking []trace.Reason) string {
	var needs, free []string
	for _, r := range lacking {
		if !slices.ContainsFunc(lacking, func(kind trace.Reason) bool { return t.isKindOf(kind, r) }) {
			need, have := t.apart(r)
			needs, free = append(needs, need), append(free, have)
		}
	}
	member := ""
	if answer.Survey != nil {
		member = t.member(answer)
	}
	have := listed(free)
	if !strings.HasPrefix(have, "no ") {
		have = "only " + have
	}
	return upperFirst(fmt.Sprintf("%sit needs %s, and the hosts that it can use have %s free.", member, listed(needs), have))
}

// schedulerSays sets the real scheduler's reason and estimate beside ours.
func (t teller) schedulerSays(answer *explain.Answer, notes *cluster.Notes) []string {
	if notes.Reason == "" {
		return nil
	}
	name := schedulerName(t.state.Setup().Origin.Scheduler)
	says := fmt.Sprintf("%s's own reason is %q", name, notes.Reason)
	if notes.Estimate != nil && *notes.Estimate > t.state.Now() {
		says += ", and it estimates a start " + t.from(*notes.Estimate)
	}
	says += "."
	switch agrees := agreeingCauses(notes.Reason); {
	case t.state.Session() > 0 || t.state.Now() > t.state.Began():
		return []string{"When the cluster was read, " + says}
	case answer.Cause == explain.Ready:
		says += " We disagree: it may not have looked at the job since things changed, or goes by a rule that is not modelled."
	case agrees != nil && !slices.ContainsFunc(answer.Obstacles, func(o explain.Obstacle) bool { return slices.Contains(agrees, o.Cause) }):
		says += " That disagrees with ours: it may be stale, or come from a rule that is not modelled."
	case notes.Estimate != nil && answer.Outlook == explain.Never:
		says += " We disagree: nothing that we can see lets it start."
	case notes.Estimate != nil && answer.Start < cluster.Forever && max(*notes.Estimate-answer.Start, answer.Start-*notes.Estimate) > max(300, answer.Start/10):
		says += " The times differ because its plan keeps whole hosts for each job, while ours plays the queue out."
	}
	return []string{says}
}

func schedulerName(scheduler cluster.Scheduler) string {
	return [...]string{cluster.NoScheduler: "The scheduler", cluster.Slurm: "Slurm", cluster.LSF: "LSF"}[scheduler]
}

// agreeingCauses returns our causes that go with a scheduler's reason, or nil if
// the reason says too little to disagree with, as Priority does.
func agreeingCauses(reason string) []explain.Cause {
	room := []explain.Cause{explain.Impossible, explain.Unavailable, explain.Reservation, explain.Priority, explain.Fragmentation, explain.Resources}
	for _, rule := range []struct {
		words  string
		causes []explain.Cause
	}{
		{"jobheld|suspended", []explain.Cause{explain.Held}},
		{"dependency", []explain.Cause{explain.Dependency}},
		{"begintime|specified start time", []explain.Cause{explain.Begin}},
		{"arraytasklimit|running element limit", []explain.Cause{explain.ArrayLimit}},
		{"licenses", []explain.Cause{explain.License}},
		{"nodes_required|reqnodenotavail|resources|requirement|not enough", append(room, explain.License)},
		{"partition|inactivated|badconstraints", []explain.Cause{explain.Queue, explain.Impossible}},
		{"qos|assoc|max|user's|queue's", []explain.Cause{explain.Limit}},
		{"reservation", []explain.Cause{explain.Reservation}},
	} {
		if slices.ContainsFunc(strings.Split(rule.words, "|"), func(word string) bool { return strings.Contains(strings.ToLower(reason), word) }) {
			return rule.causes
		}
	}
	return nil
}
