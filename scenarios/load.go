// Package scenarios reads and writes the scenario format, holds the built-in
// examples, and loads a cluster from any source.
//
// Each kind of item has one table of keys (see table). YAML, JSON and the
// KEY=VALUE words of a command all become values that go through it, and the
// writer and the JSON Schema come from the same rows.
package scenarios

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/nearest"
	"github.com/whypend/whypend/scenarios/live"
	"github.com/whypend/whypend/scenarios/lsf"
	"github.com/whypend/whypend/scenarios/slurm"
	"github.com/whypend/whypend/scenarios/source"
	"github.com/whypend/whypend/scenarios/swf"
)

// Options alter what Load makes of a source.
type Options struct {
	// Replay loads a Slurm capture's history as jobs yet to come.
	Replay bool
	// Seed, if not nil, replaces the seed of a generated workload.
	Seed *uint64
	// LoadFactor makes future jobs arrive this many times as fast. 0 means 1.
	LoadFactor float64
	// Workload names a scenario whose jobs and workload take the place of the
	// source's own.
	Workload string
}

const (
	maxWarnings   = 100
	replaySeconds = 24 * 3600 // the history that a live replay asks for
)

// loaded is a source that has been read but not yet checked.
type loaded struct {
	cluster.Description
	warnings []string
	seeded   bool              // its jobs depend on a seed
	locate   func(error) error // says where in the source an error of cluster.New lies
}

// Load reads a cluster from a scenario, a capture (see ReadCapture), an SWF log,
// example:NAME, or the live "slurm" or "lsf". It also returns warnings.
func Load(ctx context.Context, source string, options Options) (*cluster.State, []string, error) {
	if f := options.LoadFactor; f < 0 || math.IsNaN(f) || math.IsInf(f, 0) {
		return nil, nil, fmt.Errorf("expected a load factor above 0, found %v", f)
	}
	l, err := read(ctx, source, options)
	if err == nil && options.Workload != "" {
		l, err = l.withWorkload(options)
	}
	if err == nil {
		err = ctx.Err()
	}
	if err != nil {
		return nil, nil, err
	}
	if options.Seed != nil && !l.seeded {
		l.warnings = append(l.warnings, "the seed changes nothing: there is no generated workload")
	}
	l.applyLoadFactor(options.LoadFactor)
	return l.state()
}

// LoadCapture is Load for the files of a capture that have been read already.
func LoadCapture(name string, folder source.Folder) (*cluster.State, []string, error) {
	l, err := readCapture(name, folder, false)
	if err != nil {
		return nil, nil, err
	}
	return l.state()
}

func (l loaded) state() (*cluster.State, []string, error) {
	state, warnings, err := cluster.New(l.Description)
	if err != nil {
		return nil, nil, l.locate(err)
	}
	return state, trimWarnings(append(l.warnings, warnings...)), nil
}

// read finds the reader for a source, and runs it.
func read(ctx context.Context, name string, options Options) (loaded, error) {
	if name == "slurm" || name == "lsf" {
		return readLive(ctx, name, options.Replay)
	}
	folder, file, err := open(name, wanted{history: options.Replay})
	switch {
	case err != nil:
		return loaded{}, err
	case folder != nil:
		return readCapture(name, folder, options.Replay)
	case options.Replay:
		return loaded{}, errNoHistory(name)
	}
	if extension(name) == ".swf" {
		d, warnings, err := swf.Read(file)
		return imported(name, d, warnings), err
	}
	return readScenario(file, nil, options.Seed)
}

func errNoHistory(name string) error {
	return fmt.Errorf("%s: only a Slurm capture has a history to replay", name)
}

func imported(name string, d cluster.Description, warnings []string) loaded {
	return loaded{Description: d, warnings: warnings, locate: func(err error) error { return fmt.Errorf("%s: %w", name, err) }}
}

func readLive(ctx context.Context, name string, replay bool) (loaded, error) {
	commands := slurm.Commands()
	switch {
	case name == "lsf" && replay:
		return loaded{}, errNoHistory(name)
	case name == "lsf":
		commands = lsf.Commands()
	case replay:
		history := slurm.HistoryCommand(replaySeconds)
		history.Optional = false
		commands = append(commands, history)
	}
	folder, warnings, err := live.Capture(ctx, commands)
	if err != nil {
		return loaded{}, err
	}
	l, err := readCapture(name, folder, replay)
	l.warnings = append(warnings, l.warnings...)
	return l, err
}

