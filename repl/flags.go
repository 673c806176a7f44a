package repl

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/whypend/whypend/cluster/nearest"
	"github.com/whypend/whypend/repl/internal/arg"
	"github.com/whypend/whypend/repl/internal/jobname"
)

// settings are the flags that may follow any command, and then count for it alone.
type settings struct {
	json    bool
	color   string        // empty is auto
	timeout time.Duration // 0 is none
	exact   bool
	help    bool
	version bool
}

func colorChoices() []string { return []string{"auto", "always", "never"} }

func (s *settings) declare(flags *pflag.FlagSet) {
	flags.BoolVar(&s.json, "json", s.json, "print one JSON object for each command")
	flags.Func("color", "colour the output: `WHEN` is auto, always or never", func(text string) error {
		_, err := arg.Choose("choice", text, colorChoices())
		s.color = text
		return err
	})
	flags.Func("timeout", "give up a command after `DURATION`, and show what it had found", func(text string) (err error) {
		s.timeout, err = arg.RealTime(text)
		return err
	})
	flags.BoolVar(&s.exact, "exact", s.exact, "make every forecast exact, however long that takes")
	flags.BoolVar(&s.version, "version", s.version, "print the version and the commit")
	flags.BoolVarP(&s.help, "help", "h", s.help, "print help")
}

// startup is the flags that only the command line has.
type startup struct {
	source   string
	line     *string // of -c
	workers  int     // 0: one for each processor
	extender string
	load     loadFlags
}

const maxWorkers = 1024

func (s *startup) declare(flags *pflag.FlagSet) {
	flags.StringVarP(&s.source, "file", "f", s.source, "read the cluster from `SOURCE`")
	flags.FuncP("commands", "c", "run `COMMANDS`, parted by semicolons, and exit", func(line string) error {
		if s.line != nil {
			line = *s.line + "\n" + line
		}
		s.line = &line
		return nil
	})
	flags.Func("workers", "compute on `N` workers (default: one for each processor)", func(text string) (err error) {
		s.workers, err = arg.Number(text, 1, maxWorkers)
		return err
	})
	flags.StringVar(&s.extender, "extender", s.extender, "let `PROGRAM`, with any arguments, reject hosts for each job")
	s.load.declare(flags)
}

func newFlags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("whypend", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SortFlags = false
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(arg.OwnWord(name)) // --node is --host
	})
	return flags
}

// globalFlags returns the flags that write to some settings and, unless it is nil, to a startup.
func globalFlags(set *settings, start *startup) *pflag.FlagSet {
	flags := newFlags()
	if start != nil {
		start.declare(flags)
	}
	set.declare(flags)
	return flags
}

// ownFlags returns a fresh set of the row's flags.
func (row *command) ownFlags() *pflag.FlagSet {
	flags := newFlags()
	if row.flags != nil {
		row.flags(flags)
	}
	return flags
}

// parseFlags is flags.Parse, with errors in whypend's words.
func parseFlags(flags *pflag.FlagSet, words []string) error {
	err := flags.Parse(words)
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		name := unknown.GetSpecifiedName()
		if name == "workers" || name == "extender" {
			return fmt.Errorf("--%s can only be given when whypend starts", name)
		}
		return fmt.Errorf("unknown flag --%s%s", name, nearest.Hint("--"+name, flagNames(flags)))
	}
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		if _, isNumber := errors.AsType[*strconv.NumError](err); isNumber {
			return fmt.Errorf("--%s: cannot read %q", invalid.GetFlag().Name, invalid.GetValue())
		}
		return fmt.Errorf("--%s: %w", invalid.GetFlag().Name, invalid.Unwrap())
	}
	return err
}

func flagNames(flags *pflag.FlagSet) (names []string) {
	flags.VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
	return names
}

// A request is a command as it was typed, taken apart.
type request struct {
	settings
	row   *command // nil if the words name none
	words []string
	args  []string
	flags *pflag.FlagSet
	// warnings, unless it is nil, collects the command's warnings, so that they can follow its result.
	warnings *[]string
}

func (r *request) name() string {
	if r.row == nil {
		return r.words[0]
	}
	return r.row.name
}

