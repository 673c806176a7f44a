package repl

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/spf13/pflag"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/why"
	"github.com/whypend/whypend/repl/internal/arg"
	"github.com/whypend/whypend/repl/internal/jobname"
	"github.com/whypend/whypend/scenarios/live"
)

func watchCommand() command {
	return command{
		name: "watch", group: groupExplain, args: "JOB", least: 1, most: 1,
		summary: "follow a job until it starts, and say when its start moves",
		detail: "It reads the cluster again and again, and prints a line only when something changes. " +
			"It asks a live controller at most once a minute, and carries on if the controller fails to answer. " +
			"The exit code is 0 once the job has started, and 1 if it is gone.\n\n" +
			"With --exec, sh runs your command at each event. WHYPEND_EVENT is then waiting, cause, slipped, sooner, started or gone. " +
			"The details are in WHYPEND_JOB, WHYPEND_NAME, WHYPEND_TEXT, WHYPEND_CAUSE, WHYPEND_START and WHYPEND_HOSTS.",
		example: `watch 104 --exec 'notify-send "$WHYPEND_TEXT"'`, complete: completePendingJobs,
		flags: func(flags *pflag.FlagSet) {
			flags.String("every", "1m", "look every `DURATION` (default 1m)")
			flags.String("slip", "15m", "report a start that has moved by `DURATION` or more (default 15m)")
			flags.String("exec", "", "run `COMMAND` at each event")
		},
		stateless: true, direct: true, run: runWatch,
	}
}

// A watcher follows one job from snapshot to snapshot.
type watcher struct {
	*call
	source      string
	every, slip time.Duration

	told    *why.Sighting // the job as it was when something was last said of it; nil at first
	failing bool          // the last snapshot could not be taken
}

func runWatch(c *call) (render.Result, error) {
	w, err := newWatcher(c)
	if err != nil {
		return nil, err
	}
	var timeout <-chan time.Time
	if c.settings.timeout > 0 {
		timeout = time.After(c.settings.timeout)
	}
	for {
		if done, err := w.turn(); done || err != nil {
			return nil, err
		}
		select {
		case <-time.After(w.every):
		case <-c.shell.workers.interrupts:
			return nil, errInterrupted
		case <-timeout:
			return nil, fmt.Errorf("watch timed out after %s", c.settings.timeout)
		}
	}
}

func newWatcher(c *call) (w *watcher, err error) {
	if c.depth > 0 {
		return nil, errors.New("a script cannot watch a job, as it may neither wait for one nor start a program")
	}
	w = &watcher{call: c, source: c.chosenSource()}
	if w.every, err = arg.RealTime(c.text("every")); err != nil || w.every == 0 {
		return nil, fmt.Errorf("--every: expected a duration such as 5m, found %q", c.text("every"))
	}
	if w.slip, err = arg.RealTime(c.text("slip")); err != nil {
		return nil, fmt.Errorf("--slip: %w", err)
	}
	if isLive(w.source) && w.every < askEvery {
		w.every = askEvery
		c.shell.say("A live controller is asked at most once a minute.")
	}
	if w.source == demoSource {
		c.shell.chooseSource(false) // it says that there is no real cluster
	}
	return w, nil
}

// errUnread marks a failure to take a snapshot, as opposed to one to find the job in it.
const errUnread = shellError("the source could not be read")

// turn takes one snapshot, and tells what has changed. It is done once the job no longer waits.
func (w *watcher) turn() (done bool, err error) {
	s := w.shell
	var warnings []string // the same at every turn; why and doctor tell them
	var unread error
	var seen why.Sighting
	row := command{name: "watch", stateless: true, run: func(c *call) (event render.Result, err error) {
		fresh := *c // the prompt's own simulation stays as it is
		// The loop runs a second time if the job may be newer than a reused snapshot.
		for reuse := c.source == "" || c.mayReuse; ; reuse = false {
			if _, unread = fresh.open(w.source, c.loadOptions, reuse); unread != nil {
				return nil, errUnread
			}
			fresh.state = fresh.timeline.State()
			if seen, err = w.sight(&fresh); !fresh.mayBeNewer(err) {
				return nil, err
			}
		}
	}}
	r := request{settings: w.settings, row: &row, words: []string{"watch", w.args[0]}, warnings: &warnings}
	switch _, err := s.perform(r); {
	case errors.Is(err, errUnread):
		return false, w.tolerate(unread)
	case err != nil:
		return false, err
	case w.failing:
		w.failing = false
		s.say("The cluster can be read again.")
	}
	event, changed := seen.Since(w.told, int64(w.slip.Seconds()))
	if !changed {
		return false, nil
	}
	w.told = &seen
	if err := s.print(r, event); err != nil {
		return false, err
	}
	w.notify(event)
	switch event.Event {
	case why.Started:
		return true, errAnswered
	case why.Gone:
		return true, shown{errDiffers}
	}
	return false, nil
}

// tolerate says once that snapshots are failing, and goes on. It ends the watch only if the
// source looks like a mistake: it was never read, and is no scheduler whose commands are here.
func (w *watcher) tolerate(err error) error {
	if w.told == nil && (!isLive(w.source) || live.Detect() == cluster.NoScheduler) {
		return err
	}
	if !w.failing {
		w.shell.say("warning: %v; still watching", err)
	}
	w.failing = true
	return nil
}

// sight finds the job in a snapshot. After the first, it goes by the id that the argument then had.
func (w *watcher) sight(c *call) (why.Sighting, error) {
	word := w.args[0]
	if w.told != nil {
		word = w.told.ID().String()
	}
	ref, err := c.finder().One(word)
	if unknown, ok := errors.AsType[jobname.UnknownID](err); ok && !c.mayBeNewer(err) {
		// A short job can start, end and be forgotten between two turns.
		record, found, _ := c.accounting().Find(unknown.ID) // a site may have none
		if found || w.told != nil {
			return why.SightAbsent(c.state, unknown.ID, record), nil
		}
	}
	if err != nil {
		return why.Sighting{}, err
	}
	var answer *explain.Answer
	if c.state.Job(ref).State == cluster.Pending {
		answer, err = explain.Why(c.state, ref, c.options(), explain.NoFixes)
		if err != nil {
			return why.Sighting{}, err
		}
	}
	return why.Sight(c.state, ref, answer, w.told), nil
}

// notify runs the user's command. The facts go in its environment, so that no name from the cluster is ever parsed by a shell.
// The command is not killed when whypend exits, so that a mailer can finish.
func (w *watcher) notify(event why.Event) {
	line := w.text("exec")
	if line == "" {
		return
	}
	command := exec.Command("/bin/sh", "-c", line)
	command.Env, command.Stdout, command.Stderr = append(os.Environ(), event.Environment()...), os.Stdout, os.Stderr
	if w.settings.json {
		command.Stdout = os.Stderr
	}
	if err := command.Run(); err != nil {
		w.shell.say("warning: the command of --exec failed: %v", err)
	}
}
