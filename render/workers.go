package render

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/arena"
	"github.com/whypend/whypend/cluster"
)

// PoolStatus is the view of the worker pool in a few counts.
type PoolStatus struct {
	Name     string `json:"name"`
	Workers  int    `json:"workers"`
	Busy     int    `json:"busy"`
	Replaced int    `json:"replaced"` // workers that were left with a stuck task
	Tasks    int    `json:"tasks"`
	Queued   int    `json:"queued"`
}

// NewPoolStatus sums a dump up.
func NewPoolStatus(dump pool.Dump) PoolStatus {
	s := PoolStatus{Name: dump.Name, Tasks: len(dump.Tasks)}
	for _, worker := range dump.Workers {
		s.Queued += int(worker.Bottom - worker.Top)
		if worker.Status != "live" {
			s.Replaced++
			continue
		}
		if s.Workers++; worker.InFlight >= 0 {
			s.Busy++
		}
	}
	for _, submitter := range dump.Submitters {
		s.Queued += submitter.Queued
	}
	return s
}

// Text prints the counts.
func (s PoolStatus) Text(p *Printer) {
	p.Line("Pool %s: %s, %d busy; %s in flight, %d queued.", s.Name, Count(s.Workers, "worker"), s.Busy, Count(s.Tasks, "task"), s.Queued)
	if s.Replaced > 0 {
		p.Line("%s", p.Warn("Stuck and replaced: "+Count(s.Replaced, "worker")+". inspect shows where."))
	}
}

// PoolDump is the view of all of the pool's state.
type PoolDump struct {
	pool.Dump
	Local poolLocal `json:"local"`
}

type poolLocal struct {
	FreeEntries  int64 `json:"fl_entries"`
	FreeBytes    int64 `json:"fl_bytes"`
	FreeHits     int64 `json:"fl_hits"`
	OpenHits     int64 `json:"open_hits"`
	OpenMisses   int64 `json:"open_misses"`
	CollectParks int64 `json:"collect_parks"`
}

// NewPoolDump returns the view of a dump, with the counters of the caches that its tasks use.
func NewPoolDump(dump pool.Dump, chunks arena.Stats, selections *alloc.SelectCache) PoolDump {
	hits, misses := selections.Stats()
	return PoolDump{dump, poolLocal{chunks.Entries, chunks.Bytes, chunks.Hits, hits, misses, dump.CollectParks}}
}

// Text prints each table under the names of its JSON fields.
func (d PoolDump) Text(p *Printer) {
	section := func(title string, table Table) {
		p.Blank()
		p.Line("%s", p.Strong(title))
		if table.Indent = 2; len(table.rows) == 0 {
			p.Line("  none")
			return
		}
		p.Table(table)
	}
	p.Line("name %s, shutdown %t, help %t", d.Name, d.Shutdown, d.Help)
	workers := NewTable(">slot", "status", ">goroutine", "park_state", "parked", ">top", ">bottom", ">in_flight")
	for _, w := range d.Workers {
		workers.Add(w.Slot, w.Status, w.Goroutine, w.ParkState, w.Parked, w.Top, w.Bottom, w.InFlight)
	}
	section("workers", workers)
	submitters := NewTable(">slot", "status", ">rs_start", ">rs_count", ">queued", "ready", "full_waiter")
	for _, s := range d.Submitters {
		submitters.Add(s.Slot, s.Status, s.ResultStart, s.ResultCount, s.Queued, s.Ready, s.FullWaiter)
	}
	section("submitters", submitters)
	tasks := NewTable(">slot", "status", ">sequence", ">worker", ">waiter")
	for _, t := range d.Tasks {
		tasks.Add(t.Slot, t.Status, t.Sequence, t.Worker, t.Waiter)
	}
	section("tasks", tasks)
	local := NewTable(">fl_entries", ">fl_bytes", ">fl_hits", ">open_hits", ">open_misses", ">collect_parks")
	local.Add(d.Local.FreeEntries, d.Local.FreeBytes, d.Local.FreeHits, d.Local.OpenHits, d.Local.OpenMisses, d.Local.CollectParks)
	section("local", local)
}

// Inspection is the view of the work in flight.
type Inspection struct {
	Work []pool.Work `json:"work"`
}

func jobInHand(w pool.Work) string {
	if w.Job == 0 {
		return ""
	}
	return cluster.JobID{Number: w.Job, Element: w.Element}.String()
}

// WorkInHand says where a task is: "worker 0, stage allocate, session 2, job 3".
func WorkInHand(w pool.Work) string {
	text := fmt.Sprintf("worker %d, stage %s", w.Worker, w.Stage)
	if w.Session > 0 {
		text += fmt.Sprintf(", session %d", w.Session)
	}
	if w.Job != 0 {
		text += ", job " + jobInHand(w)
	}
	return text
}

// Text prints a table, with queued work in brackets.
func (v Inspection) Text(p *Printer) {
	if len(v.Work) == 0 {
		p.Line("No work is in flight.")
		return
	}
	table := NewTable("STAGE", "STATE", ">WORKER", ">SESSION", ">JOB", ">TIME [ms]", "")
	for _, w := range v.Work {
		if w.State == pool.Queued {
			table.Add("("+w.Stage+")", fmt.Sprintf("(%d queued)", w.Count), "-", "-", "-", "-")
			continue
		}
		session, mark := "-", ""
		if w.Session > 0 {
			session = strconv.Itoa(w.Session)
		}
		if w.Longest {
			mark = "<- longest"
		}
		table.Add(w.Stage, w.State, w.Worker, session, cmp.Or(jobInHand(w), "-"), w.Millis, p.Warn(mark))
	}
	p.Table(table)
}

// Stacks is the view of the workers' Go stacks.
type Stacks struct {
	Stacks []pool.Stack `json:"stacks"`
}

// Text prints each stack under what its worker is doing.
func (v Stacks) Text(p *Printer) {
	for i, stack := range v.Stacks {
		if i > 0 {
			p.Blank()
		}
		label := fmt.Sprintf("worker %d, idle", stack.Worker)
		if stack.Work != nil {
			label = fmt.Sprintf("%s, %s for %d ms", WorkInHand(*stack.Work), stack.Work.State, stack.Work.Millis)
		}
		p.Line("%s", p.Strong(label))
		for line := range strings.SplitSeq(strings.TrimSpace(stack.Text), "\n") {
			p.Line("  %s", strings.ReplaceAll(line, "\t", "    "))
		}
	}
}
