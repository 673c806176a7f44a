package cluster

type eventKind uint8

// At one instant, events happen in this order.
const (
	eventEnd eventKind = iota
	eventGrow
	eventSession // only calls a session: a begin time has come, or an exemption or a wait for switches is over
	eventComplete
)

type event struct {
	at   int64
	kind eventKind
	ref  Ref
}

func eventBefore(a, b event) bool {
	if a.at != b.at {
		return a.at < b.at
	}
	return a.kind < b.kind || a.kind == b.kind && a.ref < b.ref
}

// WakeAt makes NextEvent no later than a time. The scheduler calls it for a job that waits
// until time alone frees a limit in minutes. It replaces the time that was given before; 0 is none.
func (s *State) WakeAt(time int64) { s.wake = time }

func (s *State) nextWake() int64 {
	if s.wake > s.now {
		return s.wake
	}
	return Forever
}

// NextEvent returns when something next happens that calls for a session, or
// Forever. The start and the end of a reservation count only while jobs wait. A
// reservation that recurs would never let a run end, so when nothing else is to
// come, it stops counting once two rounds of it have changed nothing.
func (s *State) NextEvent() int64 {
	next := s.nextArrival
	if first, ok := s.events.Min(); ok {
		next = min(next, first.at)
	}
	if s.counts[Pending] == 0 {
		return next
	}
	next = min(next, s.nextWake(), s.nextReady())
	idle := next == Forever
	for i := range s.rules.Reservations {
		r := &s.rules.Reservations[i]
		edge, end := r.Next(s.now)
		if edge <= s.now {
			edge = end
		}
		if r.Ahead == 0 && (!idle || r.Every == 0 || edge <= max(s.quietSince, r.Start)+2*r.Every) {
			next = min(next, edge)
		}
	}
	return next
}

// Advance moves the clock to a time no later than NextEvent, and applies what
// happens then: ends, requests to grow, submissions. It calls ended for each
// job that has let its hosts go.
func (s *State) Advance(to int64, ended func(Ref)) {
	if to > s.now && to == s.NextEvent() {
		s.due = true
	}
	s.now = to
	for e, ok := s.events.Min(); ok && e.at <= to; e, ok = s.events.Min() {
		s.due, s.quietSince = true, to
		switch e.kind {
		case eventEnd:
			s.endRun(e.ref, ended)
		case eventGrow:
			s.askToGrow(e.ref)
		case eventSession:
			s.events.DeleteMin()
		case eventComplete:
			s.events.DeleteMin()
			s.setState(e.ref, Done)
		}
	}
	for ; s.nextArrival <= to; s.findNextArrival() {
		arrival, _ := s.arrivals.DeleteMin()
		s.quietSince, s.last = to, WholeJob(s.setState(arrival.ref, Pending).Spec.ID)
		s.enqueue(arrival.ref)
	}
}

func (s *State) findNextArrival() {
	s.nextArrival = Forever
	if first, ok := s.arrivals.Min(); ok {
		s.nextArrival = first.at
	}
}
