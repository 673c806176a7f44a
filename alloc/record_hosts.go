package alloc

import (
	"cmp"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/alloc/internal/rule"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// ShowHosts makes records store lines about the hosts of a hostlist only; "" is all.
func (a *Allocator) ShowHosts(list string) {
	s := &a.attempt.record.summary
	if s.shownList == list {
		return
	}
	s.shownList, s.shown = list, nil
	if list != "" {
		s.shown, _ = a.hardware.HostSet(list) // hosts that the cluster lacks have no lines anyway
	}
}

func (r *recorder) scanBegun(order *hostOrder) {
	if r.on() {
		r.everyHost = order.everyHost(r.everyHost[:0])
	}
}

func (r *recorder) positionBegun(number int, at *cluster.Position) {
	if !r.on() {
		return
	}
	r.summary.reset()
	if r.record.Level == trace.Full {
		r.record.Add(trace.Entry{Type: trace.PosBegin, Number: number, Tasks: at.Tasks, Units: at.Units})
	}
}

// judgeAll is the traced scan: it judges one host after another until one accepts.
func (r *recorder) judgeAll(p *request.Part, number int, at *cluster.Position) (cluster.HostID, bool) {
	for _, host := range r.everyHost {
		verdict, phase, refusals := r.trial.Judge(p, host, number, at)
		r.record.Counters.Count(verdict)
		if r.summary.shown == nil || r.summary.shown.Test(uint(host)) {
			r.summary.overlaps = r.summary.overlaps || len(refusals) > 1
			for i := range refusals {
				r.summary.add(&refusals[i], phase, host)
			}
			if r.record.Level == trace.Full {
				r.hostJudged(p, host, verdict, phase, refusals)
			}
		}
		if verdict == trace.Accepted {
			return host, true
		}
	}
	return 0, false
}

func (r *recorder) hostJudged(p *request.Part, host cluster.HostID, verdict trace.Verdict, phase trace.Phase, refusals []rule.Refusal) {
	entry := trace.Entry{Type: trace.Host, Hosts: r.hardware.Host(host).Name, Verdicts: verdict, Phase: phase}
	if verdict&(trace.Shortfall|trace.Limit|trace.Accepted) == 0 {
		if !r.record.Spent() {
			entry.Reason = r.trial.Reason(p, refusals[0], host)
		}
		refusals = nil
	}
	r.record.Add(entry)
	for _, refusal := range refusals {
		r.record.Add(trace.Entry{Type: trace.HostRow, Hosts: entry.Hosts, Verdicts: refusal.Key.Verdict, Reason: r.trial.Reason(p, refusal, host)})
	}
}

// scanned is how the scan for one position ended.
type scanned struct {
	number   int
	at       *cluster.Position
	host     cluster.HostID
	accepted bool // by host
	result   trace.Result
	text     string // of an error
}

func (r *recorder) positionEnded(p *request.Part, s scanned) {
	full := r.record.Level == trace.Full
	if !full && s.number > 1 && s.result == trace.Met {
		return // positionsFilled gives it a line, together with its neighbours
	}
	var lines []trace.Entry
	if !full || s.result == trace.Unmet {
		for _, line := range r.summary.lines {
			lines = append(lines, trace.Entry{Type: trace.PosSummary, Verdicts: line.Key.Verdict, Phase: line.phase, Count: len(line.hosts),
				Hosts: r.names.of(line.hosts), Reason: r.trial.Reason(p, line.Refusal, line.hosts...)})
		}
		r.markRecounted(lines)
	}
	if !full {
		r.positionsFilled()
		r.record.Add(trace.Entry{Type: trace.PosBegin, Number: s.number, Tasks: s.at.Tasks, Units: s.at.Units})
		for _, line := range lines {
			r.record.Add(line)
		}
	}
	r.unnamed = len(r.trial.Claims.List) + 1
	if s.result == trace.Unmet {
		r.unfilled = lines
		r.repeatIfCut(lines)
	}
	end := trace.Entry{Type: trace.PosEnd, Number: s.number, Result: s.result, Text: s.text}
	if s.accepted {
		end.Hosts = r.hardware.Host(s.host).Name
	}
	r.record.Add(end)
}

// markRecounted notes in each entry how many of its hosts an earlier entry has counted
// already. A host that is short of two things is in two lines.
func (r *recorder) markRecounted(entries []trace.Entry) {
	if !r.summary.overlaps {
		return
	}
	counted := r.summary.counted.ClearAll()
	for i, line := range r.summary.lines {
		fresh := line.hosts[:0] // the entry has its own copy of the names
		for _, host := range line.hosts {
			if !counted.Test(uint(host)) {
				counted.Set(uint(host))
				fresh = append(fresh, host)
			}
		}
		if entries[i].Recounted = len(line.hosts) - len(fresh); entries[i].Recounted > 0 {
			entries[i].NewHosts = r.names.of(fresh)
		}
	}
}

// repeatIfCut copies an unfilled position's chief reasons to the outcome, if the
// record has reached its bound on lines and so will not hold the position's own.
func (r *recorder) repeatIfCut(lines []trace.Entry) {
	r.record.Outcome.Reasons = nil
	if r.record.Spent() {
		lines = slices.Clone(lines)
		for i := range lines { // the outcome reorders the lines and drops some, so their overlaps no longer hold
			lines[i].Recounted, lines[i].NewHosts = 0, ""
		}
		slices.SortStableFunc(lines, func(a, b trace.Entry) int { return cmp.Compare(b.Count, a.Count) })
		r.record.Outcome.Reasons = lines[:min(len(lines), trace.OutcomeReasons)]
	}
}

// positionsFilled gives one line to the filled positions that have none yet.
func (r *recorder) positionsFilled() {
	claims := &r.trial.Claims
	if !r.on() || r.unnamed >= len(claims.List) {
		return
	}
	filled := claims.List[r.unnamed:]
	r.record.Add(trace.Entry{Type: trace.PosSummary, Verdicts: trace.Accepted, Count: len(filled), Hosts: r.names.ofClaims(filled),
		Number: claims.Position(filled[0].Host), Last: claims.Position(filled[len(filled)-1].Host)})
}

// A summary gathers the refusals of one position's scan, a line for each reason.
type summary struct {
	lines []summaryLine
	spare [][]cluster.HostID // buffers from earlier lines

	overlaps bool // some host is in several lines
	counted  bitset.BitSet

	shownList string
	shown     *bitset.BitSet // the only hosts that get lines; nil is all
}

type summaryLine struct {
	rule.Refusal // of its host that has the most free
	phase        trace.Phase
	hosts        []cluster.HostID
}

func (s *summary) reset() {
	for _, line := range s.lines {
		s.spare = append(s.spare, line.hosts[:0])
	}
	s.lines, s.overlaps = s.lines[:0], false
}

func (s *summary) add(refusal *rule.Refusal, phase trace.Phase, host cluster.HostID) {
	// A need can differ from host to host, as when it is for the whole host.
	// Each need has its own line, until there are too many lines.
	const manyLines = 32
	claimed := refusal.Key.Verdict == trace.Claimed // its Need is a position's number
	for i := range s.lines {
		line := &s.lines[i]
		if line.Key != refusal.Key || line.Need != refusal.Need && !claimed && len(s.lines) < manyLines {
			continue
		}
		switch {
		case claimed && line.Need != refusal.Need:
			line.Need = 0 // several positions
		case refusal.Free > line.Free:
			line.Refusal = *refusal
		}
		line.hosts = append(line.hosts, host)
		return
	}
	var hosts []cluster.HostID
	if last := len(s.spare) - 1; last >= 0 {
		hosts, s.spare = s.spare[last], s.spare[:last]
	}
	s.lines = append(s.lines, summaryLine{*refusal, phase, append(hosts, host)})
}
