package repl

import (
	"slices"

	"github.com/spf13/pflag"

	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/repl/internal/edit"
)

// A command is one row of the table that drives the prompt, the command line,
// scripts, help, completion and the manual.
type command struct {
	name    string // one word, or two: "trace on"
	aliases []string
	group   group
	args    string // as help shows them, without the flags: "JOB"
	// least and most bound the number of arguments.
	least, most int
	summary     string // lower case, no full stop
	detail      string // sentences; a blank line separates paragraphs, and indented lines stay as they are
	example     string
	flags       func(*pflag.FlagSet) // a `NAME` in a flag's usage names its value
	complete    completer

	rawArgs   bool // its options are another program's, such as sbatch's, so none is parsed as a flag
	mixedArgs bool // as rawArgs, but its own flags and the global ones may stand among those options
	listsOnly bool // of a live Slurm it needs only the nodes, jobs and partitions
	stateless bool // it needs no cluster, so the source is not read for it
	direct    bool // it computes nothing, and runs beside the pool even while that hangs

	// A row has one of these two: changes if it only alters the cluster, and else run.
	// If run returns a Result with errDiffers, the Result is printed and the exit code is 1.
	run     func(*call) (render.Result, error)
	changes edit.Command
}

// commands returns the table. Within a group, help lists the rows in this order.
func commands() []command {
	return slices.Concat(
		loadCommands(),
		lookCommands(),
		whyCommands(),
		adviceCommands(),
		likelyCommands(),
		changeCommands(),
		timeCommands(),
		traceCommands(),
		measureCommands(),
		exportCommands(),
		expectCommands(),
		transcriptCommands(),
		debugCommands(),
		shellCommands(),
	)
}

// many is the most arguments of a command that takes any number.
const many = 1 << 30

// A group is a heading of help.
type group string

const (
	groupLoad     group = "Load and save"
	groupLook     group = "Look"
	groupExplain  group = "Explain"
	groupChange   group = "Change the simulation"
	groupTime     group = "Move through time"
	groupTrace    group = "Trace"
	groupMeasure  group = "Measure"
	groupAutomate group = "Automate"
	groupDebug    group = "Debug the simulator"
	groupShell    group = "Help and leave"
)

// A shellError is an error that can be a constant.
type shellError string

func (e shellError) Error() string { return string(e) }

// errDiffers, wrapped or not, makes the exit code 1. Bare, it prints nothing,
// since the Result beside it says what differs.
const errDiffers = shellError("a difference was found")

// groups returns the headings in the order of help.
func groups() []group {
	return []group{groupLook, groupExplain, groupTrace, groupChange, groupTime, groupLoad, groupMeasure, groupAutomate, groupDebug, groupShell}
}
