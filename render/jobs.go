package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/cluster/units"
)

// Jobs is the view of a list of jobs.
type Jobs struct {
	Jobs []jobView `json:"jobs"`

	words Words
	epoch int64
	all   int // in the cluster, listed or not
}

type jobView struct {
	ID       string     `json:"id"`
	State    string     `json:"state"`
	User     string     `json:"user"`
	Queue    string     `json:"queue"`
	Submit   int64      `json:"submit"`
	SubmitAt Date       `json:"submit_at,omitempty"`
	Start    *int64     `json:"start"`
	StartAt  Date       `json:"start_at,omitempty"`
	End      *int64     `json:"end"`
	EndAt    Date       `json:"end_at,omitempty"`
	Hosts    []hostPart `json:"hosts"`
	Name     string     `json:"name,omitempty"`
	Held     bool       `json:"held,omitempty"`

	id          cluster.JobID
	least, most int // slots
}

type hostPart struct {
	Name  string `json:"name"`
	Slots int64  `json:"slots"`
}

// NewJobs returns the view of the jobs that are wanted, given each with its queue.
func NewJobs(state *cluster.State, wanted func(job *cluster.Job, queue string) bool) Jobs {
	view := Jobs{words: WordsFor(state), epoch: state.Setup().Origin.Epoch, all: state.Len(), Jobs: make([]jobView, 0, state.Len())}
	for _, job := range state.Jobs() {
		if wanted(job, queueOf(state, job)) {
			view.Jobs = append(view.Jobs, newJobView(state, job))
		}
	}
	return view
}

func queueOf(state *cluster.State, job *cluster.Job) string {
	queue := job.Spec.Queue
	if job.Allocation != nil {
		queue = job.Allocation.Queue
	}
	return cmp.Or(queue, state.Setup().Queues[0].Name)
}

func newJobView(state *cluster.State, job *cluster.Job) jobView {
	spec := job.Spec
	view := jobView{ID: job.ID().String(), State: job.State.String(), User: spec.User, Queue: queueOf(state, job), Submit: spec.Submit,
		Name: spec.Name, Held: job.Held(), id: job.ID(), least: max(1, spec.MinSlots), most: spec.MaxSlots}
	if job.Ended() {
		view.End = new(job.End)
	}
	if allocation := job.Allocation; allocation != nil && !job.Waits() {
		view.Start, view.Hosts = new(job.Start), make([]hostPart, len(allocation.Shares))
		for i, share := range allocation.Shares {
			view.Hosts[i] = hostPart{state.Hardware().Host(share.Host).Name, allocation.Amount(i, cluster.Slots)}
		}
		if allocation.Slots > 0 {
			view.least, view.most = int(allocation.Slots), 0
		}
	}
	return view
}

// briefTime is When for a table: empty for nil, and a date without its year and seconds.
func briefTime(at *int64, epoch int64) string {
	switch {
	case at == nil:
		return ""
	case epoch == 0 || *at >= cluster.Forever:
		return When(*at, epoch)
	}
	return time.Unix(epoch+*at, 0).UTC().Format("Jan 02 15:04")
}

// likeElement reports whether two jobs are elements of one array that can share a line.
func (j *jobView) likeElement(other *jobView) bool {
	same := func(a, b *int64) bool { return a == b || a != nil && b != nil && *a == *b }
	return j.id.Number == other.id.Number && j.State == other.State && j.Held == other.Held && j.User == other.User && j.Queue == other.Queue &&
		j.least == other.least && j.most == other.most && j.Submit == other.Submit && same(j.Start, other.Start) && same(j.End, other.End)
}

// foldElements names some elements of one array: 12[1-4,7].
func (w Words) foldElements(jobs []jobView) string {
	if len(jobs) == 1 {
		return w.Job(jobs[0].id)
	}
	elements := make([]int32, len(jobs))
	for i := range jobs {
		elements[i] = jobs[i].id.Element
	}
	return w.Array(jobs[0].id.Number, Ranges(elements))
}

