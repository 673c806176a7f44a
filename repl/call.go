package repl

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/repl/internal/accounting"
	"github.com/whypend/whypend/repl/internal/arg"
	"github.com/whypend/whypend/repl/internal/jobname"
	"github.com/whypend/whypend/scenarios"
	"github.com/whypend/whypend/scenarios/source"
	"github.com/whypend/whypend/trace"
)

// A shellState is all that commands change, but for the kept records. It is a value
// whose slices are never written in place: a command works on its own copy, and
// the Shell adopts that only on success.
type shellState struct {
	loaded
	replaced []loaded // what the latest loads replaced, oldest first, for undo
	user     string
	control  trace.Control // without Deliver
	breaks   []sim.Break
}

// loaded is a simulation and where it came from.
type loaded struct {
	timeline    *sim.Timeline // nil until the source is read
	source      string        // empty until one is chosen
	implicit    bool          // the source is the default, and has not been read yet
	mayReuse    bool          // the user named no source, so a recent snapshot may stand in for the scheduler
	reused      bool          // such a snapshot was read
	shared      bool          // that snapshot is the site's, and not the user's own
	loadOptions scenarios.Options
	missed      []missedJob
	caveats     []string               // the warnings of reading the source
	takenAt     time.Time              // when the source was read
	jobsRead    int                    // how many jobs it had then
	inherited   map[*trace.Record]bool // the trace records that were kept before this load
}

// A call is one run of a command. Unless the row is direct, it is a task on the
// pool, and may outlive its turn at the prompt; so it touches the Shell only
// through its methods.
type call struct {
	shellState
	args  []string
	flags *pflag.FlagSet
	task  *pool.Task
	ctx   context.Context // done once the user has stopped waiting
	// state is the call's own copy of the cluster as it is now. It is nil only
	// for a stateless row, before any source is read.
	state *cluster.State

	shell        *Shell
	settings     settings
	depth        int           // of scripts within scripts
	dir          string        // that relative paths start from
	history      []pastCommand // what was typed before this call
	warnings     []string
	stages       *stages              // nil within another command
	learning     <-chan []string      // gives the warnings of learnAhead, once that is done
	shelfChanges []func(*trace.Shelf) // run on the Shell's shelf if the call succeeds
}

// A pastCommand is a command that succeeded, kept for record.
type pastCommand struct {
	words []string
	dir   string // that its paths start from
	user  string // once it had run
}

// options are for work on the call's own task. In a forked child, set Task to the child's.
func (c *call) options() alloc.Options {
	return alloc.Options{Task: c.task, Selections: c.shell.selections, Filter: c.shell.filter, Budget: !c.settings.exact}
}

// warn queues warnings for standard error.
func (c *call) warn(warnings ...string) { c.warnings = append(c.warnings, warnings...) }

// finder reads the call's JOB arguments.
func (c *call) finder() jobname.Finder { return jobname.Finder{State: c.state, User: c.user} }

// accounting reads the past jobs of the call's source.
func (c *call) accounting() accounting.Reader {
	return accounting.Reader{Context: c.ctx, Task: c.task, Source: c.source, State: c.state, Warn: c.warn}
}

// path resolves a path that the user gave: in a script, from the script's folder.
func (c *call) path(name string) string { return arg.Path(c.dir, name) }

// text, number, list and on return the value of a flag that the row declared.
func (c *call) text(flag string) string { return c.flags.Lookup(flag).Value.String() }

func (c *call) number(flag string) int {
	n, _ := c.flags.GetInt(flag) // fails only for a flag that the row lacks
	return n
}

func (c *call) list(flag string) []string {
	items, _ := c.flags.GetStringSlice(flag) // fails only for a flag that the row lacks
	return items
}

func (c *call) on(flag string) bool { return c.text(flag) == "true" }

// lockShelf returns the kept records. The caller must not change them, nor hold any once it has unlocked.
func (c *call) lockShelf() (shelf *trace.Shelf, unlock func()) {
	c.shell.shelfMutex.Lock()
	return &c.shell.shelf, c.shell.shelfMutex.Unlock
}

// keep hands records over to the Shell, once the call has succeeded.
func (c *call) keep(records ...*trace.Record) {
	records = slices.Clone(records)
	c.shelfChanges = append(c.shelfChanges, func(shelf *trace.Shelf) {
		for _, record := range records {
			shelf.Keep(record)
		}
	})
}

// discard drops kept records, once the call has succeeded.
func (c *call) discard(unwanted func(*trace.Record) bool) {
	c.shelfChanges = append(c.shelfChanges, func(shelf *trace.Shelf) { shelf.Discard(unwanted) })
}

// invoke runs a row's handler.
func (c *call) invoke(row *command) (render.Result, error) {
	if c.timeline != nil {
		c.state = c.timeline.State()
	} else if !row.stateless {
		return nil, errNoSource
	}
	if row.changes != nil {
		return c.change(row)
	}
	return row.run(c)
}

// result runs another command within this one, for its Result alone.
func (c *call) result(words ...string) (render.Result, error) {
	r, err := parse(c.shell.table, words, settings{}, nil)
	if err != nil {
		return nil, err
	}
	inner := *c
	inner.args, inner.flags, inner.warnings, inner.shelfChanges, inner.stages = r.args, r.flags, nil, nil, nil
	return inner.invoke(r.row)
}

// writeFlagged writes the file that a flag names, if it names one, and adds it to a list.
func (c *call) writeFlagged(flag string, written *[]string, write func(io.Writer) error) error {
	if c.text(flag) == "" {
		return nil
	}
	*written = append(*written, c.text(flag))
	return source.WriteFile(c.path(c.text(flag)), write)
}
