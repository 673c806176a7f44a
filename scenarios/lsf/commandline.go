package lsf

import (
	"fmt"
	"slices"
	"strings"
)

// A CommandLine is bsub's arguments, taken apart so that options can be replaced.
type CommandLine struct {
	options [][]string // each as it was typed, with its value
	rest    []string   // the command, or "<" and the script
}

// ParseCommandLine reads bsub's arguments.
func ParseCommandLine(args []string) (line CommandLine, err error) {
	words, path, err := cutRedirect(args)
	if err != nil {
		return line, err
	}
	_, command, err := readOptions(words)
	if err != nil {
		return line, err
	}
	line.rest = slices.Clone(command)
	if path != "" {
		line.rest = append(line.rest, "<", path)
	}
	for words = words[:len(words)-len(command)]; len(words) > 0; {
		length := 1
		if _, _, err := readOptions(words[:1]); len(words) > 1 && (err != nil || !strings.HasPrefix(words[1], "-")) {
			length = 2
		}
		line.options, words = append(line.options, words[:length]), words[length:]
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
	overridden := func(old []string) bool {
		return slices.ContainsFunc(more.options, func(o []string) bool { return o[0] == old[0] })
	}
	l.options = slices.Concat(more.options, slices.DeleteFunc(slices.Clone(l.options), overridden))
	return l, nil
}

// Options returns the line without its command or script.
func (l CommandLine) Options() []string { return slices.Concat(l.options...) }

// Args returns all of bsub's arguments.
func (l CommandLine) Args() []string { return append(l.Options(), l.rest...) }

// Words returns the whole line, as its user would type it.
func (l CommandLine) Words() []string { return append([]string{"bsub"}, l.Args()...) }
