package measure

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/sim/stats"
	"github.com/whypend/whypend/alloc/study"
	"github.com/whypend/whypend/render"
)

// Conclusions has a sentence or two on each variant but the first, which it is set against.
func (c Comparison) Conclusions() []string {
	var lines []string
	for i := 1; i < len(c.Variants); i++ {
		before, after := c.Variants[0].Report, c.Variants[i].Report
		line := fmt.Sprintf("%s %s: %s", c.Label(i), c.Variants[i].Name, conclude(before.Figures, after.Figures))
		if losers := c.Variants[i].Losers; len(losers) > 0 {
			line += " " + worstLoss(losers[0])
		}
		lines = append(lines, line)
	}
	return lines
}

// conclude puts jobs left pending first, since they outweigh any wait.
func conclude(before, after stats.Figures) string {
	var parts []string
	if before.Pending != after.Pending {
		parts = append(parts, fmt.Sprintf("leaves %s pending instead of %d", render.Count(after.Pending, "job"), before.Pending))
	}
	if before.Jobs > 0 && after.Jobs > 0 {
		parts = append(parts, waitChange("the mean wait", before.MeanWait, after.MeanWait),
			waitChange("the 95th percentile", float64(before.P95Wait), float64(after.P95Wait)))
	} else {
		parts = append(parts, fmt.Sprintf("starts %s against %d, so there are no waits to compare", render.Count(after.Jobs, "job"), before.Jobs))
	}
	return strings.Join(parts, "; ") + "."
}

func waitChange(what string, before, after float64) string {
	verb := "rises"
	switch {
	case Wait(before) == Wait(after):
		return what + " stays at " + Wait(before)
	case after < before:
		verb = "falls"
	}
	change := fmt.Sprintf("%s %s from %s to %s", what, verb, Wait(before), Wait(after))
	if before > 0 {
		change += " (" + relative(before, after) + ")"
	}
	return change
}

func worstLoss(u study.UserShift) string {
	if u.PendingAfter > u.PendingBefore {
		return fmt.Sprintf("User %s loses most, with %s left pending instead of %d.", u.User, render.Count(u.PendingAfter, "job"), u.PendingBefore)
	}
	return fmt.Sprintf("User %s loses most: a mean wait of %s instead of %s.", u.User, Wait(u.After), Wait(u.Before))
}

func relative(before, after float64) string {
	percent := 100 * (after - before) / before
	if math.Abs(percent) < 10 {
		return fmt.Sprintf("%+.1f%%", percent)
	}
	return fmt.Sprintf("%+.0f%%", percent)
}

// difference spells a change with its sign.
func difference(before, after float64, spell func(float64) string) string {
	switch size := spell(math.Abs(after - before)); {
	case size == spell(0):
		return "0"
	case after < before:
		return "-" + size
	default:
		return "+" + size
	}
}

func waitDifference(before, after float64) string {
	change := difference(before, after, Wait)
	if change != "0" && before > 0 {
		change += " (" + relative(before, after) + ")"
	}
	return change
}

// changeCells is in the order of figureTitles.
func changeCells(before, after stats.Figures) []string {
	count := func(n float64) string { return fmt.Sprintf("%.0f", n) }
	points := func(share float64) string { return fmt.Sprintf("%.1f points", 100*share) }
	cells := []string{difference(float64(before.Jobs), float64(after.Jobs), count), difference(float64(before.Pending), float64(after.Pending), count),
		"-", "-", "-", "-", "-", difference(before.Utilization, after.Utilization, points)}
	if before.Jobs > 0 && after.Jobs > 0 {
		copy(cells[2:], []string{waitDifference(before.MeanWait, after.MeanWait), waitDifference(float64(before.MedianWait), float64(after.MedianWait)),
			waitDifference(float64(before.P95Wait), float64(after.P95Wait)), waitDifference(float64(before.MaxWait), float64(after.MaxWait)),
			difference(before.Slowdown, after.Slowdown, figure)})
	}
	return cells
}

// Changes is Figures with a column of change after each variant's.
func (c Comparison) Changes() Sheet {
	s := c.Figures()
	for i := len(c.Variants) - 1; i > 0; i-- {
		s.Titles = slices.Insert(s.Titles, i+2, ">change")
		for row, cell := range changeCells(c.Variants[0].Report.Figures, c.Variants[i].Report.Figures) {
			s.Rows[row] = slices.Insert(s.Rows[row], i+2, cell)
		}
	}
	return s
}

// Changes is Figures with each mean wait set against the first.
func (s Sweep) Changes() Sheet {
	sheet, column := s.Figures(), len(s.Axes)+1
	sheet.Titles = slices.Insert(sheet.Titles, column, ">change")
	for row, m := range s.Means {
		sheet.Rows[row] = slices.Insert(sheet.Rows[row], column, waitDifference(s.Means[0].MeanWait.Mean, m.MeanWait.Mean))
	}
	return sheet
}

// Label names a combination of settings.
func (s Sweep) Label(m study.Summary) string {
	var settings []string
	for i, axis := range s.Axes {
		settings = append(settings, axis.Name+"="+m.Values[i])
	}
	return cmp.Or(strings.Join(settings, " "), "as is")
}

// Conclusions says which combinations have the shortest and longest mean wait, and how sure that is.
func (s Sweep) Conclusions() []string {
	ranked := slices.DeleteFunc(slices.Clone(s.Means), func(m study.Summary) bool { return m.Jobs.Mean == 0 })
	slices.SortStableFunc(ranked, func(a, b study.Summary) int { return cmp.Compare(a.MeanWait.Mean, b.MeanWait.Mean) })
	if len(ranked) == 0 {
		return []string{"No job started in any run, so there are no waits to compare."}
	}
	best, worst := ranked[0], ranked[len(ranked)-1]
	var lines []string
	if best.MeanWait.Mean == worst.MeanWait.Mean {
		lines = []string{fmt.Sprintf("The mean wait is %s wherever a job started.", withMargin(best.MeanWait, Wait))}
	} else {
		lines = []string{fmt.Sprintf("The mean wait is shortest with %s: %s. It is longest with %s: %s.",
			s.Label(best), withMargin(best.MeanWait, Wait), s.Label(worst), withMargin(worst.MeanWait, Wait)), s.runnerUp(best, ranked[1])}
	}
	if slices.ContainsFunc(s.Means, func(m study.Summary) bool { return m.Pending.Mean != best.Pending.Mean }) {
		lines = append(lines, "The settings leave different numbers of jobs pending, and only started jobs have a wait, so a lower wait may not be better.")
	}
	return lines
}

func (s Sweep) runnerUp(best, next study.Summary) string {
	line := fmt.Sprintf("Next after the shortest comes %s: %s.", s.Label(next), withMargin(next.MeanWait, Wait))
	switch {
	case best.MeanWait.Margin == nil || next.MeanWait.Margin == nil:
		return line + " Each setting ran on one workload, so another might rank them differently."
	case next.MeanWait.Mean-best.MeanWait.Mean <= *best.MeanWait.Margin+*next.MeanWait.Margin:
		return line + " Their confidence intervals overlap, so these means alone do not tell them apart."
	}
	return line + " Their confidence intervals do not overlap."
}