func readCapture(name string, folder source.Folder, replay bool) (loaded, error) {
	readFolder := slurm.Read
	switch _, isLSF := folder.Find("bhosts.txt"); {
	case isLSF && replay:
		return loaded{}, errNoHistory(name)
	case isLSF:
		readFolder = lsf.Read
	case replay:
		readFolder = slurm.ReadHistory
	}
	d, warnings, err := readFolder(folder)
	return imported(name, d, warnings), err
}

// readFile reads a path or an example.
func readFile(name string) (source.File, error) {
	if example, ok := strings.CutPrefix(name, examplePrefix); ok {
		return readExample(example)
	}
	if _, err := os.Stat(name); errors.Is(err, fs.ErrNotExist) {
		return source.File{}, fmt.Errorf("%s: no such file or folder%s", name, sourceHint(name))
	}
	return source.Read(name)
}

// sourceHint names the source that a missing path may have been meant for.
func sourceHint(path string) string {
	dir, base := filepath.Split(path)
	if slices.Contains(exampleNames(), path) {
		return fmt.Sprintf("; did you mean %q?", examplePrefix+path)
	}
	var names []string
	entries, _ := os.ReadDir(filepath.Join(dir, ".")) // no folder, no hint
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if dir == "" {
		names = append(names, "slurm", "lsf")
	}
	if name, ok := nearest.Name(base, names); ok {
		return fmt.Sprintf("; did you mean %q?", dir+name)
	}
	return ""
}

// withWorkload returns l's cluster, idle, with the work of another file.
func (l loaded) withWorkload(options Options) (loaded, error) {
	file, err := readFile(options.Workload)
	if err != nil {
		return loaded{}, err
	}
	setup := atTimeZero(cluster.Description{Setup: l.Setup, Now: l.Now}).Setup
	// Unlisted usage is that of jobs too, only of ones that the source omits.
	for i := range setup.Hosts {
		setup.Hosts[i].Unlisted = nil
	}
	for i := range setup.Resources {
		setup.Resources[i].Unlisted = 0
	}
	for i := range setup.Limits {
		setup.Limits[i].Unlisted = nil
	}
	work, err := readScenario(file, &setup, options.Seed)
	if err != nil {
		return loaded{}, err
	}
	if len(work.Jobs) == 0 {
		return loaded{}, file.Errorf(0, "expected a workload or jobs")
	}
	work.warnings = append(l.warnings, work.warnings...)
	locateJob := work.locate
	work.locate = func(err error) error {
		if item, ok := errors.AsType[*cluster.ItemError](err); ok && item.Kind == cluster.KindJob {
			return locateJob(err)
		}
		return l.locate(err)
	}
	return work, nil
}

// applyLoadFactor divides the time until each future job's submission by factor.
// The job's begin time and deadline move with it.
func (l *loaded) applyLoadFactor(factor float64) {
	if factor == 0 || factor == 1 {
		return
	}
	for i := range l.Jobs {
		j := &l.Jobs[i]
		if j.Run != nil || j.Submit <= l.Now {
			continue
		}
		submit := l.Now + int64(min(float64(j.Submit-l.Now)/factor, cluster.MaxTime))
		for _, bound := range []*int64{&j.Begin, &j.FinishBy} {
			if *bound != 0 && *bound < cluster.Forever {
				*bound = cmp.Or(*bound+submit-j.Submit, -1) // 0 would be no bound
			}
		}
		j.Submit = submit
	}
}

// trimWarnings drops repeated warnings, and counts those past maxWarnings in a last one.
func trimWarnings(warnings []string) []string {
	seen := map[string]bool{}
	warnings = slices.DeleteFunc(warnings, func(warning string) bool {
		repeated := seen[warning]
		seen[warning] = true
		return repeated
	})
	if extra := len(warnings) - maxWarnings; extra > 1 {
		return append(warnings[:maxWarnings], fmt.Sprintf("and %d more warnings", extra))
	}
	return warnings
}
