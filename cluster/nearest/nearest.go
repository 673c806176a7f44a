// Package nearest finds the name that a mistyped word was meant to be.
package nearest

import (
	"fmt"
	"strings"

	"github.com/hbollon/go-edlib"
)

// maxWord bounds the work, which grows with the square of a word's length.
const maxWord = 100

// Name returns the name that takes the fewest edits to reach from word, the
// first among equals, if it is near enough to be a likely slip. Letter case
// is ignored.
func Name(word string, names []string) (string, bool) {
	if word == "" || len(word) > maxWord {
		return "", false
	}
	word = strings.ToLower(word)
	best, allowed := "", min(len(word)/5+1, len(word)-1, 3)
	for _, name := range names {
		if gap := len(name) - len(word); max(gap, -gap) > allowed {
			continue
		}
		if edits := edlib.OSADamerauLevenshteinDistance(word, strings.ToLower(name)); edits <= allowed {
			best, allowed = name, edits-1
		}
	}
	return best, best != ""
}

// Hint returns the end of an error message, `; did you mean "slots"?`, or
// nothing if no name is near.
func Hint(word string, names []string) string {
	name, ok := Name(word, names)
	if !ok {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", name)
}
