package repl

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/spf13/pflag"

	"github.com/whypend/whypend/cluster/nearest"
	"github.com/whypend/whypend/repl/internal/arg"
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
	flags.FuncP("commands", "c", "run `COMMANDS`, separated by semicolons, and exit", func(line string) error {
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
	flags.StringVar(&s.extender, "extender", s.extender, "ask `PROGRAM` which hosts each job must not use; it may have arguments")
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
