package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/trace"
)

// A Story is the view of a job's whole wait. Add takes its records in order, and Finish completes it.
type Story struct {
	Job       string    `json:"job"`
	Stretches []stretch `json:"stretches"`
	// Latest is the last session that has run. The later ones are a forecast.
	Latest int `json:"latest_session"`

	user  string
	epoch int64
}

// A stretch is some sessions in a row in which the same thing stopped the job.
type stretch struct {
	Session     int    `json:"session"`
	LastSession int    `json:"last_session"`
	From        int64  `json:"from"`
	FromAt      Date   `json:"from_at,omitempty"`
	To          *int64 `json:"to"` // when the next begins
	ToAt        Date   `json:"to_at,omitempty"`
	Started     bool   `json:"started"`
	Stopped     string `json:"stopped_by"` // or where it started
	Changed     string `json:"changed"`

	obstacle obstacle
	lastTime int64
}

// An obstacle is what stopped a job, without its amounts.
type obstacle struct {
	kind         trace.ReasonKind
	resource, by string
	position     int
}

// Add takes the job's next record, which it does not keep.
func (s *Story) Add(r *trace.Record) {
	s.Job, s.user, s.epoch = r.Job, r.User, r.Epoch
	what, text := obstacleIn(r)
	if n := len(s.Stretches); n > 0 {
		last := &s.Stretches[n-1]
		if last.obstacle == what && !last.Started && !r.Outcome.Placed {
			last.LastSession, last.lastTime = r.Session, r.Time
			return
		}
		last.To = new(r.Time)
	}
	s.Stretches = append(s.Stretches, stretch{Session: r.Session, LastSession: r.Session, From: r.Time, Started: r.Outcome.Placed,
		Stopped: text, obstacle: what, lastTime: r.Time})
}

// obstacleIn finds the chief reason why a record's job did not start: a gate, a
// cluster-wide check, or what refused the most hosts that could otherwise have had the last position.
func obstacleIn(r *trace.Record) (obstacle, string) {
	if r.Outcome.Placed {
		return obstacle{}, outcomeText(&r.Header)
	}
	chief, position, positions := trace.Entry{Reason: r.Reason}, 0, 0
	// A host that lacks only room or is at a limit outweighs any number that could never suit the job.
	weight := func(e *trace.Entry) int {
		if e.Verdicts&(trace.Shortfall|trace.Limit) != 0 {
			return cluster.MaxHosts + e.Count
		}
		return e.Count
	}
	for e := range r.Entries() {
		switch {
		case r.Reason.Kind != trace.NoReason:
		case e.Type == trace.PlanBegin:
			positions = 0
			for _, run := range e.Plan {
				positions += run.Hosts
			}
		case e.Type == trace.PosBegin:
			chief, position = trace.Entry{}, e.Number
		case isRefusalSummary(&e) && e.Verdicts != trace.Claimed && weight(&e) > weight(&chief):
			chief = e
		case chief.Reason.Kind == trace.NoReason && (e.Type == trace.CheckRow && e.Result != trace.Met || e.Type == trace.NoPlan || e.Type == trace.PlanDiscarded):
			chief, position = e, 0
		}
	}
	text := cmp.Or(ownWords().reasonOver(chief.Reason, max(1, chief.Count), r.Epoch), "too few hosts") + prefixed(" on ", chief.Hosts)
	if position > 1 {
		text = fmt.Sprintf("%d of %d hosts found; %s", position-1, positions, text)
	}
	return obstacle{chief.Reason.Kind, chief.Reason.Resource, chief.Reason.By, position}, text
}

// Finish says what changed between each stretch and the next. It takes the state after the
// last stretch, and the sessions that came right after a command.
func (s *Story) Finish(end *cluster.State, commanded []int) {
	for i := 1; i < len(s.Stretches); i++ {
		now := &s.Stretches[i]
		var events []string
		if slices.Contains(commanded, now.Session) {
			events = append(events, "a command")
		}
		events = append(events, s.eventsBetween(end, &s.Stretches[i-1], now)...)
		now.Changed = cmp.Or(strings.Join(events, "; "), "time passed")
	}
}

// eventsBetween names the jobs that ended, or else those that started, since a stretch's last session.
func (s *Story) eventsBetween(end *cluster.State, before, now *stretch) []string {
	var ended, started []*cluster.Job
	for _, job := range end.Jobs() {
		switch {
		case job.Allocation == nil || job.ID().String() == s.Job:
		case job.Ended() && job.End > before.lastTime && job.End <= now.From:
			ended = append(ended, job)
		case int(job.Session) == before.LastSession || int(job.Session) == now.Session:
			started = append(started, job)
		}
	}
	jobs, verb := ended, "ended"
	if len(ended) == 0 {
		jobs, verb = started, "started"
	}
	switch len(jobs) {
	case 0:
		return nil
	case 1:
		hosts := Shorten(hostlist.Fold(end.Hardware().HostNames(jobs[0].Allocation)), 24)
		return []string{fmt.Sprintf("job %s %s%s", jobs[0].ID(), verb, prefixed(" on ", hosts))}
	}
	return []string{fmt.Sprintf("job %s and %d more %s", jobs[0].ID(), len(jobs)-1, verb)}
}

// Text prints a row for each stretch. If they would overflow a screen, the shortest are left out.
func (s Story) Text(p *Printer) {
	const mostRows = 10
	first, last := s.Stretches[0], s.Stretches[len(s.Stretches)-1]
	p.Heading(s.headline(first, last))
	table, shown := NewTable("SESSION", ">FROM", ">FOR", "WHAT CHANGED, AND WHAT STOPPED IT"), s.longest(mostRows)
	for _, st := range shown {
		sessions, length := strconv.Itoa(st.Session), ""
		if st.LastSession > st.Session {
			sessions += "-" + strconv.Itoa(st.LastSession)
		}
		if st.To != nil {
			length = units.RoughDuration(*st.To - st.From)
		}
		text := st.Stopped
		if st.Changed != "" {
			text = st.Changed + " -> " + text
		}
		table.Add(sessions, briefTime(&st.From, s.epoch), length, text)
	}
	p.Table(table.Fitted())
	if hidden := len(s.Stretches) - len(shown); hidden > 0 {
		p.Line("The %d shortest stretches are left out; --json has them all.", hidden)
	}
	if last.LastSession > s.Latest {
		p.Paragraph(0, fmt.Sprintf("Sessions from %d on are a forecast; run gets there.", s.Latest+1))
	}
	p.Line("%s", p.Dim(fmt.Sprintf("To open one: trace show %s --session %d", s.Job, first.Session)))
}

func (s Story) headline(first, last stretch) string {
	subject, waited := "Job "+s.Job+prefixed(" of ", s.user), units.RoughDuration(last.From-first.From)
	switch {
	case !last.Started:
		return subject + " does not start."
	case last.Session > s.Latest:
		return fmt.Sprintf("%s should start %s after its first session.", subject, waited)
	}
	return fmt.Sprintf("%s started %s after its first session.", subject, waited)
}

// longest returns the first stretch, the last, and the longest between them, in order.
func (s Story) longest(most int) []stretch {
	if len(s.Stretches) <= most {
		return s.Stretches
	}
	middle := slices.Clone(s.Stretches[1 : len(s.Stretches)-1])
	slices.SortStableFunc(middle, func(a, b stretch) int { return cmp.Compare(*b.To-b.From, *a.To-a.From) })
	kept := append(middle[:most-2], s.Stretches[0], s.Stretches[len(s.Stretches)-1])
	slices.SortFunc(kept, func(a, b stretch) int { return a.Session - b.Session })
	return kept
}
