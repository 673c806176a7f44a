package lsf

import (
	"fmt"
	"slices"
	"strings"
)

// A CommandLine is bsub's arguments, taken apart so that options can be replaced.
type CommandLine struct {
	options []option
	rest    []string // the command, or "<" and the script
}

// ParseCommandLine reads bsub's arguments.
func ParseCommandLine(args []string) (line CommandLine, err error) {
	words, path, err := cutRedirect(args)
	if err != nil {
		return line, err
	}
	if line.options, _, err = readOptions(words); err != nil {
		return line, err
	}
	line.rest = slices.Clone(words[len(line.Options()):]) // the command, and any "--" before it
	if path != "" {
		line.rest = append(line.rest, "<", path)
	}
	return line, nil
}

// With returns the line with more options, each in the place of those of its name.
func (l CommandLine) With(args ...string) (CommandLine, error) {
	more, err := ParseCommandLine(args)
	if err != nil {
		return l, err
	}
	if len(more.rest) > 0 {
		return l, fmt.Errorf("expected only options, found %.60q", strings.Join(args, " "))
	}
	overridden := func(old option) bool {
		return slices.ContainsFunc(more.options, func(o option) bool { return o.name == old.name })
	}
	l.options = slices.Concat(more.options, slices.DeleteFunc(slices.Clone(l.options), overridden))
	return l, nil
}

// Options returns the line without its command or script.
func (l CommandLine) Options() []string {
	var words []string
	for _, o := range l.options {
		words = append(words, o.words...)
	}
	return words
}

// Args returns all of bsub's arguments.
func (l CommandLine) Args() []string { return append(l.Options(), l.rest...) }

// Words returns the whole line, as its user would type it.
func (l CommandLine) Words() []string { return append([]string{"bsub"}, l.Args()...) }
