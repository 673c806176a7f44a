package why

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/why/internal/wording"
)

// The kinds of Event.
const (
	Waiting  = "waiting"
	NewCause = "cause"
	Slipped  = "slipped"
	Sooner   = "sooner"
	Started  = "started"
	Gone     = "gone"
)

// An Event is a change in a watched job's prospects.
type Event struct {
	Job     string      `json:"job"`
	Event   string      `json:"event"`
	Message string      `json:"text"`
	Start   *int64      `json:"start"`
	StartAt render.Date `json:"start_at,omitempty"`
	Rough   bool        `json:"rough,omitempty"`
	Cause   string      `json:"cause,omitempty"`

	spelt, name, hosts string
	seenAt, startsAt   string // as the site's clock shows them
}

// Text prints the event after the time of its snapshot.
func (e Event) Text(p *render.Printer) {
	if e.seenAt == "" {
		p.Paragraph(0, e.Message)
		return
	}
	p.Hanging(e.seenAt, e.Message)
}

// Environment returns the event as variables for a program.
func (e Event) Environment() (variables []string) {
	for _, pair := range [][2]string{
		{"EVENT", e.Event}, {"JOB", e.spelt}, {"NAME", e.name}, {"TEXT", e.Message}, {"CAUSE", e.Cause}, {"START", e.startsAt}, {"HOSTS", e.hosts},
	} {
		variables = append(variables, "WHYPEND_"+pair[0]+"="+render.Clean(pair[1]))
	}
	return variables
}

// A Sighting is what one snapshot shows of a watched job. It keeps no state alive.
// Its times count from the epoch, so that those of two snapshots can be compared.
type Sighting struct {
	id    cluster.JobID
	event Event // what to tell if this is the first sighting

	now, start int64
	outlook    string // completes "it ..."
	standing   string // its cause and kind of outlook, to tell when those change
	summary    string
	later      string // why it would start later than at the sighting before, as a clause
	earlier    string // why it would start earlier

	request      string
	hosts        []string
	inTheWay     []obstruction
	outOfService []string // of its queues' hosts
	reservations []string
}

// An obstruction is a job that must be out of the way first.
type obstruction struct {
	id  cluster.JobID
	end int64
}

// ID returns the job that was seen.
func (s *Sighting) ID() cluster.JobID { return s.id }

func newSighting(site wording.Site, id cluster.JobID, name string) Sighting {
	s := Sighting{id: id, now: site.Epoch() + site.State.Now(), start: cluster.Forever, event: Event{Job: id.String(), spelt: site.Words().Job(id), name: name}}
	if site.Epoch() != 0 {
		s.event.seenAt = time.Unix(s.now, 0).UTC().Format("Jan 02 15:04")
	}
	return s
}

func (s *Sighting) setStart(site wording.Site, start int64, hosts string) {
	if start < cluster.Forever {
		s.start, s.event.Start, s.event.startsAt, s.event.hosts = site.Epoch()+start, &start, render.When(start, site.Epoch()), hosts
		if site.Epoch() != 0 { // each snapshot has its own time 0
			s.event.StartAt = render.Date(s.event.startsAt)
		}
	}
}

// SightAbsent is the sighting of a job that the snapshot lacks. The record is accounting's, or empty.
func SightAbsent(state *cluster.State, id cluster.JobID, record cluster.AccountedJob) Sighting {
	site := wording.For(state)
	s := newSighting(site, id, record.Name)
	s.event.Event, s.event.Message = Gone, wording.Sentence("job "+s.event.spelt+" is no longer in the queue, and was not seen to start")
	if record.Started() {
		s.setStart(site, record.Start-site.Epoch(), record.Hosts)
		s.event.Event = Started
	}
	if record.State != "" {
		s.event.Message = recorded(site, record)
	}
	return s
}

