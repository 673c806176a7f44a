package wording

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Sentence makes a sentence of a clause. A clause that asks keeps its question mark.
func Sentence(clause string) string {
	if !strings.HasSuffix(clause, "?") {
		clause += "."
	}
	first, size := utf8.DecodeRuneInString(clause)
	return string(unicode.ToUpper(first)) + clause[size:]
}

// List joins words as a sentence does: "a, b and c".
func List(words []string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " and " + words[last]
	}
	return strings.Join(words, "")
}

// ForCount returns the form of a word that goes with a number.
func ForCount[N int | int64](n N, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// IsOrAre returns the verb for an amount.
func IsOrAre(n int64, size bool) string {
	if size {
		return "is"
	}
	return ForCount(n, "is", "are")
}

// JobList words some job ids: "job 7", "jobs 7, 8, 9 and others".
func JobList(ids []string, most int) string {
	if len(ids) > most {
		ids = append(slices.Clone(ids[:most]), "others")
	}
	return ForCount(len(ids), "job ", "jobs ") + List(ids)
}
