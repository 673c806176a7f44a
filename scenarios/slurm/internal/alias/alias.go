// Package alias replaces the names of people and groups in a capture, and
// whatever other name has one of those inside it.
package alias

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A Table gives each name of a kind its replacement, numbered in the order met.
type Table struct {
	given    map[[2]string]string // by kind and name
	counts   map[string]int
	personal map[string]string // the alias of each personal name and of its longer parts, in lower case
	longest  int
}

// New returns an empty table.
func New() *Table {
	return &Table{given: map[[2]string]string{}, counts: map[string]int{}, personal: map[string]string{}}
}

// Of returns a name's alias, such as job3.
func (t *Table) Of(kind, name string) string {
	key := [2]string{kind, name}
	if t.given[key] == "" {
		t.counts[kind]++
		t.given[key] = kind + strconv.Itoa(t.counts[kind])
	}
	return t.given[key]
}

// shortName is the length of the names that turn up by chance in ordinary words.
const shortName = 3

// Personal is Of for a user, an account or a group. Its name is then looked for in other names.
func (t *Table) Personal(kind, name string) string {
	if name == "" || name == "root" || name == "ALL" {
		return name
	}
	alias, lower := t.Of(kind, name), strings.ToLower(name)
	if t.personal[lower] != "" {
		return alias
	}
	t.personal[lower], t.longest = alias, max(t.longest, len(lower))
	for _, part := range strings.FieldsFunc(lower, func(r rune) bool { return !unicode.IsLetter(r) }) {
		if len(part) > shortName && t.personal[part] == "" { // smithson, of jane.smithson
			t.personal[part] = alias
		}
	}
	return alias
}

// within returns the alias of a personal name in a word, or nothing. A name
// shorter than least counts only where no letter touches it.
func (t *Table) within(word string, least int) string {
	word = strings.ToLower(word)
	isLetter := func(i int) bool { return i >= 0 && i < len(word) && word[i] >= 'a' && word[i] <= 'z' }
	for from := range len(word) {
		for to := min(len(word), from+t.longest); to > from; to-- {
			if alias := t.personal[word[from:to]]; alias != "" && (to-from >= least || !isLetter(from-1) && !isLetter(to)) {
				return alias
			}
		}
	}
	return ""
}

// Name returns a name as it is, or its alias if it has a personal name inside it.
func (t *Table) Name(kind, name string) string {
	if t.within(name, shortName) == "" {
		return name
	}
	return t.Of(kind, name)
}

var (
	word   = regexp.MustCompile(`[\pL\d_.@+-]+`)
	amount = regexp.MustCompile(`^[\d.-]+[KMGTP]?B?$`)
)

// Words is Name for each name in a list or an expression. Slurm's own words and amounts stay.
func (t *Table) Words(kind, text string) string {
	own := []string{"gres", "gpu", "shard", "mps", "cpu", "mem", "node", "billing", "energy", "license", "fs", "disk", "vmem", "pages",
		"no_consume", "null", "normal", "ALL", "IDX", "CNT", "S", "N", "A"}
	return word.ReplaceAllStringFunc(text, func(name string) string {
		if slices.Contains(own, name) || amount.MatchString(name) {
			return name
		}
		return t.Name(kind, name)
	})
}

// Prose keeps what someone wrote, less names, paths and addresses.
func (t *Table) Prose(text string) string {
	words := strings.Fields(text)
	for i, word := range words {
		if strings.ContainsAny(word, "@/") {
			words[i] = "(removed)"
		} else if alias := t.within(word, shortName+1); alias != "" {
			words[i] = alias
		}
	}
	return strings.Join(words, " ")
}
