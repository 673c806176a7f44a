package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/cluster/units"
)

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
	elements := make([]int, len(cluster.JobStateNames())) // by state
	for element := range state.Elements(cluster.WholeJob(id.Number)) {
		elements[state.Job(element).State]++
		v.Request.Elements++
	}
	if spec.Notes != nil && spec.Notes.Unread != "" {
		v.Unread = spec.Notes.Unread
		v.add("not read", v.Unread)
		return v, nil
	}
	requests := state.Requests(&spec.Ask)
	v.addRequest(state, spec, requests[max(0, slices.IndexFunc(requests, func(r *cluster.Request) bool { return r.QueueName == v.Queue }))])
	v.addHistory(job, state.Priority(ref), state.Setup().Origin.Epoch)
	if job.Element != cluster.NoElement {
		v.addArray(job, elements)
	}
	return v, nil
}

// addArray counts the elements of the job's array, given how many are in each state.
func (v *JobDetail) addArray(job *cluster.Job, elements []int) {
	var counts []string
	for state, n := range elements {
		if n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, cluster.JobState(state)))
		}
	}
	text := Count(v.Request.Elements, v.words.Say("{element}")) + ": " + strings.Join(counts, ", ")
	if job.Spec.Throttle > 0 {
		text += fmt.Sprintf("; at most %d at once", job.Spec.Throttle)
	}
	if v.id.Element == cluster.NoElement {
		text += "; the lines above are those of " + v.words.Job(job.ID())
	}
	v.add("array", text)
}

func (v *JobDetail) add(label, value string) { v.facts = append(v.facts, [2]string{label, value}) }

// addTotals sums up the job's first alternative at its smallest size.
func (v *JobDetail) addTotals(state *cluster.State, term *cluster.Term, limit int64) {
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
		// Slots, memory and GPUs are the first three resources of every cluster.
		if fields := []**int64{&v.Request.Slots, &v.Request.Mem, &v.Request.GPU}; i < len(fields) && exact && total > 0 {
			*fields[i] = &total
		}
	}
	v.Request.Time = finite(limit)
	v.add("asks for", strings.Join(append(totals, "time "+cmp.Or(lengthText(limit), "unlimited")), ", "))
}

func (v *JobDetail) addRequest(state *cluster.State, spec *cluster.JobSpec, request *cluster.Request) {
	v.addTotals(state, &request.Terms[0], request.TimeLimit(spec))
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
