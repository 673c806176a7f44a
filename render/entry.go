package render

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/fatih/color"

	"github.com/whypend/whypend/trace"
)

// entryText words an entry as one line, without its indent.
func entryText(e *trace.Entry, epoch int64) string {
	reason := ownWords().reasonOver(e.Reason, max(1, e.Count), epoch)
	switch e.Type {
	case trace.ResreqBegin:
		return requirementBegin(e)
	case trace.ResreqEnd:
		text := requirementName(e.Path) + " " + ending(e, "met", "not met")
		if e.Count > 0 {
			text += "; " + Count(e.Count, "later member") + " not tried"
		}
		return text
	case trace.AltSkipped:
		return fmt.Sprintf("alternative %d of %d skipped%s", e.Number, e.Of, prefixed(": ", reason))
	case trace.AltResult:
		if e.Number == 0 {
			return fmt.Sprintf("none of the %d alternatives was met", e.Of)
		}
		return fmt.Sprintf("alternative %d of %d chosen", e.Number, e.Of)
	case trace.MemberFailed:
		return fmt.Sprintf("member %d of %d could not be merged: %s", e.Number, e.Of, e.Text)
	case trace.AttemptReasons:
		return "this attempt's hosts: " + cmp.Or(tallyText(e.Tally), "none scanned") +
			prefixed("; lacking ", e.Text) + prefixed(" on ", e.Hosts) + prefixed("; ", reason)
	case trace.CheckRow:
		return ending(e, "ok", "not met") + ": " + reason
	case trace.CheckEnd:
		return "cluster check " + ending(e, "passed", "failed, so no plan is tried")
	case trace.Event:
		return reason
	case trace.PosBegin, trace.PosEnd, trace.PosSummary, trace.Host, trace.HostRow:
		return positionText(e, reason)
	}
	return planText(e, reason)
}

func planText(e *trace.Entry, reason string) string {
	plan := "plan " + strconv.Itoa(e.Number)
	switch e.Type {
	case trace.NoPlan:
		why := map[trace.Result]string{trace.Declined: ", as the allocator declined", trace.GeneratorFailed: ", as the generator failed"}[e.Result]
		return "no plan" + why + prefixed(": ", cmp.Or(reason, e.Text))
	case trace.PlanBegin:
		if e.Tasks > 0 {
			return plan + ": " + planShape(e.Plan) + " (the hosts have no room for the last " + Count(e.Tasks, "task") + ")"
		}
		return plan + ": " + planShape(e.Plan)
	case trace.PlanDiscarded:
		return plan + " (" + planShape(e.Plan) + ") discarded: " + reason
	case trace.PlanNotTried:
		return plan + " (" + planShape(e.Plan) + ") not tried: " + e.Text
	case trace.PlanEnd:
		if e.Last > 0 {
			return plan + " " + ending(e, "", "failed") + " at position " + strconv.Itoa(e.Last)
		}
		return plan + " " + ending(e, "filled", "failed")
	case trace.Commit:
		return plan + " committed on " + countedHosts(e)
	case trace.FinalizeFailed:
		return plan + " could not be committed: " + e.Text
	case trace.Rollback:
		return "rolled back " + countedHosts(e)
	}
	return "no plan left after " + strconv.Itoa(e.Count) + prefixed("; ", reason)
}

func positionText(e *trace.Entry, reason string) string {
	position := "position " + strconv.Itoa(e.Number)
	switch {
	case e.Type == trace.PosBegin && e.Units > 0:
		return position + ": " + Count(e.Tasks, "task") + " and " + Count(e.Units, "pooled unit")
	case e.Type == trace.PosBegin:
		return position + ": " + Count(e.Tasks, "task")
	case e.Type == trace.PosEnd && e.Result == trace.Errored:
		return position + ": " + e.Hosts + " accepted, but could not be claimed: " + e.Text
	case e.Type == trace.PosEnd && e.Result == trace.ScanError:
		return position + ": the scan failed: " + e.Text
	case e.Type == trace.PosEnd:
		return position + " " + ending(e, "filled by "+e.Hosts, "unfilled")
	case e.Type == trace.Host:
		return e.Hosts + " " + verdictText(e.Verdicts) + prefixed(": ", reason)
	case e.Type == trace.HostRow:
		return reason
	case e.Verdicts != trace.Accepted:
		return fmt.Sprintf("%d %s  %s  %s", e.Count, verdictText(e.Verdicts), e.Hosts, reason)
	case e.Last > e.Number:
		return fmt.Sprintf("positions %d-%d filled by %s", e.Number, e.Last, e.Hosts)
	}
	return position + " filled by " + e.Hosts
}

func ending(e *trace.Entry, met, unmet string) string {
	switch e.Result {
	case trace.Met:
		return met
	case trace.Unmet:
		return unmet
	}
	return "ended by an error"
}

func requirementName(path trace.Path) string {
	switch {
	case path[1].Kind == trace.PathMember:
		return fmt.Sprintf("member %d of %d", path[1].I, path[1].N)
	case path[0].Kind == trace.PathAlternative:
		return fmt.Sprintf("alternative %d of %d", path[0].I, path[0].N)
	}
	return "requirement"
}

