package stats

import (
	"encoding/json"
	"slices"

	"github.com/whypend/whypend/cluster"
)

// A Pool is one resource's row, for the cluster or for one host. Counters
// include the warm-up; means do not.
type Pool struct {
	Name     string `json:"name"`
	Index    *int   `json:"index"` // of the host; nil for the cluster
	Host     string `json:"host,omitempty"`
	Capacity int64  `json:"capacity"`
	Size     bool   `json:"size"` // its units are bytes

	MeanUsed    float64 `json:"mean_used"`
	MeanCached  float64 `json:"mean_cached"`
	MeanQueue   float64 `json:"mean_queue"` // for a host, of the jobs that it went on to admit
	MeanHolders float64 `json:"mean_holders"`
	MeanWait    float64 `json:"mean_wait"`

	Admissions     int   `json:"admissions"`
	EvictedEntries int   `json:"evicted_entries"`
	EvictedUnits   int64 `json:"evicted_units"`
	Preemptions    int   `json:"preemptions"`
	Spills         int   `json:"spills"`
	Rejected       int   `json:"rejected"`
	Stuck          int   `json:"stuck"`

	OverCap        *OverCap `json:"over_cap"`
	GrowingAtEnd   int      `json:"growing_at_end"`
	GrowingStalled bool     `json:"growing_stalled"`
}

// OverCap is a wait to grow to more than a host has at all.
type OverCap struct {
	Resource string
	Demand   int64
	Job      cluster.JobID
	Host     string
	Capacity int64 // of the host
}

// MarshalJSON writes [resource, demand].
func (o OverCap) MarshalJSON() ([]byte, error) { return json.Marshal([]any{o.Resource, o.Demand}) }

// A ledger is a row while it is being counted. Its means are sums until finish.
type ledger struct {
	Pool
	unlisted         int64
	waits            int // admissions after the warm-up
	holders, growing int // now; and those of them that wait to grow in the pool
}

// pools counts the rows of Report.Pools.
type pools struct {
	*history
	measured Interval
	rows     []ledger   // by resource
	hostRows [][]ledger // by resource, then host; nil unless asked for
	demands  [][]demand // by AskID
	refused  [][]int64  // by resource: what each job that never started needs of one host
}

func newPools(h *history, measured Interval, perHost bool) *pools {
	w := h.state.Hardware()
	count := len(w.Resources())
	p := &pools{history: h, measured: measured, rows: make([]ledger, count), hostRows: make([][]ledger, count), refused: make([][]int64, count)}
	for i, resource := range w.Resources() {
		r := cluster.ResourceID(i)
		p.rows[r] = ledger{Pool: Pool{Name: resource.Name, Capacity: w.Capacity(r), Size: resource.Size}, unlisted: resource.Unlisted}
		if !perHost || resource.Shared {
			continue
		}
		p.hostRows[r] = make([]ledger, w.Len())
		for host := range cluster.HostID(w.Len()) {
			p.hostRows[r][host].Pool = Pool{Name: resource.Name, Index: new(int(host)), Host: w.Host(host).Name,
				Capacity: w.Total(r, host), Size: resource.Size}
		}
	}
	for host := range w.Present().EachSet() {
		for _, amount := range w.Host(cluster.HostID(host)).Unlisted {
			p.onHost(w.ResourceID(amount.Resource), cluster.HostID(host), func(row *ledger) { row.unlisted += amount.Value })
		}
	}
	return p
}

// onHost calls count with the cluster's row of a resource, and a host's if there is one.
func (p *pools) onHost(r cluster.ResourceID, host cluster.HostID, count func(*ledger)) {
	if count(&p.rows[r]); p.hostRows[r] != nil {
		count(&p.hostRows[r][host])
	}
}

// holdings calls count for every row in which an allocation holds anything.
func (p *pools) holdings(a *cluster.Allocation, count func(r cluster.ResourceID, row *ledger, amount int64)) {
	for column, r := range a.Resources {
		total := a.Slots
		if r != cluster.Slots {
			total = a.Total(r)
		}
		if total > 0 {
			count(r, &p.rows[r], total)
		}
		if p.hostRows[r] == nil {
			continue
		}
		for i, share := range a.Shares {
			if amount := a.Row(i)[column]; amount > 0 {
				count(r, &p.hostRows[r][share.Host], amount)
			}
		}
	}
	for i, held := range a.Shared {
		// The members of a compound each list their own.
		if !slices.ContainsFunc(a.Shared[:i], func(h cluster.Held) bool { return h.Resource == held.Resource }) {
			count(held.Resource, &p.rows[held.Resource], a.Total(held.Resource))
		}
	}
}

func (p *pools) demandsOf(job *cluster.Job) []demand {
	for int(job.AskID) >= len(p.demands) {
		p.demands = append(p.demands, nil)
	}
	if p.demands[job.AskID] == nil {
		p.demands[job.AskID] = demandsOf(p.state, &job.Spec.Ask)
	}
	return p.demands[job.AskID]
}

// slotsOf returns the slots that a job was given, or the fewest that it asks for.
func (p *pools) slotsOf(job *cluster.Job) int64 {
	if job.Allocation != nil {
		return job.Allocation.Slots
	}
	return p.demandsOf(job)[0].total
}

