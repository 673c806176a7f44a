package why

import (
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/why/internal/fixes"
	"github.com/whypend/whypend/render/why/internal/room"
	"github.com/whypend/whypend/scenarios/source"
)

// This file prints the answer about one job: whole, or stage by stage while it is worked out.

// Unforecast returns the view of an answer that has its cause, but no start yet.
func Unforecast(state *cluster.State, answer *explain.Answer) render.Result {
	v := pendingView(state, answer)
	if v.pending.verdict.Leads || v.pending.verdict.Outlook == explain.UnknownOutlook {
		return v // no forecast will change it
	}
	v.Outlook, v.Blockers, v.Caveats = explain.UnknownOutlook.String(), nil, v.pending.doubts()
	v.headline, v.details, v.traceable = v.subject+" is pending.", append(v.pending.chain(), v.Caveats...), false
	return v
}

// WithoutFixes returns the view of an answer whose fixes are still being looked for.
func WithoutFixes(state *cluster.State, answer *explain.Answer) render.Result {
	v := pendingView(state, answer)
	v.traceable, v.fixesHeading = false, ""
	return v
}

// After returns the view less what an earlier stage of it has printed.
func (v jobView) After(printed render.Result) render.Result {
	if earlier, ok := printed.(jobView); ok {
		v.printed = &earlier
	}
	return v
}

// Failed returns the view with the error that kept the rest from being worked out.
func (v jobView) Failed(err error) render.Result {
	v.Error = err.Error()
	return v
}

// opening returns the sentences that follow the headline.
func (v jobView) opening() []string {
	if len(v.lead) > 0 {
		return v.lead
	}
	return []string{v.Summary}
}

// Text prints two sentences that answer the question, and then the grounds.
func (v jobView) Text(p *render.Printer) {
	headline, opening, details := v.headline, v.opening(), v.details
	if earlier := v.printed; earlier != nil {
		said := func(text string) bool {
			return slices.Contains(earlier.opening(), text) || slices.Contains(earlier.details, text)
		}
		opening, details = slices.DeleteFunc(slices.Clone(opening), said), slices.DeleteFunc(slices.Clone(details), said)
		headline = ""
		if v.headline != earlier.headline {
			headline = "It" + strings.TrimPrefix(v.headline, v.subject)
			p.Blank()
		}
	}
	if headline != "" {
		p.Heading(headline)
	}
	for _, sentences := range opening {
		p.Paragraph(0, sentences)
	}
	if v.showFunnel && len(v.Funnel) > 1 && v.printed == nil {
		p.Blank()
		room.PrintFunnel(p, v.Funnel)
	}
	if len(details) > 0 && v.printed == nil {
		p.Blank()
	}
	for _, detail := range details {
		p.Paragraph(0, detail)
	}
	fixes.Print(p, v.fixesHeading, v.Fixes)
	if v.traceable {
		p.Line("%s", p.Dim("The evidence: "+source.Join("trace", "show", v.spelt)))
	}
}
