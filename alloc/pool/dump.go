package pool

// none stands where a dump has no worker, slot or waiter to name.
const none = -1

// A Dump is a snapshot of the pool. Each field is one consistent read, but
// the rows need not agree with each other.
type Dump struct {
	Name       string         `json:"name"`
	Shutdown   bool           `json:"shutdown"`
	Workers    []WorkerRow    `json:"workers"`
	Submitters []SubmitterRow `json:"submitters"`
	Tasks      []TaskRow      `json:"tasks"`
	// Help is set while submitted tasks are queued and every worker is busy.
	Help bool `json:"help"`
	// CollectParks counts the tasks that a collector had to wait for. In JSON
	// it belongs with the caller's own counters, under "local".
	CollectParks int64 `json:"-"`
}

// A WorkerRow describes one worker.
type WorkerRow struct {
	Slot      int    `json:"slot"`
	Status    string `json:"status"`     // live; or, once replaced, detached or abandoned
	Goroutine int64  `json:"goroutine"`  // its number in a Go stack trace
	ParkState string `json:"park_state"` // running, parked, waking or joining
	Parked    bool   `json:"parked"`     // asleep: parked or joining
	Top       int64  `json:"top"`        // Bottom-Top children wait in its deque
	Bottom    int64  `json:"bottom"`
	InFlight  int    `json:"in_flight"` // the result slot it works for, or -1
}

// A SubmitterRow describes one submitter slot.
type SubmitterRow struct {
	Slot        int    `json:"slot"`
	Status      string `json:"status"`   // live or free
	ResultStart int    `json:"rs_start"` // its range of result slots
	ResultCount int    `json:"rs_count"`
	Queued      int    `json:"queued"`      // tasks in its injection queue
	Ready       bool   `json:"ready"`       // the queue has a task for a worker
	FullWaiter  bool   `json:"full_waiter"` // a Submit waits for room in the queue
}

// A TaskRow describes one occupied result slot.
type TaskRow struct {
	Slot     int    `json:"slot"`
	Status   string `json:"status"`   // queued, running, ok or error
	Sequence int64  `json:"sequence"` // counts the pool's submissions from 1
	Worker   int    `json:"worker"`   // that took it, or -1
	Waiter   int    `json:"waiter"`   // the submitter that waits for it, or -1
}

// Dump takes no lock, so it works while tasks hang.
func (p *Pool) Dump() Dump {
	d := Dump{
		Name:         p.name,
		Shutdown:     p.shutdown.Load(),
		Workers:      []WorkerRow{},
		Tasks:        []TaskRow{},
		Help:         p.hasInjected(),
		CollectParks: p.collectParks.Load(),
	}
	for _, w := range p.allWorkers() {
		row := w.row()
		d.Workers = append(d.Workers, row)
		d.Help = d.Help && row.InFlight != none
	}
	for slot := range p.submitters {
		row := SubmitterRow{Slot: slot, Status: "free"}
		if s := p.submitters[slot].Load(); s != nil {
			row = s.row()
		}
		d.Submitters = append(d.Submitters, row)
	}
	for _, h := range p.handles() {
		d.Tasks = append(d.Tasks, h.row())
	}
	return d
}

// handles lists the occupied result slots.
func (p *Pool) handles() []*Handle {
	var handles []*Handle
	for slot := range p.submitters {
		s := p.submitters[slot].Load()
		if s == nil {
			continue
		}
		for i := range s.results {
			if h := s.results[i].Load(); h != nil {
				handles = append(handles, h)
			}
		}
	}
	return handles
}

func (w *worker) row() WorkerRow {
	park := w.park.Load()
	row := WorkerRow{
		Slot:      w.slot,
		Status:    "live",
		Goroutine: w.goroutine.Load(),
		ParkState: [...]string{awake: "running", parked: "parked", waking: "waking", joining: "joining"}[park],
		Parked:    park == parked || park == joining,
		Top:       w.deque.top.Load(),
		Bottom:    w.deque.bottom.Load(),
		InFlight:  none,
	}
	if w.replaced.Load() {
		row.Status = "detached"
	}
	if t := w.current.Load(); t != nil {
		if t.handle.givenUp.Load() {
			row.Status = "abandoned" // its result slot may be another task's by now
		} else {
			row.InFlight = t.handle.poolSlot()
		}
	}
	return row
}

func (s *Submitter) row() SubmitterRow {
	queued := len(s.queue)
	return SubmitterRow{
		Slot:        s.slot,
		Status:      "live",
		ResultStart: s.slot * resultSlots,
		ResultCount: resultSlots,
		Queued:      queued,
		Ready:       queued > 0,
		FullWaiter:  s.fullWaiters.Load() > 0,
	}
}

func (h *Handle) row() TaskRow {
	row := TaskRow{Slot: h.poolSlot(), Sequence: h.sequence, Worker: int(h.worker.Load()), Waiter: none}
	result := h.result.Load()
	switch {
	case result != nil && *result == nil:
		row.Status = "ok"
	case result != nil:
		row.Status = "error"
	case row.Worker == none:
		row.Status = "queued"
	default:
		row.Status = "running"
	}
	if result == nil && h.waited.Load() {
		row.Waiter = h.submitter.slot
	}
	return row
}
