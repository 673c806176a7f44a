// Package arg cuts a line into commands and words, and reads the kinds of
// argument that many commands take: choices, numbers, durations and paths.
package arg

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/nearest"
	"github.com/whypend/whypend/cluster/units"
)

// Choose returns the index of a word among some names, in any letter case. what says in an error what they name.
func Choose(what, word string, names []string) (int, error) {
	if i := slices.Index(names, strings.ToLower(word)); i >= 0 {
		return i, nil
	}
	return 0, fmt.Errorf("unknown %s %q%s", what, word, Hint(word, names))
}

// Hint ends the error about a word that is none of some names. It gives the nearest name, or else all of them.
func Hint(word string, names []string) string {
	return cmp.Or(nearest.Hint(word, names), "; expected one of: "+strings.Join(names, ", "))
}

// Number reads a whole number within two bounds.
func Number(text string, least, most int) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("expected a whole number from %d to %d, found %q", least, most, text)
	}
	return n, nil
}

// Seconds reads a duration above 0 on the cluster's clock.
func Seconds(text string) (int64, error) {
	seconds, err := units.ParseDuration(strings.TrimPrefix(text, "+"))
	if err == nil && (seconds <= 0 || seconds > cluster.MaxTime) {
		err = fmt.Errorf("expected a duration from 1s to %s, found %q", units.RoughDuration(cluster.MaxTime), text)
	}
	return seconds, err
}

// RealTime reads a duration that whypend itself is to wait. It may be as fine as 200ms, or as long as 2d.
func RealTime(text string) (time.Duration, error) {
	length, err := time.ParseDuration(text)
	if seconds, longErr := units.ParseDuration(text); err != nil && longErr == nil {
		length, err = time.Duration(min(seconds, 1<<32))*time.Second, nil
	}
	if err != nil || length < 0 {
		return 0, errors.New("expected a duration with its unit, such as 30s or 5m")
	}
	return length, nil
}

// Path resolves a name that is relative to a folder, or that begins with ~/. An empty folder is the working one.
func Path(dir, name string) string {
	if rest, found := strings.CutPrefix(name, "~/"); found {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if dir == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// ExistsIn returns a test of whether a name, resolved from a folder, is that of a file.
func ExistsIn(dir string) func(name string) bool {
	return func(name string) bool {
		_, err := os.Stat(Path(dir, name))
		return err == nil
	}
}
