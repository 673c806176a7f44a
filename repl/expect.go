package repl

import (
	"strconv"

	"github.com/spf13/pflag"

	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/repl/claim"
)

const claimHelp = "A KEY is a field of that JSON. Dots lead to nested fields. After a list, a key may go on with an index, length, any or all.\n\n" +
	"In place of = you may write !=, <, <=, > or >=. A value may be a time (2h, +30m), a size (64G), a list (a,b or n[1-2]) or null. " +
	"The exit code is 1 if a claim is false, and 2 if a key is unknown."

func expectCommands() []command {
	row := func(subject, summary, shownBy, example string, run func(*call) (render.Result, error)) command {
		return command{
			name: "expect " + subject, group: groupAutomate, args: "JOB KEY=VALUE...", least: 2, most: many,
			summary: summary, detail: "It checks each claim against what " + shownBy + " --json prints. " + claimHelp,
			example: example, complete: completeJobs, run: run,
		}
	}
	record := row("record", "fail unless a job's trace record is as claimed", "trace show",
		"expect record 104 outcome.placed=false counters.host_evals.shortfall=4", expectRecord)
	record.stateless = true // as trace show is, for imported records
	record.flags = func(flags *pflag.FlagSet) { flags.Int("session", 0, "the record of session `N`, not the latest") }
	return []command{
		row("job", "fail unless a job is as claimed", "job", "expect job 101 state=running hosts=gpu01", expectOf("job")),
		row("why", "fail unless the answer of why is as claimed", "why", "expect why 104 cause=fragmentation start=3h10m", expectOf("why")),
		record,
	}
}

func expectOf(name string) func(*call) (render.Result, error) {
	return func(c *call) (render.Result, error) {
		if _, err := c.finder().ID(c.args[0]); err != nil { // "why all" is another command
			return nil, err
		}
		c.settings.exact = true // a claim is about what the scheduler really does
		view, err := c.result(name, c.args[0])
		if err != nil {
			return nil, err
		}
		return c.expect(c.clock(), name, view)
	}
}

func expectRecord(c *call) (render.Result, error) {
	words := []string{"trace", "show", c.args[0]}
	if c.flags.Changed("session") {
		words = append(words, "--session", strconv.Itoa(c.number("session")))
	}
	shown, err := c.result(words...)
	if err != nil {
		return nil, err
	}
	records := shown.(render.Records).Records
	record := records[len(records)-1]
	if c.state == nil {
		return c.expect(claim.Clock{Now: record.Time, Epoch: record.Epoch}, "record", record)
	}
	return c.expect(c.clock(), "record", record)
}

func (c *call) clock() claim.Clock {
	return claim.Clock{Now: c.state.Now(), Epoch: c.state.Setup().Origin.Epoch}
}

func (c *call) expect(clock claim.Clock, subject string, view render.Result) (render.Result, error) {
	answer, err := claim.Check(clock, subject+" "+c.args[0], view, c.args[1:])
	if err != nil {
		return nil, err
	}
	if !answer.Holds {
		return answer, errDiffers
	}
	return answer, nil
}