func foldHostsOf(jobs ...jobView) string {
	var names []string
	seen := map[string]bool{}
	for _, job := range jobs {
		for _, host := range job.Hosts {
			if len(jobs) > 1 {
				if seen[host.Name] {
					continue
				}
				seen[host.Name] = true
			}
			names = append(names, host.Name)
		}
	}
	return hostlist.Fold(names)
}

func (j *jobView) stateText(p *Printer) Styled {
	switch {
	case j.Held:
		return p.Warn("held")
	case j.State == cluster.Pending.String(), j.State == cluster.Suspended.String():
		return p.Warn(j.State)
	case j.State == cluster.Running.String():
		return p.Good(j.State)
	}
	return p.Dim(j.State)
}

// Text prints a table, in which like elements of an array share a line.
func (v Jobs) Text(p *Printer) {
	if len(v.Jobs) == 0 {
		switch v.all {
		case 0:
			p.Line("There are no jobs.")
		case 1:
			p.Line("The only job does not match.")
		default:
			p.Line("None of the %d jobs matches.", v.all)
		}
		return
	}
	table := NewTable("JOB", "STATE", "USER", v.words.Say("{QUEUE}"), v.words.Say(">{SLOTS}"), ">SUBMIT", ">START", ">END", v.words.Say("{HOSTS}"))
	for rest := v.Jobs; len(rest) > 0; {
		job, n := &rest[0], 1
		for n < len(rest) && job.likeElement(&rest[n]) {
			n++
		}
		table.Add(v.words.foldElements(rest[:n]), job.stateText(p), job.User, job.Queue, rangeText(job.least, job.most),
			briefTime(&job.Submit, v.epoch), briefTime(job.Start, v.epoch), briefTime(job.End, v.epoch), foldHostsOf(rest[:n]...))
		rest = rest[n:]
	}
	p.Table(table.WithoutEmptyColumns())
	if screenful := 50; p.style.Width > 0 && len(table.rows) > screenful && len(v.Jobs) == v.all {
		p.Line("%s", p.Dim(Count(v.all, "job")+v.words.Say("; --state, --user and --{queue} list fewer.")))
	}
}

// JobDetail is the view of one job or array, with the request that its defaults make of it.
type JobDetail struct {
	jobView
	Account     string        `json:"account,omitempty"`
	QOS         string        `json:"qos,omitempty"`
	Request     requestTotals `json:"request"`
	Requirement []string      `json:"requirement"` // each member of each alternative, in the job's first queue
	Defaults    []string      `json:"defaults"`
	Unmodelled  []string      `json:"not_modelled"`
	Unread      string        `json:"unread,omitempty"`

	words Words
	facts [][2]string
}

type requestTotals struct {
	Slots    *int64 `json:"slots"`
	Hosts    *int   `json:"hosts"`
	Mem      *int64 `json:"mem"`
	GPU      *int64 `json:"gpu"`
	Time     *int64 `json:"time"`
	Elements int    `json:"elements"`
}

// NewJobDetail returns the view of a job. Of a whole array it shows the element that State.FindOne gives.
func NewJobDetail(state *cluster.State, id cluster.JobID) (JobDetail, error) {
	ref, err := state.FindOne(id)
	if err != nil {
		return JobDetail{}, err
	}
	job := state.Job(ref)
	spec := job.Spec
	v := JobDetail{jobView: newJobView(state, job), Account: spec.Account, QOS: spec.QOS, words: WordsFor(state)}
	v.ID, v.id = id.String(), id
	if spec.Notes != nil {
		v.Defaults, v.Unmodelled = slices.Clip(spec.Notes.Defaults), spec.Notes.Unmodelled
	}
	elements := make([]int, len(cluster.JobStateNames()))
	for element := range state.Elements(cluster.WholeJob(id.Number)) {
		elements[state.Job(element).State]++
		v.Request.Elements++
	}
	requests := state.Requests(&spec.Ask)
	request := requests[max(0, slices.IndexFunc(requests, func(r *cluster.Request) bool { return r.QueueName == v.Queue }))]
	if spec.Notes != nil && spec.Notes.Unread != "" {
		v.Unread = spec.Notes.Unread
		v.add("not read", v.Unread)
		return v, nil
	}
	v.addRequest(state, spec, request)
	v.addHistory(job, state.Priority(ref), state.Setup().Origin.Epoch)
	if job.Element != cluster.NoElement {
		var counts []string
		for jobState, n := range elements {
			if n > 0 {
				counts = append(counts, fmt.Sprintf("%d %s", n, cluster.JobState(jobState)))
			}
		}
		text := Count(v.Request.Elements, v.words.Say("{element}")) + ": " + strings.Join(counts, ", ")
		if spec.Throttle > 0 {
			text += fmt.Sprintf("; at most %d at once", spec.Throttle)
		}
		if id.Element == cluster.NoElement {
			text += "; the lines above are those of " + v.words.Job(job.ID())
		}
		v.add("array", text)
	}
	return v, nil
}

