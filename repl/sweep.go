package repl

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/whypend/whypend/alloc/study"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/html"
	"github.com/whypend/whypend/render/measure"
	"github.com/whypend/whypend/repl/internal/arg"
	"github.com/whypend/whypend/repl/internal/edit"
	"github.com/whypend/whypend/repl/shard"
	"github.com/whypend/whypend/scenarios"
	"github.com/whypend/whypend/scenarios/source"
)

func sweepCommands() []command {
	return []command{{
		name: "sweep", group: groupMeasure, args: "SETTING...", most: many,
		summary: "run every combination of some settings and seeds",
		detail: "A SETTING is one of these:\n\n" +
			"    backfill=easy,none                    a key of set, and its values\n" +
			"    load=1,1.5                            load factors\n" +
			"    'modify limit L max.gpu={4,8,16}'     any change, with its values in braces\n\n" +
			"Each run begins with the source as it was loaded, and the changes that you have made since. " +
			"With --out, you can resume a sweep that was stopped: give the same command again.",
		example: "sweep backfill=easy,conservative load=1,1.2 --seeds 1-10 --out waits.csv", run: runSweep,
		flags: func(flags *pflag.FlagSet) {
			flags.String("seeds", "", "generate the workload from each seed of a `LIST`, such as 1-10")
			declareTrial(flags)
			flags.String("out", "", "write a row for each run to `FILE` (.csv or .jsonl), and the means beside it")
			declarePage(flags)
			flags.String("shard", "", "run only part `I/N`, for sweep merge")
			flags.String("script", "", "run nothing, but write a Slurm job array to `FILE`")
			flags.String("shards", "10", "give that job array `N` tasks")
		},
	}, {
		name: "sweep merge", group: groupMeasure, args: "FILE", least: 1, most: 1,
		summary: "put the parts of a sweep together, or name those that are missing",
		detail:  "FILE is the sweep's --out. The result is the same as if one machine had run the whole sweep.",
		example: "sweep merge waits.csv", complete: completeFiles, stateless: true, flags: declarePage,
		run: func(c *call) (render.Result, error) {
			grid, rows, err := shard.Merge(c.path(c.args[0]))
			if err != nil {
				return nil, err
			}
			view, err := c.finishSweep(grid, rows, 0, c.args[0])
			if err != nil {
				return nil, err
			}
			return c.withSweepPage(view, filepath.Base(c.args[0]), &cluster.Setup{})
		},
	}}
}

// A sweep is a grid, and how to make the state of each of its rows.
type sweep struct {
	study.Grid
	trial   study.Trial
	setters []setter // by axis
	fixed   []string // the commands that have been given since the load
	digest  string   // of all that the rows depend on, so that shards of different sweeps are never mixed
}

// A setter is the text of a command before and after an axis's value. The zero setter stands for the load factor, which is no command.
type setter struct{ before, after string }

// inBraces matches a command with one list of values, such as "modify limit L max.gpu={4,8}". Its
// groups are the text before the key, the key with its = if there is one, the values, and the rest.
var inBraces = regexp.MustCompile(`^([^{}]*?)([^\s{}=]+=)?\{([^{}]+)\}([^{}]*)$`)

// addSetting adds an axis. It is named after its key or, if two commands share a key, the later one after its whole text.
func (s *sweep) addSetting(text string) error {
	key, list, paired := strings.Cut(text, "=")
	set := setter{before: "set " + key + " "}
	if braced := inBraces.FindStringSubmatch(text); braced != nil {
		set, list = setter{braced[1] + braced[2], braced[4]}, braced[3]
		key = cmp.Or(strings.TrimSuffix(braced[2], "="), strings.TrimSpace(braced[1]), "change")
	} else if !paired || strings.ContainsAny(key, " \t") {
		return fmt.Errorf("expected KEY=A,B or a command with one {A,B}, in quotes; found %q", text)
	} else if key == "load" {
		set = setter{}
	}
	named := func(name string) bool {
		return slices.ContainsFunc(s.Axes, func(a study.Axis) bool { return a.Name == name })
	}
	if named(key) {
		if key = text; named(key) || !strings.Contains(text, "{") {
			return fmt.Errorf("%s is set twice; give all its values in one list", text)
		}
	}
	values := strings.Split(list, ",")
	for i := range values {
		values[i] = strings.TrimSpace(values[i])
	}
	s.Axes, s.setters = append(s.Axes, study.Axis{Name: key, Values: values}), append(s.setters, set)
	return nil
}

// parseSeeds reads a list such as 1-10,42.
func parseSeeds(list string) (seeds []uint64, _ error) {
	for item := range strings.SplitSeq(list, ",") {
		low, high, ranged := strings.Cut(item, "-")
		if !ranged {
			high = low
		}
		first, errFirst := strconv.ParseUint(low, 10, 63)
		last, errLast := strconv.ParseUint(high, 10, 63)
		if errFirst != nil || errLast != nil || last < first || last-first+uint64(len(seeds)) >= study.MaxRows {
			return nil, fmt.Errorf("--seeds: expected a list such as 1-10,42, of at most %d; found %.40q", study.MaxRows, item)
		}
		for seed := first; seed <= last; seed++ {
			seeds = append(seeds, seed)
		}
	}
	// A seed that came twice would narrow the confidence intervals falsely.
	slices.Sort(seeds)
	return slices.Compact(seeds), nil
}

