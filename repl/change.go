package repl

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/repl/internal/arg"
	"github.com/whypend/whypend/repl/internal/edit"
)

const kindsDetail = "KIND is job, host, queue, limit, reservation or resource. "

func changeCommands() []command {
	return []command{{
		name: "sbatch", group: groupChange, args: "[OPTIONS] [SCRIPT]", most: many,
		summary: "submit a job to the simulation, as to Slurm",
		detail: "It takes sbatch's own options, and the #SBATCH lines of a job script. Nothing is sent to a real cluster. " +
			"It accepts even a job that Slurm would refuse, or that can never run. The command why last then says what is wrong with the job.",
		example: "sbatch -N2 --gres=gpu:2 --mem=48G -t 4:00:00", complete: completeFiles,
		rawArgs: true, changes: edit.Sbatch,
	}, {
		name: "srun", aliases: []string{"salloc"}, group: groupChange, args: "[OPTIONS] [COMMAND]", most: many,
		summary: "submit an interactive job to the simulation",
		detail:  "It takes the options of srun and salloc. The command is not run.",
		example: "srun --gres=gpu:1 -t 1:00:00 --pty bash", complete: completeFiles,
		rawArgs: true, changes: edit.Srun,
	}, {
		name: "bsub", group: groupChange, args: "[OPTIONS] [< SCRIPT]", most: many,
		summary: "submit a job to the simulation, as to LSF",
		detail:  "It takes bsub's own options, and the #BSUB lines of a job script. Nothing is sent to a real cluster.",
		example: "bsub -n 16 -R 'span[ptile=8]' -W 2:00", complete: completeFiles,
		rawArgs: true, changes: edit.Bsub,
	}, {
		name: "scontrol", group: groupChange, args: "update|create|delete|hold|release ...", least: 1, most: many,
		summary: "change a job, nodes, a partition or a reservation, as scontrol does",
		detail: "It takes the scontrol lines that why suggests, and other common ones. Only the simulation changes. " +
			"If it does not know a key, it lists the keys that it does know.",
		example: "scontrol update NodeName=gpu01 State=DRAIN", changes: edit.Scontrol,
	}, {
		name: "sacctmgr", group: groupChange, args: "modify qos|account|user NAME set KEY=VALUE...", least: 1, most: many,
		summary: "change limits, shares or the priority of a QOS, as sacctmgr does",
		detail:  "Only the simulation changes. A value of -1 takes a limit away.",
		example: "sacctmgr modify user ana set GrpTRES=gres/gpu=2", mixedArgs: true, changes: edit.Sacctmgr,
	}, {
		name: "hold", group: groupChange, args: "JOB...", least: 1, most: many,
		summary: "keep a waiting job from starting", example: "hold 104", complete: completePendingJobs,
		changes: edit.Hold,
	}, {
		name: "release", group: groupChange, args: "JOB...", least: 1, most: many,
		summary: "let a held job start", example: "release 108", complete: completeHeldJobs,
		changes: edit.Release,
	}, {
		name: "cancel", aliases: []string{"scancel"}, group: groupChange, args: "JOB...", least: 1, most: many,
		summary: "end a job, whether it waits or runs", example: "cancel 101", complete: completeUnfinishedJobs,
		changes: edit.Cancel,
	}, {
		name: "add", group: groupChange, args: "KIND KEY=VALUE...", least: 2, most: many,
		summary: "add a job, or a part of the cluster such as a host or a limit",
		detail: kindsDetail + "The keys are those of a scenario file, and Tab lists them.\n\n" +
			"With like=HOST, the new hosts are copies of that host, and join its queues. count=N says how many to add. " +
			"Any other key says how they differ from it.",
		example: "add host like=gpu01 count=2", complete: completeItem(false, true),
		changes: edit.Add,
	}, {
		name: "modify", group: groupChange, args: "KIND NAME KEY=VALUE...", least: 3, most: many,
		summary: "change a job, or a part of the cluster such as a host or a limit",
		detail:  kindsDetail + "For hosts, NAME may be a list such as gpu[01-04]. An empty value clears a key. A dot reaches one entry of a map, as in max.gpu=16.",
		example: "modify host gpu[03-04] state=drain", complete: completeItem(true, true),
		changes: edit.Modify,
	}, {
		name: "remove", group: groupChange, args: "KIND NAME", least: 2, most: 2,
		summary: "remove a job, or a part of the cluster such as a host or a limit", detail: kindsDetail + "A job is cancelled, and stays in the list.",
		example: "remove limit students", complete: completeItem(true, false),
		changes: edit.Remove,
	}, {
		name: "set", group: groupChange, args: "KEY VALUE", least: 1, most: 2,
		summary: "change the scheduler's policy", detail: policyDetail(),
		example: "set backfill conservative", complete: completePolicy,
		changes: edit.Set,
	}, {
		name: "set user", group: groupChange, args: "NAME", least: 1, most: 1,
		summary: "act as another user",
		detail: "That user submits the jobs from now on, and why, plan and free answer for them. At first the user is $USER. " +
			"In a transcript it is the user called user.",
		example: "set user ana", stateless: true,
		run: func(c *call) (_ render.Result, err error) {
			if c.user, err = parseUser(c.args[0]); err != nil {
				return nil, err
			}
			return render.Say("New jobs are submitted as %s.", c.user), nil
		},
	}}
}

func (c *call) newEdit(state *cluster.State, args []string, user string) *edit.Edit {
	return &edit.Edit{State: state, Args: args, User: user, Dir: c.dir, Live: isLive(c.source), HasEnvironment: !c.shell.inTranscript()}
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
	c.warn(append(e.Warnings, warnings...)...)
	c.warn(edit.WithoutEffect(c.state, timeline.State(), changes)...)
	if slices.ContainsFunc(changes, func(c cluster.Change) bool { _, adds := c.(cluster.AddJob); return adds }) {
		return render.NewSubmission(timeline.State(), c.warnings), nil
	}
	if c.state.Setup().Origin.Scheduler != cluster.NoScheduler {
		e.Done += ", in the simulation only"
	}
	return render.Say("%s.", e.Done), nil
}

// applyLine makes the changes of some commands to a state, in place and in
// turn, and returns their warnings. Forked tasks may call it.
func (c *call) applyLine(state *cluster.State, line string) ([]string, error) {
	commands, err := arg.Split(line)
	if err != nil {
		return nil, err
	}
	var warnings []string
	var made []cluster.Change
	user, before := c.user, state.Clone()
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
			var changes []cluster.Change
			var ofApplying []string
			if changes, err = r.row.changes(e); err == nil {
				ofApplying, err = sim.ApplyAll(state, changes)
			}
			made, warnings = append(made, changes...), slices.Concat(warnings, e.Warnings, ofApplying)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(commands) > 0 {
		warnings = append(warnings, edit.WithoutEffect(before, state, made)...)
	}
	return warnings, nil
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

func policyDetail() string {
	detail := "The keys, and their values:\n"
	for _, key := range edit.PolicyKeys() {
		detail += fmt.Sprintf("\n    %-17s %s%s", key.Name, strings.Join(key.Values, ", "), key.More)
	}
	return detail + "\n\nA scenario's other policy keys work too, and so do slurm.conf's names, such as PriorityWeightAge."
}
