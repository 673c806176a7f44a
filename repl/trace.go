package repl

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/alloc/sched"
	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/repl/internal/arg"
	"github.com/whypend/whypend/trace"
)

func traceCommands() []command {
	return []command{{
		name: "trace on", group: groupTrace, args: "job JOB... | all", least: 1, most: many,
		summary: "record the scheduler's decisions about some jobs",
		detail: "From now on, step and run keep a record of each session in which such a job is pending. " +
			"They print a record when its verdicts have changed. If you trace all jobs, they print the changes only when those are few. " +
			"An array stands for all its tasks. Tracing never changes a decision.",
		example: "trace on job 104", complete: completeSelectors, run: runTraceOn,
	}, {
		name: "trace off", group: groupTrace, args: "[job JOB...]", most: many,
		summary: "stop recording, for every job or for some", complete: completeSelectors, run: runTraceOff,
	}, {
		name: "trace level", group: groupTrace, args: "summary|full", least: 1, most: 1,
		summary: "choose how much a record holds",
		detail:  "At summary, a record has a line for each reason why hosts were refused. At full, it has a line for each host.",
		example: "trace level full", complete: completeWords(trace.LevelNames()...), stateless: true,
		run: func(c *call) (render.Result, error) {
			level, err := arg.Choose("level", c.args[0], trace.LevelNames())
			c.control.Level = trace.Level(level)
			return render.NewTracing(&c.control), err
		},
	}, {
		name: "trace lines", group: groupTrace, args: "N", least: 1, most: 1,
		summary: "set the most lines that a record stores",
		detail: fmt.Sprintf("N may be from %d to %d, and is %d at first. Further lines are counted, but not stored. The counters and the outcome stay exact.",
			trace.MinLineBound, trace.MaxLineBound, trace.DefaultLineBound),
		example: "trace lines 200", stateless: true,
		run: func(c *call) (_ render.Result, err error) {
			c.control.LineBound, err = arg.Number(c.args[0], trace.MinLineBound, trace.MaxLineBound)
			return render.NewTracing(&c.control), err
		},
	}, {
		name: "trace hosts", group: groupTrace, args: "HOSTLIST|all", least: 1, most: 1,
		summary: "store lines about these hosts only", detail: "The counters still cover every host.",
		example: "trace hosts gpu[01-04]", complete: completeHosts, run: runTraceHosts,
	}, {
		name: "trace status", group: groupTrace, summary: "show what is recorded, and how much is kept",
		stateless: true, run: func(c *call) (render.Result, error) {
			shelf, unlock := c.lockShelf()
			defer unlock()
			return render.NewTraceStatus(&c.control, shelf), nil
		},
	}, {
		name: "trace list", group: groupTrace, summary: "list the kept records",
		stateless: true, run: func(c *call) (render.Result, error) {
			shelf, unlock := c.lockShelf()
			defer unlock()
			return render.NewRecordList(shelf.Records()), nil
		},
	}, {
		name: "trace show", group: groupTrace, args: "JOB", least: 1, most: 1,
		summary: "show the decision about a job, traced or not",
		detail: "It shows the job's latest kept record. If there is none, it replays the simulation to make one. " +
			"For a job that has started, that is the session which started it. For a job that waits, it is the latest session. " +
			"If a session is due, it shows what that one will decide.",
		example: "trace show 104", complete: completeJobs,
		flags:     func(flags *pflag.FlagSet) { flags.Int("session", 0, "show session `N` instead") },
		stateless: true, run: runTraceShow,
	}, {
		name: "trace story", group: groupTrace, args: "JOB", least: 1, most: 1,
		summary: "tell the story of a job's whole wait",
		detail: "Each line covers a stretch of the wait. It says what changed, what then stopped the job, and which sessions to open with trace show. " +
			"The job need not have been traced. If it still waits, the story goes on as a forecast.",
		example: "trace story 104", complete: completeJobs, run: runTraceStory,
	}, {
		name: "trace clear", group: groupTrace, summary: "drop the kept records",
		stateless: true, run: func(c *call) (render.Result, error) {
			c.discard(func(*trace.Record) bool { return true })
			shelf, unlock := c.lockShelf()
			defer unlock()
			return render.Say("Dropped %s.", render.Count(len(shelf.Records()), "record")), nil
		},
	}}
}

