package repl

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/repl/internal/arg"
	"github.com/whypend/whypend/repl/internal/edit"
	"github.com/whypend/whypend/scenarios"
)

const (
	completeRequest = cobra.ShellCompRequestCmd
	maxCandidates   = 300
	peekTime        = 2 * time.Second // how long Tab waits for a source to be read
)

// A completer returns what the next argument may be. It need not filter by completion.word.
type completer func(*completion) []string

// A completion is a command line up to the cursor.
type completion struct {
	args  []string // after the command's name, without flags
	word  string   // that is being typed
	table []command
	state func() *cluster.State // nil if there is none to be had
}

// candidates returns the words that can follow some others and begin with
// c.word. Only on the command line is there a startup, for its flags.
func (c *completion) candidates(words []string, start *startup) []string {
	flags := globalFlags(&settings{}, start)
	flags.SetInterspersed(false)
	_ = flags.Parse(words) // an unfinished line is often wrong
	name := flags.Args()
	var found []string
	if len(name) <= 1 {
		found = nextWords(c.table, strings.Join(name, ""))
	}
	var row *command
	if row, c.args = lookUp(c.table, name); row != nil && !row.rawArgs && !row.mixedArgs {
		flags = row.ownFlags()
		flags.AddFlagSet(globalFlags(&settings{}, start))
		_ = flags.Parse(c.args)
		c.args = flags.Args()
	}
	switch flag := awaitingValue(flags, words); {
	case row != nil && (row.rawArgs || row.mixedArgs):
		if row.complete != nil {
			found = row.complete(c)
		}
	case flag != nil:
		found = c.flagValues(flag)
	case strings.HasPrefix(c.word, "-"):
		found = flagNames(flags)
	case row != nil && row.complete != nil && len(c.args) < row.most:
		found = append(found, row.complete(c)...)
	}
	return slices.DeleteFunc(found, func(word string) bool { return !strings.HasPrefix(word, c.word) || render.Clean(word) != word })
}

// awaitingValue returns the flag that the last word is, if it takes a value.
func awaitingValue(flags *pflag.FlagSet, words []string) (found *pflag.Flag) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if last := words[max(0, len(words)-1):]; flag.NoOptDefVal == "" &&
			(slices.Contains(last, "--"+flag.Name) || flag.Shorthand != "" && slices.Contains(last, "-"+flag.Shorthand)) {
			found = flag
		}
	})
	return found
}

// flagValues returns what a flag's value may be. It goes by the name that the usage gives that value, such as FILE.
func (c *completion) flagValues(flag *pflag.Flag) []string {
	switch value, _ := pflag.UnquoteUsage(flag); value {
	case "SOURCE":
		return completeSources(c)
	case "FILE", "DIR", "PROGRAM":
		return completeFiles(c)
	case "HOST", "HOSTLIST":
		return completeHosts(c)
	case "QUEUE":
		return c.names(cluster.KindQueue)
	case "STATE":
		return jobStates()
	case "WHEN":
		return colorChoices()
	}
	return nil
}

// completeWords offers fixed words as the first argument.
func completeWords(words ...string) completer {
	return func(c *completion) []string {
		if len(c.args) > 0 {
			return nil
		}
		return slices.Clone(words)
	}
}

// jobs lists the ids of the wanted jobs. An array is one id, until a bracket is typed.
func (c *completion) jobs(wanted func(*cluster.Job) bool) []string {
	state := c.state()
	if state == nil {
		return nil
	}
	var ids []string
	for _, job := range state.Jobs() {
		id := job.ID()
		if !strings.Contains(c.word, "[") {
			id = cluster.WholeJob(id.Number)
		}
		if name := id.String(); wanted(job) && strings.HasPrefix(name, c.word) && (ids == nil || ids[len(ids)-1] != name) {
			if ids = append(ids, name); len(ids) == maxCandidates {
				break
			}
		}
	}
	return append(ids, "last")
}

func completeJobs(c *completion) []string { return c.jobs(func(*cluster.Job) bool { return true }) }

func completePendingJobs(c *completion) []string { return c.jobs((*cluster.Job).Waits) }

func completeHeldJobs(c *completion) []string {
	return c.jobs(func(job *cluster.Job) bool { return job.Waits() && job.Spec.Hold })
}

func completeUnfinishedJobs(c *completion) []string {
	return c.jobs(func(job *cluster.Job) bool { return !job.Ended() })
}

func completeHosts(c *completion) []string { return c.names(cluster.KindHost) }

// names lists the items of a kind.
func (c *completion) names(kind cluster.Kind) (names []string) {
	state := c.state()
	if state == nil {
		return nil
	}
	offer := func(name string) {
		if len(names) < maxCandidates && name != "" && strings.HasPrefix(name, c.word) {
			names = append(names, name)
		}
	}
	switch setup := state.Setup(); kind {
	case cluster.KindJob:
		return completeUnfinishedJobs(c)
	case cluster.KindHost:
		for i := range setup.Hosts {
			offer(setup.Hosts[i].Name)
		}
	case cluster.KindQueue:
		for _, queue := range setup.Queues {
			offer(queue.Name)
		}
	case cluster.KindLimit:
		for _, limit := range setup.Limits {
			offer(limit.Name)
		}
	case cluster.KindReservation:
		for _, reservation := range setup.Reservations {
			offer(reservation.Name)
		}
	case cluster.KindResource:
		for _, resource := range setup.Resources {
			offer(resource.Name)
		}
	}
	return names
}