// add counts a job's life. A wait counts in the pools that end it by admitting
// the job, so that Little's law holds in every row; one that has not ended
// counts in the cluster's pools that the job asks for.
func (p *pools) add(job *cluster.Job, life []Stretch) {
	independent := p.independentAt(job.Spec.After)
	var waited, queued int64 // since it last ran: in all, and within the measured time
	ran := false
	for _, s := range life {
		if s.Allocation == nil {
			if from := max(s.From, independent); !s.Held && from < s.To {
				waited, queued = waited+s.To-from, queued+p.measured.Overlap(from, s.To)
			}
			continue
		}
		seconds := p.measured.Overlap(s.From, s.To)
		p.holdings(s.Allocation, func(_ cluster.ResourceID, row *ledger, amount int64) {
			row.MeanUsed += area(amount, seconds)
			row.MeanHolders += float64(seconds)
			row.MeanQueue += float64(queued)
			if s.Admitted {
				row.Admissions++
			}
			if s.Admitted && s.From >= p.measured.From {
				row.waits, row.MeanWait = row.waits+1, row.MeanWait+float64(waited)
			}
		})
		waited, queued, ran = 0, 0, true
	}
	if job.Allocation != nil || !ran && p.reject(job) {
		return
	}
	for _, d := range p.demandsOf(job) {
		p.rows[d.resource].MeanQueue += float64(queued)
	}
}

// reject counts a job that never started in the pools that are too small for
// it, and reports whether one of the cluster's is.
func (p *pools) reject(job *cluster.Job) (rejected bool) {
	for _, d := range p.demandsOf(job) {
		if row := &p.rows[d.resource]; d.total > row.Capacity {
			row.Rejected++
			rejected, d.onHost = true, cluster.MaxTotal
		}
		if p.hostRows[d.resource] != nil {
			p.refused[d.resource] = append(p.refused[d.resource], d.onHost)
		}
	}
	return rejected
}

func (p *pools) readJournal() {
	for note := range p.state.Journal(0) {
		if note.Kind == cluster.NotePreempted && note.Mode != cluster.ModeRequeue {
			p.holdings(note.Allocation, func(_ cluster.ResourceID, row *ledger, _ int64) { row.Preemptions++ })
		}
		if note.Kind == cluster.NoteRequeued {
			p.holdings(note.Allocation, func(r cluster.ResourceID, row *ledger, _ int64) {
				if note.Resource != cluster.NoResource && note.Resource != r {
					return
				}
				if row.Preemptions++; note.Stuck {
					row.Stuck++
				}
			})
			continue
		}
		change := note.Units
		if note.Kind != cluster.NoteCached {
			change = -change
		}
		if change == 0 {
			continue
		}
		p.onHost(note.Resource, note.Host, func(row *ledger) {
			row.MeanCached += area(change, p.measured.Overlap(note.At, p.measured.To))
			if note.Kind == cluster.NoteEvicted {
				row.EvictedUnits += note.Units
			}
			if note.Whole {
				row.EvictedEntries++
			}
			if note.Spilled {
				row.Spills++
			}
		})
	}
}

// countGrowers fills in what stands at the end of the run.
func (p *pools) countGrowers() {
	if len(p.state.Growers()) == 0 {
		return
	}
	for _, job := range p.state.Running() {
		waitsIn := p.growthWaits(job)
		for row := range waitsIn {
			row.GrowingAtEnd++
		}
		p.holdings(job.Allocation, func(_ cluster.ResourceID, row *ledger, _ int64) {
			if row.holders++; waitsIn[row] {
				row.growing++
			}
		})
	}
}

// growthWaits returns the rows in which a job waits to grow, and marks those
// that it would outgrow.
func (p *pools) growthWaits(job *cluster.Job) map[*ledger]bool {
	if !job.WaitsToGrow() {
		return nil
	}
	w, rows := p.state.Hardware(), map[*ledger]bool{}
	step, _ := job.NextGrowth()
	for i, share := range job.Allocation.Shares {
		for _, more := range step.More {
			r := w.ResourceID(more.Resource)
			if r == cluster.NoResource || more.Value <= p.state.Free(r, share.Host) {
				continue
			}
			over := OverCap{more.Resource, job.Allocation.Amount(i, r) + more.Value, job.ID(), w.Host(share.Host).Name, w.Total(r, share.Host)}
			p.onHost(r, share.Host, func(row *ledger) {
				if rows[row] = true; over.Demand > over.Capacity && row.OverCap == nil {
					row.OverCap = &over
				}
			})
		}
	}
	return rows
}

// finish returns the cluster's rows, and then the hosts'.
func (p *pools) finish() []Pool {
	p.readJournal()
	p.countGrowers()
	var rows []Pool
	for i := range p.rows {
		rows = append(rows, p.rows[i].finish(p.measured))
	}
	for r, hostRows := range p.hostRows {
		slices.Sort(p.refused[r])
		for host := range hostRows {
			if row := &hostRows[host]; p.state.Hardware().Present().Test(uint(host)) {
				fitting, _ := slices.BinarySearch(p.refused[r], row.Capacity+1)
				row.Rejected = len(p.refused[r]) - fitting
				rows = append(rows, row.finish(p.measured))
			}
		}
	}
	return slices.DeleteFunc(rows, func(row Pool) bool { return row.Name == "" })
}

func (l *ledger) finish(measured Interval) Pool {
	row, seconds := l.Pool, float64(measured.Length())
	row.MeanUsed = ratio(l.MeanUsed+area(l.unlisted, measured.Length()), seconds)
	row.MeanCached, row.MeanQueue, row.MeanHolders = ratio(l.MeanCached, seconds), ratio(l.MeanQueue, seconds), ratio(l.MeanHolders, seconds)
	row.MeanWait = ratio(l.MeanWait, float64(l.waits))
	row.GrowingStalled = l.holders > 0 && l.growing == l.holders
	return row
}
