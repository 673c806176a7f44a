package why

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/why/internal/wording"
)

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
func Free(state *cluster.State, user, program string, queues []*cluster.Queue, trials []Trial, untried []string) render.Result {
	v := freeView{words: render.WordsFor(state), user: user, program: program}
	var cases []pendingCase
	for _, trial := range trials {
		c := newPendingCase(trial.State, trial.Answer)
		cases, v.Offers = append(cases, c), append(v.Offers, c.offer(trial.Options))
	}
	for _, queue := range queues {
		if i := slices.IndexFunc(v.Offers, func(o offerView) bool { return o.Queue == queue.Name }); i < 0 {
			v.full = append(v.full, queue.Name)
		} else if explain.MayBePreempted(state, cases[i].job.Spec, queue.Name) {
			v.Caveats = append(v.Caveats, "A job in "+queue.Name+" may be preempted.")
		}
	}
	v.Caveats = slices.Concat(v.Caveats, doubtsOf(cases), notTried(wording.For(state), untried))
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
			each = append(each, c.Amount(usage.Resource, o.GPU/hosts, false))
		}
	}
	each = append(each, c.CPUs(o.Slots/hosts))
	if o.Mem > 0 {
		each = append(each, render.Amount(o.Mem/hosts, true))
	}
	o.label = wording.List(each)
	if hosts > 1 {
		o.label = c.Say("%d {hosts}, each with %s,", hosts, o.label)
	}
	o.label = doubted(fmt.Sprint(o.label, " for ", wording.Length(o.Time)), o.Sure)
	return o
}

// Text prints each offer above its options.
func (v freeView) Text(p *render.Printer) {
	if len(v.Offers) == 0 {
		p.Paragraph(0, fmt.Sprintf("No job was found that would start now for %s. To see when one would, give its options to plan.", v.user))
	} else {
		p.Paragraph(0, fmt.Sprintf("The largest jobs that would start now for %s. Take any one:", v.user))
	}
	for i, offer := range v.Offers {
		if i == 0 || offer.Queue != v.Offers[i-1].Queue {
			p.Line("%s", p.Good(v.words.Sprintf("{Queue} %s", offer.Queue)))
		}
		p.Paragraph(2, offer.label)
		p.Line("    %s", p.Strong(v.program+" "+offer.Options))
	}
	if len(v.full) > 0 && len(v.Offers) > 0 {
		p.Paragraph(0, "Nothing starts now in "+wording.List(v.full)+".")
	}
	for _, caveat := range v.Caveats {
		p.Paragraph(0, caveat)
	}
}