func (v *JobDetail) add(label, value string) { v.facts = append(v.facts, [2]string{label, value}) }

func (v *JobDetail) addRequest(state *cluster.State, spec *cluster.JobSpec, request *cluster.Request) {
	term, limit := &request.Terms[0], request.TimeLimit(spec)
	var totals []string
	if hosts, stated := term.Hosts(); stated {
		v.Request.Hosts, totals = &hosts, []string{v.words.Say("{hosts} ") + strconv.Itoa(hosts)}
	}
	for i, resource := range state.Hardware().Resources() {
		total, exact := term.Total(cluster.ResourceID(i))
		switch {
		case exact && total > 0:
			totals = append(totals, v.words.resource(resource.Name)+" "+resource.Format(total))
		case total > 0:
			totals = append(totals, v.words.resource(resource.Name)+" "+resource.Format(total)+" or more")
		case !exact:
			totals = append(totals, v.words.resource(resource.Name)+v.words.Say(" as the {hosts} have it"))
		}
		if fields := []**int64{&v.Request.Slots, &v.Request.Mem, &v.Request.GPU}; i < len(fields) && exact && total > 0 {
			*fields[i] = &total
		}
	}
	v.Request.Time = finite(limit)
	v.add("asks for", strings.Join(append(totals, "time "+cmp.Or(lengthText(limit), "unlimited")), ", "))
	options, label := AsOptions(state, spec), "as"
	v.add(label, options)
	for _, term := range request.Terms {
		for _, part := range term.Parts {
			tasks := rangeText(part.Min, part.Max) + " tasks"
			if part.Max == 1 {
				tasks = "1 task"
			}
			text := strings.TrimSuffix(tasks+", "+part.String(), ", ")
			if len(part.Unknown) > 0 {
				text += " (the cluster has no " + strings.Join(part.Unknown, " or ") + ")"
			}
			// A Slurm job that has started is known only by what it holds.
			if options == "" && (v.Start == nil || !state.AsRead() || state.Setup().Origin.Scheduler != cluster.Slurm) {
				v.add(label, text)
			}
			v.Requirement, label = append(v.Requirement, text), "and"
		}
		label = "or"
	}
	v.add("only on", spec.Hosts)
	v.add("reservation", spec.Reservation)
	v.add("cache key", spec.CacheKey)
	for _, step := range spec.Grow {
		for _, more := range step.More {
			amount := strconv.FormatInt(more.Value, 10)
			if id := state.Hardware().ResourceID(more.Resource); id != cluster.NoResource {
				amount = state.Hardware().Resources()[id].Format(more.Value)
			}
			v.add("grows", v.words.Sprintf("by %s %s a {host}, after %s", more.Resource, amount, units.Duration(step.After)))
		}
	}
	if request.Queue != nil && (spec.Notes == nil || len(spec.Notes.Defaults) == 0) {
		v.addQueueDefaults(spec, request)
	}
}

