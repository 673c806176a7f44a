package render

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/trace"
)

// Moment is the view of where the clock stands after it has been moved.
type Moment struct {
	Time    int64 `json:"time"`
	Session int   `json:"session"`
	Running int   `json:"running"`
	Pending int   `json:"pending"`

	verb  string
	epoch int64
}

// NewMoment returns the view of a state's clock. The verb says how it got there.
func NewMoment(verb string, state *cluster.State) Moment {
	return Moment{state.Now(), state.Session(), state.Count(cluster.Running), state.Count(cluster.Pending), verb, state.Setup().Origin.Epoch}
}

// Text prints one line.
func (m Moment) Text(p *Printer) {
	p.Line("%s: now at %s, after %s; %d running, %d pending.", m.verb, When(m.Time, m.epoch), Count(m.Session, "session"), m.Running, m.Pending)
}

// Advance is the view of what step or run did.
type Advance struct {
	Moment
	Started int      `json:"started"`
	Ended   int      `json:"ended"`
	Stopped string   `json:"stopped,omitempty"` // why, if it was early
	Stalled []string `json:"stalled,omitempty"` // jobs that will wait to grow for ever
	Records []Record `json:"records"`           // must be the last field: see writeWithRecords

	later    []*trace.Record // records that are printed after Records, and viewed only then
	printing Printing        // which of the later records are printed
	sessions int
	starts   []jobView // if they are few
	stuck    bool      // nothing more will happen
}

const listedStarts = 10

// NewAdvance returns the view of the way from one state to a later one.
func NewAdvance(before, after *cluster.State, halt sim.Halt, records []*trace.Record) Advance {
	v := Advance{Moment: NewMoment("", after), Records: NewRecords(records).Records, sessions: after.Session() - before.Session()}
	v.Ended = after.Count(cluster.Done) - before.Count(cluster.Done)
	if v.stuck = !after.Due() && after.NextEvent() >= cluster.Forever; v.stuck {
		for _, ref := range after.Growers() {
			v.Stalled = append(v.Stalled, after.Job(ref).ID().String())
		}
	}
	for ref := range cluster.Ref(after.Len()) {
		if job := after.Job(ref); job.Allocation != nil && int(job.Session) > before.Session() {
			if v.Started++; v.Started <= listedStarts {
				v.starts = append(v.starts, newJobView(after, job))
			}
		}
	}
	if v.Started > listedStarts {
		v.starts = nil
	}
	slices.SortStableFunc(v.starts, func(a, b jobView) int { return cmp.Compare(*a.Start, *b.Start) })
	switch {
	case halt.Paused:
		v.Stopped = "paused"
	case halt.Break != nil && halt.Break.Wait > 0:
		v.Stopped = fmt.Sprintf("job %s has waited longer than %s", halt.Job, units.Duration(halt.Break.Wait))
	case halt.Break != nil:
		v.Stopped = fmt.Sprintf("job %s has started", halt.Job)
	}
	return v
}

// WithRecords adds records that are each viewed only while it is printed, since a view
// takes many times a record's memory. They must not be released before then.
func (v Advance) WithRecords(records []*trace.Record, printing Printing) Advance {
	v.later, v.printing = records, printing
	return v
}

// Text prints the records, and then what happened.
func (v Advance) Text(p *Printer) {
	for _, record := range v.Records {
		record.Text(p)
		p.Blank()
	}
	printRecords(p, v.later, v.printing)
	head := fmt.Sprintf("%s, to %s", Count(v.sessions, "session"), When(v.Time, v.epoch))
	if v.sessions == 1 {
		head = fmt.Sprintf("Session %d, now at %s", v.Session, When(v.Time, v.epoch))
	}
	p.Paragraph(0, fmt.Sprintf("%s: %d started, %d ended; %d running, %d pending.", head, v.Started, v.Ended, v.Running, v.Pending))
	for _, job := range v.starts {
		p.Line("  job %s (%s) started at %s on %s", job.ID, job.User, When(*job.Start, v.epoch), foldHostsOf(job))
	}
	switch {
	case v.Stopped != "":
		p.Line("%s Type run to go on.", p.Warn("Stopped early: "+v.Stopped+"."))
	case len(v.Stalled) > 0:
		p.Paragraph(0, fmt.Sprintf("Nothing more will happen, with %s stalled for want of room to grow. \"why %s\" says what is short.",
			Count(len(v.Stalled), "running job"), v.Stalled[0]))
	case v.stuck && v.Pending > 0:
		p.Line("Nothing more will happen. \"why all\" says what the pending jobs wait for.")
	}
}

// Breaks is the view of the breaks that are set.
type Breaks struct {
	Breaks []string `json:"breaks"`
}

// NewBreaks returns the view of some breaks.
func NewBreaks(breaks []sim.Break) (view Breaks) {
	for _, b := range breaks {
		text := fmt.Sprintf("when job %s starts", b.Job)
		if b.Wait > 0 {
			text = "when a job has waited longer than " + units.Duration(b.Wait)
		}
		view.Breaks = append(view.Breaks, text)
	}
	return view
}

// Text numbers the breaks.
func (v Breaks) Text(p *Printer) {
	if len(v.Breaks) == 0 {
		p.Line("No breaks are set.")
	}
	for i, text := range v.Breaks {
		p.Line("Break %d: %s.", i+1, text)
	}
}