// completeItem offers a KIND, and then a NAME and keys where the command takes them.
func completeItem(named, keyed bool) completer {
	return func(c *completion) (keys []string) {
		if len(c.args) == 0 {
			return edit.Kinds()
		}
		kind, err := edit.ParseKind(c.args[0])
		switch {
		case err != nil:
		case named && len(c.args) == 1:
			return c.names(kind)
		case keyed:
			for _, key := range scenarios.Keys(kind) {
				keys = append(keys, key+"=")
			}
		}
		return keys
	}
}

func completePolicy(c *completion) (words []string) {
	for _, key := range edit.PolicyKeys() {
		if len(c.args) == 0 {
			words = append(words, key.Name)
		} else if c.args[0] == key.Name {
			words = key.Values
		}
	}
	return words
}

func completeFiles(c *completion) (paths []string) {
	dir, base := filepath.Split(c.word)
	folder := filepath.Join(arg.Path("", dir), ".")
	entries, _ := os.ReadDir(folder) // no folder, no candidates
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasPrefix(name, base) || base == "" && name[0] == '.' {
			continue
		}
		if info, err := os.Stat(filepath.Join(folder, name)); err == nil && info.IsDir() {
			name += "/"
		}
		if paths = append(paths, dir+name); len(paths) == maxCandidates {
			break
		}
	}
	return paths
}

func completeSources(c *completion) []string {
	if !strings.HasPrefix(c.word, examplePrefix) {
		return append(completeFiles(c), examplePrefix, liveSlurm, liveLSF)
	}
	var sources []string
	for _, example := range scenarios.Examples() {
		sources = append(sources, examplePrefix+example.Name)
	}
	return sources
}

// unfinished reports whether a candidate is only the start of a word.
func unfinished(candidate string) bool { return strings.TrimRight(candidate, "/=:") != candidate }

// peek reads a source for completion alone. Pressing Tab never asks a live scheduler.
func (s *Shell) peek(name string) *cluster.State {
	if name == "" {
		name, _ = s.defaultSource(false)
	}
	if isLive(name) {
		return nil
	}
	var state *cluster.State
	options := s.loadOptions
	handle, err := s.workers.submitter.Submit("complete", func(*pool.Task) (err error) {
		state, _, err = scenarios.Load(context.Background(), name, options)
		return err
	})
	if err != nil {
		return nil
	}
	select {
	case <-handle.Done():
	case <-time.After(peekTime):
		handle.Abandon()
	}
	if handle.Collect() != nil {
		return nil
	}
	return state
}

// tabKey completes at the prompt. readline calls it while the Shell waits for a line.
type tabKey struct{ shell *Shell }

// Do returns the endings of the word before the cursor, and that word's length.
func (t *tabKey) Do(line []rune, cursor int) (endings [][]rune, length int) {
	typed := string(line[:cursor])
	// Only the last command counts. An escaped space is hidden from Fields as a NUL.
	typed = strings.ReplaceAll(typed[strings.LastIndex(typed, ";")+1:], `\ `, "\x00")
	words := strings.Fields(typed + "|") // so that there is a last word, even after a space
	word := strings.TrimSuffix(words[len(words)-1], "|")
	c := completion{word: strings.ReplaceAll(word, "\x00", " "), table: t.shell.table, state: func() *cluster.State {
		if t.shell.timeline == nil {
			return t.shell.peek(t.shell.source)
		}
		return t.shell.timeline.State()
	}}
	for _, candidate := range c.candidates(words[:len(words)-1], nil) {
		ending := strings.ReplaceAll(candidate[len(c.word):], " ", `\ `)
		if !unfinished(candidate) {
			ending += " "
		}
		endings = append(endings, []rune(ending))
	}
	return endings, len([]rune(c.word))
}

// completeForShell answers a completion script, by cobra's protocol.
func (s *Shell) completeForShell(words []string) error {
	if len(words) == 0 {
		words = []string{""}
	}
	last, start := len(words)-1, startup{source: s.source}
	c := completion{word: words[last], table: s.table, state: func() *cluster.State { return s.peek(start.source) }}
	candidates, directive := c.candidates(words[:last], &start), cobra.ShellCompDirectiveNoFileComp
	if len(candidates) == 1 && unfinished(candidates[0]) {
		directive |= cobra.ShellCompDirectiveNoSpace
	}
	for _, candidate := range candidates {
		fmt.Fprintln(s.out, candidate)
	}
	fmt.Fprintf(s.out, ":%d\n", directive)
	return s.out.Flush()
}

func shells() []string { return []string{"bash", "zsh", "fish"} }

// runCompletion prints cobra's script, which asks completeForShell for its candidates.
func runCompletion(c *call) (render.Result, error) {
	if _, err := arg.Choose("shell", c.args[0], shells()); err != nil {
		return nil, err
	}
	root, script := cobra.Command{Use: "whypend"}, &strings.Builder{}
	var err error
	switch strings.ToLower(c.args[0]) {
	case "bash":
		err = root.GenBashCompletionV2(script, true)
	case "zsh":
		err = root.GenZshCompletion(script)
	default:
		err = root.GenFishCompletion(script, true)
	}
	return render.Verbatim{Content: script.String()}, err
}
