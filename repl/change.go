package repl

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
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
		name: "scontrol", group: groupChange, args: "update|create|delete|hold|release ...", least: 1, most: many,
		summary: "change a job, nodes, a partition or a reservation, in Slurm's words",
		detail: "It takes the lines that why prints, and the usual ones. Only the simulation changes. " +
			"A key that it does not take is an error, which lists those that it does.",
		example: "scontrol update NodeName=gpu01 State=DRAIN", changes: runScontrol,
	}, {
		name: "sacctmgr", group: groupChange, args: "modify qos|account|user NAME set KEY=VALUE...", least: 1, most: many,
		summary: "change limits, shares or the priority of a QOS, in Slurm's words",
		detail:  "Only the simulation changes. A value of -1 takes a limit away.",
		example: "sacctmgr modify user ana set GrpTRES=gres/gpu=2", mixedArgs: true, changes: runSacctmgr,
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
		detail: kindsDetail + "The keys are those of a scenario file; Tab lists them. " +
			"With like=HOST, new hosts are copies of that one and join its queues; count=N says how many, and other keys what differs.",
		example: "add host like=gpu01 count=2", complete: completeItem(false, true),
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
	c.warn(withoutEffect(c.state, timeline.State(), changes)...)
	if slices.ContainsFunc(changes, func(c cluster.Change) bool { _, adds := c.(cluster.AddJob); return adds }) {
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
			changes, err = e.applyInPlace(r.row)
			made, warnings = append(made, changes...), append(warnings, e.warnings...)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(commands) > 0 {
		warnings = append(warnings, withoutEffect(before, state, made)...)
	}
	return warnings, nil
}

func (e *edit) applyInPlace(row *command) ([]cluster.Change, error) {
	changes, err := row.changes(e)
	if err != nil {
		return nil, err
	}
	warnings, err := sim.ApplyAll(e.state, changes)
	e.warnings = append(e.warnings, warnings...)
	return changes, err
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
		for _, word := range splitIDs(e.args) {
			ids, err := e.jobIDs(word)
			if err != nil {
				return nil, err
			}
			for _, id := range ids {
				changes = append(changes, change(id))
			}
			if names = append(names, word); len(ids) == 1 {
				names[len(names)-1] = render.WordsFor(e.state).Job(ids[0])
			}
		}
		if e.done = verb + " job " + names[0]; len(names) > 1 {
			e.done = verb + " jobs " + strings.Join(names, ", ")
		}
		return changes, nil
	}
}

// jobIDs reads one id, or some elements of an array: 12_[1-5].
func (e *edit) jobIDs(word string) (ids []cluster.JobID, _ error) {
	id, err := parseJob(e.state, word)
	if err == nil {
		return []cluster.JobID{id}, mustExist(e.state, id)
	}
	if !someElements.MatchString(word) {
		return nil, err
	}
	refs, err := jobFinder{e.state, e.user}.jobs(word)
	for _, ref := range refs {
		if job := e.state.Job(ref); !job.Ended() || len(refs) == 1 {
			ids = append(ids, job.ID())
		}
	}
	return ids, err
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
	if kind == cluster.KindHost {
		e.done = addedHosts(render.WordsFor(e.state), changes)
	}
	return changes, err
}

// addedHosts says which hosts some changes add, and which queues they join.
func addedHosts(words render.Words, changes []cluster.Change) string {
	var hosts, queues []string
	for _, change := range changes {
		switch c := change.(type) {
		case cluster.PutHosts:
			for _, host := range c.Hosts {
				hosts = append(hosts, host.Name)
			}
		case cluster.PutQueue:
			queues = append(queues, c.Queue.Name)
		}
	}
	text := "Added " + words.Host + " " + hostlist.Fold(hosts)
	if len(queues) > 0 {
		text += " to " + words.Queue + " " + strings.Join(queues, ", ")
	}
	return text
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
		{name: "max_age", more: "a duration"},
		{name: "weight_age", more: "points"},
		{name: "weight_fairshare", more: "points"},
		{name: "weight_size", more: "points"},
		{name: "weight_partition", more: "points"},
		{name: "weight_qos", more: "points"},
	}
}

func policyDetail() string {
	detail := "The keys, and their values:\n"
	for _, key := range policyKeys() {
		detail += fmt.Sprintf("\n    %-17s %s%s", key.name, strings.Join(key.values, ", "), key.more)
	}
	return detail + "\n\nA scenario's other policy keys work too, and so do slurm.conf's names, such as PriorityWeightAge."
}

func setPolicy(e *edit) ([]cluster.Change, error) {
	key, value, paired := strings.Cut(e.args[0], "=")
	if paired == (len(e.args) == 2) {
		return nil, errors.New(`expected a key and a value, as in "set backfill conservative"`)
	}
	if !paired {
		value = e.args[1]
	}
	change, err := scenarios.SetPolicy(e.state, ownPolicyKey(key), value)
	e.done = fmt.Sprintf("Set %s to %s", key, value)
	return []cluster.Change{change}, err
}
