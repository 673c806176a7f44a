package commands

import (
	"slices"
	"strconv"
	"strings"
)

const megabyte = 1 << 20

// An option is one of sbatch's, by its long name. As an edit, it may say to leave that one out.
type option struct {
	name, value string
	drop        bool
}

func dropped(name string) option { return option{name: name, drop: true} }

func (o option) String() string { return strings.TrimSuffix("--"+o.name+"="+o.value, "=") }

// options have one of each name, and are never changed in place.
type options []option

func parseOptions(words []string) (all options) {
	for _, word := range words {
		name, value, _ := strings.Cut(strings.TrimPrefix(word, "--"), "=")
		all = all.with(option{name: name, value: value})
	}
	return all
}

func (all options) index(name string) int {
	return slices.IndexFunc(all, func(o option) bool { return o.name == name })
}

func (all options) has(name string) bool { return all.index(name) >= 0 }

func (all options) value(name string) string {
	if i := all.index(name); i >= 0 {
		return all[i].value
	}
	return ""
}

func (all options) count(name string, byDefault int64) int64 {
	if n, err := strconv.ParseInt(all.value(name), 10, 32); err == nil && n > 0 {
		return n
	}
	return byDefault
}

func (all options) with(o option) options {
	return append(slices.DeleteFunc(slices.Clone(all), func(other option) bool { return other.name == o.name }), o)
}

// apply returns the options after some edits.
func (all options) apply(edits options) options {
	kept := slices.DeleteFunc(slices.Clone(all), func(o option) bool { return edits.has(o.name) })
	return slices.DeleteFunc(append(kept, edits...), func(o option) bool { return o.drop })
}
