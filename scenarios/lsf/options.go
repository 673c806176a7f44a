package lsf

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/whypend/whypend/scenarios/source"
)

// An effect is what an option does to a simulated job.
type effect uint8

const (
	unmodelled effect = iota // may change where or when the job runs
	harmless
	modelled
)

// An optionKind is a set of options that are read and treated alike.
type optionKind struct {
	effect   effect
	hasValue bool
	names    []string
}

// optionKinds lists bsub's options. The unmodelled ones are named so that
// -mig is not taken for -m with the value "ig".
var optionKinds = []optionKind{
	{modelled, true, strings.Fields("n nnodes W R M gpu q m J w b U sp P")},
	{modelled, false, strings.Fields("x H")},
	{harmless, true, strings.Fields("o oo e eo i is u cwd outdir L g G Jd env E Ep wa wt f notify")},
	{harmless, false, strings.Fields("B N Ne r rn K I Ip Is IS ISp ISs IX tty XF Zs ul")},
	{unmodelled, true, strings.Fields(`a alloc_flags app c C clusters cn_cu cn_mem core_isolation csm D data datagrp
		eptl ext extsched F freq hostfile jobaff jsdl jsdl_strict jsm json k ln_mem ln_slots Lp mig network p pack ptl
		Q rnc s S sla smt stage step_cgroup t T v We yaml`)},
	{unmodelled, false, strings.Fields("ar datachk hl ti")},
}

// An option is one option as it was given.
type option struct {
	name, value string
	effect      effect
	words       []string // as it was typed
	place       string   // "FILE:LINE: " in a script
}

func (o option) String() string { return strings.TrimSpace("-" + o.name + " " + o.value) }

// blame says that err is a fault in this option.
func (o option) blame(err error) error {
	return fmt.Errorf("%s-%s %.60q: %w", o.place, o.name, o.value, err)
}

// findOption reads a word without its dash. The word is an option's name, or else
// a name with its value attached, as in n8. Of such names, the longest wins.
func findOption(word string) (found option, needsValue, known bool) {
	for _, kind := range optionKinds {
		if slices.Contains(kind.names, word) {
			return option{name: word, effect: kind.effect}, kind.hasValue, true
		}
		for _, name := range kind.names {
			value, attached := strings.CutPrefix(word, name)
			if attached && kind.hasValue && len(name) > len(found.name) && mayBeAttached(name, value, kind.effect) {
				found, known = option{name: name, value: value, effect: kind.effect}, true
			}
		}
	}
	if !known {
		found.name = word
	}
	return found, false, known
}

// mayBeAttached reports whether value is a likely one for the option. It keeps an
// unknown option such as -novel from being read as -n with the value "ovel".
func mayBeAttached(name, value string, effect effect) bool {
	wantsNumber := slices.Contains([]string{"n", "nnodes", "W", "M", "b", "sp"}, name)
	return isDigits(value[:1]) || !wantsNumber && effect != unmodelled
}

// readOptions reads options up to the first word that is not one. An unknown option
// takes the next word as its value, unless that begins with a dash.
func readOptions(words []string) (options []option, rest []string, err error) {
	for len(words) > 0 && len(words[0]) > 1 && words[0][0] == '-' {
		if words[0] == "--" {
			return options, words[1:], nil
		}
		found, needsValue, known := findOption(words[0][1:])
		found.words, words = []string{words[0]}, words[1:]
		if needsValue && len(words) == 0 {
			return nil, nil, fmt.Errorf("-%s needs a value", found.name)
		}
		if needsValue || !known && len(words) > 0 && !strings.HasPrefix(words[0], "-") {
			found.value, found.words, words = words[0], append(found.words, words[0]), words[1:]
		}
		options = append(options, found)
	}
	return options, words, nil
}

var directive = regexp.MustCompile(`^\s*#\s*BSUB\s+(-.*)`)

// scriptOptions reads a script's directives, which may follow commands.
func scriptOptions(script source.File) (options []option, warnings []string, err error) {
	for number, line := range script.Lines() {
		match := directive.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		words, err := source.Words(match[1])
		if err != nil {
			return nil, nil, script.Errorf(number, "%v", err)
		}
		found, rest, err := readOptions(source.Texts(words))
		if err != nil {
			return nil, nil, script.Errorf(number, "%v", err)
		}
		place := fmt.Sprintf("%s:%d: ", script.Name, number)
		for _, o := range found {
			o.place = place
			options = append(options, o)
		}
		if len(rest) > 0 {
			warnings = append(warnings, fmt.Sprintf("%s%.60q is no option and is ignored; quote a value that holds spaces", place, strings.Join(rest, " ")))
		}
	}
	return options, warnings, nil
}

// cutRedirect takes "< FILE" out of a command line.
func cutRedirect(args []string) (rest []string, path string, err error) {
	switch at := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "<") }); {
	case at < 0:
		return args, "", nil
	case args[at] != "<":
		return slices.Concat(args[:at], args[at+1:]), args[at][1:], nil
	case at == len(args)-1:
		return nil, "", errors.New("expected a job script after <")
	default:
		return slices.Concat(args[:at], args[at+2:]), args[at+1], nil
	}
}

var scriptName = regexp.MustCompile(`\.(sh|bash|lsf|bsub|job)$`)

// An invocation is a bsub command line together with its script.
type invocation struct {
	options       []option // the script's first, so that the last of a name counts
	command       string
	commandScript string // the command, if directives were read from it
	warnings      []string
}

func readInvocation(args []string, readScript func(string) (source.File, error)) (invocation, error) {
	if readScript == nil {
		readScript = func(string) (source.File, error) {
			return source.File{}, errors.New("a job script cannot be read here")
		}
	}
	args, path, err := cutRedirect(args)
	if err != nil {
		return invocation{}, err
	}
	given, command, err := readOptions(args)
	if err != nil {
		return invocation{}, err
	}
	call := invocation{command: strings.Join(command, " ")}
	var script source.File
	if path != "" {
		if script, err = readScript(path); err != nil {
			return invocation{}, err
		}
		if strings.TrimSpace(string(script.Text)) == "" {
			return invocation{}, script.Errorf(0, "is empty; expected a job script")
		}
	} else if len(command) > 0 {
		if script, err = readScript(command[0]); err != nil && scriptName.MatchString(command[0]) {
			call.warnings = append(call.warnings, fmt.Sprintf("%.60q is taken as a command, with no directives: %v", command[0], err))
		}
	}
	directives, warnings, err := scriptOptions(script)
	if err != nil {
		return invocation{}, err
	}
	call.warnings = append(call.warnings, warnings...)
	if path == "" && len(directives) > 0 {
		call.commandScript = command[0]
	}
	isRequirement := func(o option) bool { return o.name == "R" }
	if slices.ContainsFunc(given, isRequirement) && slices.ContainsFunc(directives, isRequirement) {
		directives = slices.DeleteFunc(directives, isRequirement)
		call.warnings = append(call.warnings, "-R on the command line replaces every -R of the script")
	}
	call.options = append(directives, given...)
	return call, nil
}

// last returns the option of that name that counts.
func (call invocation) last(name string) (option, bool) {
	for _, o := range slices.Backward(call.options) {
		if o.name == name {
			return o, true
		}
	}
	return option{}, false
}

func (call invocation) has(name string) bool {
	_, given := call.last(name)
	return given
}
