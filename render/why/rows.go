package why

import (
	"slices"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
)

// This file folds a list of jobs into the rows of its text.

// A row is a job, the elements of an array that fare alike, or a run of like jobs.
type row struct {
	jobs    []*prospectView // in the order of the line
	awaited cluster.Ref     // the job that the first depends on, or NoJob
	follows *row            // the row of that job, if the list has it
	next    []*row          // the rows that follow this one
}

func (r *row) first() *prospectView { return r.jobs[0] }

// rows returns a row for each job or array. A job that depends on another comes after it.
func (a *allView) rows() []*row {
	type key struct {
		number  int64
		outlook string
	}
	var rows []*row
	byKey, byRef := map[key]*row{}, make(map[cluster.Ref]*row, len(a.Jobs))
	for i := range a.Jobs {
		job := &a.Jobs[i]
		k := key{a.site.State.Job(job.ref).Spec.ID, job.Outlook}
		if byKey[k] == nil {
			byKey[k] = &row{awaited: a.awaitedBy(job)}
			rows = append(rows, byKey[k])
		}
		byKey[k].jobs, byRef[job.ref] = append(byKey[k].jobs, job), byKey[k]
	}
	for _, r := range rows {
		if before := byRef[r.awaited]; before != nil && before != r {
			r.follows, before.next = before, append(before.next, r)
		}
	}
	return inChains(rows)
}

// inChains puts each row after the one that it follows. A cycle has no first row, and comes last.
func inChains(rows []*row) []*row {
	ordered, placed := make([]*row, 0, len(rows)), make(map[*row]bool, len(rows))
	var place func(r *row)
	place = func(r *row) {
		if placed[r] {
			return
		}
		ordered, placed[r] = append(ordered, r), true
		for _, next := range r.next {
			place(next)
		}
	}
	for _, r := range rows {
		if r.follows == nil {
			place(r)
		}
	}
	for _, r := range rows {
		place(r)
	}
	return ordered
}

// awaitedBy returns the latest of the jobs that one still depends on, or NoJob.
func (a *allView) awaitedBy(job *prospectView) cluster.Ref {
	if after := a.site.State.Job(job.ref).Spec.After; after != nil && job.cause == explain.Dependency {
		for _, condition := range slices.Backward(after.Conditions) {
			if verdict, ref := a.site.State.Judge(condition); verdict != cluster.Met {
				return ref
			}
		}
	}
	return cluster.NoJob
}

// foldAlike joins the rows of one user's jobs that differ only in their ids, as a loop of submissions makes them.
func foldAlike(rows []*row) (folded []*row) {
	type key struct {
		user, name, queue, outlook string
		cause                      explain.Cause
	}
	byKey := map[key]*row{}
	for _, r := range rows {
		job := r.first()
		k := key{job.User, job.Name, job.Queue, job.Outlook, job.cause}
		if byKey[k] == nil {
			byKey[k] = &row{awaited: r.awaited, follows: r.follows}
			folded = append(folded, byKey[k])
		}
		byKey[k].jobs = append(byKey[k].jobs, r.jobs...)
	}
	return folded
}

// soonest returns the job that starts first, or the first in line if none has a start.
func (r *row) soonest() *prospectView {
	best := r.first()
	for _, job := range r.jobs {
		if job.Start != nil && (best.Start == nil || *job.Start < *best.Start) {
			best = job
		}
	}
	return best
}

// last returns the job that ends last, or nil if some end is unknown.
func (r *row) last() *prospectView {
	best := r.first()
	for _, job := range r.jobs {
		if job.End == nil {
			return nil
		}
		if *job.End > *best.End {
			best = job
		}
	}
	return best
}
