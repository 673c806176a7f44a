package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/scenarios/source"
	"github.com/whypend/whypend/trace"
)

// Why is the view of an answer about one job.
type Why struct {
	Job      string       `json:"job"`
	Outlook  string       `json:"outlook"`
	Cause    *string      `json:"cause"`
	Also     []string     `json:"also"`
	Summary  string       `json:"summary"`
	Position *int         `json:"position"`
	Start    *int64       `json:"start"`
	Hosts    []string     `json:"hosts"`
	Blockers []WhyBlocker `json:"blockers"`
	Fixes    []WhyFix     `json:"fixes"`
	Funnel   []WhyStage   `json:"funnel"`
	// Caveats is what the answer assumes, and what it could not take into account.
	Caveats []string `json:"caveats"`
	// The real scheduler's own answer, which ours never draws on.
	SchedulerReason   string `json:"scheduler_reason,omitempty"`
	SchedulerEstimate *int64 `json:"scheduler_estimate,omitempty"`

	headline, evidence string
	details            []string
	fixesNow           bool
	real               bool // the cluster was read from a real scheduler
}

// A WhyBlocker is something in a job's way.
type WhyBlocker struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// A WhyStage is one demand of a job, and how many of its queue's hosts meet it.
type WhyStage struct {
	Demand   string `json:"demand"`
	Alone    int    `json:"alone"`
	Together int    `json:"together"`
}

// A teller words facts about a state.
type teller struct{ state *cluster.State }

// NewWhy returns the view of an answer about a pending job.
func NewWhy(state *cluster.State, answer *explain.Answer) Why {
	t, job := teller{state}, state.Job(answer.Job)
	w := Why{Job: job.ID().String(), Outlook: answer.Outlook.String(), Cause: new(answer.Cause.String()), Position: &answer.Position,
		Start: known(answer.Start), Hosts: t.hostNames(answer.Hosts), headline: t.headline(answer),
		Summary: "Nothing is in its way: the next scheduling pass starts it.", evidence: "trace show " + source.Join(job.ID().String())}
	for i, obstacle := range answer.Obstacles {
		if i == 0 {
			w.Summary = t.summary(answer, obstacle)
			continue
		}
		w.Also = append(w.Also, obstacle.Cause.String())
		w.details = append(w.details, "Also: "+lowerFirst(t.summary(answer, obstacle)))
	}
	for _, blocker := range answer.Blockers {
		w.Blockers = append(w.Blockers, WhyBlocker{blocker.Kind.String(), blocker.Name})
	}
	w.details = slices.Concat(t.chain(answer), t.inTheWay(answer), w.details, t.place(answer))
	w.Funnel, w.Fixes, w.Caveats = t.funnel(answer), t.fixes(answer), t.caveats(answer)
	w.real = state.Setup().Origin.Scheduler != cluster.NoScheduler
	w.fixesNow = !slices.ContainsFunc(w.Fixes, func(f WhyFix) bool { return f.Start != state.Now() })
	if notes := job.Spec.Notes; notes != nil {
		w.SchedulerReason, w.SchedulerEstimate = notes.Reason, notes.Estimate
		w.details = append(w.details, t.schedulerSays(answer, notes)...)
	}
	return w
}

func known(time int64) *int64 {
	if time >= cluster.Forever {
		return nil
	}
	return &time
}

// Text prints two lines that answer the question, and then the grounds.
func (w Why) Text(p *Printer) {
	p.Line("%s", p.Strong(w.headline))
	p.Paragraph(0, w.Summary)
	if len(w.Funnel) > 1 {
		p.Blank()
		table := Table{Indent: 2, Columns: []Column{{Right: true}, {}, {}}}
		for _, stage := range w.Funnel {
			alone := ""
			if stage.Alone != stage.Together {
				alone = fmt.Sprintf("(%d taken alone)", stage.Alone)
			}
			table.Add(stage.Together, stage.Demand, p.Dim(alone))
		}
		p.Table(table)
	}
	for i, detail := range slices.Concat(w.details, w.Caveats) {
		if i == 0 {
			p.Blank()
		}
		p.Paragraph(0, detail)
	}
	w.printFixes(p)
	if w.evidence != "" {
		p.Blank()
		p.Line("%s", p.Dim("The evidence: "+w.evidence))
	}
}