// addQueueDefaults names what the queue fills in, for a job whose submit command has not said so.
func (v *JobDetail) addQueueDefaults(spec *cluster.JobSpec, request *cluster.Request) {
	queue := request.Queue
	if spec.Time == 0 && v.Request.Time != nil {
		from := "the default"
		if queue.Defaults.Time == 0 {
			from = "the maximum"
		}
		v.Defaults = append(v.Defaults, v.words.Sprintf("time %s: %s of {queue} %s", lengthText(*v.Request.Time), from, queue.Name))
	}
	if defaults := queue.Defaults.Req; defaults != nil {
		filled := spec.Req.Map(func(own resreq.Single) resreq.Single { return own.Under(defaults.Terms[0].Members[0].Single) })
		if filled.String() != spec.Req.String() {
			v.Defaults = append(v.Defaults, v.words.Sprintf("%s, where the job does not say otherwise: from {queue} %s", defaults, queue.Name))
		}
	}
	if queue.Exclusive {
		v.Defaults = append(v.Defaults, v.words.Say("whole {hosts}: from {queue} ")+queue.Name)
	}
}

func (v *JobDetail) addHistory(job *cluster.Job, priority, epoch int64) {
	spec := job.Spec
	if priority != 0 {
		v.add("priority", strconv.FormatInt(priority, 10))
	}
	if spec.Fault != cluster.NoFault {
		v.add("fault", spec.Fault.String())
	}
	v.add("submit", When(spec.Submit, epoch))
	if spec.Begin != 0 {
		v.add("not before", When(spec.Begin, epoch))
	}
	if after := spec.After; after != nil {
		var conditions []string
		for _, condition := range after.Conditions {
			text := condition.Kind.String()
			if condition.Kind != cluster.Singleton {
				text += ":" + v.words.Job(condition.Job)
			}
			conditions = append(conditions, text)
		}
		separator := " and "
		if after.Either {
			separator = " or "
		}
		v.add("after", strings.Join(conditions, separator))
	}
	if v.Start != nil {
		v.add("start", fmt.Sprintf("%s, on %s", When(*v.Start, epoch), cmp.Or(foldHostsOf(v.jobView), v.words.Say("{hosts} outside this cluster"))))
	}
	if job.Suspension != nil {
		v.add("suspended", "since "+When(job.Suspension.Since, epoch))
	}
	switch {
	case v.End != nil:
		v.add("end", When(*v.End, epoch))
	case v.Start != nil && job.Deadline < cluster.Forever:
		v.add("end", "by "+When(job.Deadline, epoch))
	}
	if notes := spec.Notes; notes != nil && job.Waits() {
		const theirs = " (the real scheduler's word, when it was read)"
		if notes.Reason != "" {
			v.add("real reason", notes.Reason+theirs)
		}
		if notes.Estimate != nil {
			v.add("real guess", "a start at "+When(*notes.Estimate, epoch)+theirs)
		}
	}
}

// Text prints the job, one fact a line.
func (v JobDetail) Text(p *Printer) {
	about := []string{v.User, v.words.Say("{queue} ") + v.Queue}
	for i, value := range []string{v.Account, v.QOS, v.Name} {
		if value != "" {
			about = append(about, []string{"account ", "QOS ", "name "}[i]+value)
		}
	}
	p.Line("%s (%s): %s", p.Strong("Job "+v.words.Job(v.id)), strings.Join(about, ", "), v.stateText(p))
	for _, fact := range v.facts {
		p.fact(fact[0], fact[1])
	}
	for _, text := range v.Defaults {
		p.fact("default", text)
	}
	for _, text := range v.Unmodelled {
		p.fact("left out", text)
	}
}

// Submission is the view of a job that has just been added.
type Submission struct {
	Job      string   `json:"job"`
	Warnings []string `json:"warnings"`

	queue string // with the site's word for one
}

// NewSubmission returns the view of a state's latest job.
func NewSubmission(state *cluster.State, warnings []string) Submission {
	id, _ := state.Last()
	view := Submission{Job: id.String(), Warnings: warnings}
	for ref := range state.Elements(id) {
		view.queue = WordsFor(state).Say("{queue} ") + queueOf(state, state.Job(ref))
		break
	}
	return view
}

// Text says that nothing real has happened.
func (s Submission) Text(p *Printer) {
	p.Line("Submitted job %s to %s, in the simulation only.", p.Strong(s.Job), s.queue)
}
