package html

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/alloc/study"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/measure"
)

const longestText = 12_000 // bytes of one answer or trace

// A Report is what the page of one simulation shows.
type Report struct {
	Title   string
	View    measure.Report
	State   *cluster.State
	Bars    []study.Bar
	Pending []Pending // the first in line

	// These may be left out.
	Outcomes []explain.Outcome // of all pending jobs
	Review   *study.Review
	Top      []Section // to go above the charts
}

// A Pending is a job that waits, with its answer and its trace.
type Pending struct {
	Job, User, Name string
	Cause           string
	Why, Trace      render.Result // Trace may be nil
}

type pendingJob struct{ Job, User, Name, Age, Cause, Why, Trace string }

// Write writes the page.
func (r Report) Write(w io.Writer) error {
	if r.Review == nil {
		r.Review = study.ReviewOf(r.State)
	}
	setup := r.State.Setup()
	p := page{Title: clip(r.Title), Tiles: r.tiles(), Warnings: r.View.Troubles(), Top: newSections(r.Top...), Data: r.data(),
		Sections: r.sections(), Terms: reportTerms(),
		About: []string{fmt.Sprintf("%s; order %s, backfill %s. %s", render.Count(len(setup.Hosts), "host"), setup.Policy.Order, setup.Policy.Backfill,
			r.View.Headline()), r.provenance()}}
	p.Pending = r.answers(p.Data.Jobs)
	if pending := r.State.Count(cluster.Pending); pending > len(r.Pending) {
		p.PendingNote = fmt.Sprintf("%d of %d are explained here: the first in line, and one element of an array. "+
			"The list of jobs has every cause, and why JOB explains any job.", len(r.Pending), pending)
	}
	return p.write(w)
}

func (r Report) simulated() bool { return r.State.Session() > 0 || r.State.Now() > r.State.Began() }

// provenance says which of the page is from the input, and which is simulated.
func (r Report) provenance() string {
	began := when(r.State.Began(), r.View.Epoch)
	switch {
	case !r.simulated():
		return "Nothing has been run, so starts and waits are those of the input, at " + began + ". Causes, promises and forecasts are whypend's simulation."
	case r.View.Real != nil:
		return "This is a replay. Starts, waits and their causes are simulated; only the figures called real are what happened."
	case r.View.Inherited > 0:
		return fmt.Sprintf("Everything after %s is simulated, and is not what happened. The figures also count %s from the input.",
			began, render.Count(r.View.Inherited, "start"))
	}
	return "The starts and waits in these figures are simulated, and so are their causes. They are not a record of what happened."
}

func (r Report) tiles() []tile {
	view := r.View
	tiles := []tile{{measure.Percent(view.Utilization), "of " + render.Count(int(view.Slots), "slot") + " used"},
		{fmt.Sprint(view.Jobs), "started"}, {fmt.Sprint(view.Pending), "pending"}}
	if view.Length() > 0 {
		tiles = append(tiles, tile{fmt.Sprint(view.PendingSteps().Peak().Value), "pending at the peak"})
	}
	if view.Jobs > 0 {
		tiles = append(tiles, tile{measure.Wait(view.MeanWait), "mean wait"}, tile{measure.Wait(float64(view.P95Wait)), "p95 wait"},
			tile{fmt.Sprintf("%.2f", view.Slowdown), "slowdown"})
	}
	if view.Real != nil {
		tiles = append(tiles, tile{measure.Wait(view.Real.MeanWait), "real mean wait"})
	}
	return tiles
}

func (r Report) data() *data {
	d := newData(r.State.Setup())
	d.Began, d.Now, d.Simulated = r.State.Began(), r.State.Now(), r.simulated()
	d.Sampled, d.Meanings = r.Review.Sampled, causeMeanings()
	d.Whole, d.Opening = r.intervals()
	if r.View.Length() > 0 {
		d.Series = []series{newSeries("", r.View.Report)}
	}
	listed, unlisted := listedJobs(r.State, mostJobs)
	d.Jobs, d.Unlisted, d.Hosts = r.jobs(listed), unlisted, r.hostChart(d.Whole, listed)
	return d
}

func (r Report) sections() []section {
	view := r.View
	var sections []Section
	if view.Waiting != nil {
		sections = append(sections, Section{"Where the waiting went", []measure.Sheet{view.Causes(), view.Idle()}, []string{view.WaitingMethod()}})
	}
	sections = append(sections, Section{Title: "By user", Sheets: []measure.Sheet{view.Groups("user", view.ByUser)}},
		Section{Title: "By queue and by size", Sheets: []measure.Sheet{view.Groups("queue", view.ByQueue), view.Groups("slots", view.BySize)}})
	if view.Length() > 0 {
		sections = append(sections, Section{"Resource pools", []measure.Sheet{view.PoolRows(), view.PoolEvents()},
			[]string{"Used, holders, queue and cached are averages over time."}})
	}
	return slices.Concat(waitBars(view.Report), newSections(append(sections, notModelled(r.State.Setup()))...))
}

// answers heads each answer with the age and the cause that its job has in the list.
func (r Report) answers(jobs []job) []pendingJob {
	var answers []pendingJob
	for _, p := range r.Pending {
		answer := pendingJob{Job: p.Job, User: clip(p.User), Name: clip(p.Name), Cause: p.Cause, Why: text(p.Why), Trace: text(p.Trace)}
		if i := slices.IndexFunc(jobs, func(j job) bool { return j.ID == p.Job }); i >= 0 {
			answer.Age, answer.Cause = units.RoughDuration(jobs[i].Wait), cmp.Or(jobs[i].Cause, p.Cause)
		}
		answers = append(answers, answer)
	}
	return answers
}

// when spells a time as the script does.
func when(at, epoch int64) string { return strings.Replace(render.When(at, epoch), "T", " ", 1) }

func text(r render.Result) string {
	if r == nil {
		return ""
	}
	var b strings.Builder
	_ = render.Text(&b, render.Style{Width: 120}, r) // a Builder does not fail
	if all := b.String(); len(all) > longestText {
		return all[:strings.LastIndexByte(all[:longestText], '\n')+1] + "(cut short)"
	}
	return b.String()
}