// recipe returns how to load the source for some values, and the commands to give then.
func (s *sweep) recipe(options scenarios.Options, values []string) (scenarios.Options, string, error) {
	commands := slices.Clone(s.fixed)
	for i, value := range values {
		if set := s.setters[i]; set != (setter{}) {
			commands = append(commands, set.before+value+set.after)
		} else if factor, err := strconv.ParseFloat(value, 64); err == nil && factor > 0 {
			options.LoadFactor = factor
		} else {
			return options, "", fmt.Errorf("load: expected a number above 0, found %q", value)
		}
	}
	return options, strings.Join(commands, "\n"), nil
}

// planSweep reads the arguments, and tries every value before anything is run.
func (c *call) planSweep() (s *sweep, err error) {
	if isLive(c.source) {
		return nil, errors.New("a sweep reads its source for every run, and a live cluster changes; capture it, and sweep the folder")
	}
	s = &sweep{}
	for _, setting := range c.args {
		if err := s.addSetting(setting); err != nil {
			return nil, err
		}
	}
	if list := c.text("seeds"); list != "" {
		if s.Seeds, err = parseSeeds(list); err != nil {
			return nil, err
		}
	}
	if err := s.Check(); err != nil {
		return nil, err
	}
	_, seed := s.Point(0)
	options := c.loadOptions
	options.Seed = cmp.Or(seed, options.Seed)
	base, warnings, err := scenarios.Load(c.ctx, c.source, options)
	if err != nil {
		return nil, err
	}
	c.warn(slices.DeleteFunc(warnings, func(w string) bool { return slices.Contains(c.caveats, w) })...)
	if s.trial, err = c.trial(base, false); err != nil {
		return nil, err
	}
	changed := base.Clone()
	for _, change := range c.timeline.Changes() {
		s.fixed = append(s.fixed, source.Join(scenarios.Command(changed, change)...))
		if _, err := changed.Apply(change); err != nil {
			return nil, fmt.Errorf("a sweep begins at the load, where %s fails: %w", s.fixed[len(s.fixed)-1], err)
		}
	}
	if err := c.tryValues(s, base); err != nil {
		return nil, err
	}
	s.digest = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(scenarios.Marshal(changed.Describe()), "%q %v %v", c.args, s.Seeds, s.trial)))
	return s, nil
}

// tryValues gives each value of each axis to a state, so that a slip is found at once and warned of once.
func (c *call) tryValues(s *sweep, base *cluster.State) error {
	first, _ := s.Point(0)
	for i, axis := range s.Axes {
		for _, value := range axis.Values {
			_, line, err := s.recipe(c.loadOptions, slices.Replace(slices.Clone(first), i, i+1, value))
			if err != nil {
				return err
			}
			warnings, err := c.applyLine(base.Clone(), line)
			if err != nil {
				return err
			}
			// One value of a setting is often the present one.
			c.warn(slices.DeleteFunc(warnings, func(w string) bool { return w == edit.ChangesNothing || slices.Contains(c.warnings, w) })...)
		}
	}
	return nil
}

func (c *call) prepareRow(s *sweep, row int) (*cluster.State, error) {
	values, seed := s.Point(row)
	options, line, err := s.recipe(c.loadOptions, values)
	if err != nil {
		return nil, err
	}
	options.Seed = cmp.Or(seed, options.Seed)
	state, _, err := scenarios.Load(c.ctx, c.source, options)
	if err == nil {
		_, err = c.applyLine(state, line)
	}
	return state, err
}

func runSweep(c *call) (_ render.Result, err error) {
	out, part := c.text("out"), shard.Part{Index: 1, Of: 1}
	sharded := c.text("shard") != ""
	inParts := sharded || c.text("script") != ""
	switch _, err := isJSONLines(out); {
	case out == "" && inParts:
		return nil, errors.New("--shard and --script need --out FILE, on a disk that every task can write to")
	case c.text("html") != "" && inParts:
		return nil, errors.New("--html needs every row; give it to sweep merge, once the shards have run")
	case out != "" && err != nil:
		return nil, err
	case len(c.args) == 0 && c.text("seeds") == "":
		return nil, errors.New("expected a setting such as backfill=easy,none, or --seeds")
	}
	if sharded {
		if part, err = shard.ParsePart(c.text("shard")); err != nil {
			return nil, fmt.Errorf("--shard: %w", err)
		}
	}
	s, err := c.planSweep()
	if err != nil {
		return nil, err
	}
	if c.text("script") != "" {
		return c.writeArrayScript(s)
	}
	rows, resumed, err := c.runShard(s, part, out)
	if err != nil {
		return nil, err
	}
	if sharded {
		return render.Say("Shard %d of %d is finished: %s in %s.", part.Index, part.Of, render.Count(len(rows), "row"), part.Path(out)), nil
	}
	view, err := c.finishSweep(s.Grid, rows, resumed, out)
	if err == nil && out != "" {
		err = os.Remove(part.Path(c.path(out)))
	}
	if err != nil {
		return nil, err
	}
	view.Trial = &s.trial
	return c.withSweepPage(view, c.pageTitle(), c.state.Setup())
}