func (t teller) epoch() int64 { return t.state.Setup().Origin.Epoch }

// from words a time to come, as a wait.
func (t teller) from(at int64) string {
	if at <= t.state.Now() {
		return "now"
	}
	return "in " + units.RoughDuration(at-t.state.Now())
}

// at is from with the date, where there is one.
func (t teller) at(at int64) string {
	if t.epoch() == 0 || at <= t.state.Now() {
		return t.from(at)
	}
	date := When(at, t.epoch())
	return t.from(at) + " (" + strings.Replace(date[:len(date)-len(":00")], "T", " ", 1) + ")"
}

func (t teller) hostNames(hosts []cluster.HostID) []string {
	names := make([]string, len(hosts))
	for i, host := range hosts {
		names[i] = t.state.Hardware().Host(host).Name
	}
	return names
}

// hosts names some hosts, or counts them if that would take half a line.
func (t teller) hosts(hosts []cluster.HostID) string {
	const longest = 40
	names := t.hostNames(hosts)
	if list := hostlist.Fold(names); len(list) <= longest || len(names) == 1 {
		return list
	}
	return fmt.Sprintf("%s and %d more", names[0], len(names)-1)
}

func (t teller) job(ref cluster.Ref) string {
	job := t.state.Job(ref)
	if job.Spec.User == "" {
		return "job " + job.ID().String()
	}
	return fmt.Sprintf("job %s (%s)", job.ID(), job.Spec.User)
}

func (t teller) headline(answer *explain.Answer) string {
	job := t.state.Job(answer.Job)
	about := []string{job.Spec.User, "queue " + cmp.Or(job.Spec.Queue, t.state.Setup().Queues[0].Name), ordinal(answer.Position) + " in line"}
	subject := fmt.Sprintf("Job %s (%s)", job.ID(), strings.Join(slices.DeleteFunc(about, func(s string) bool { return s == "" }), ", "))
	switch {
	case answer.Outlook == explain.Now:
		return fmt.Sprintf("%s can start now, on %s.", subject, t.hosts(answer.Hosts))
	case answer.Outlook == explain.OnHold:
		return subject + " will not start until it is released."
	case answer.Outlook == explain.Never && answer.Obstacles[0].Cause == explain.Impossible && answer.Obstacles[0].Reasons[0].Kind == trace.NoneFound:
		return subject + " will not start: no placement was found for it."
	case answer.Outlook == explain.Never:
		return subject + " will never start unless something is changed."
	case answer.CutShort:
		return subject + " starts later than the forecast reaches."
	case answer.Start >= cluster.Forever:
		return subject + " has no known start: it waits for something with no known end."
	}
	return fmt.Sprintf("%s should start %s, on %s.", subject, t.at(answer.Start), t.hosts(answer.Hosts))
}

func ordinal(n int) string {
	suffix := "th"
	if last := n % 10; last >= 1 && last <= 3 && n%100/10 != 1 {
		suffix = [...]string{"st", "nd", "rd"}[last-1]
	}
	return fmt.Sprint(n, suffix)
}

func lowerFirst(s string) string { return strings.ToLower(s[:1]) + s[1:] }
func upperFirst(s string) string { return strings.ToUpper(s[:1]) + s[1:] }

// listed joins words as a sentence does: "a, b and c".
func listed(words []string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " and " + words[last]
	}
	return strings.Join(words, "")
}

