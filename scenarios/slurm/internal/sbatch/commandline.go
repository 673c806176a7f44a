package sbatch

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A CommandLine is the arguments of sbatch, srun or salloc, taken apart so that options can be replaced.
type CommandLine struct {
	program    string
	components [][]setting
	rest       []string // the script or the command, and its arguments
}

// attachedValue matches -I60 and -K1, whose value pflag would take for more options.
var attachedValue = regexp.MustCompile(`^(-[IK])(\w+)$`)

// ParseCommandLine reads the arguments of a program: sbatch, srun or salloc.
// If the program is "", it is srun where an option is one that sbatch lacks.
func ParseCommandLine(program string, args []string, exists func(path string) bool) (CommandLine, error) {
	known := allOptions()
	if program != "sbatch" {
		known = append(known, interactiveOptions()...)
	}
	if program == "srun" { // its --wait has a value
		known[slices.IndexFunc(known, func(o option) bool { return o.name == "wait" })] = option{name: "wait", short: "W", interactive: true}
	}
	line, parser := CommandLine{program: program}, newArgumentParser(known)
	words := slices.Clone(args)
	for i, word := range words {
		words[i] = attachedValue.ReplaceAllString(word, "$1=$2")
	}
	var err error
	if line.components, words, err = parser.components(words, exists); err != nil {
		return line, err
	}
	line.rest = args[len(args)-len(words):]
	if program == "" {
		line.program = "sbatch"
		if slices.ContainsFunc(line.components[0], func(s setting) bool { return s.option.interactive }) {
			line.program = "srun"
		}
	}
	return line, nil
}

// With returns the line with more options, each in the place of those that it overrides.
func (l CommandLine) With(args ...string) (CommandLine, error) {
	more, err := ParseCommandLine(l.program, args, func(string) bool { return false })
	if err != nil {
		return l, err
	}
	if len(more.rest) > 0 || len(more.components) > 1 {
		return l, fmt.Errorf("expected only options, found %.60q", strings.Join(args, " "))
	}
	l.components = slices.Clone(l.components)
	for i, settings := range l.components {
		overridden := func(old setting) bool {
			return slices.ContainsFunc(more.components[0], func(s setting) bool { return Overrides(s.option.name, old.option.name) })
		}
		l.components[i] = slices.Concat(more.components[0], slices.DeleteFunc(slices.Clone(settings), overridden))
	}
	return l, nil
}

// Overrides reports whether two options are the same, or exclude each other, so that one takes the other's place.
func Overrides(a, b string) bool {
	both := func(names ...string) bool { return slices.Contains(names, a) && slices.Contains(names, b) }
	return a == b || both("mem", "mem-per-cpu", "mem-per-gpu") || both("cpus-per-task", "cpus-per-gpu")
}

// Options returns the options that sbatch has too.
func (l CommandLine) Options() []string {
	return l.spell(func(o option) bool { return !o.interactive })
}

// Args returns the arguments that make sbatch ask for the same job.
func (l CommandLine) Args() []string {
	if l.program == "sbatch" {
		return append(l.Options(), l.rest...)
	}
	return l.Options()
}

// Words returns the whole line, as its user would type it.
func (l CommandLine) Words() []string {
	return slices.Concat([]string{l.program}, l.spell(func(option) bool { return true }), l.rest)
}

func (l CommandLine) spell(wanted func(option) bool) (words []string) {
	for i, settings := range l.components {
		if i > 0 {
			words = append(words, ":")
		}
		for _, s := range settings {
			switch o := s.option; {
			case !wanted(o):
			case o.value == valueRequired && o.short != "":
				words = append(words, "-"+o.short, s.value)
			case o.value == valueRequired && !o.ofSite:
				words = append(words, "--"+o.name+"="+s.value)
			default:
				words = append(words, s.String())
			}
		}
	}
	return words
}
