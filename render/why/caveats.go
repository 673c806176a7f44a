package why

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
)

func (c pendingCase) caveats() (caveats []string) {
	answer := c.answer
	if answer.Outlook == explain.Later && answer.Start < cluster.Forever {
		caveats = append(caveats, c.assumption())
	}
	if answer.Outlook == explain.Now && !c.state.Due() {
		caveats = append(caveats, "This moment's pass has run already, so in the simulation it waits for the next event or change.")
	}
	if answer.CutShort {
		caveats = append(caveats, fmt.Sprintf("The forecast stops after %d sessions.", explain.MaxSessions))
	}
	if answer.PastDepth && answer.Outlook == explain.Later {
		caveats = append(caveats, "It stands too far back to be promised a start (policy depth), so jobs behind it may pass it.")
	}
	if answer.FewFixesTried {
		caveats = append(caveats, "Forecasts are slow this deep in the line: a smaller change, or another, may help too.")
	}
	if fault := c.job.Spec.Fault; fault != cluster.NoFault {
		caveats = append(caveats, "Its decision has the injected fault "+fault.String()+", which this cause leaves out.")
	}
	if unmodelled := c.notes().Unmodelled; len(unmodelled) > 0 {
		caveats = append(caveats, "Not modelled for this job, so the answer may be wrong: "+strings.Join(unmodelled, "; ")+".")
	}
	return caveats
}

// gaps owns up to what a capture lacks, in about two lines.
func (t wording) gaps() []string {
	const room = 150
	gaps := t.state.Setup().Origin.Gaps
	if len(gaps) == 0 {
		return nil
	}
	text, shown := strings.TrimSuffix(gaps[0], "."), 1
	for ; shown < len(gaps) && len(text)+len(gaps[shown]) <= room; shown++ {
		text += "; " + strings.TrimSuffix(gaps[shown], ".")
	}
	if shown < len(gaps) {
		text += ". The status command lists " + render.Count(len(gaps)-shown, "more gap")
	}
	return []string{"Caution: " + text + "."}
}

func (t wording) assumption() string {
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

// schedulerSays sets the real scheduler's reason and estimate beside ours.
func (c pendingCase) schedulerSays() []string {
	notes := c.notes()
	if notes.Reason == "" {
		return nil
	}
	name := [...]string{cluster.NoScheduler: "The scheduler", cluster.Slurm: "Slurm", cluster.LSF: "LSF"}[c.scheduler()]
	if c.state.Session() > 0 || c.state.Now() > c.state.Began() {
		return []string{fmt.Sprintf("%s said %q when the cluster was read.", name, notes.Reason)}
	}
	says := fmt.Sprintf("%s says %q", name, notes.Reason)
	estimate := cluster.Forever
	if notes.Estimate != nil && *notes.Estimate > c.state.Now() {
		estimate = *notes.Estimate
		says += " and expects a start " + c.from(estimate)
	}
	return []string{says + c.disagreement(notes.Reason, estimate) + "."}
}

// disagreement continues the sentence of what the scheduler says. Its estimate is Forever if it has none.
func (c pendingCase) disagreement(reason string, estimate int64) string {
	const slack = 5 * 60
	answer, causes := c.answer, agreeingCauses(reason)
	agrees := slices.ContainsFunc(answer.Obstacles, func(o explain.Obstacle) bool { return slices.Contains(causes, o.Cause) })
	unjudged := reason == "None" || strings.Contains(reason, "waiting for scheduling")
	switch {
	case unjudged || c.hostsUnknown():
		return ""
	case answer.Cause == explain.Ready || causes != nil && !agrees:
		return ". That disagrees with this answer: it may be stale, or come from a rule that is not modelled"
	case estimate == cluster.Forever:
		return ""
	case answer.Outlook == explain.Never:
		return ". That disagrees with this answer: nothing in the capture lets it start"
	case answer.Start >= cluster.Forever || max(estimate-answer.Start, answer.Start-estimate) <= max(slack, (answer.Start-c.state.Now())/10):
		return ""
	case estimate < answer.Start:
		return ", sooner than this forecast"
	}
	return ", later than this forecast"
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
