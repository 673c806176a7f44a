package html

import (
	"io"
	"slices"

	"github.com/whypend/whypend/alloc/sim/stats"
	"github.com/whypend/whypend/alloc/study"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/measure"
)

// WriteComparison writes the page of a comparison on a cluster.
func WriteComparison(w io.Writer, title string, setup *cluster.Setup, c measure.Comparison) error {
	p := page{Title: clip(title), Conclusions: cleaned(c.Conclusions()), Data: newData(setup), Terms: comparisonTerms(),
		About: []string{"This is a simulation: the same workload ran on the cluster as it is, and under each variant." + trialNote(c.Trial, setup)}}
	if len(c.Variants) > 0 && c.Variants[0].Report.Inherited > 0 {
		p.About = append(p.About, "Each variant's figures also count "+render.Count(c.Variants[0].Report.Inherited, "start")+" from the input.")
	}
	if caveat := c.Caveat(); caveat != "" {
		p.Warnings = []string{caveat}
	}
	figures := newTable(c.Changes())
	figures.Fixed = true
	p.Top = []section{{Title: "Side by side", Tables: []table{figures}}}
	shifts := Section{Title: "Who gains and loses most"}
	var reports []*stats.Report
	for i, variant := range c.Variants {
		name := c.Label(i)
		if i > 0 {
			name += " " + render.Clean(variant.Name)
			shifts.Sheets = append(shifts.Sheets, c.Shifts(i))
		}
		p.Legend, reports = append(p.Legend, name), append(reports, variant.Report)
		p.Data.Series = append(p.Data.Series, newSeries(c.Label(i), variant.Report))
		if i == 0 {
			p.Data.Whole = variant.Report.Interval
		}
		p.Data.Whole = stats.Interval{From: min(p.Data.Whole.From, variant.Report.From), To: max(p.Data.Whole.To, variant.Report.To)}
	}
	p.Data.Opening = p.Data.Whole
	if p.Data.Whole.Length() == 0 {
		p.Data = nil
	}
	p.Sections = slices.Concat(waitBars(reports...), newSections(shifts, notModelled(setup)))
	return p.write(w)
}

// WriteSweep writes the page of a sweep. The setup is empty if the cluster is not at hand.
func WriteSweep(w io.Writer, title string, setup *cluster.Setup, s measure.Sweep) error {
	p := page{Title: clip(title), Conclusions: cleaned(s.Conclusions()), Terms: sweepTerms(),
		About: []string{"This is a simulation: " + s.Headline() + "." + trialNote(s.Trial, setup)},
		Top:   newSections(Section{Title: "Side by side", Sheets: []measure.Sheet{s.Changes()}})}
	p.Sections = append([]section{meanWaitBars(s)}, newSections(notModelled(setup))...)
	return p.write(w)
}

func meanWaitBars(s measure.Sweep) section {
	const mostBars = 100
	bars := section{Title: "Mean wait"}
	if len(s.Means) > mostBars {
		bars.Notes = []string{"Only the first " + render.Count(mostBars, "combination") + " are drawn."}
	}
	margin := func(m study.Summary) float64 {
		if m.MeanWait.Margin == nil {
			return 0
		}
		return *m.MeanWait.Margin
	}
	drawn, longest := s.Means[:min(len(s.Means), mostBars)], 1.0
	for _, m := range drawn {
		longest = max(longest, m.MeanWait.Mean+margin(m))
	}
	for _, m := range drawn {
		low, high := max(0, m.MeanWait.Mean-margin(m)), m.MeanWait.Mean+margin(m)
		bars.Bars = append(bars.Bars, barGroup{clip(s.Label(m)), []bar{{Text: measure.Wait(m.MeanWait.Mean),
			Length: 100 * m.MeanWait.Mean / longest, Low: 100 * low / longest, Uncertain: 100 * (high - low) / longest}}})
	}
	return bars
}

// trialNote says how far the runs went and what was left out, if that is known.
func trialNote(t *study.Trial, setup *cluster.Setup) string {
	if t == nil {
		return ""
	}
	note := " Each run went on to its last event"
	if t.Until < cluster.Forever {
		note = " Each run stopped at " + when(t.Until, setup.Origin.Epoch) + " (--until)"
	}
	if t.Measure.Warmup == 0 {
		return note + ", with no warm-up."
	}
	return note + ", and its first " + units.Duration(t.Measure.Warmup) + " are left out (--warmup)."
}

func notModelled(setup *cluster.Setup) Section {
	return Section{Title: "What is not modelled", Notes: setup.Origin.Gaps}
}

func cleaned(lines []string) []string {
	for i, line := range lines {
		lines[i] = render.Clean(line)
	}
	return lines
}
