package repl

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/repl/internal/accounting"
	"github.com/whypend/whypend/repl/internal/arg"
	"github.com/whypend/whypend/repl/internal/snapshot"
	"github.com/whypend/whypend/scenarios"
	"github.com/whypend/whypend/scenarios/live"
	"github.com/whypend/whypend/trace"
)

const (
	examplePrefix = "example:"
	demoSource    = examplePrefix + "demo"
	liveSlurm     = "slurm"
	liveLSF       = "lsf"
	// undoableLoads bounds the clusters that are kept in memory for undo alone.
	undoableLoads = 4
	// stageAsking is the stage of work that waits for the real scheduler.
	stageAsking = accounting.StageAsking
	// stageReading is that of reading any other source.
	stageReading = "read the source"
)

func loadCommands() []command {
	return []command{{
		name: "load", group: groupLoad, args: "SOURCE", least: 1, most: 1,
		summary: "read a cluster, in place of this one",
		detail: sourcesHelp + "\n\n" +
			"A load that fails changes nothing. Trace settings, kept records and breaks stay as they are.",
		example: "load example:backfill", complete: completeSources,
		flags:     func(flags *pflag.FlagSet) { new(loadFlags).declare(flags) },
		stateless: true, run: runLoad,
	}, {
		name: "reload", group: groupLoad,
		summary: "read the same source again", detail: "On a live cluster this takes a new snapshot. Your changes are dropped; undo brings them back.",
		stateless: true, run: func(c *call) (render.Result, error) { return c.replace(c.chosenSource(), c.loadOptions) },
	}, {
		name: "save", group: groupLoad, args: "FILE", least: 1, most: 1,
		summary: "write the cluster as a scenario file",
		detail: "Loading the file gives the same future, with now as its time 0. It is YAML or JSON, as its extension says. " +
			"It is written whole or not at all.",
		example: "save lab.yaml", complete: completeFiles, run: runSave,
	}, {
		name: "capture", group: groupLoad, args: "DIR", least: 1, most: 1,
		summary: "save the live scheduler's output in a folder that load can read",
		detail: "It runs only read-only commands. The folder is written whole or not at all. " +
			"If the source is itself a capture, that is copied, so you can anonymize a capture later.\n\n" +
			"With --shared, it writes one zip file, which replaces the previous one. All users may read that file. " +
			"If Slurm's PrivateData hides anything, only you may read it.",
		example: "capture ticket-4711 --anonymize", complete: completeFiles,
		flags: func(flags *pflag.FlagSet) {
			flags.Bool("anonymize", false, "replace users, accounts, job names, paths and comments")
			flags.String("history", "", "add the jobs of the last `DURATION` from sacct, for likely starts and load --replay")
			flags.Bool("shared", false, "write one zip file, for the site's users to share")
		},
		stateless: true, run: runCapture,
	}, {
		name: "examples", group: groupLoad, summary: "list the built-in scenarios",
		stateless: true, run: func(*call) (render.Result, error) { return render.NewExamples(scenarios.Examples()), nil },
	}}
}

// loadFlags are those of load, and of -f.
type loadFlags struct {
	replay                 bool
	seed, factor, workload string
}

func (f *loadFlags) declare(flags *pflag.FlagSet) {
	flags.BoolVar(&f.replay, "replay", f.replay, "replay a Slurm capture's past jobs, as if they were yet to come")
	flags.StringVar(&f.seed, "seed", f.seed, "generate the workload from seed `N`")
	flags.StringVar(&f.factor, "load-factor", f.factor, "make future jobs arrive `X` times as fast")
	flags.StringVar(&f.workload, "workload", f.workload, "take the jobs from scenario `FILE` instead")
}

func (f *loadFlags) options(dir string) (scenarios.Options, error) {
	options := scenarios.Options{Replay: f.replay}
	if f.workload != "" {
		options.Workload = resolveSource(dir, f.workload)
	}
	if f.seed != "" {
		seed, err := strconv.ParseUint(f.seed, 10, 64)
		if err != nil {
			return options, fmt.Errorf("--seed: expected a whole number, found %q", f.seed)
		}
		options.Seed = &seed
	}
	if f.factor != "" {
		var err error
		if options.LoadFactor, err = strconv.ParseFloat(f.factor, 64); err != nil || options.LoadFactor <= 0 {
			return options, fmt.Errorf("--load-factor: expected a number above 0, found %q", f.factor)
		}
	}
	return options, nil
}

func isLive(name string) bool { return name == liveSlurm || name == liveLSF }

// resolveSource resolves a source that is a path, and returns any other as it is.
func resolveSource(dir, name string) string {
	if isLive(name) || strings.HasPrefix(name, examplePrefix) {
		return name
	}
	if path := arg.Path(dir, name); !isLive(path) {
		return path
	}
	return name // "./slurm" is a folder, even once it has been cleaned
}

// defaultSource returns the source for when none is named, and a line that says so.
func (s *Shell) defaultSource(inScript bool) (name, notice string) {
	if inScript {
		return demoSource, "No source was given: using the built-in demo."
	}
	switch live.Detect() {
	case cluster.Slurm:
		return liveSlurm, "Using the live Slurm cluster. It is only read, never changed."
	case cluster.LSF:
		return liveLSF, "Using the live LSF cluster. It is only read, never changed."
	}
	if settings, _ := s.config(); settings.Source != "" { // reading a source reports bad settings
		return settings.Source, "Using " + settings.Source + ", as the settings say."
	}
	return demoSource, "No Slurm or LSF found: using the built-in demo. -f SOURCE reads another cluster."
}

