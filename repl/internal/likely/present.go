package likely

import (
	"github.com/whypend/whypend/cluster"
)

// Starts returns when some pending jobs will probably start, on the state's clock. It leaves out those
// that are not yet eligible, those unlike any in the history, and those whose start maintenance decides.
func (l *Lessons) Starts(state *cluster.State, jobs []cluster.Ref) map[cluster.Ref]Range {
	if _, enough := l.Waits(); !enough {
		return nil
	}
	wanted := make([]bool, state.Len())
	for _, ref := range jobs {
		wanted[ref] = true
	}
	p := present{Lessons: l, state: state, epoch: state.Setup().Origin.Epoch, asks: map[int32]ask{}}
	m, line := p.moment()
	starts, closures, now := map[cluster.Ref]Range{}, maintenance(state), state.Now()
	l.forecast(m, func(place int) bool { return wanted[line[place]] }, func(place int, waits Range) {
		job := m.waiting[place]
		allowed := func(start int64) int64 { return clearOf(closures[job.Queue], start, int64(job.Limit)) }
		times := Range{now + waits[0], now + waits[1], allowed(now + waits[2])}
		if allowed(now) == now && allowed(times[0]) == times[0] && allowed(times[1]) == times[1] && times[2] < cluster.Forever {
			starts[line[place]] = times
		}
	})
	return starts
}

// A present turns a state's jobs into rows like the history's.
type present struct {
	*Lessons
	state *cluster.State
	epoch int64
	asks  map[int32]ask // by AskID
}

// An ask is what a pending job would hold, in the first of its queues.
type ask struct {
	*cluster.Request
	need amounts
}

// moment returns the state as a moment, and the jobs in its line. The line is
// in the real order, which the plays of past moments can only guess.
func (p *present) moment() (m *moment, line []cluster.Ref) {
	m = &moment{now: p.epoch + p.state.Now()}
	rows := make([]row, 0, p.state.Count(cluster.Running)+p.state.Count(cluster.Pending))
	keep := func(list *[]*row, job cluster.PastJob) bool {
		r, known := p.site.row(job)
		// A history of one user's jobs shows past moments with only those jobs, so the present must be seen in the same way.
		if !known || p.OneUser && len(p.recent) > 0 && r.User != p.recent[0].User {
			return false
		}
		rows = append(rows, r)
		*list = append(*list, &rows[len(rows)-1])
		return true
	}
	throttled := map[int64]int{} // elements that run or are in line, by array
	for ref := range cluster.Ref(p.state.Len()) {
		if job := p.state.Job(ref); job.State == cluster.Running {
			keep(&m.running, p.running(job))
			if job.Spec.Throttle > 0 {
				throttled[job.Spec.ID]++
			}
		}
	}
	for waiting := range p.state.Queue() {
		job := p.state.Job(waiting.Ref)
		spec := job.Spec
		if spec.Hold || spec.Begin > p.state.Now() || p.state.JudgeAll(spec.After) != cluster.Met {
			continue
		}
		if spec.Throttle > 0 {
			if throttled[spec.ID] >= spec.Throttle {
				continue
			}
			throttled[spec.ID]++
		}
		if keep(&m.waiting, p.waiting(job)) {
			line = append(line, waiting.Ref)
		}
	}
	m.recall = p.recall(m.running)
	return m, line
}

func (p *present) running(job *cluster.Job) cluster.PastJob {
	held := job.Allocation
	return cluster.PastJob{
		User: job.Spec.User, Queue: held.Queue, Limit: job.Deadline - job.Start,
		Eligible: p.epoch + job.Spec.EligibleSince(), Start: p.epoch + job.Start, End: never,
		Slots: held.Slots, GPUs: held.Total(cluster.GPU), Mem: held.Total(cluster.Mem),
	}
}

func (p *present) waiting(job *cluster.Job) cluster.PastJob {
	a, known := p.asks[job.AskID]
	if !known {
		a.Request = p.state.Requests(&job.Spec.Ask)[0]
		a.need = p.needOf(&a.Terms[0])
		p.asks[job.AskID] = a
	}
	return cluster.PastJob{
		User: job.Spec.User, Queue: a.QueueName, Limit: a.TimeLimit(job.Spec),
		Eligible: p.epoch + job.Spec.EligibleSince(), Start: never, End: never,
		Slots: a.need.Slots, GPUs: a.need.GPUs, Mem: a.need.Mem * megabyte,
	}
}

// needOf counts what accounting would record. A whole host counts as the average one of its queue.
func (p *present) needOf(term *cluster.Term) amounts {
	total := func(r cluster.ResourceID) int64 {
		amount, _ := term.Total(r)
		return amount
	}
	need, part := amounts{total(cluster.Slots), total(cluster.GPU), total(cluster.Mem) / megabyte}, term.Parts[0]
	if part.Place.Exclusive && part.Queue >= 0 {
		hosts, _ := term.Hosts()
		all, count := p.site.queues[part.Queue].total, max(1, int64(p.state.QueueHosts(part.Queue).Count()))
		each := max(1, all.Slots/count)
		whole := max(int64(hosts), (need.Slots+each-1)/each)
		need.Slots, need.GPUs = whole*each, max(need.GPUs, whole*(all.GPUs/count))
	}
	return need
}

// maintenance returns, for each queue, the reservations for no one that close all its hosts.
func maintenance(state *cluster.State) [][]*cluster.Reservation {
	setup := state.Setup()
	closures := make([][]*cluster.Reservation, len(setup.Queues))
	for i := range setup.Reservations {
		for q := 0; q < len(closures) && setup.Reservations[i].Maintenance(); q++ {
			if state.ReservationHosts(i).IsSuperSet(state.QueueHosts(q).Intersection(state.Hardware().Up())) {
				closures[q] = append(closures[q], &setup.Reservations[i])
			}
		}
	}
	return closures
}

// clearOf returns the first time from start on at which a job's limit runs into no closure.
func clearOf(closures []*cluster.Reservation, start, limit int64) int64 {
	const mostMoves = 100 // a job may be longer than the gaps of a closure that repeats
	for range mostMoves {
		from := start
		for _, closure := range closures {
			if begins, ends := closure.Next(start); begins < cluster.Later(start, limit) {
				start = ends
			}
		}
		if start == from {
			return start
		}
	}
	return cluster.Forever
}
