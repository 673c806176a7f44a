package repl

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/repl/internal/accounting"
	"github.com/whypend/whypend/repl/internal/arg"
	"github.com/whypend/whypend/scenarios"
	"github.com/whypend/whypend/scenarios/live"
	"github.com/whypend/whypend/scenarios/lsf"
	"github.com/whypend/whypend/scenarios/slurm"
	"github.com/whypend/whypend/scenarios/source"
)

func runCapture(c *call) (render.Result, error) {
	folder, from, err := c.takeCapture()
	if err != nil {
		return nil, err
	}
	privacy := "It names users, accounts and jobs; --anonymize replaces those."
	if c.on("anonymize") {
		anonymize := slurm.Anonymize
		if _, isLSF := folder.Find("bhosts.txt"); isLSF {
			anonymize = lsf.Anonymize
		}
		if folder, err = anonymize(folder); err != nil {
			return nil, err
		}
		privacy = "Users, accounts and job names are replaced."
	}
	hidden := strings.Join(slurm.PrivateData(folder), ",")
	if hidden != "" && !c.on("anonymize") {
		c.warn("this site sets PrivateData=" + hidden + ", and the capture shows all that you can see; do not let other users read it")
	}
	switch {
	case !c.on("shared"):
		err = source.WriteFolder(c.path(c.args[0]), folder)
	case hidden != "":
		privacy, err = "Only you may read it.", source.WriteArchive(c.path(c.args[0]), folder, 0o600)
	default:
		privacy, err = "Every user may read it.", source.WriteArchive(c.path(c.args[0]), folder, 0o644)
	}
	if err != nil {
		return nil, err
	}
	return render.Say("Captured %s in %s (%s). %s", from, c.args[0], render.Count(len(folder), "file"), privacy), nil
}

// takeCapture returns the files of the source if that is a capture, else those of the live scheduler.
func (c *call) takeCapture() (folder source.Folder, from string, err error) {
	name, history := c.chosenSource(), c.text("history")
	if !isLive(name) {
		folder, err = scenarios.ReadCapture(name)
		if folder != nil && history != "" {
			return nil, "", errors.New("--history needs the live Slurm, but the source is a capture")
		}
		if folder != nil || err != nil {
			return unpacked(folder), filepath.Base(name), err
		}
	}
	if !isLive(name) {
		name, _ = c.shell.defaultSource(c.depth > 0)
	}
	commands, from := slurm.Commands(), "the live Slurm cluster"
	switch {
	case !isLive(name) && c.depth > 0:
		return nil, "", errors.New("a script captures a live cluster only after load slurm or load lsf")
	case !isLive(name):
		return nil, "", errors.New("there is no cluster to capture: neither Slurm's nor LSF's commands are on PATH")
	case name == liveLSF && history != "":
		return nil, "", errors.New("--history is for Slurm only")
	case name == liveLSF:
		commands, from = lsf.Commands(), "the live LSF cluster"
	case history != "":
		seconds, err := arg.Seconds(history)
		if err != nil {
			return nil, "", fmt.Errorf("--history: %w", err)
		}
		commands = append(commands, slurm.HistoryCommand(seconds))
	}
	c.task.Stage(stageAsking)
	folder, warnings, err := live.Capture(c.ctx, commands)
	c.warn(warnings...)
	if err == nil && name == liveSlurm && !c.on("shared") {
		folder = append(folder, accounting.AskRecent(c.ctx, c.user, slurm.PendingNames(folder, c.user)...)...)
	}
	return folder, from, err
}

// unpacked drops .gz from the names of files, whose text is no longer packed.
func unpacked(folder source.Folder) source.Folder {
	for i := range folder {
		folder[i].Name = strings.TrimSuffix(folder[i].Name, ".gz")
	}
	return folder
}