// agreeing returns the form of a verb that goes with a count.
func agreeing(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// funnel is shown where hosts are the trouble, and leaves out what every host meets.
func (t teller) funnel(answer *explain.Answer) (stages []WhyStage) {
	aboutHosts := func(o explain.Obstacle) bool {
		return slices.Contains([]explain.Cause{explain.Impossible, explain.Unavailable, explain.Fragmentation, explain.Resources}, o.Cause)
	}
	if !slices.ContainsFunc(answer.Obstacles, aboutHosts) {
		return nil
	}
	emptied := slices.ContainsFunc(answer.Obstacles, func(o explain.Obstacle) bool { return o.Never && aboutHosts(o) })
	for i, stage := range answer.Funnel {
		switch {
		case i == 0:
			stages = append(stages, WhyStage{agreeing(stage.Alone, "host", "hosts") + " in queue " + stage.Reason.By, stage.Alone, stage.Together})
		case stage.Bites && !t.impliedByItsKind(stage.Reason, answer.Funnel):
			stages = append(stages, WhyStage{t.demand(stage.Reason, stage.Together, !emptied), stage.Alone, stage.Together})
		}
	}
	return stages
}

// impliedByItsKind reports whether a demand for GPUs says no more than one for GPUs of a model.
func (t teller) impliedByItsKind(demand trace.Reason, stages []explain.Stage) bool {
	return demand.Kind == trace.Short && slices.ContainsFunc(stages, func(s explain.Stage) bool { return t.isKindOf(s.Reason, demand) })
}

func (t teller) isKindOf(kind, whole trace.Reason) bool {
	w := t.state.Hardware()
	r := w.ResourceID(kind.Resource)
	return kind.Kind == trace.Short && r != cluster.NoResource && w.Resources()[r].PartOf == whole.Resource && kind.Need == whole.Need
}

// demand words what so many hosts do that meet a demand.
func (t teller) demand(r trace.Reason, hosts int, free bool) string {
	is := agreeing(hosts, "is", "are")
	switch r.Kind {
	case trace.Short:
		if free {
			return agreeing(hosts, "has ", "have ") + t.wanted(r) + " free"
		}
		return agreeing(hosts, "has ", "have ") + t.wanted(r)
	case trace.HostState:
		return is + " up"
	case trace.OutsideHosts, trace.RequiredHost:
		return is + " among " + r.By
	case trace.Excluded:
		return is + " not excluded"
	case trace.OutsideReservation:
		return is + " in reservation " + r.By
	case trace.Rejected:
		return agreeing(hosts, "passes", "pass") + " the extender"
	}
	return agreeing(hosts, "matches ", "match ") + r.By
}

func (t teller) wanted(r trace.Reason) string {
	if r.Detail == "all" {
		return "all " + t.resource(r.Resource, 2)
	}
	return t.amount(r.Resource, r.Need, r.Size)
}

// resource is what people call so many of a resource.
func (t teller) resource(name string, n int64) string {
	plural := agreeing(int(min(n, 2)), "", "s")
	switch model, isGPU := strings.CutPrefix(name, cluster.GPUName+"."); {
	case name == cluster.MemName:
		return "memory"
	case name == cluster.SlotsName && t.state.Setup().Origin.Scheduler == cluster.LSF:
		return "slot" + plural
	case name == cluster.SlotsName:
		return "CPU" + plural
	case name == cluster.GPUName:
		return "GPU" + plural
	case isGPU:
		return model + " GPU" + plural
	case name == cluster.LimitJobs, name == cluster.LimitHosts:
		return strings.TrimSuffix(name, "s") + plural
	}
	return name
}

// amount words so much of a resource: "2 GPUs", "64G of memory".
func (t teller) amount(resource string, n int64, size bool) string {
	return t.spelt(resource, n, size, Amount(n, size))
}

// spelt is amount with the number already spelt.
func (t teller) spelt(resource string, n int64, size bool, number string) string {
	switch {
	case n == 0:
		number = "no"
	case size:
		number += " of"
	}
	return number + " " + t.resource(resource, n)
}

func (t teller) chain(answer *explain.Answer) []string {
	if len(answer.Chain) < 2 {
		return nil
	}
	const shown = 8
	ids := []string{t.state.Job(answer.Job).ID().String()}
	for _, link := range answer.Chain {
		ids = append(ids, link.Condition.Job.String())
	}
	if len(ids) > shown {
		ids = slices.Concat(ids[:shown/2], []string{fmt.Sprintf("(%d more)", len(ids)-shown)}, ids[len(ids)-shown/2:])
	}
	return []string{"Each waits for the next: " + strings.Join(ids, " -> ") + "."}
}

// inTheWay names the first job of each role, and counts the others.
func (t teller) inTheWay(answer *explain.Answer) (sentences []string) {
	if answer.Outlook != explain.Later {
		return nil
	}
	for _, role := range []explain.Role{explain.Holds, explain.Starts, explain.IsPromised, explain.GoesFirst} {
		blockers := slices.DeleteFunc(slices.Clone(answer.Blockers), func(b explain.Blocker) bool { return b.Role != role })
		if len(blockers) == 0 || answer.Cause == explain.Priority && answer.Blockers[0].Role == role && len(blockers) == 1 {
			continue
		}
		sentences = append(sentences, t.blocker(blockers[0], answer)+t.others(blockers[1:])+".")
	}
	return sentences
}

func (t teller) others(blockers []explain.Blocker) string {
	const shown = 3
	var ids []string
	for _, b := range blockers[:min(shown, len(blockers))] {
		ids = append(ids, b.Name)
	}
	if len(blockers) > shown {
		ids = append(ids, "others")
	}
	if len(ids) == 0 {
		return ""
	}
	return "; likewise " + agreeing(len(ids), "job ", "jobs ") + listed(ids)
}

func (t teller) blocker(b explain.Blocker, answer *explain.Answer) string {
	where := ""
	if len(b.Hosts) > 0 {
		where = " on " + t.hosts(b.Hosts)
	}
	switch b.Role {
	case explain.Starts:
		return upperFirst(t.job(b.Job)) + " stands ahead of it, and is about to start" + where
	case explain.IsPromised:
		return fmt.Sprintf("%s stands ahead of it, and is promised a start%s %s", upperFirst(t.job(b.Job)), where, t.from(b.Start))
	case explain.GoesFirst:
		return fmt.Sprintf("%s should run%s before it, starting %s", upperFirst(t.job(b.Job)), where, t.from(b.Start))
	}
	return fmt.Sprintf("It waits for %s, which holds %s%s %s", t.job(b.Job), t.holding(b, answer), where, t.until(b.Job, b.End))
}

// until words how long a job still runs: exactly if the input has its run time.
func (t teller) until(ref cluster.Ref, end int64) string {
	switch {
	case end >= cluster.Forever:
		return "with no known end"
	case t.state.Job(ref).Spec.Runtime != 0:
		return "for " + units.RoughDuration(end-t.state.Now()) + " more"
	}
	return "for up to " + units.RoughDuration(end-t.state.Now()) + " more"
}

// holding words what a running job holds, on a blocker's hosts, of what the subject lacks.
func (t teller) holding(b explain.Blocker, answer *explain.Answer) string {
	w, allocation := t.state.Hardware(), t.state.Job(b.Job).Allocation
	var held []string
	for id, resource := range w.Resources() {
		r, amount := cluster.ResourceID(id), int64(0)
		for i, share := range allocation.Shares {
			if slices.Contains(b.Hosts, share.Host) {
				amount += allocation.Amount(i, r)
			}
		}
		if len(b.Hosts) == 0 {
			amount = allocation.Total(r)
		}
		if amount > 0 && resource.PartOf == "" && (answer == nil || t.lacks(answer, resource.Name)) {
			held = append(held, t.amount(resource.Name, amount, resource.Size))
		}
	}
	return cmp.Or(listed(held), t.amount(cluster.SlotsName, allocation.Slots, false))
}

func (t teller) lacks(answer *explain.Answer, resource string) bool {
	for _, o := range answer.Obstacles {
		if o.Cause != explain.Fragmentation && slices.ContainsFunc(o.Reasons, func(r trace.Reason) bool { return r.Resource == resource }) {
			return true
		}
	}
	return len(t.funnel(answer)) > 0 &&
		slices.ContainsFunc(answer.Funnel, func(s explain.Stage) bool { return s.Reason.Resource == resource && s.Bites })
}

// place says what sets a job's place in line, where jobs ahead matter.
func (t teller) place(answer *explain.Answer) []string {
	ahead := func(b explain.Blocker) bool {
		return b.Role != explain.NoRole && b.Role != explain.Holds && b.Role != explain.Awaited
	}
	if !slices.ContainsFunc(answer.Blockers, ahead) && answer.Cause != explain.Priority {
		return nil
	}
	spec, by := t.state.Job(answer.Job).Spec, "time of submission"
	switch t.state.Setup().Policy.Order {
	case cluster.OrderPriority:
		by = fmt.Sprintf("queue priority (its own is %d), then job priority (%d), then time of submission", t.state.Requests(&spec.Ask)[0].Priority(), spec.Priority)
	case cluster.OrderFairShare:
		var standings []string
		for _, standing := range answer.Standings {
			standings = append(standings, strings.TrimPrefix(Reason(standing, 0), "fair share: "))
		}
		by = "fair share: " + strings.Join(standings, "; ")
	}
	return []string{fmt.Sprintf("The line of %s is ordered by %s.", Count(answer.Line, "job"), by)}
}

func (t teller) caveats(answer *explain.Answer) (caveats []string) {
	spec := t.state.Job(answer.Job).Spec
	if answer.Outlook == explain.Later && answer.Start < cluster.Forever {
		caveats = append(caveats, t.assumption())
	}
	if answer.CutShort {
		caveats = append(caveats, fmt.Sprintf("The forecast stops after %d sessions.", explain.MaxSessions))
	}
	if answer.PastDepth && answer.Outlook == explain.Later {
		caveats = append(caveats, "It stands too far back to be promised a start (policy depth), so jobs behind it may pass it.")
	}
	if answer.FewFixesTried {
		caveats = append(caveats, "Forecasts are slow on this queue, so not every change that might start it sooner was tried.")
	}
	if spec.Fault != cluster.NoFault {
		caveats = append(caveats, "Its decision has the injected fault "+spec.Fault.String()+", which this cause leaves out.")
	}
	if spec.Notes != nil && len(spec.Notes.Unmodelled) > 0 {
		caveats = append(caveats, "Not modelled for this job, so the answer may be wrong: "+strings.Join(spec.Notes.Unmodelled, "; ")+".")
	}
	return append(caveats, t.gaps()...)
}

func (t teller) gaps() []string {
	const shown = 3
	gaps := t.state.Setup().Origin.Gaps
	if len(gaps) == 0 {
		return nil
	}
	var clauses []string
	for _, gap := range gaps[:min(shown, len(gaps))] {
		clauses = append(clauses, strings.TrimSuffix(gap, "."))
	}
	if len(gaps) > shown {
		clauses = append(clauses, fmt.Sprintf("and %d more, which status lists", len(gaps)-shown))
	}
	return []string{"Not known of this cluster: " + strings.Join(clauses, "; ") + "."}
}

func (t teller) assumption() string {
	ends, arrivals := "jobs use their whole time limits", "nothing new arrives"
	for ref := range cluster.Ref(t.state.Len()) {
		if job := t.state.Job(ref); job.Spec.Runtime != 0 && !job.Ended() {
			ends = "jobs run as long as the input says"
			break
		}
	}
	if t.state.Count(cluster.Future) > 0 {
		arrivals = "only the listed jobs arrive"
	}
	return fmt.Sprintf("The forecast assumes that %s and that %s.", ends, arrivals)
}