func requirementBegin(e *trace.Entry) string {
	tasks := Count(e.Tasks, "task")
	if e.MaxTasks > e.Tasks {
		tasks = fmt.Sprintf("%d to %d tasks", e.Tasks, e.MaxTasks)
	}
	if e.Of > 0 {
		tasks += " in " + Count(e.Of, "member")
	}
	return requirementName(e.Path) + prefixed(" in queue ", e.Reason.By) + ": " + tasks + prefixed(", ", e.Text)
}

func planShape(plan []trace.Run) string {
	const shown = 6
	var parts []string
	rest := trace.Run{}
	for i, run := range plan {
		switch {
		case i >= shown:
			rest.Tasks, rest.Hosts = rest.Tasks+run.Tasks*run.Hosts, rest.Hosts+run.Hosts
		case run.Hosts == 1:
			parts = append(parts, Count(run.Tasks, "task")+" on 1 host")
		default:
			parts = append(parts, fmt.Sprintf("%s on each of %d hosts", Count(run.Tasks, "task"), run.Hosts))
		}
	}
	if rest.Hosts > 0 {
		parts = append(parts, fmt.Sprintf("%s on %d more", Count(rest.Tasks, "task"), rest.Hosts))
	}
	return strings.Join(parts, ", ")
}

// countedHosts gives a hostlist, with its length if it is cut.
func countedHosts(e *trace.Entry) string {
	if strings.HasSuffix(e.Hosts, "...") {
		return e.Hosts + " (" + Count(e.Count, "host") + ")"
	}
	return e.Hosts
}

// verdictWords are the verdicts as people read them, by bit.
func verdictWords() [trace.VerdictKinds]string {
	return [...]string{"accepted", "not selected", "short", "over a limit", "claimed", "not judged"}
}

func verdictText(v trace.Verdict) string {
	var words []string
	for bit, word := range verdictWords() {
		if v&(1<<bit) != 0 {
			words = append(words, word)
		}
	}
	return strings.Join(words, " and ")
}

func tallyText(tally [trace.VerdictKinds]int) string {
	var parts []string
	for bit, word := range verdictWords() {
		if tally[bit] > 0 {
			parts = append(parts, strconv.Itoa(tally[bit])+" "+word)
		}
	}
	return strings.Join(parts, ", ")
}

// entryColor is green for progress, red for a failure, yellow for a host that
// might do another time, and faint for one that is beside the point.
func entryColor(e *trace.Entry) color.Attribute {
	switch {
	case e.Type == trace.Commit, e.Verdicts == trace.Accepted, e.Type == trace.PosEnd && e.Result == trace.Met:
		return color.FgGreen
	case e.Result > trace.Met, e.Verdicts == trace.Internal,
		e.Type == trace.MemberFailed, e.Type == trace.PlanNotTried, e.Type == trace.FinalizeFailed:
		return color.FgRed
	case e.Verdicts&(trace.Shortfall|trace.Limit) != 0, e.Type == trace.PlanDiscarded:
		return color.FgYellow
	case e.Verdicts != 0:
		return color.Faint
	}
	return color.Reset
}

func isRefusalSummary(e *trace.Entry) bool {
	return e.Type == trace.PosSummary && e.Verdicts != trace.Accepted
}

// summaryCells returns the columns of a refusal's summary. Only hosts that no
// earlier line has counted are counted, so that a position's lines add up to its hosts.
func summaryCells(e *trace.Entry, epoch int64) (count, verdict, hosts, reason string) {
	verdict, reason = verdictText(e.Verdicts), ownWords().reasonOver(e.Reason, e.Count, epoch)
	switch e.Recounted {
	case 0:
		return strconv.Itoa(e.Count), verdict, e.Hosts, reason
	case e.Count:
		return "", "also " + verdict, e.Hosts, reason
	}
	return strconv.Itoa(e.Count - e.Recounted), verdict, e.NewHosts, fmt.Sprintf("%s (also %d counted above)", reason, e.Recounted)
}

// entryLines words entries, and aligns the columns of each position's summary lines.
func entryLines(entries []trace.Entry, epoch int64) []string {
	const widestHosts = 32 // one long hostlist should not push every reason off the screen
	lines := make([]string, 0, len(entries))
	for len(entries) > 0 {
		var rows [][4]string
		var counts, verdicts, lists int
		for len(rows) < len(entries) && isRefusalSummary(&entries[len(rows)]) {
			count, verdict, hosts, reason := summaryCells(&entries[len(rows)], epoch)
			rows, counts, verdicts = append(rows, [4]string{count, verdict, hosts, reason}), max(counts, len(count)), max(verdicts, len(verdict))
			if size := width(hosts); size <= widestHosts {
				lists = max(lists, size)
			}
		}
		if len(rows) == 0 {
			lines, entries = append(lines, Clean(entryText(&entries[0], epoch))), entries[1:]
		}
		for _, row := range rows {
			lines = append(lines, Clean(fmt.Sprintf("%*s %-*s  %s  %s", counts, row[0], verdicts, row[1], row[2]+spaces(lists-width(row[2])), row[3])))
		}
		entries = entries[len(rows):]
	}
	return lines
}
