package repl

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/scenarios"
)

// An edit is a command that is being turned into changes. A row only reads its state.
type edit struct {
	state     *cluster.State
	args      []string
	user, dir string
	// live says that the cluster is the one that the user's environment is meant for.
	// A transcript has no environment.
	live, hasEnvironment bool

	warnings []string
	done     string // what to say afterwards, unless a job was added
}

const kindsDetail = "KIND is job, host, queue, limit, reservation or resource. "

func changeCommands() []command {
	return []command{{
		name: "sbatch", group: groupChange, args: "[OPTIONS] [SCRIPT]", most: many,
		summary: "submit a job to the simulation, as to Slurm",
		detail: "It takes sbatch's own options, and the #SBATCH lines of a job script. Nothing is sent to a real cluster. " +
			"A job that can never run, or that Slurm would refuse, is accepted too, so that why last can say what is wrong with it.",
		example: "sbatch -N2 --gres=gpu:2 --mem=48G -t 4:00:00", complete: completeFiles,
		rawArgs: true, changes: submitToSlurm,
	}, {
		name: "srun", aliases: []string{"salloc"}, group: groupChange, args: "[OPTIONS] [COMMAND]", most: many,
		summary: "submit an interactive job to the simulation",
		detail:  "It takes the options of srun and salloc. The command is not run.",
		example: "srun --gres=gpu:1 -t 1:00:00 --pty bash", complete: completeFiles,
		rawArgs: true, changes: submitInteractive,
	}, {
		name: "bsub", group: groupChange, args: "[OPTIONS] [< SCRIPT]", most: many,
		summary: "submit a job to the simulation, as to LSF",
		detail:  "It takes bsub's own options, and the #BSUB lines of a job script. Nothing is sent to a real cluster.",
		example: "bsub -n 16 -R 'span[ptile=8]' -W 2:00", complete: completeFiles,
		rawArgs: true, changes: submitToLSF,
	}, {
		name: "hold", group: groupChange, args: "JOB...", least: 1, most: many,
		summary: "keep a waiting job from starting", example: "hold 104", complete: completePendingJobs,
		changes: eachJob("Held", func(id cluster.JobID) cluster.Change { return cluster.HoldJob{Job: id, Hold: true} }),
	}, {
		name: "release", group: groupChange, args: "JOB...", least: 1, most: many,
		summary: "let a held job start", example: "release 108", complete: completeHeldJobs,
		changes: eachJob("Released", func(id cluster.JobID) cluster.Change { return cluster.HoldJob{Job: id} }),
	}, {
		name: "cancel", aliases: []string{"scancel"}, group: groupChange, args: "JOB...", least: 1, most: many,
		summary: "end a job, whether it waits or runs", example: "cancel 101", complete: completeUnfinishedJobs,
		changes: cancelJobs,
	}, {
		name: "add", group: groupChange, args: "KIND KEY=VALUE...", least: 2, most: many,
		summary: "add a job, hosts, a queue, a limit, a reservation or a resource",
		detail:  kindsDetail + "The keys are those of a scenario file; Tab lists them.",
		example: "add host name=gpu05 slots=32 mem=256G gpu=4 attrs.model=a100", complete: completeItem(false, true),
		changes: addItem,
	}, {
		name: "modify", group: groupChange, args: "KIND NAME KEY=VALUE...", least: 3, most: many,
		summary: "change keys of one of those",
		detail:  kindsDetail + "A host's NAME may be a hostlist. An empty value clears a key, and max.gpu=16 sets one entry of a map.",
		example: "modify host gpu[03-04] state=drain", complete: completeItem(true, true),
		changes: modifyItem,
	}, {
		name: "remove", group: groupChange, args: "KIND NAME", least: 2, most: 2,
		summary: "take one of those away", detail: kindsDetail + "A job is cancelled, and stays in the list.",
		example: "remove limit students", complete: completeItem(true, false),
		changes: removeItem,
	}, {
		name: "set", group: groupChange, args: "KEY VALUE", least: 1, most: 2,
		summary: "change the scheduler's policy", detail: policyDetail(),
		example: "set backfill conservative", complete: completePolicy,
		changes: setPolicy,
	}, {
		name: "set user", group: groupChange, args: "NAME", least: 1, most: 1,
		summary: "submit jobs as another user", detail: "At first it is $USER, or user within test.",
		example: "set user ana", stateless: true,
		run: func(c *call) (_ render.Result, err error) {
			if c.user, err = parseUser(c.args[0]); err != nil {
				return nil, err
			}
			return render.Say("New jobs are submitted as %s.", c.user), nil
		},
	}}
}

func (c *call) newEdit(state *cluster.State, args []string, user string) *edit {
	return &edit{state: state, args: args, user: user, dir: c.dir, live: isLive(c.source), hasEnvironment: c.shell.workers != nil}
}

// change runs a row that only alters the cluster.
func (c *call) change(row *command) (render.Result, error) {
	e := c.newEdit(c.state, c.args, c.user)
	changes, err := row.changes(e)
	if err != nil {
		return nil, err
	}
	timeline, warnings, err := c.timeline.Apply(changes...)
	if err != nil {
		return nil, err
	}
	c.timeline = timeline
	c.warn(append(e.warnings, warnings...)...)
	if _, added := changes[len(changes)-1].(cluster.AddJob); added {
		return render.NewSubmission(timeline.State(), c.warnings), nil
	}
	if c.state.Setup().Origin.Scheduler != cluster.NoScheduler {
		e.done += ", in the simulation only"
	}
	return render.Say("%s.", e.done), nil
}

