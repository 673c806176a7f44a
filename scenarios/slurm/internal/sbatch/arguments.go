package sbatch

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/whypend/whypend/cluster/nearest"
	"github.com/whypend/whypend/scenarios/internal/lists"
)

// noValue stands for a value that was left out, since pflag needs a default that is not empty.
const noValue = "\x00"

// A setting is one option as it was given.
type setting struct {
	option   option
	value    string
	variable string // of the environment, if that gave it
}

func (s setting) String() string { return strings.TrimSuffix("--"+s.option.name+"="+s.value, "=") }

// An argumentParser reads sbatch's options, from the command line and from scripts.
type argumentParser struct {
	options     map[string]option
	names       []string // sorted
	flags       *pflag.FlagSet
	environment []setting

	// Of the submission in hand:
	warnings, refused []string
}

func newArgumentParser(known []option) *argumentParser {
	p := &argumentParser{options: map[string]option{}, flags: pflag.NewFlagSet("sbatch", pflag.ContinueOnError)}
	p.flags.SetOutput(io.Discard)
	p.flags.SetInterspersed(false)
	for _, o := range known {
		p.options[o.name] = o
		p.names = append(p.names, o.name)
		p.flags.StringP(o.name, o.short, "", "")
		if o.value != valueRequired {
			p.flags.Lookup(o.name).NoOptDefVal = noValue
		}
	}
	slices.Sort(p.names)
	p.flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if meant := p.meanings(name); len(meant) == 1 {
			name = meant[0]
		}
		return pflag.NormalizedName(name)
	})
	return p
}

// meanings lists the options that a long name or its abbreviation can stand for.
func (p *argumentParser) meanings(prefix string) []string {
	first, exact := slices.BinarySearch(p.names, prefix)
	if exact {
		return []string{prefix}
	}
	var old, recent []string
	for _, name := range p.names[first:] {
		switch {
		case !strings.HasPrefix(name, prefix):
		case p.options[name].recent || p.options[name].interactive:
			recent = append(recent, name)
		default:
			old = append(old, name)
		}
	}
	if len(old) > 0 {
		return old
	}
	return recent
}

// parse reads and checks options up to the first word that is none. isScript
// tells that word from the value of an option that a site has added.
func (p *argumentParser) parse(words []string, isScript func(rest []string) bool) (settings []setting, rest []string, err error) {
	for len(words) > 0 {
		var valueErr error
		err = p.flags.ParseAll(words, func(flag *pflag.Flag, value string) error {
			s := setting{option: p.options[flag.Name], value: strings.TrimPrefix(value, noValue)}
			settings = append(settings, s)
			if s.option.value == valueNone && value != noValue {
				valueErr = fmt.Errorf("--%s takes no value", flag.Name)
			} else {
				valueErr = s.apply(&options{})
			}
			return valueErr
		})
		unknown, isUnknown := errors.AsType[*pflag.NotExistError](err)
		switch {
		case valueErr != nil:
			return nil, nil, valueErr
		case err == nil:
			return settings, slices.Clone(p.flags.Args()), nil
		case !isUnknown || unknown.GetSpecifiedShortnames() != "":
			return nil, nil, fmt.Errorf("%.100s", strings.Replace(err.Error(), "flag", "option", 1))
		}
		name := unknown.GetSpecifiedName()
		if err := p.checkSiteOption(name); err != nil {
			return nil, nil, err
		}
		at := slices.IndexFunc(words, func(word string) bool { return word == "--"+name || strings.HasPrefix(word, "--"+name+"=") })
		_, value, hasValue := strings.Cut(words[at], "=")
		words = words[at+1:]
		if !hasValue && len(words) > 0 && !strings.HasPrefix(words[0], "-") && !isScript(words) {
			value, words = words[0], words[1:]
		}
		settings = append(settings, setting{option: option{name: name, ofSite: true}, value: value})
	}
	return settings, nil, nil
}

var optionName = regexp.MustCompile(`^\w[\w.-]{0,60}$`)

// checkSiteOption fails for an unknown option that is more likely a slip than one of a SPANK plugin.
func (p *argumentParser) checkSiteOption(name string) error {
	if meant := p.meanings(name); len(meant) > 1 {
		return fmt.Errorf("--%s is ambiguous; it could be --%s", name, strings.Join(meant, ", --"))
	}
	// Plugins for containers add many names that are close to sbatch's own.
	if hint := nearest.Hint(name, p.names); !optionName.MatchString(name) || hint != "" && !strings.HasPrefix(name, "container-") {
		return fmt.Errorf("sbatch has no option %.40q%s", "--"+name, hint)
	}
	return nil
}

func (s setting) apply(o *options) error {
	name := s.option.name
	o.given = append(slices.DeleteFunc(o.given, func(earlier setting) bool { return earlier.option.name == name }), s)
	switch {
	case s.option.ofSite:
		o.unmodelled = lists.AppendNew(o.unmodelled, "--"+name+", which sbatch refuses unless a plugin of this site adds it")
	case s.option.unmodelled:
		o.unmodelled = lists.AppendNew(o.unmodelled, "--"+name)
	}
	if s.option.set == nil {
		return nil
	}
	err := s.option.set(o, s.value)
	if refused, ok := errors.AsType[refusedValue](err); ok {
		o.refuse("%.60s is not valid: %s", s, refused)
	} else if err != nil {
		return fmt.Errorf("%s=%.40q: %w", cmp.Or(s.variable, "--"+name), s.value, err)
	}
	return nil
}

// commandLine returns the settings of each component, and the script's path if
// there is one. What follows the script are its own arguments.
func (p *argumentParser) commandLine(words []string, exists func(path string) bool) (components [][]setting, script string, err error) {
	components, rest, err := p.components(words, exists)
	if len(rest) == 0 {
		return components, "", err
	}
	if len(rest) > 1 && strings.HasPrefix(rest[1], "-") {
		p.warnings = append(p.warnings,
			fmt.Sprintf("%.40q follows the script's name, so it goes to the script and not to sbatch", rest[1]))
	}
	return components, rest[0], nil
}

// components returns the settings of each component, and the words that follow the last.
func (p *argumentParser) components(words []string, exists func(path string) bool) (components [][]setting, rest []string, err error) {
	isScript := func(rest []string) bool {
		return rest[0] == ":" || slices.Contains([]string{".sh", ".sbatch", ".slurm", ".job"}, filepath.Ext(rest[0])) || len(rest) == 1 && exists(rest[0])
	}
	for {
		settings, rest, err := p.parse(words, isScript)
		if err != nil {
			return nil, nil, err
		}
		components = append(components, settings)
		if len(rest) == 0 || rest[0] != ":" {
			return components, rest, nil
		}
		words = rest[1:]
	}
}
