package why

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/internal/sure"
	"github.com/whypend/whypend/scenarios/source"
)

// A Trial is a job that was submitted to a copy of the cluster, and the answer about it.
type Trial struct {
	State   *cluster.State
	Job     cluster.Ref
	Answer  *explain.Answer
	Options string   // of sbatch or bsub, without the script
	Words   []string // the whole command
	Change  string   // the alternative that it tries, if any
	// Suggested says that the user did not ask for its queue. Losses are then what that queue's defaults take away.
	Suggested bool
	Losses    []explain.Loss
}

// Request returns what the job asks for in the first of its queues.
func (t Trial) Request() *cluster.Request { return t.State.Requests(&t.State.Job(t.Job).Spec.Ask)[0] }

func (t Trial) pendingCase() pendingCase {
	return pendingCase{wording: wording{t.State}, answer: t.Answer, job: t.State.Job(t.Job), verdict: sure.NewJudge(t.State).Verdict(t.Answer.Outcome())}
}

// doubtsOf words, once each, what the answers about some trials are not sure of.
func doubtsOf(cases []pendingCase) (sentences []string) {
	var doubts []string
	for _, c := range cases {
		for _, doubt := range c.verdict.Doubts {
			if !slices.Contains(doubts, doubt) {
				doubts = append(doubts, doubt)
			}
		}
	}
	if len(doubts) == 0 {
		return nil
	}
	return []string{"Not sure of those marked (?): " + strings.TrimSuffix(strings.Join(doubts, "; "), ".") + "."}
}

func doubted(text string, isSure bool) string {
	if isSure {
		return text
	}
	return text + " (?)"
}

type planView struct {
	Options []planRow `json:"options"`
	Caveats []string  `json:"caveats"`

	words   render.Words
	isArray bool
}

type planRow struct {
	Options string `json:"options"`
	Queue   string `json:"queue"`
	Sure    bool   `json:"sure"`
	Outlook string `json:"outlook"`
	Cause   string `json:"cause"`
	Start   *int64 `json:"start"`
	End     *int64 `json:"end"`
	// Risk is what the job may lose in a queue that the user did not ask for.
	Risk string `json:"risk,omitempty"`

	change, command, starts, ends, reason string
	suggested, never                      bool
}

// Plan ranks the ways to submit a job by when it would end.
func Plan(state *cluster.State, trials []Trial) render.Result {
	t := wording{state}
	v := planView{words: t.words(), isArray: trials[0].State.Job(trials[0].Job).ID().Element != cluster.NoElement}
	var cases []pendingCase
	for _, trial := range trials {
		c := trial.pendingCase()
		cases, v.Options = append(cases, c), append(v.Options, c.planRow(trial))
	}
	when := func(at *int64) int64 { return *cmp.Or(at, new(cluster.Forever)) }
	slices.SortStableFunc(v.Options, func(a, b planRow) int {
		return cmp.Or(cmp.Compare(when(a.End), when(b.End)), cmp.Compare(when(a.Start), when(b.Start)))
	})
	v.Caveats = doubtsOf(cases)
	if v.Options[0].Start != nil {
		v.Caveats = append(v.Caveats, t.assumption())
	}
	return v
}

