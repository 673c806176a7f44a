package alloc

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/trace"
)

// A summary gathers a traced scan's findings by cause.
type summary struct {
	lines  []summaryLine
	found  []finding
	texts  []string // the extender's reasons
	spare  [][]cluster.HostID
	filter struct {
		list  string
		hosts *bitset.BitSet
	}
}

type summaryLine struct {
	finding // of its host that has the most free
	phase   trace.Phase
	hosts   []cluster.HostID
}

func (s *summary) reset() {
	for _, line := range s.lines {
		s.spare = append(s.spare, line.hosts[:0])
	}
	s.lines = s.lines[:0]
}

func (s *summary) textNumber(text string) int32 {
	if !slices.Contains(s.texts, text) {
		s.texts = append(s.texts, text)
	}
	return int32(slices.Index(s.texts, text))
}

func (s *summary) add(f *finding, phase trace.Phase, host cluster.HostID) {
	// A need can differ from host to host, as when it is for the whole host.
	// Each has its own line, until there are too many.
	const manyLines = 32
	for i := range s.lines {
		line := &s.lines[i]
		if line.cause != f.cause || line.need != f.need && f.source != fromMark && len(s.lines) < manyLines {
			continue
		}
		switch {
		case f.source == fromMark && line.need != f.need:
			line.need = 0 // several positions
		case f.free > line.free:
			line.finding = *f
		}
		line.hosts = append(line.hosts, host)
		return
	}
	var hosts []cluster.HostID
	if last := len(s.spare) - 1; last >= 0 {
		hosts, s.spare = s.spare[last], s.spare[:last]
	}
	s.lines = append(s.lines, summaryLine{*f, phase, append(hosts, host)})
}

// ShowHosts makes records store lines about the hosts of a hostlist only; "" is all.
func (a *Allocator) ShowHosts(list string) {
	if filter := &a.attempt.summary.filter; filter.list != list {
		if filter.list, filter.hosts = list, nil; list != "" {
			filter.hosts, _ = a.hardware.HostSet(list) // hosts that the cluster lacks have no lines anyway
		}
	}
}

// scanTraced is the plain scan: it judges one host after another until one accepts.
// Claims from *filled on are filled positions that no line has named yet.
func (t *attempt) scanTraced(p *part, number int, at *cluster.Position, filled *int) (host cluster.HostID, result trace.Result) {
	full := t.record.Level == trace.Full
	begin := trace.Entry{Type: trace.PosBegin, Number: number, Tasks: at.Tasks, Units: at.Units}
	if full {
		t.record.Add(begin)
	}
	end := trace.Entry{Type: trace.PosEnd, Number: number, Result: trace.Unmet}
	t.summary.reset()
	if t.fault == cluster.FaultScan {
		end.Result, end.Text = trace.ScanError, t.injected()
	} else if accepted, ok := t.judgeAll(p, number, at); ok {
		host, end.Result, end.Hosts = accepted, trace.Met, t.hardware.Host(accepted).Name
		if t.fault == cluster.FaultClaim {
			end.Result, end.Text = trace.Errored, t.injected()
		}
	}
	if !full && number > 1 && end.Result == trace.Met {
		return host, end.Result
	}
	var lines []trace.Entry
	if !full || end.Result == trace.Unmet {
		lines = t.summaryEntries(p)
	}
	if !full {
		t.recordFilled(*filled)
		t.record.Add(begin)
		for _, line := range lines {
			t.record.Add(line)
		}
	}
	*filled = len(t.claims) + 1
	if end.Result == trace.Unmet {
		t.unfilled = lines
		t.repeatIfCut(lines)
	}
	t.record.Add(end)
	return host, end.Result
}

func (t *attempt) judgeAll(p *part, number int, at *cluster.Position) (cluster.HostID, bool) {
	s := &t.summary
	for _, host := range t.everyHost {
		var verdict trace.Verdict
		var phase trace.Phase
		verdict, phase, s.found = t.judge(p, host, number, at, s.found[:0])
		t.record.Counters.Count(verdict)
		if s.filter.hosts == nil || s.filter.hosts.Test(uint(host)) {
			for i := range s.found {
				s.add(&s.found[i], phase, host)
			}
			if t.record.Level == trace.Full {
				t.recordHost(p, host, verdict, phase)
			}
		}
		if verdict == trace.Accepted {
			return host, true
		}
	}
	return 0, false
}

func (t *attempt) recordHost(p *part, host cluster.HostID, verdict trace.Verdict, phase trace.Phase) {
	entry, rows := trace.Entry{Type: trace.Host, Hosts: t.hardware.Host(host).Name, Verdicts: verdict, Phase: phase}, t.summary.found
	if verdict&(trace.Shortfall|trace.Limit|trace.Accepted) == 0 {
		if !t.record.Spent() {
			entry.Reason = t.reasonOver(p, rows[0], []cluster.HostID{host})
		}
		rows = nil
	}
	t.record.Add(entry)
	for _, f := range rows {
		t.record.Add(trace.Entry{Type: trace.HostRow, Hosts: entry.Hosts, Verdicts: f.verdict, Reason: t.reasonFor(p, f, host)})
	}
}

