package slurm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/internal/lists"
	"github.com/whypend/whypend/scenarios/slurm/internal/record"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

func (r *reader) readJobs() {
	jobs, index := r.listJobs()
	tenants := make([]tenant, 0, len(jobs)/2)
	var unmodelled tally
	described := make([]cluster.JobRecord, len(jobs))
	for i, job := range jobs {
		rec, out := job.first(), &described[i]
		notes := r.describeJob(out, job)
		state, known := stateOf(rec)
		if !known {
			rec.Fail("JobState", rec.Get("JobState"), errors.New("expected one of Slurm's job states"))
		}
		switch state {
		case cluster.Pending:
			out.Notes = new(*notes)
			r.describeWait(out, rec, index)
			r.describePriority(out, rec)
		case cluster.Running, cluster.Suspended:
			r.describeRun(out, rec)
		default:
			r.describeEnd(out, rec)
		}
		job.noteOtherIDs(out)
		if out.Run != nil && r.otherCluster(rec) == "" {
			for _, component := range job.components {
				tenants = append(tenants, tenant{component, out.Run, component.Expand("NodeList", component.Get("NodeList"))})
			}
		}
	}
	r.settleHoldings(tenants)

	r.out.Jobs = described[:0]
	for i, job := range jobs {
		rec, out := job.first(), &described[i]
		if at := slices.IndexFunc(job.components, func(c *record.Record) bool { return c.Err != nil }); at >= 0 {
			setAside(out, unreadRecord+job.components[at].Fault().Error())
		} else if other := r.otherCluster(rec); other != "" {
			setAside(out, "it belongs to another cluster of the federation ("+other+")")
		} else if out.Notes != nil && len(out.Notes.Unmodelled) > 0 && isPending(rec) {
			for _, what := range out.Notes.Unmodelled {
				unmodelled.add(true, "not modelled: "+strings.ReplaceAll(what, "%", "%%")+", asked by job %s", rec.Name())
			}
		}
		switch {
		case index.misleading[job.number] && isEnded(rec):
		case len(r.out.Jobs) == i: // it is in its place already
			r.out.Jobs = described[:i+1]
		default:
			r.out.Jobs = append(r.out.Jobs, *out)
		}
	}
	r.out.Jobs = append(r.out.Jobs, index.forgottenJobs()...)
	sortByID(r.out.Jobs)
	unmodelled.report(r.warn)
}

// sortByID is a stable sort that moves each record once, since they are large.
// It sorts their indexes, and then follows each cycle of that permutation.
func sortByID(jobs []cluster.JobRecord) {
	from := make([]int32, len(jobs))
	for i := range from {
		from[i] = int32(i)
	}
	slices.SortFunc(from, func(a, b int32) int { return cmp.Or(cmp.Compare(jobs[a].ID, jobs[b].ID), cmp.Compare(a, b)) })
	for first := range from {
		if int(from[first]) == first {
			continue
		}
		displaced, to := jobs[first], first
		for int(from[to]) != first {
			next := int(from[to])
			jobs[to], from[to], to = jobs[next], int32(to), next
		}
		jobs[to], from[to] = displaced, int32(to)
	}
}

// describeJob fills in what a job has in any state. It returns the notes, which only a pending job keeps.
func (r *reader) describeJob(out *cluster.JobRecord, job *listedJob) *cluster.Notes {
	rec, asked := job.first(), r.askOf(job)
	out.ID, out.Elements, out.Throttle = job.number, job.elements, job.throttle
	out.Name, out.User = rec.Get("JobName", "Name"), values.WithoutID(rec.Get("UserId"))
	out.Account, out.QOS = rec.Get("Account"), rec.Get("QOS")
	out.Ask, out.SwitchWait = asked.ask, asked.switchWait
	out.Priority, out.NoRequeue = rec.Count("Priority"), rec.Get("Requeue") == "0"
	out.Time = rec.Duration("TimeLimit")
	if values.IsUnlimited(rec.Get("TimeLimit")) {
		out.Time = cluster.Forever
	}
	submit, _ := r.moment(rec, "SubmitTime")
	out.Submit = min(0, submit)
	name := values.First(rec.Get("Reservation"))
	if r.lostReservations[name] || name != "" && !r.present[reservationsFile] {
		notes := asked.notes
		notes.Unmodelled = append(notes.Unmodelled, "reservation "+name)
		return &notes
	}
	out.Reservation = name
	return &asked.notes
}

func (r *reader) describeWait(job *cluster.JobRecord, rec *record.Record, index jobIndex) {
	job.Notes.Reason, job.Hold = rec.Get("Reason"), isHeld(rec)
	job.QOS = r.site.ByPriority(job.QOS)
	job.TimeMin = min(rec.Duration("TimeMin"), cluster.MaxTime)
	if deadline, ok := r.moment(rec, "Deadline"); ok {
		job.FinishBy = values.DeadlineAt(deadline)
	}
	if estimate, ok := r.moment(rec, "StartTime"); ok {
		job.Notes.Estimate, job.Notes.PlannedOn = new(estimate), rec.Get("SchedNodeList")
	}
	// A job submitted a moment after now.txt was written has no begin time.
	if rec.Get("EligibleTime") != rec.Get("SubmitTime") {
		eligible, known := r.moment(rec, "EligibleTime")
		switch submit, _ := r.moment(rec, "SubmitTime"); {
		case !known || eligible <= submit:
		case eligible > 0:
			job.Begin = eligible
		default:
			job.Notes.Eligible = new(eligible)
		}
	}
	if rec.Get("Dependency") == "" {
		return
	}
	d, err := values.ParseDependency(rec.Get("Dependency"))
	if err != nil {
		d.Unmodelled = []string{fmt.Sprintf("the dependency %.80q", rec.Get("Dependency"))}
	}
	d = index.resolve(d)
	job.After = d.Model()
	job.Notes.Unmodelled = lists.AppendNew(job.Notes.Unmodelled, d.Unmodelled...)
}
