package slurm

import (
	"maps"
	"slices"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/internal/lists"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

// A jobIndex finds jobs by the ids that dependencies use.
type jobIndex struct {
	byNumber map[int64][]*listedJob
	aliases  map[int64]cluster.JobID // an element's or a component's own id
	// misleading are the jobs whose records meet a condition that Slurm says has failed, as when the
	// element that failed is no longer listed. Their ended records are left out, so that it stays unmet.
	misleading map[int64]bool
	// forgotten are the jobs that are no longer listed, with the kind of condition that each has failed.
	forgotten map[cluster.JobID]cluster.ConditionKind
	// progress is worked out once, as many jobs may wait for an array of many records.
	progress map[cluster.JobID]progress
}

// progress is how far a job, an array or an element has come.
type progress struct{ listed, started, ended, failed bool }

// resolve points conditions at the model's ids, and drops those that are met.
func (x jobIndex) resolve(d values.Dependency) values.Dependency {
	var open []values.Condition
	for _, c := range d.Conditions {
		if alias, ok := x.aliases[c.Job.Number]; ok && c.Job.Element == cluster.NoElement {
			c.Job = alias
		}
		listed, met, failed := x.look(c.Condition)
		switch {
		case c.Kind == cluster.Singleton:
		case c.Status == "fulfilled", c.Status != "failed" && met,
			c.Status == "" && !listed: // before 20.02 a met condition stays, after its job is forgotten
			if d.Either {
				return values.Dependency{}
			}
			continue
		case c.Status == "unfulfilled" && !listed:
			d.Unmodelled = lists.AppendNew(d.Unmodelled, "a dependency on a job that the capture does not list")
		case c.Status == "failed" && !listed:
			x.forgotten[c.Job] = c.Kind
		case c.Status == "failed" && met:
			x.misleading[c.Job.Number] = true
		case c.Status == "failed" && c.Kind == cluster.AfterOK && listed && !failed:
			d.Unmodelled = append(d.Unmodelled, "a dependency that has failed on an array element that is no longer listed")
		}
		open = append(open, c)
	}
	d.Conditions = open
	return d
}

// forgottenJobs describes the jobs of which only a failed dependency tells.
func (x jobIndex) forgottenJobs() (jobs []cluster.JobRecord) {
	for _, id := range slices.SortedFunc(maps.Keys(x.forgotten), cluster.JobID.Compare) {
		kind, others := x.forgotten[id], x.byNumber[id.Number]
		_, wholeIsForgotten := x.forgotten[cluster.WholeJob(id.Number)]
		isElement := id.Element != cluster.NoElement
		if kind != cluster.AfterOK && kind != cluster.AfterNotOK || isElement && (wholeIsForgotten || len(others) > 0 && others[0].elements == nil) {
			continue
		}
		job := cluster.JobRecord{JobSpec: cluster.JobSpec{ID: id.Number, Fails: kind == cluster.AfterOK}, Run: &cluster.RunRecord{Ended: true}}
		job.Notes = &cluster.Notes{Unread: "Slurm no longer lists it; a dependency on it shows that it succeeded"}
		if job.Fails {
			job.Notes.Unread = "Slurm no longer lists it; a dependency on it shows that it failed or was cancelled"
		}
		if isElement {
			job.Elements = []int32{id.Element}
		}
		jobs = append(jobs, job)
	}
	return jobs
}

// look reports whether a condition's job is in the capture, whether it has done
// what is awaited, and whether any of it has ended badly.
func (x jobIndex) look(c cluster.Condition) (listed, met, failed bool) {
	p := x.progressOf(c.Job)
	switch c.Kind {
	case cluster.AfterStart:
		met = p.started
	case cluster.AfterOK:
		met = p.ended && !p.failed
	case cluster.AfterNotOK:
		met = p.ended && p.failed
	default:
		met = p.ended
	}
	return p.listed, met, p.failed
}

func (x jobIndex) progressOf(id cluster.JobID) progress {
	whole := cluster.WholeJob(id.Number)
	if _, known := x.progress[whole]; !known {
		all := progress{}
		for _, job := range x.byNumber[id.Number] {
			rec := job.first()
			p := progress{true, !isPending(rec), isIn(rec, cluster.Done), hasFailed(rec)}
			for _, element := range job.elements {
				x.progress[cluster.JobID{Number: id.Number, Element: element}] = p
			}
			if all.listed {
				p = progress{true, all.started && p.started, all.ended && p.ended, all.failed || p.failed}
			}
			all = p
		}
		x.progress[whole] = all
	}
	return x.progress[id]
}