func (t *attempt) summaryEntries(p *part) []trace.Entry {
	entries := make([]trace.Entry, len(t.summary.lines))
	for i, line := range t.summary.lines {
		entries[i] = trace.Entry{Type: trace.PosSummary, Verdicts: line.verdict, Phase: line.phase, Count: len(line.hosts),
			Hosts: t.fold(line.hosts), Reason: t.reasonOver(p, line.finding, line.hosts)}
	}
	return entries
}

// reasonOver adds to a reason what its hosts have in place of what was asked.
func (t *attempt) reasonOver(p *part, f finding, hosts []cluster.HostID) trace.Reason {
	reason := t.reasonFor(p, f, hosts[0])
	switch {
	case reason.Kind == trace.Mismatch && reason.Resource != "":
		reason.Detail = t.valuesOf(reason.Resource, hosts)
	case reason.Kind == trace.HostState:
		if slices.ContainsFunc(hosts, func(h cluster.HostID) bool { return t.hardware.Host(h).Reason != reason.Detail }) {
			reason.Detail = ""
		}
	}
	return reason
}

// valuesOf lists the first few values that some hosts have of a name; "" if none has one.
func (a *Allocator) valuesOf(name string, hosts []cluster.HostID) string {
	const shown = 4
	classes := a.classesBy(name)
	var seen []int32
	for _, host := range hosts {
		if class := classes.of[host]; !slices.Contains(seen, class) {
			if seen = append(seen, class); len(seen) > shown {
				break
			}
		}
	}
	if len(seen) == 1 {
		return classes.values[seen[0]]
	}
	var values []string
	for _, class := range seen {
		values = append(values, cmp.Or(classes.values[class], "none"))
	}
	if len(values) > shown {
		values[shown] = "..."
	}
	return strings.Join(values, ", ")
}

// repeatIfCut puts an unfilled position's chief reasons in the outcome, if the
// line bound keeps the position out of the record.
func (t *attempt) repeatIfCut(lines []trace.Entry) {
	if t.record.Outcome.Reasons = nil; t.record.Spent() {
		lines = slices.Clone(lines)
		slices.SortStableFunc(lines, func(a, b trace.Entry) int { return cmp.Compare(b.Count, a.Count) })
		t.record.Outcome.Reasons = lines[:min(len(lines), trace.OutcomeReasons)]
	}
}

// recordFilled gives a run of filled positions their one line.
func (t *attempt) recordFilled(first int) {
	if first >= len(t.claims) {
		return
	}
	claims := t.claims[first:]
	t.record.Add(trace.Entry{Type: trace.PosSummary, Verdicts: trace.Accepted, Count: len(claims), Hosts: t.foldClaims(claims),
		Number: int(t.marks[claims[0].Host].position), Last: int(t.marks[claims[len(claims)-1].Host].position)})
}

// recordAttemptReasons sums up a compound that failed.
func (t *attempt) recordAttemptReasons() {
	entry := trace.Entry{Type: trace.AttemptReasons}
	for i, count := range t.record.Counters.HostEvals {
		entry.Tally[i] = count - t.tally[i]
	}
	var resources, hosts []string
	for _, line := range t.unfilled {
		if line.Verdicts&(trace.Shortfall|trace.Limit) != 0 && line.Reason.Resource != "" {
			resources, hosts = append(resources, line.Reason.Resource), append(hosts, line.Hosts)
		}
	}
	entry.Text, entry.Hosts = strings.Join(slices.Compact(resources), ", "), strings.Join(slices.Compact(hosts), ",")
	if t.result.Inexact {
		entry.Reason.Kind = trace.NoneFound
	}
	t.record.Add(entry)
}

func (t *attempt) foldClaims(claims []cluster.Claim) string {
	hosts := make([]cluster.HostID, len(claims))
	for i := range claims {
		hosts[i] = claims[i].Host
	}
	return t.fold(hosts)
}

// fold sorts hosts and names them as a hostlist that fits on a line: past a
// few ranges it ends in "...".
func (a *Allocator) fold(hosts []cluster.HostID) string {
	const shown = 8
	if !slices.IsSorted(hosts) {
		slices.Sort(hosts)
	}
	var runs []hostlist.Run
	for i, host := range hosts {
		name := a.hardware.Host(host).Name
		switch {
		case i > 0 && hosts[i-1]+1 == host && a.followsPrevious(host):
			runs[len(runs)-1].Last = name
		case len(runs) == shown:
			return hostlist.FoldRuns(runs) + ",..."
		default:
			runs = append(runs, hostlist.Run{First: name, Last: name})
		}
	}
	return hostlist.FoldRuns(runs)
}

func (a *Allocator) followsPrevious(host cluster.HostID) bool {
	if a.follows == nil {
		a.follows = make([]knowledge, a.hardware.Len())
	}
	if a.follows[host] == unknown {
		a.follows[host] = knowing(hostlist.Follows(a.hardware.Host(host-1).Name, a.hardware.Host(host).Name))
	}
	return a.follows[host] == yes
}