// Sight returns the sighting of a job. The answer is nil unless it is pending, and before is nil at first.
func Sight(state *cluster.State, ref cluster.Ref, answer *explain.Answer, before *Sighting) Sighting {
	site, job := wording.For(state), state.Job(ref)
	s, subject := newSighting(site, job.ID(), job.Spec.Name), "Job "+site.Titled(ref)
	switch {
	case answer != nil:
		v := pendingView(state, answer)
		v.pending.sight(&s, before, v.Summary)
	case job.State == cluster.Future:
		s.event.Event, s.outlook = Waiting, "has not been submitted yet"
		s.event.Message = subject + " " + s.outlook + "."
	case job.Allocation != nil:
		s.setStart(site, job.Start, hostlist.Fold(state.Hardware().HostNames(job.Allocation)))
		s.event.Event, s.event.Message = Started, subject+" has started"+site.On(hostsOf(job))+"."
		if job.Start > job.Spec.Submit {
			s.event.Message += " It waited " + units.RoughDuration(job.Start-job.Spec.Submit) + "."
		}
	default:
		s.event.Event, s.event.Message = Gone, subject+" was cancelled before it started."
	}
	return s
}

func (c pendingCase) sight(s *Sighting, before *Sighting, summary string) {
	s.event.Rough = c.answer.Rough && c.verdict.Start < cluster.Forever
	if !s.event.Rough { // a rough forecast does not know where
		s.hosts = c.HostNames(c.answer.Hosts)
	}
	s.setStart(c.Site, c.verdict.Start, hostlist.Fold(s.hosts))
	s.outlook, s.summary = c.outlook(), summary
	s.event.Event, s.event.Cause = Waiting, c.verdict.Cause.String()
	s.event.Message = "Job " + c.Titled(c.answer.Job) + " " + s.outlook + ". " + s.summary
	// As other jobs come and go, a wait for room flickers between these causes. That is no news.
	s.standing = fmt.Sprint(c.verdict.Cause, c.verdict.Outlook, s.start < cluster.Forever)
	if waitsForRoom(c.verdict.Cause) {
		s.standing = fmt.Sprint("room", c.verdict.Outlook, s.start < cluster.Forever)
	}
	spec := c.job.Spec
	s.request = fmt.Sprint(spec.MinSlots, spec.MaxSlots, spec.Req, spec.Queue, spec.Time, spec.QOS)
	for _, b := range c.jobsInTheWay() {
		s.inTheWay = append(s.inTheWay, obstruction{c.State.Job(b.Job).ID(), c.absolute(b.End)})
	}
	hardware := c.State.Hardware()
	for _, queue := range c.State.QueuesOf(&spec.Ask) {
		s.outOfService = append(s.outOfService, hardware.Names(c.State.QueueHosts(queue).Difference(hardware.Up()))...)
	}
	for _, reservation := range c.State.Setup().Reservations {
		s.reservations = append(s.reservations, reservation.Name)
	}
	if before != nil {
		s.later, s.earlier = c.whyLater(before, s), c.whyEarlier(before, s)
	}
}

// absolute counts a time from the epoch.
func (c pendingCase) absolute(at int64) int64 {
	if at >= cluster.Forever {
		return cluster.Forever
	}
	return c.Epoch() + at
}

// jobsInTheWay returns the jobs among the blockers, the last to end first.
func (c pendingCase) jobsInTheWay() []explain.Blocker {
	jobs := slices.DeleteFunc(slices.Clone(c.answer.Blockers), func(b explain.Blocker) bool { return b.Job == cluster.NoJob })
	slices.SortStableFunc(jobs, func(a, b explain.Blocker) int { return cmp.Compare(b.End, a.End) })
	return jobs
}

// without returns the names that the first list has and the second lacks.
func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}

// inBoth returns the names that two lists share.
func inBoth(names, others []string) []string { return without(names, without(names, others)) }