// selectors reads "job JOB...", of which the first word may be left out.
func (c *call) selectors() (selectors []trace.Selector, _ error) {
	words := c.args
	if words[0] == "job" {
		words = words[1:]
	}
	if len(words) == 0 {
		return nil, errors.New("expected at least one JOB")
	}
	for _, word := range words {
		id, err := c.finder().ID(word)
		if err != nil {
			return nil, err
		}
		selectors = append(selectors, trace.Selector(id))
	}
	return selectors, nil
}

func runTraceOn(c *call) (render.Result, error) {
	if slices.Equal(c.args, []string{"all"}) {
		c.control.All = true
		return render.NewTracing(&c.control), nil
	}
	selectors, err := c.selectors()
	for _, selector := range selectors {
		id := cluster.JobID(selector)
		if err := c.checkTraceable(id); err != nil {
			return nil, err
		}
		if ref, err := c.state.FindOne(id); err != nil {
			c.warn(fmt.Sprintf("there is no job %s yet", id))
		} else if job := c.state.Job(ref); !job.Waits() {
			c.warn(fmt.Sprintf("job %s is already %s; see trace show %[1]s", id, job.State))
		}
		if !slices.Contains(c.control.Selectors, selector) {
			c.control.Selectors = append(slices.Clip(c.control.Selectors), selector)
		}
	}
	return render.NewTracing(&c.control), err
}

// maxTracedElements keeps one word from asking for millions of records a session.
const maxTracedElements = 10_000

func (c *call) checkTraceable(id cluster.JobID) error {
	elements := 0
	for range c.state.Elements(id) {
		if elements++; elements > maxTracedElements {
			return fmt.Errorf("array %s has more than the limit of %d elements that are traced together; name one, as in %[1]s[N]",
				id, maxTracedElements)
		}
	}
	return nil
}

func runTraceOff(c *call) (render.Result, error) {
	if len(c.args) == 0 || slices.Equal(c.args, []string{"all"}) {
		c.control.All, c.control.Selectors, c.missed = false, nil, nil
		return render.NewTracing(&c.control), nil
	}
	selectors, err := c.selectors()
	for _, selector := range selectors {
		off, before := trace.Control{Selectors: []trace.Selector{selector}}, len(c.control.Selectors)
		covered := func(s trace.Selector) bool { return off.Wants(s.Number, s.Element) }
		c.control.Selectors = slices.DeleteFunc(slices.Clone(c.control.Selectors), covered)
		c.missed = slices.DeleteFunc(slices.Clone(c.missed), func(m missedJob) bool { return covered(m.selector) })
		if id := cluster.JobID(selector); c.control.Wants(id.Number, id.Element) {
			c.warn(fmt.Sprintf("job %s is still traced, with its array or with all jobs", id))
		} else if len(c.control.Selectors) == before {
			c.warn(fmt.Sprintf("job %s was not traced", id))
		}
	}
	return render.NewTracing(&c.control), err
}

func runTraceHosts(c *call) (render.Result, error) {
	_, err := c.state.Hardware().HostSet(c.args[0])
	if c.control.Hosts = c.args[0]; c.args[0] == cluster.AllHosts {
		c.control.Hosts = ""
	}
	return render.NewTracing(&c.control), err
}

// A missedJob is a selector that named no job in some session. It has had its one not_found record, and gets no more.
type missedJob struct {
	selector trace.Selector
	session  int
}

// recordsOfMissingJobs returns the not_found records of the session after the call's state.
func (c *call) recordsOfMissingJobs() (records []*trace.Record) {
	for _, selector := range c.control.Selectors {
		id := cluster.JobID(selector)
		if _, err := c.state.Find(id); err == nil || slices.ContainsFunc(c.missed, func(m missedJob) bool { return m.selector == selector }) {
			continue
		}
		header := sched.Header(c.state, id, "")
		header.Kind, header.Session = trace.NotFound, c.state.Session()+1
		if next := c.state.NextEvent(); !c.state.Due() && next < cluster.Forever {
			header.Time = next
		}
		records = append(records, c.control.NewRecord(header))
		c.missed = append(slices.Clip(c.missed), missedJob{selector, header.Session})
	}
	return records
}

