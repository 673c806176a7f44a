package render

import (
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/render/internal/phrase"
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

// NewJobs returns the view of the jobs that are wanted. It calls wanted with each job and the name of its queue.
func NewJobs(state *cluster.State, wanted func(job *cluster.Job, queue string) bool) Jobs {
	view := Jobs{words: WordsFor(state), epoch: state.Setup().Origin.Epoch, all: state.Len(), Jobs: make([]jobView, 0, state.Len())}
	for _, job := range state.Jobs() {
		if wanted(job, phrase.Queue(state, job, job.Allocation)) {
			view.Jobs = append(view.Jobs, newJobView(state, job))
		}
	}
	return view
}

func newJobView(state *cluster.State, job *cluster.Job) jobView {
	spec := job.Spec
	view := jobView{ID: job.ID().String(), State: job.State.String(), User: spec.User, Queue: phrase.Queue(state, job, job.Allocation), Submit: spec.Submit,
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

// Submission is the view of a job that has just been added.
type Submission struct {
	Job      string   `json:"job"`
	Warnings []string `json:"warnings"`

	queue string // such as "partition gpu"
}

// NewSubmission returns the view of a state's latest job.
func NewSubmission(state *cluster.State, warnings []string) Submission {
	id, _ := state.Last()
	view := Submission{Job: id.String(), Warnings: warnings}
	for ref := range state.Elements(id) {
		view.queue = WordsFor(state).Say("{queue} ") + phrase.Queue(state, state.Job(ref), nil)
		break
	}
	return view
}

// Text says that nothing real has happened.
func (s Submission) Text(p *Printer) {
	p.Line("Submitted job %s to %s, in the simulation only.", p.Strong(s.Job), s.queue)
}
