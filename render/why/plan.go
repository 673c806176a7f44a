package why

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/internal/phrase"
	"github.com/whypend/whypend/render/why/internal/wording"
	"github.com/whypend/whypend/scenarios/source"
)

type planView struct {
	Options []planRow `json:"options"`
	Caveats []string  `json:"caveats"`

	words   render.Words
	isArray bool
}

type planRow struct {
	Options string      `json:"options"`
	Queue   string      `json:"queue"`
	QOS     string      `json:"qos,omitempty"`
	Sure    bool        `json:"sure"`
	Rough   bool        `json:"rough"`
	Outlook string      `json:"outlook"`
	Cause   string      `json:"cause"`
	Start   *int64      `json:"start"`
	StartAt render.Date `json:"start_at,omitempty"`
	End     *int64      `json:"end"`
	EndAt   render.Date `json:"end_at,omitempty"`
	// Risk is what the job may lose in a queue that the user did not ask for.
	Risk string `json:"risk,omitempty"`

	change, owner, command, starts, ends, reason string
	suggested, never                             bool
}

// Plan ranks the ways to submit a job by when it would end.
func Plan(state *cluster.State, trials []Trial, untried []string) render.Result {
	site := wording.For(state)
	v := planView{words: site.Words(), isArray: trials[0].State.Job(trials[0].Job).ID().Element != cluster.NoElement}
	var cases []pendingCase
	for _, trial := range trials {
		c := newPendingCase(trial.State, trial.Answer)
		cases, v.Options = append(cases, c), append(v.Options, c.planRow(trial))
	}
	when := func(at *int64) int64 { return *cmp.Or(at, new(cluster.Forever)) }
	slices.SortStableFunc(v.Options, func(a, b planRow) int {
		return cmp.Or(cmp.Compare(when(a.End), when(b.End)), cmp.Compare(when(a.Start), when(b.Start)),
			cmp.Compare(len(a.Risk), len(b.Risk)), cmp.Compare(len(a.owner), len(b.owner)))
	})
	v.Caveats = append(doubtsOf(cases), notTried(site, untried)...)
	if v.Options[0].Start != nil {
		v.Caveats = append(v.Caveats, site.Assumption())
	}
	return v
}

func (c pendingCase) planRow(trial Trial) planRow {
	allocation, verdict := c.answer.Outcome().Allocation, c.verdict
	row := planRow{Options: trial.Options, Queue: phrase.Queue(c.State, c.job, allocation), QOS: c.job.Spec.QOS,
		Sure: verdict.Sure(), Rough: c.answer.Rough, Outlook: verdict.Outlook.String(),
		Cause: verdict.Cause.String(), Start: wording.Known(verdict.Start), End: c.End(c.job, verdict.Start, allocation),
		change: trial.Change, owner: trial.Owner, command: typed(trial.Words), suggested: trial.Suggested, never: verdict.Outlook == explain.Never, ends: "-"}
	var risks []string
	for _, loss := range trial.Losses {
		risks = append(risks, "it gets "+c.Loss(loss))
	}
	if explain.MayBePreempted(c.State, c.job.Spec, row.Queue) {
		risks = append(risks, "it may be preempted")
	}
	if qos := c.State.Setup().FindQOS(row.QOS); qos != nil && qos.UsageFactor != nil && *qos.UsageFactor > 1 {
		risks = append(risks, fmt.Sprintf("it is charged %g times as much", *qos.UsageFactor))
	}
	row.Risk = wording.List(risks)
	switch {
	case row.Start != nil:
		row.starts = c.ForecastIn(*row.Start, row.Rough)
	case c.job.Spec.Refused():
		row.reason = "it is refused: " + wording.List(c.notes().Refused)
	case verdict.Outlook == explain.UnknownOutlook:
		row.reason = "it cannot be judged"
	case c.answer.CutShort:
		row.reason = "it lies beyond the forecast"
	default:
		row.reason = c.summary()
	}
	switch {
	case row.End != nil && row.Rough:
		row.ends = c.ForecastIn(*row.End, true)
	case row.End != nil:
		row.ends = c.At(*row.End)
	}
	return row
}

// typed spells a command for a shell, where the < before a script of bsub is not quoted.
func typed(words []string) string {
	if n := len(words); n > 2 && words[n-2] == "<" {
		return source.Join(words[:n-2]...) + " < " + source.Join(words[n-1])
	}
	return source.Join(words...)
}

// with returns what the row changes besides the queue.
func (row planRow) with() string { return strings.TrimSpace(row.owner + " " + row.change) }

// worthShowing returns the rows to print. It leaves out a row for another account or QOS if a better row
// has the same queue and the same change.
func (v planView) worthShowing() (rows []planRow) {
	for _, row := range v.Options {
		isLike := func(above planRow) bool { return above.Queue == row.Queue && above.change == row.change }
		if row.owner == "" || !slices.ContainsFunc(rows, isLike) {
			rows = append(rows, row)
		}
	}
	return rows
}

// Text prints the best command, then a row for each way that starts, then why the others do not.
func (v planView) Text(p *render.Printer) {
	rows := v.worthShowing()
	starting := slices.DeleteFunc(slices.Clone(rows), func(row planRow) bool { return row.Start == nil })
	if len(starting) == 0 {
		p.Paragraph(0, v.words.Say("No start was found for the job in any {queue} that you may use."))
	} else {
		v.printRanking(p, starting)
	}
	var notes, unfit []string
	for _, row := range rows {
		name := strings.TrimSuffix(row.Queue+" with "+row.with(), " with ")
		switch {
		case row.Start != nil && row.Risk != "":
			notes = append(notes, wording.Sentence("in "+name+", "+row.Risk))
		case row.Start != nil:
		case !row.suggested || !row.never:
			notes = append(notes, wording.Sentence("no start in "+doubted(name, row.Sure)+": "+row.reason))
		case !slices.Contains(unfit, row.Queue) && !slices.ContainsFunc(starting, func(other planRow) bool { return other.Queue == row.Queue }):
			unfit = append(unfit, row.Queue)
		}
	}
	if len(unfit) > 0 {
		notes = append(notes, "It cannot run in "+wording.List(unfit)+".")
	}
	if v.isArray && len(starting) > 0 {
		notes = append(notes, v.words.Say("The times are those of the array's first {element}."))
	}
	p.Blank()
	for _, note := range slices.Concat(notes, v.Caveats, []string{"Nothing was submitted."}) {
		p.Paragraph(0, note)
	}
}

func (v planView) printRanking(p *render.Printer, rows []planRow) {
	best := rows[0]
	p.Paragraph(0, v.words.Sprintf("It is done soonest in {queue} %s, where it starts %s:", best.Queue, doubted(best.starts, best.Sure)))
	p.Line("    %s", p.Strong(best.command))
	p.Blank()
	unchanged := ""
	if slices.ContainsFunc(rows, func(row planRow) bool { return row.with() != "" }) {
		unchanged = "-"
	}
	table := render.NewTable(v.words.Say("{QUEUE}"), "STARTS", "DONE", "WITH")
	for _, row := range rows {
		table.Add(row.Queue, doubted(row.starts, row.Sure), row.ends, cmp.Or(row.with(), unchanged))
	}
	p.Table(table.WithoutEmptyColumns())
}
