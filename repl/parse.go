package repl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/whypend/whypend/cluster/nearest"
	"github.com/whypend/whypend/repl/internal/arg"
	"github.com/whypend/whypend/repl/internal/jobname"
)

// This file finds the row that some words name, and takes the rest apart.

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

// parse finds the row that some words name, and reads its flags on top of the inherited settings.
// start is nil except on the command line, where flags such as -f may also follow the command.
// A request for help or for the version becomes a request for that command.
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