func (c pendingCase) planRow(trial Trial) planRow {
	allocation, verdict := c.answer.Outcome().Allocation, c.verdict
	row := planRow{Options: trial.Options, Queue: c.queueName(c.job, allocation), Sure: verdict.Sure(), Outlook: verdict.Outlook.String(),
		Cause: verdict.Cause.String(), Start: known(verdict.Start), End: c.end(c.job, verdict.Start, allocation),
		change: trial.Change, command: typed(trial.Words), suggested: trial.Suggested, never: verdict.Outlook == explain.Never, ends: "-"}
	var risks []string
	for _, loss := range trial.Losses {
		risks = append(risks, "it gets "+c.loss(loss))
	}
	if explain.MayBePreempted(c.state, row.Queue) {
		risks = append(risks, "it may be preempted")
	}
	row.Risk = listed(risks)
	switch {
	case row.Start != nil:
		row.starts = c.from(*row.Start)
	case c.job.Spec.Refused():
		row.reason = "it is refused: " + listed(c.notes().Refused)
	case verdict.Outlook == explain.UnknownOutlook:
		row.reason = "it cannot be judged"
	default:
		row.reason = c.summary()
	}
	if row.End != nil {
		row.ends = c.at(*row.End)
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

// Text prints the best command, then a row for each way that starts, then why the others do not.
func (v planView) Text(p *render.Printer) {
	starting := slices.DeleteFunc(slices.Clone(v.Options), func(row planRow) bool { return row.Start == nil })
	if len(starting) == 0 {
		p.Paragraph(0, v.words.Say("The job has no start in any {queue} that you may use."))
	} else {
		v.printRanking(p, starting)
	}
	var notes, unfit []string
	for _, row := range v.Options {
		name := strings.TrimSuffix(row.Queue+" with "+row.change, " with ")
		switch {
		case row.Start != nil && row.Risk != "":
			notes = append(notes, sentence("in "+name+", "+row.Risk))
		case row.Start != nil:
		case !row.suggested || !row.never:
			notes = append(notes, sentence("no start in "+doubted(name, row.Sure)+": "+row.reason))
		case !slices.Contains(unfit, row.Queue) && !slices.ContainsFunc(starting, func(other planRow) bool { return other.Queue == row.Queue }):
			unfit = append(unfit, row.Queue)
		}
	}
	if len(unfit) > 0 {
		notes = append(notes, "It cannot run in "+listed(unfit)+".")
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
	titles := []string{v.words.Say("{QUEUE}"), "STARTS", "DONE"}
	hasChanges := slices.ContainsFunc(rows, func(row planRow) bool { return row.change != "" })
	if hasChanges {
		titles = append(titles, "WITH")
	}
	table := render.NewTable(titles...)
	for _, row := range rows {
		cells := []any{row.Queue, doubted(row.starts, row.Sure), row.ends}
		if hasChanges {
			cells = append(cells, cmp.Or(row.change, "(as given)"))
		}
		table.Add(cells...)
	}
	p.Table(table)
}

type freeView struct {
	Offers  []offerView `json:"offers"`
	Caveats []string    `json:"caveats"`

	words         render.Words
	user, program string
	full          []string // the queues with no offer
}

// An offerView has the job's totals.
type offerView struct {
	Queue   string `json:"queue"`
	Options string `json:"options"`
	Sure    bool   `json:"sure"`
	Hosts   int    `json:"hosts"`
	Slots   int64  `json:"slots"`
	Mem     int64  `json:"mem"`
	GPU     int64  `json:"gpu"`
	Time    int64  `json:"time"`

	label string
}

// Free lists the jobs that a user could start now in some queues, with a program: sbatch or bsub.
func Free(state *cluster.State, user, program string, queues []*cluster.Queue, trials []Trial) render.Result {
	v := freeView{words: render.WordsFor(state), user: user, program: program}
	var cases []pendingCase
	for _, trial := range trials {
		c := trial.pendingCase()
		cases, v.Offers = append(cases, c), append(v.Offers, c.offer(trial.Options))
	}
	for _, queue := range queues {
		if !slices.ContainsFunc(v.Offers, func(o offerView) bool { return o.Queue == queue.Name }) {
			v.full = append(v.full, queue.Name)
		} else if explain.MayBePreempted(state, queue.Name) {
			v.Caveats = append(v.Caveats, "A job in "+queue.Name+" may be preempted.")
		}
	}
	v.Caveats = append(v.Caveats, doubtsOf(cases)...)
	return v
}

func (c pendingCase) offer(options string) offerView {
	request := c.request()
	term := request.Terms[0]
	o := offerView{Queue: request.QueueName, Options: options, Sure: c.verdict.Sure(), Time: request.TimeLimit(c.job.Spec)}
	o.Hosts, _ = term.Hosts()
	o.Slots, _ = term.Total(cluster.Slots)
	o.Mem, _ = term.Total(cluster.Mem)
	o.GPU, _ = term.Total(cluster.GPU)
	var each []string
	hosts := int64(o.Hosts)
	for _, usage := range term.Parts[0].Usage {
		if whole, _, _ := strings.Cut(usage.Resource, "."); whole == cluster.GPUName && o.GPU > 0 {
			each = append(each, c.amount(usage.Resource, o.GPU/hosts, false))
		}
	}
	each = append(each, c.cpus(o.Slots/hosts))
	if o.Mem > 0 {
		each = append(each, render.Amount(o.Mem/hosts, true))
	}
	o.label = listed(each)
	if hosts > 1 {
		o.label = c.say("%d {hosts}, each with %s,", hosts, o.label)
	}
	o.label = doubted(fmt.Sprint(o.label, " for ", length(o.Time)), o.Sure)
	return o
}

// Text prints each offer above its options.
func (v freeView) Text(p *render.Printer) {
	if len(v.Offers) == 0 {
		p.Paragraph(0, fmt.Sprintf("No job of %s would start now. To see when one would, say plan with its options.", v.user))
		return
	}
	p.Paragraph(0, fmt.Sprintf("The largest jobs that would start now for %s. Take any one:", v.user))
	for i, offer := range v.Offers {
		if i == 0 || offer.Queue != v.Offers[i-1].Queue {
			p.Line("%s", p.Good(v.words.Sprintf("{Queue} %s", offer.Queue)))
		}
		p.Paragraph(2, offer.label)
		p.Line("    %s", p.Strong(v.program+" "+offer.Options))
	}
	if len(v.full) > 0 {
		p.Paragraph(0, "Nothing starts now in "+listed(v.full)+".")
	}
	for _, caveat := range v.Caveats {
		p.Paragraph(0, caveat)
	}
}