// chooseSource settles on the default source, if none was named, and says which it is.
// A live one goes unannounced where the answer will end by naming it.
func (s *Shell) chooseSource(announceLive bool) {
	if s.source == "" {
		var notice string
		s.source, notice = s.defaultSource(s.depth > 0)
		s.implicit, s.mayReuse = true, true
		if announceLive || !isLive(s.source) {
			s.say("%s", notice)
		}
	}
}

// chosenSource returns the source for a command that may come before any was read.
// A script does not take over the prompt's default, which may be the live cluster.
func (c *call) chosenSource() string {
	if c.source != "" && (!c.implicit || c.depth == 0) {
		return c.source
	}
	name, _ := c.shell.defaultSource(c.depth > 0)
	return name
}

// readSource loads the source for the first command that needs it. Its warnings go to kept or, if that is nil, are printed.
func (s *Shell) readSource(with settings, kept *[]string) error {
	if s.implicit && isLive(s.source) && s.depth > 0 {
		s.source = "" // the prompt chose it, but a script must ask for it
	}
	s.chooseSource(kept == nil)
	r := s.loadRequest(with, s.mayReuse, kept)
	_, err := s.perform(r)
	if s.timeline != nil {
		s.history = append(s.history, pastCommand{words: r.words, user: s.user})
	}
	return err
}

// loadRequest returns a load of the Shell's source. Unlike the command load, it cannot be undone.
func (s *Shell) loadRequest(with settings, reuse bool, warnings *[]string) request {
	row := command{name: "load", stateless: true, run: func(c *call) (render.Result, error) {
		return c.open(c.source, c.loadOptions, reuse)
	}}
	return request{settings: with, row: &row, words: loadWords(s.source, s.loadOptions), warnings: warnings}
}

// loadWords returns the command that does what -f and its flags did.
func loadWords(name string, options scenarios.Options) []string {
	words := []string{"load", name}
	if options.Replay {
		words = append(words, "--replay")
	}
	if options.Seed != nil {
		words = append(words, "--seed", strconv.FormatUint(*options.Seed, 10))
	}
	if options.LoadFactor != 0 {
		words = append(words, "--load-factor", fmt.Sprint(options.LoadFactor))
	}
	if options.Workload != "" {
		words = append(words, "--workload", options.Workload)
	}
	return words
}

func runLoad(c *call) (render.Result, error) {
	flags := loadFlags{c.on("replay"), c.text("seed"), c.text("load-factor"), c.text("workload")}
	options, err := flags.options(c.dir)
	if err != nil {
		return nil, err
	}
	return c.replace(resolveSource(c.dir, c.args[0]), options)
}

// replace is open, for a command that can be undone.
func (c *call) replace(name string, options scenarios.Options) (render.Result, error) {
	c.replaced = append(slices.Clone(c.replaced[max(0, len(c.replaced)+1-undoableLoads):]), c.loaded)
	return c.open(name, options, false)
}

// open makes a source the call's simulation. Of a live one, a recent snapshot may serve if reuse is allowed.
func (c *call) open(name string, options scenarios.Options, reuse bool) (render.Result, error) {
	read, err := c.read(name, options, reuse)
	if err != nil {
		return nil, err
	}
	c.task.Stage("load")
	c.warn(read.Warnings...)
	status := render.NewStatus(read.State, filepath.Base(name), read.Warnings)
	c.loaded = loaded{
		timeline: sim.NewTimeline(read.State), source: name, loadOptions: options, caveats: read.Warnings,
		mayReuse: c.mayReuse && name == c.source, reused: read.Reused, shared: read.Shared,
		takenAt: read.Taken, jobsRead: read.State.Len(), inherited: map[*trace.Record]bool{},
	}
	shelf, unlock := c.lockShelf()
	defer unlock()
	for _, record := range shelf.Records() {
		c.inherited[record] = true
	}
	return render.Loaded{Status: status}, nil
}

func (c *call) read(name string, options scenarios.Options, reuse bool) (read snapshot.Snapshot, err error) {
	settings, err := c.shell.config()
	if err != nil {
		return read, err
	}
	c.task.Stage(stageReading)
	reader := snapshot.Reader{Scheduler: name, ListsOnly: c.shell.listsOnly, Config: settings}
	// Snapshots are kept and reused only for a plain load of the live cluster: one with no flags, outside a script.
	plain := isLive(name) && options == scenarios.Options{} && c.depth == 0
	if plain && reuse {
		if read, found := reader.Reuse(c.ctx); found {
			return read, nil
		}
	}
	if isLive(name) {
		c.task.Stage(stageAsking)
	}
	if plain {
		return reader.Ask(c.ctx)
	}
	read.State, read.Warnings, err = scenarios.Load(c.ctx, name, options)
	read.Taken = time.Now()
	return read, err
}

func runSave(c *call) (render.Result, error) {
	if err := scenarios.Save(c.path(c.args[0]), c.state.Describe()); err != nil {
		return nil, err
	}
	return render.Say("Saved %s and %s to %s.", render.Count(len(c.state.Setup().Hosts), render.WordsFor(c.state).Host), render.Count(c.state.Len(), "job"), c.args[0]), nil
}