// applyLine makes the changes of some commands to a state, in place and in
// turn, and returns their warnings. Forked tasks may call it.
func (c *call) applyLine(state *cluster.State, line string) ([]string, error) {
	commands, err := split(line)
	if err != nil {
		return nil, err
	}
	var warnings []string
	user := c.user
	for _, words := range commands {
		r, err := parse(c.shell.table, words, settings{}, nil)
		switch {
		case err != nil:
		case r.row.name == "set user":
			user, err = parseUser(r.args[0])
		case r.row.changes == nil:
			err = errNoChange(c.shell.table, r.row)
		default:
			e := c.newEdit(state, r.args, user)
			err = e.applyInPlace(r.row)
			warnings = append(warnings, e.warnings...)
		}
		if err != nil {
			return nil, err
		}
	}
	return warnings, nil
}

func (e *edit) applyInPlace(row *command) error {
	changes, err := row.changes(e)
	if err != nil {
		return err
	}
	warnings, err := sim.ApplyAll(e.state, changes)
	e.warnings = append(e.warnings, warnings...)
	return err
}

func errNoChange(table []command, row *command) error {
	var names []string
	for _, other := range table {
		if other.changes != nil {
			names = append(names, other.name)
		}
	}
	return fmt.Errorf("%s is no change to the cluster; expected one of: %s", row.name, strings.Join(names, ", "))
}

func parseUser(name string) (string, error) {
	if name == "" || strings.ContainsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		return "", fmt.Errorf("expected a user's name, found %q", name)
	}
	return name, nil
}

// eachJob returns a handler that makes one change for each JOB argument.
func eachJob(verb string, change func(cluster.JobID) cluster.Change) func(*edit) ([]cluster.Change, error) {
	return func(e *edit) (changes []cluster.Change, _ error) {
		var names []string
		for _, word := range e.args {
			id, err := parseJob(e.state, word)
			if err != nil {
				return nil, err
			}
			changes, names = append(changes, change(id)), append(names, render.WordsFor(e.state).Job(id))
		}
		if e.done = verb + " job " + names[0]; len(names) > 1 {
			e.done = verb + " jobs " + strings.Join(names, ", ")
		}
		return changes, nil
	}
}

func cancelJobs(e *edit) ([]cluster.Change, error) {
	return eachJob("Cancelled", func(id cluster.JobID) cluster.Change { return cluster.CancelJob{Job: id} })(e)
}

// editableKinds names the kinds of item that commands can change, by value.
func editableKinds() []string { return cluster.KindNames()[:cluster.KindResource+1] }

func parseKind(word string) (cluster.Kind, error) {
	i, err := choose("kind", ownWord(word), editableKinds())
	return cluster.Kind(i), err
}

func addItem(e *edit) (changes []cluster.Change, err error) {
	kind, err := parseKind(e.args[0])
	if err != nil {
		return nil, err
	}
	pairs := e.ownKeys(e.args[1:])
	if kind != cluster.KindJob && !strings.Contains(pairs[0], "=") {
		pairs[0] = "name=" + pairs[0] // as modify would have it
	}
	e.done = "Added " + kind.String()
	for _, pair := range pairs {
		if name, found := strings.CutPrefix(pair, "name="); found {
			e.done += " " + name
		}
	}
	changes, e.warnings, err = scenarios.Add(e.state, kind, e.user, pairs)
	return changes, err
}

func modifyItem(e *edit) (changes []cluster.Change, err error) {
	kind, err := parseKind(e.args[0])
	if err != nil {
		return nil, err
	}
	e.done = fmt.Sprintf("Modified %s %s", kind, e.args[1])
	changes, e.warnings, err = scenarios.Modify(e.state, kind, e.args[1], e.ownKeys(e.args[2:]))
	return changes, err
}

func removeItem(e *edit) ([]cluster.Change, error) {
	kind, err := parseKind(e.args[0])
	if err != nil {
		return nil, err
	}
	if kind == cluster.KindJob {
		e.args = e.args[1:]
		return cancelJobs(e)
	}
	e.done = fmt.Sprintf("Removed %s %s", kind, e.args[1])
	return []cluster.Change{cluster.Remove{Kind: kind, Name: e.args[1]}}, nil
}

// A policyKey is a key of set, with the values to offer for it.
type policyKey struct {
	name   string
	values []string
	more   string // what else it takes
}

func policyKeys() []policyKey {
	return []policyKey{
		{name: "order", values: cluster.OrderNames()},
		{name: "backfill", values: cluster.BackfillNames()},
		{name: "pick", values: cluster.PickNames()},
		{name: "preempt", values: cluster.PreemptNames()},
		{name: "keep", values: cluster.KeepNames()},
		{name: "depth", values: []string{"all"}, more: ", or a number of promises"},
		{name: "window", more: "a duration"},
		{name: "half_life", more: "a duration"},
	}
}

func policyDetail() string {
	detail := "The keys, and their values:\n"
	for _, key := range policyKeys() {
		detail += fmt.Sprintf("\n    %-10s %s%s", key.name, strings.Join(key.values, ", "), key.more)
	}
	return detail
}

func setPolicy(e *edit) ([]cluster.Change, error) {
	key, value, paired := strings.Cut(e.args[0], "=")
	if paired == (len(e.args) == 2) {
		return nil, errors.New(`expected a key and a value, as in "set backfill conservative"`)
	}
	if !paired {
		value = e.args[1]
	}
	change, err := scenarios.SetPolicy(e.state, key, value)
	e.done = fmt.Sprintf("Set %s to %s", key, value)
	return []cluster.Change{change}, err
}
