package measure

import (
	"fmt"
	"math"

	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/render"
)

// A History is the size of a site's accounting or of a workload log.
type History struct {
	Jobs    int   `json:"jobs"`
	Seconds int64 `json:"seconds"`
	OneUser bool  `json:"one_user"`
}

func (h History) String() string {
	return render.Count(h.Jobs, "job") + " over " + units.RoughDuration(h.Seconds)
}

func (h History) printCaveat(p *render.Printer) {
	if h.OneUser {
		p.Paragraph(0, "The history holds only one user's jobs, so it says nothing of anyone else's.")
	}
}

// Learned is the view of what learn has read.
type Learned struct {
	History History `json:"history"`
	Waits   int     `json:"waits"` // how many separate waits it has learned from
	Enough  bool    `json:"enough"`
	File    string  `json:"file"`
}

// Text says whether why can now give a likely start.
func (l Learned) Text(p *render.Printer) {
	outcome := "From now on, why says when a job is likely to start. To see how often that is right here, say backtest."
	if !l.Enough {
		outcome = "That is too few for a likely start, so why goes on giving the start on paper. A longer --history may have more."
	}
	p.Paragraph(0, fmt.Sprintf("Read %s, and learned from %s. %s", l.History, render.Count(l.Waits, "wait"), outcome))
	l.History.printCaveat(p)
	p.Line("%s", p.Dim("Kept in "+l.File+", which is safe to delete."))
}

// A Backtest is the view of how forecasts compare with real waits.
type Backtest struct {
	Rows         []ForecastScore `json:"rows"` // start, history and likely
	History      History         `json:"history"`
	Moments      int             `json:"moments"`
	Tested       int             `json:"tested"`
	Unanswered   int             `json:"unanswered"`
	StillWaiting int             `json:"still_waiting"`
}

// A ForecastScore is one row of a Backtest.
type ForecastScore struct {
	Forecast string  `json:"forecast"`
	Loss     float64 `json:"loss"`
	InRange  float64 `json:"in_range"`
	Within2x float64 `json:"within_2x"`
}

// NewForecastScore rounds the figures, whose last bits differ between machines.
func NewForecastScore(forecast string, loss, inRange, within2x float64) ForecastScore {
	round := func(x float64) float64 { return math.Round(x*1000) / 1000 }
	return ForecastScore{forecast, round(loss), round(inRange), round(within2x)}
}

// Text prints the verdict, and then the figures.
func (b Backtest) Text(p *render.Printer) {
	p.Paragraph(0, b.verdict())
	p.Blank()
	table := render.NewTable("FORECAST", ">LOSS", ">IN RANGE", ">WITHIN 2X", "WHAT IT IS")
	about := []string{"on paper: whole limits, no arrivals", "how long like jobs waited", "what why says"}
	for i, row := range b.Rows {
		inRange := percentage(row.InRange)
		if i == 0 {
			inRange = "-" // it has no range
		}
		table.Add(row.Forecast, fmt.Sprintf("%.3f", row.Loss), inRange, percentage(row.Within2x), about[i])
	}
	p.Table(table)
	p.Blank()
	p.Paragraph(0, fmt.Sprintf("Tested on %s at %s, in a history of %s. Lower loss is better, and 80%% should start in range.",
		render.Count(b.Tested, "waiting job"), render.Count(b.Moments, "moment"), b.History))
	if b.Unanswered > 0 {
		p.Paragraph(0, fmt.Sprintf("For %d of them too few like jobs had waited before, so likely is scored by the start on paper.", b.Unanswered))
	}
	if b.StillWaiting > 0 {
		p.Paragraph(0, fmt.Sprintf("Left out, as still waiting when the history ends: %s.", render.Count(b.StillWaiting, "job")))
	}
	b.History.printCaveat(p)
}

func percentage(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func (b Backtest) verdict() string {
	const enough = 50 // jobs
	paper, history, likely := b.Rows[0], b.Rows[1], b.Rows[2]
	best, name := history, "history alone"
	if paper.Loss < history.Loss {
		best, name = paper, "the start on paper"
	}
	verdict := fmt.Sprintf("The likely start does not beat %s here. Give it no more trust than that.", name)
	if likely.Loss < best.Loss {
		verdict = fmt.Sprintf("The likely start is the best forecast here: its loss is %s below that of %s, and %s of real starts were in its range.",
			percentage(1-likely.Loss/best.Loss), name, percentage(likely.InRange))
	}
	if b.Tested < enough {
		verdict += " With so few jobs to test, that may be chance."
	}
	return verdict
}
