package lsf

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/internal/lists"
)

func (j listedJob) isPending() bool { return j.State == "PEND" || j.State == "PSUSP" }

func (j listedJob) holdsHosts() bool {
	return slices.Contains([]string{"RUN", "SSUSP", "USUSP", "PROV", "UNKWN"}, j.State)
}

func (j listedJob) id() (cluster.JobID, error) {
	if j.Index == "" || j.Index == "0" {
		return cluster.ParseJobID(j.ID)
	}
	return cluster.ParseJobID(j.ID + "_" + j.Index)
}

var throttleSuffix = regexp.MustCompile(`\]%(\d+)$`)

// throttles returns how many elements of an array may run at once, by JOBID.
func (r *reader) throttles() map[string]int {
	throttles := map[string]int{}
	for _, listed := range r.tables[arraysFile] {
		if match := throttleSuffix.FindStringSubmatch(listed.cell["ARRAY_SPEC"]); match != nil {
			if n, ok := parseWhole(match[1]); ok {
				throttles[listed.cell["JOBID"]] = n
			}
		}
	}
	return throttles
}

func (r *reader) readJobs() error {
	index, err := r.indexJobs()
	if err != nil {
		return err
	}
	throttles := r.throttles()
	r.held = holdings{onHost: map[int][]cluster.Amount{}, inQueue: map[string]int64{}}
	seen := map[cluster.JobID]bool{}
	alike := map[listedJob]int{} // pending elements that differ only in index share the record at this place in r.Jobs
	for _, listed := range r.jobs {
		id, _ := listed.id() // indexJobs has checked it
		if !listed.isPending() && !listed.holdsHosts() {
			if listed.State != "DONE" && listed.State != "EXIT" {
				r.warn("jobs in state %s are skipped", listed.State)
			}
			continue
		}
		if seen[id] {
			r.warn(jobsFile+" lists job %s twice; the first is kept", id.String())
			continue
		}
		seen[id], listed.Index = true, ""
		isElement := id.Element != cluster.NoElement
		if i, found := alike[listed]; found && isElement {
			r.Jobs[i].Elements = append(r.Jobs[i].Elements, id.Element)
			continue
		}
		job := r.readJob(listed, id, index)
		if isElement {
			job.Elements, job.Throttle = []int32{id.Element}, throttles[listed.ID]
			if listed.isPending() {
				alike[listed] = len(r.Jobs)
			}
		}
		r.Jobs = append(r.Jobs, job)
	}
	for _, job := range r.Jobs {
		slices.Sort(job.Elements)
	}
	return nil
}

// A jobReader builds the record of one listed job.
type jobReader struct {
	*reader
	listed listedJob
	job    cluster.JobRecord
	notes  cluster.Notes
}

func (r *reader) readJob(listed listedJob, id cluster.JobID, index jobIndex) cluster.JobRecord {
	j := jobReader{reader: r, listed: listed}
	job := &j.job
	job.ID, job.Name, job.User, job.Account, job.Queue = id.Number, listed.Name, listed.User, listed.Project, listed.Queue
	job.Exclusive, job.Hold = strings.HasPrefix(strings.ToUpper(listed.Exclusive), "Y"), listed.State == "PSUSP"
	job.Priority, _ = strconv.ParseInt(listed.Priority, 10, 32)
	job.Submit = j.pastTime("SUBMIT_TIME", listed.SubmitTime)
	var ok bool
	if job.Time, ok = parsePrintedLimit(listed.RunLimit); !ok {
		j.unreadable("RUNTIMELIMIT", listed.RunLimit)
	}
	reqText := cmp.Or(listed.Effective, listed.Combined)
	parsed := r.requirement(reqText)
	job.Req = parsed.req
	j.leaveOut("part of the requirement", parsed.left...)
	j.readTasks()
	if job.Reservation = listed.Reservation; job.Reservation != "" && !r.hasReservation(job.Reservation) {
		job.Reservation = ""
		j.leaveOut("the reservation", "its reservation, "+listed.Reservation+", is not modelled")
	}
	j.readAskedHosts()
	if listed.isPending() {
		j.notes.Reason = strings.TrimSuffix(listed.Reason, ";")
		if reqText != "" {
			j.notes.Options = []string{"-R=" + reqText}
		}
		job.Begin = max(0, j.readTime("SPECIFIED_START_TIME", listed.BeginTime, anyTime))
		j.readDependency(index)
	} else {
		j.readRun()
	}
	if j.notes.Reason != "" || len(j.notes.Unmodelled)+len(j.notes.Options) > 0 {
		notes := j.notes
		job.Notes = &notes
	}
	return j.job
}

// leaveOut keeps the details of what is not modelled in the job's notes. On loading,
// one warning covers all the jobs that lose something of this kind.
func (j *jobReader) leaveOut(kind string, details ...string) {
	if len(details) > 0 {
		j.notes.Unmodelled = append(j.notes.Unmodelled, details...)
		j.warn(kind+" of job %s is not modelled; `job` has the details", j.listed.ID)
	}
}

func (j *jobReader) unreadable(field, text string) {
	j.leaveOut(field, fmt.Sprintf("%s %.40q cannot be read", field, text))
}

// readTime returns a time on the capture's clock, or 0 if there is none.
func (j *jobReader) readTime(field, text string, allowed func(time.Time) bool) int64 {
	if text == "" {
		return 0
	}
	if d, ok := parseDate(text); ok {
		if t, exists := d.nearest(j.clock, allowed); exists {
			return t.Unix() - j.clock.Unix()
		}
	}
	j.unreadable(field, text)
	return 0
}

// pastTime reads a time that cannot be in the future. One up to a day ahead is of a job
// that came while the capture was being taken, not of last year, and counts as now.
func (j *jobReader) pastTime(field, text string) int64 {
	return min(0, j.readTime(field, text, j.clock.Add(day).After))
}

func (j *jobReader) readTasks() {
	least, ok := parseWhole(j.listed.MinTasks)
	if !ok || least == 0 {
		if j.listed.isPending() {
			j.leaveOut("the size", "MIN_REQ_PROC is missing: the job is taken to be as small as can be")
		}
		return
	}
	most, ok := parseWhole(j.listed.MaxTasks)
	if !ok || most < least {
		most = least
	}
	// A compound requirement gives the job's size itself, and wins where the two disagree.
	if _, _, err := j.job.Req.Size(least, most); err == nil {
		j.job.MinSlots, j.job.MaxSlots = least, most
	}
}

func (j *jobReader) readAskedHosts() {
	list := j.listed.AskedHosts
	if list == "" {
		return
	}
	choice, seen := j.askedHosts[list]
	if !seen {
		choice = j.hosts.choose(strings.NewReplacer(":", " ", ",", " ").Replace(list))
		j.askedHosts[list] = choice
	}
	if len(choice.unknown) > 0 {
		j.leaveOut("the host list", "it asks for "+lists.SomeOf(choice.unknown)+", which the capture does not list; every host is allowed")
		return
	}
	j.job.Hosts = choice.allowed()
}
