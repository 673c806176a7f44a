package slurm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/internal/lists"
)

// A listedJob is a job's record, or those of a heterogeneous job's components.
type listedJob struct {
	components []*record
	number     int64
	elements   []int32
	throttle   int
}

func (j *listedJob) first() *record { return j.components[0] }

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
			rec.fail("JobState", rec.get("JobState"), errors.New("expected one of Slurm's job states"))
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
				tenants = append(tenants, tenant{component, out.Run, component.expand("NodeList", component.get("NodeList"))})
			}
		}
	}
	r.settleHoldings(tenants)

	r.out.Jobs = described[:0]
	for i, job := range jobs {
		rec, out := job.first(), &described[i]
		if at := slices.IndexFunc(job.components, func(c *record) bool { return c.err != nil }); at >= 0 {
			setAside(out, unreadRecord+job.components[at].fault().Error())
		} else if other := r.otherCluster(rec); other != "" {
			setAside(out, "it belongs to another cluster of the federation ("+other+")")
		} else if out.Notes != nil && len(out.Notes.Unmodelled) > 0 && isPending(rec) {
			for _, what := range out.Notes.Unmodelled {
				unmodelled.add(true, "not modelled: "+strings.ReplaceAll(what, "%", "%%")+", asked by job %s", rec.name())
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

// listJobs groups the components of heterogeneous jobs, and drops records that repeat an id.
func (r *reader) listJobs() ([]*listedJob, jobIndex) {
	index := jobIndex{
		byNumber: make(map[int64][]*listedJob, len(r.jobs)), aliases: map[int64]cluster.JobID{}, misleading: map[int64]bool{},
		forgotten: map[cluster.JobID]cluster.ConditionKind{}, progress: map[cluster.JobID]progress{},
	}
	var withoutElements []*listedJob
	listed, jobs := make([]listedJob, len(r.jobs)), make([]*listedJob, 0, len(r.jobs))
	var gaps tally
	seen := map[cluster.JobID]bool{}
	noIndexes := strconv.Itoa(noValue32)
	for i, rec := range r.jobs {
		own := rec.count("JobId")
		if own == 0 {
			rec.fail("JobId", rec.name(), errors.New("expected a number above 0"))
			continue
		}
		leader := rec.count("HetJobId", "PackJobId")
		array, job := rec.count("ArrayJobId"), &listed[i]
		job.components, job.number = r.jobs[i:i+1:i+1], cmp.Or(leader, array, own)
		// When an array's waiting elements are cancelled, their record stays, with no index.
		indexes := rec.get("ArrayTaskId")
		if indexes == noIndexes || indexes == "" && array != 0 {
			withoutElements = append(withoutElements, job)
			continue
		}
		if indexes != "" {
			gaps.add(strings.Contains(indexes, "..."), "the list of array elements is cut off for job %s; capture with SLURM_BITSTR_LEN=0", rec.name())
			if !job.readElements(indexes) {
				job.number, withoutElements = own, append(withoutElements, job)
				continue
			}
		}
		if own != job.number {
			index.aliases[own] = cluster.WholeJob(job.number)
			if len(job.elements) == 1 {
				index.aliases[own] = cluster.JobID{Number: job.number, Element: job.elements[0]}
			}
		}
		others := index.byNumber[job.number]
		if leader != 0 && len(others) > 0 {
			others[0].addComponent(rec)
			continue
		}
		isArray := job.elements != nil
		job.elements = slices.DeleteFunc(job.elements, func(element int32) bool {
			id := cluster.JobID{Number: job.number, Element: element}
			repeated := seen[id]
			seen[id] = true
			return repeated
		})
		if len(others) > 0 && (len(job.elements) == 0 || !isArray || others[0].elements == nil) {
			gaps.add(true, "job %s is listed twice; its first record counts", rec.name())
			continue
		}
		if len(seen) > cluster.MaxJobs {
			r.err = rec.file.Errorf(rec.line, "more than the limit of %d jobs and elements", cluster.MaxJobs)
			break
		}
		index.byNumber[job.number], jobs = append(others, job), append(jobs, job)
	}
	for _, job := range withoutElements {
		if len(index.byNumber[job.number]) == 0 {
			index.byNumber[job.number], jobs = []*listedJob{job}, append(jobs, job)
		}
	}
	gaps.report(r.gap)
	return jobs, index
}

// readElements reads ArrayTaskId, and reports whether it could. Of a list that
// scontrol has cut short with "...", it takes the items that are whole.
func (j *listedJob) readElements(indexes string) bool {
	if shown, _, cut := strings.Cut(indexes, "..."); cut {
		indexes = cmp.Or(shown[:max(0, strings.LastIndexByte(shown, ','))], "0")
	}
	var err error
	if j.elements, j.throttle, err = parseArray(indexes); err != nil {
		j.first().fail("ArrayTaskId", indexes, err)
		return false
	}
	j.throttle = cmp.Or(j.throttle, int(j.first().count("ArrayTaskThrottle")))
	return true
}

// noteOtherIDs keeps the numbers that Slurm gives an array's element and a heterogeneous job's components.
// They are what SLURM_JOB_ID and Slurm's mail carry.
func (j *listedJob) noteOtherIDs(out *cluster.JobRecord) {
	for _, component := range j.components {
		if own := component.count("JobId"); own != j.number {
			out.Notes = cmp.Or(out.Notes, &cluster.Notes{})
			out.Notes.OtherIDs = append(out.Notes.OtherIDs, strconv.FormatInt(own, 10))
		}
	}
}

// addComponent keeps the components in order, and leaves out those that have ended before the others.
func (j *listedJob) addComponent(rec *record) {
	j.components = append(j.components, rec)
	slices.SortStableFunc(j.components, func(a, b *record) int { return cmp.Compare(a.count("JobId"), b.count("JobId")) })
	j.components = slices.CompactFunc(j.components, func(a, b *record) bool { return a.name() == b.name() })
	if going := slices.DeleteFunc(slices.Clone(j.components), isEnded); len(going) > 0 {
		j.components = going
	}
}

// describeJob fills in what a job has in any state. It returns the notes, which only a pending job keeps.
func (r *reader) describeJob(out *cluster.JobRecord, job *listedJob) *cluster.Notes {
	rec, asked := job.first(), r.askOf(job)
	out.ID, out.Elements, out.Throttle = job.number, job.elements, job.throttle
	out.Name, out.User = rec.get("JobName", "Name"), withoutID(rec.get("UserId"))
	out.Account, out.QOS = rec.get("Account"), rec.get("QOS")
	out.Ask, out.SwitchWait = asked.ask, asked.switchWait
	out.Priority, out.NoRequeue = rec.count("Priority"), rec.get("Requeue") == "0"
	out.Time = rec.duration("TimeLimit")
	if isUnlimited(rec.get("TimeLimit")) {
		out.Time = cluster.Forever
	}
	submit, _ := r.moment(rec, "SubmitTime")
	out.Submit = min(0, submit)
	name := firstOf(rec.get("Reservation"))
	if r.lostReservations[name] || name != "" && !r.present[reservationsFile] {
		notes := asked.notes
		notes.Unmodelled = append(notes.Unmodelled, "reservation "+name)
		return &notes
	}
	out.Reservation = name
	return &asked.notes
}

func (r *reader) describeWait(job *cluster.JobRecord, rec *record, index jobIndex) {
	job.Notes.Reason, job.Hold = rec.get("Reason"), isHeld(rec)
	job.QOS = r.site.byPriority(job.QOS)
	job.TimeMin = min(rec.duration("TimeMin"), cluster.MaxTime)
	if deadline, ok := r.moment(rec, "Deadline"); ok {
		job.FinishBy = deadlineAt(deadline)
	}
	if estimate, ok := r.moment(rec, "StartTime"); ok {
		job.Notes.Estimate, job.Notes.PlannedOn = new(estimate), rec.get("SchedNodeList")
	}
	// A job submitted a moment after now.txt was written has no begin time.
	if rec.get("EligibleTime") != rec.get("SubmitTime") {
		eligible, known := r.moment(rec, "EligibleTime")
		switch submit, _ := r.moment(rec, "SubmitTime"); {
		case !known || eligible <= submit:
		case eligible > 0:
			job.Begin = eligible
		default:
			job.Notes.Eligible = new(eligible)
		}
	}
	if rec.get("Dependency") == "" {
		return
	}
	d, err := parseDependency(rec.get("Dependency"))
	if err != nil {
		d.unmodelled = []string{fmt.Sprintf("the dependency %.80q", rec.get("Dependency"))}
	}
	d = index.resolve(d)
	job.After = d.model()
	job.Notes.Unmodelled = lists.AppendNew(job.Notes.Unmodelled, d.unmodelled...)
}