func runTraceShow(c *call) (render.Result, error) {
	session := c.number("session")
	if c.flags.Changed("session") && session < 1 {
		return nil, errors.New("--session: the first session is 1")
	}
	if c.state == nil { // imported records need no cluster
		if id, err := cluster.ParseJobID(c.args[0]); err == nil {
			if kept := c.keptRecords(id, session, c.isSinceLoad); len(kept.Records) > 0 {
				return kept, nil
			}
		}
		return nil, errNoSource
	}
	id, err := c.finder().ID(c.args[0])
	if err != nil {
		return nil, err
	}
	ref, err := c.state.FindOne(id)
	exists := err == nil
	latestOfJob := exists && session == 0

	// A job that has come since its not_found record is better served by a reconstruction.
	kept := c.keptRecords(id, session, func(r *trace.Record) bool { return c.isSinceLoad(r) && (!latestOfJob || r.Kind != trace.NotFound) })
	if len(kept.Records) > 0 {
		if latestOfJob {
			if deciding := sim.DecidingSession(c.state, ref); deciding > kept.Records[len(kept.Records)-1].Session {
				kept.Note = fmt.Sprintf("This is the latest kept record. For a newer decision: trace show %s --session %d", id, deciding)
			}
		}
		return kept, nil
	}
	if !exists || session > c.state.Session() {
		if kept := c.keptRecords(id, session, func(r *trace.Record) bool { return !c.isSinceLoad(r) }); len(kept.Records) > 0 {
			kept.Note = "This was recorded before the latest load."
			return kept, nil
		}
	}
	if latestOfJob && c.state.Job(ref).State == cluster.Future {
		return nil, fmt.Errorf("job %s has had no decision: it is submitted at %s", id,
			render.When(c.state.Job(ref).Spec.Submit, c.state.Setup().Origin.Epoch))
	}
	return c.reconstructRecords(id, session)
}

func (l *loaded) isSinceLoad(record *trace.Record) bool { return !l.inherited[record] }

// keptRecords returns the latest kept record that passes a test, of a job or of each element of an array. Session 0 is any.
func (c *call) keptRecords(id cluster.JobID, session int, passes func(*trace.Record) bool) render.Records {
	shelf, unlock := c.lockShelf()
	defer unlock()
	wanted := trace.Control{Selectors: []trace.Selector{trace.Selector(id)}}
	var latest []*trace.Record
	seen := map[trace.Selector]bool{}
	for _, r := range slices.Backward(shelf.Records()) {
		if wanted.Wants(r.Selector.Number, r.Selector.Element) && (session == 0 || r.Session == session) && !seen[r.Selector] && passes(r) {
			latest, seen[r.Selector] = append(latest, r), true
		}
	}
	slices.Reverse(latest)
	return render.NewRecords(latest)
}

// reconstructRecords replays a session with a job traced.
func (c *call) reconstructRecords(id cluster.JobID, session int) (render.Result, error) {
	if err := c.checkTraceable(id); err != nil {
		return nil, err
	}
	records, err := c.timeline.Reconstruct(id, session, c.control, c.options())
	if err != nil {
		return nil, err
	}
	view := render.NewRecords(records)
	if next := records[0].Session; next > c.state.Session() {
		view.Note = fmt.Sprintf("Session %d has not run yet: this is what it will decide.", next)
	}
	for _, record := range records {
		record.Release()
	}
	return view, nil
}

func runTraceStory(c *call) (render.Result, error) {
	ref, err := c.finder().One(c.args[0])
	if err != nil {
		return nil, err
	}
	job, story := c.state.Job(ref), render.Story{Latest: c.state.Session()}
	control := trace.Control{Selectors: []trace.Selector{trace.Selector(job.ID())}, LineBound: trace.MaxLineBound, Chunks: c.control.Chunks}
	control.Deliver = func(record *trace.Record) {
		story.Add(record)
		record.Release()
	}
	commanded, err := c.timeline.Retrace(&control, c.options())
	if err != nil {
		return nil, err
	}
	end := c.timeline
	if job.Waits() {
		var halt sim.Halt
		if end, halt, err = c.timeline.Advance(sim.Goal{Until: cluster.Forever, Breaks: []sim.Break{{Job: job.ID()}}, Control: &control}, c.options()); err != nil {
			return nil, err
		} else if halt.Paused {
			return nil, pool.ErrPaused
		}
	}
	if len(story.Stretches) == 0 {
		return nil, fmt.Errorf("job %s has waited in no session of this simulation; for a real wait, say why %[1]s", job.ID())
	}
	story.Finish(end.State(), commanded)
	return story, nil
}

func completeSelectors(c *completion) []string {
	if len(c.args) == 0 && strings.Trim(c.word, "0123456789[]_") == c.word {
		return []string{"job", "all"}
	}
	return completePendingJobs(c)
}