// whyLater returns the likeliest reason for a slip, or "".
func (c pendingCase) whyLater(before, now *Sighting) string {
	if lost := inBoth(before.hosts, now.outOfService); len(lost) > 0 {
		return hostlist.Fold(lost) + ", where it was to run, " + wording.ForCount(len(lost), "is", "are") + " out of service"
	}
	if before.request != now.request {
		return "its request was changed"
	}
	if added := without(now.reservations, before.reservations); len(added) > 0 && c.reservedUntilItsStart(added[0]) {
		return "there is a new reservation, " + added[0]
	}
	for _, b := range c.jobsInTheWay() {
		job := c.State.Job(b.Job)
		known := slices.IndexFunc(before.inTheWay, func(o obstruction) bool { return o.id == job.ID() })
		if known >= 0 {
			if end := c.absolute(b.End); end > before.inTheWay[known].end+minute {
				return c.Named(b.Job) + ", which it waits for, now ends " + moveWords(end, before.inTheWay[known].end)
			}
			continue
		}
		// A job that was running then, and not in its way, cannot be what has changed.
		if b.Role == explain.Awaited || job.OnHosts() && c.absolute(job.Start) < before.now {
			continue
		}
		who := c.Named(b.Job)
		if job.Spec.Priority > c.job.Spec.Priority {
			who += ", of higher priority,"
		}
		switch {
		case len(b.Hosts) == 0:
			return who + " now goes first"
		case job.OnHosts():
			return who + " now has " + c.Hosts(b.Hosts)
		}
		return who + " is now ahead of it for " + c.Hosts(b.Hosts)
	}
	for _, o := range before.inTheWay {
		if ref, err := c.State.FindOne(o.id); err == nil && c.State.Job(ref).OnHosts() && c.absolute(c.State.Job(ref).End) > o.end+minute {
			return c.Named(ref) + ", which it was waiting for, now ends " + moveWords(c.absolute(c.State.Job(ref).End), o.end)
		}
	}
	if root := c.answer.Root; root != nil {
		return "job " + c.Titled(root.Job) + ", which it depends on, starts later"
	}
	return ""
}

// reservedUntilItsStart reports whether a reservation can account for the job's start.
func (c pendingCase) reservedUntilItsStart(name string) bool {
	start, _ := c.State.Setup().Reservations[c.State.ReservationIndex(name)].Next(c.State.Now())
	return start <= c.answer.Start
}

func moveWords(end, was int64) string {
	if end >= cluster.Forever {
		return "at no known time"
	}
	return moved(end - was)
}

// whyEarlier returns the likeliest reason for a gain, or "".
func (c pendingCase) whyEarlier(before, now *Sighting) string {
	if back := inBoth(now.hosts, before.outOfService); len(back) > 0 {
		return hostlist.Fold(back) + wording.ForCount(len(back), " is", " are") + " back in service"
	}
	if before.request != now.request {
		return "its request was changed"
	}
	for _, o := range before.inTheWay {
		ref, err := c.State.FindOne(o.id)
		switch {
		case o.end <= now.now: // it was due to be gone by now
		case err != nil:
			return "job " + c.Words().Job(o.id) + " has left the queue early"
		case c.State.Job(ref).State == cluster.Cancelled:
			return c.Named(ref) + " was cancelled"
		case c.State.Job(ref).Ended():
			return c.Named(ref) + " has ended early"
		case c.State.Job(ref).Held():
			return c.Named(ref) + " is on hold"
		case c.State.Job(ref).OnHosts() && c.absolute(c.State.Job(ref).End) < o.end-minute && o.end < cluster.Forever:
			return c.Named(ref) + " now ends " + moved(c.absolute(c.State.Job(ref).End)-o.end)
		}
	}
	if removed := without(before.reservations, now.reservations); len(removed) > 0 {
		return "reservation " + removed[0] + " is gone"
	}
	return ""
}

// Since returns the event to tell, if the job's prospects have changed since the last sighting that was told.
// That sighting is nil at first. A start that has moved by less than slip seconds is no change.
func (s *Sighting) Since(told *Sighting, slip int64) (event Event, changed bool) {
	event = s.event
	if told == nil || event.Event != Waiting {
		return event, true
	}
	// A start that was due by now and has not come is due to the scheduler's pace. It counts as a slip only from now on.
	move := s.start - max(told.start, s.now)
	bothKnown := s.start < cluster.Forever && told.start < cluster.Forever
	job, amount := "Job "+event.spelt, units.RoughDuration(max(move, -move))
	if bothKnown && (event.Rough || told.event.Rough) {
		// An estimate wanders from one snapshot to the next, so only a large move is news.
		slip, amount = max(slip, (told.start-s.now)/2), "about "+roundLength(max(move, -move))
	}
	because := func(clause string) string {
		if clause == "" {
			return ". It " + s.outlook + ". " + s.summary
		}
		return ": " + clause + ". It " + s.outlook + "."
	}
	switch {
	case bothKnown && move >= max(1, slip):
		event.Event, event.Message = Slipped, job+" slipped "+amount+because(s.later)
	case bothKnown && -move >= max(1, slip):
		event.Event, event.Message = Sooner, job+" is "+amount+" sooner"+because(s.earlier)
	case s.standing != told.standing:
		event.Event, event.Message = NewCause, job+" now "+s.outlook+". "+s.summary
	default:
		return event, false
	}
	return event, true
}