// parse finds the row that some words name, and reads its flags over the given
// settings. Only on the command line is there a startup for them to write to.
func parse(table []command, words []string, inherited settings, start *startup) (request, error) {
	r := request{settings: inherited, words: words}
	r.row, r.args = lookUp(table, words)
	if r.row == nil && words[0] == "whypend" && len(words) > 1 { // a line of the manual, pasted at the prompt
		return parse(table, words[1:], inherited, start)
	}
	if r.row == nil && jobname.LooksLikeID(words[0]) {
		return parse(table, append([]string{"why"}, words...), inherited, start)
	}
	if r.row == nil {
		if len(words) == 2 && (words[1] == "--help" || words[1] == "-h") {
			return parse(table, []string{"help", words[0]}, inherited, nil)
		}
		r.json = r.json || slices.Contains(words, "--json")
		return r, errUnknownCommand(table, words)
	}
	r.flags = r.row.ownFlags()
	if r.row.rawArgs {
		r.help = r.help || slices.Equal(r.args, []string{"--help"})
	} else {
		r.flags.AddFlagSet(globalFlags(&r.settings, start))
		own := r.args
		if r.row.mixedArgs {
			own = flagsFirst(r.flags, r.args)
		}
		if err := parseFlags(r.flags, own); err != nil {
			r.json = r.json || slices.Contains(words, "--json")
			return r, err
		}
		r.args = r.flags.Args()
	}
	switch asked := r.settings; {
	case asked.version:
		asked.help, asked.version = false, false
		return parse(table, []string{"version"}, asked, nil)
	case asked.help:
		asked.help = false
		return parse(table, append([]string{"help"}, strings.Fields(r.row.name)...), asked, nil)
	case len(r.args) < r.row.least:
		return r, r.row.errUsage("too few arguments")
	case len(r.args) > r.row.most:
		return r, r.row.errUsage(fmt.Sprintf("unexpected argument %q", r.args[r.row.most]))
	}
	return r, nil
}

// flagsFirst returns those of the words that are flags of a set, then "--", then the others.
// Of the short flags it takes only -f, since -c and -h are sbatch's too.
func flagsFirst(flags *pflag.FlagSet, words []string) []string {
	var own, others []string
	for i := 0; i < len(words); i++ {
		name, _, hasValue := strings.Cut(words[i], "=")
		if name == "-f" {
			name = "--file"
		}
		flag := flags.Lookup(strings.TrimPrefix(name, "--"))
		switch {
		case flag == nil || !strings.HasPrefix(name, "--"):
			others = append(others, words[i])
		case hasValue || flag.NoOptDefVal != "":
			own = append(own, words[i])
		case i+1 == len(words):
			return words[i:] // for the error that its value is missing
		default:
			own = append(own, words[i], words[i+1])
			i++
		}
	}
	return slices.Concat(own, []string{"--"}, others)
}

func (row *command) errUsage(fault string) error {
	return fmt.Errorf("%s; usage: %s", fault, row.usage())
}

// usage returns the row's name, arguments and flags.
func (row *command) usage() string {
	usage := strings.TrimSpace(row.name + " " + row.args)
	row.ownFlags().VisitAll(func(flag *pflag.Flag) {
		if !strings.Contains(row.args, "--"+flag.Name) {
			usage += " [" + flagUsage(flag) + "]"
		}
	})
	return usage
}

func flagUsage(flag *pflag.Flag) string {
	value, _ := pflag.UnquoteUsage(flag)
	return strings.TrimSpace("--" + flag.Name + " " + strings.ToUpper(value))
}

// lookUp returns the row with the longest name that the words begin with, and the words after it.
func lookUp(table []command, words []string) (*command, []string) {
	for n := min(2, len(words)); n > 0; n-- {
		name := strings.ToLower(strings.Join(words[:n], " "))
		for i := range table {
			if table[i].name == name || slices.Contains(table[i].aliases, name) {
				return &table[i], words[n:]
			}
		}
	}
	return nil, nil
}

// nextWords returns the first words of all commands or, given one, the words that can follow it in a name.
func nextWords(table []command, after string) (words []string) {
	for _, row := range table {
		first, second, _ := strings.Cut(row.name, " ")
		switch {
		case after == "" && !slices.Contains(words, first):
			words = append(words, first)
		case after == first && second != "":
			words = append(words, second)
		}
	}
	return words
}

func errUnknownCommand(table []command, words []string) error {
	seconds := nextWords(table, words[0])
	switch {
	case len(seconds) == 0 || words[0] == "":
		hint := cmp.Or(nearest.Hint(words[0], nextWords(table, "")), `; "help" lists the commands`)
		return fmt.Errorf("unknown command %q%s", words[0], hint)
	case len(words) == 1:
		return fmt.Errorf("%s needs one of: %s", words[0], strings.Join(seconds, ", "))
	}
	_, err := arg.Choose(words[0]+" command", words[1], seconds)
	return err
}