// runShard returns a shard's rows in order, and how many of them were on disk already.
func (c *call) runShard(s *sweep, part shard.Part, out string) (_ []study.Row, resumed int, err error) {
	rows, keep := map[int]study.Row{}, func(study.Row) error { return nil }
	if out != "" {
		journal, errOpen := shard.Open(c.path(out), shard.Header{Sweep: s.digest, Part: part, Grid: s.Grid})
		if errOpen != nil {
			return nil, 0, errOpen
		}
		defer func() { err = errors.Join(err, journal.Close()) }()
		rows, keep, resumed = journal.Rows, journal.Add, len(journal.Rows)
	}
	var left []int
	for row := range s.Len() {
		if _, done := rows[row]; part.Has(row) && !done {
			left = append(left, row)
		}
	}
	err = study.Sweep{
		Trial:   s.trial,
		Prepare: func(row int) (*cluster.State, error) { return c.prepareRow(s, row) },
		Finished: func(row study.Row) error {
			rows[row.Row] = row
			return keep(row)
		},
	}.Run(left, c.options())
	if err != nil {
		return nil, 0, err
	}
	return slices.SortedFunc(maps.Values(rows), func(a, b study.Row) int { return a.Row - b.Row }), resumed, nil
}

func isJSONLines(out string) (bool, error) {
	extension := strings.ToLower(filepath.Ext(out))
	if extension != ".csv" && extension != ".jsonl" {
		return false, fmt.Errorf("%s: expected a name that ends in .csv or .jsonl", out)
	}
	return extension == ".jsonl", nil
}

// finishSweep sums up all the rows of a grid, and writes them unless out is empty.
func (c *call) finishSweep(grid study.Grid, rows []study.Row, resumed int, out string) (measure.Sweep, error) {
	view := measure.Sweep{Grid: grid, Rows: len(rows), Resumed: resumed, Means: grid.Summarize(rows)}
	if out == "" {
		return view, nil
	}
	asJSON, err := isJSONLines(out)
	if err != nil {
		return view, err
	}
	files := measure.SweepFiles{Grid: grid, Rows: rows, JSON: asJSON}
	view.Files = []string{out, strings.TrimSuffix(out, filepath.Ext(out)) + ".means" + filepath.Ext(out)}
	return view, errors.Join(source.WriteFile(c.path(out), files.WriteRows), source.WriteFile(c.path(view.Files[1]), files.WriteMeans))
}

// writeArrayScript writes a job that repeats this command, and all that led up to it, for each shard.
func (c *call) writeArrayScript(s *sweep) (render.Result, error) {
	shards, err := arg.Number(c.text("shards"), 1, study.MaxRows)
	if err != nil {
		return nil, fmt.Errorf("--shards: %w", err)
	}
	if c.shell.filter != nil {
		c.warn("the script runs whypend without --extender; add that to it")
	}
	words := append([]string{"sweep"}, c.args...)
	for _, flag := range []string{"seeds", "until", "warmup"} {
		if c.flags.Changed(flag) {
			words = append(words, "--"+flag+"="+c.text(flag))
		}
	}
	commands := slices.Concat([]string{source.Join("set", "user", c.user)}, s.fixed, []string{source.Join(append(words, "--out="+c.path(c.text("out")))...)})
	array := shard.Array{Shards: min(shards, s.Len()), Flags: append([]string{"-f"}, loadWords(c.source, c.loadOptions)[1:]...), Commands: commands}
	if array.Shards > shard.MaxTasks {
		c.warn(fmt.Sprintf("sbatch refuses an array of more than %d tasks, unless the site has raised MaxArraySize", shard.MaxTasks))
	}
	if array.Program, err = os.Executable(); err != nil {
		return nil, err
	}
	if array.Dir, err = os.Getwd(); err != nil {
		return nil, err
	}
	if err := source.WriteFile(c.path(c.text("script")), array.Write); err != nil {
		return nil, err
	}
	return render.Say("Wrote %s: %s in %s. Submit it with sbatch; when it has ended, run: whypend %s", c.text("script"),
		render.Count(s.Len(), "run"), render.Count(array.Shards, "task"), source.Join("sweep", "merge", c.text("out"))), nil
}

// withSweepPage writes the page that --html names, if it names one.
func (c *call) withSweepPage(view measure.Sweep, title string, setup *cluster.Setup) (render.Result, error) {
	err := c.writeFlagged("html", &view.Files, func(w io.Writer) error { return html.WriteSweep(w, title, setup, view) })
	return view, err
}
