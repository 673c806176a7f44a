// Package values reads the values that Slurm prints and takes: counts, sizes, times,
// lists and dependencies. Captures and command lines spell them alike.
package values

import (
	"errors"
	"strconv"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/units"
)

const (
	Megabyte = 1 << 20

	Minute = 60
	Hour   = 60 * Minute
	Day    = 24 * Hour
)

// NoValue32 is Slurm's NO_VAL, and one more is its INFINITE. Old releases print them as they are.
const NoValue32 = 0xfffffffe

// Times multiplies two amounts, and saturates rather than overflow.
func Times(a, b int64) int64 {
	if a != 0 && b > cluster.MaxTotal/a {
		return cluster.MaxTotal
	}
	return a * b
}

func CeilDiv(a, b int64) int64 { return (a + b - 1) / b }

// Nearly allows for the rounding of a size such as 7.50G.
func Nearly(a, b int64) bool { return max(a-b, b-a) <= max(a, b)/200 }

// ParseDigits reads a plain number of up to 12 digits, as nearly all are, and is quicker than strconv.
func ParseDigits(text string) (n int64, ok bool) {
	const most = 12
	for i := range len(text) {
		if text[i]-'0' > 9 {
			return 0, false
		}
		n = 10*n + int64(text[i]-'0')
	}
	return n, text != "" && len(text) <= most
}

// ParseCount reads a whole number, which may end in K, M, G, T or P, all binary.
func ParseCount(text string) (int64, error) {
	if n, plain := ParseDigits(text); plain {
		return n, nil
	}
	digits, scale := text, int64(1)
	if unit := strings.ToUpper(strings.TrimLeft(text, "0123456789")); unit != "" {
		if power := strings.IndexByte("KMGTP", unit[0]); power >= 0 && (len(unit) == 1 || unit[1:] == "B") {
			digits, scale = text[:len(text)-len(unit)], 1<<(10*(power+1))
		}
	}
	n, err := strconv.ParseUint(digits, 10, 63)
	if err != nil {
		return 0, errors.New("expected a whole number")
	}
	return Times(int64(n), scale), nil
}

// ParseMemory reads a size that is in megabytes unless it says otherwise.
// Slurm counts whole megabytes, and rounds up.
func ParseMemory(text string) (int64, error) {
	size, err := units.ParseSize(text, Megabyte)
	if errors.Is(err, units.ErrTooLarge) {
		return 0, units.ErrTooLarge
	} else if err != nil {
		return 0, errors.New("expected a size such as 4000, 500M or 64G")
	}
	return CeilDiv(size, Megabyte) * Megabyte, nil
}

// IsUnlimited reports whether a value is one of the ways to say that there is no bound.
func IsUnlimited(text string) bool {
	// Digits sort before "A", so a number is spared the comparisons.
	return text == "-1" || text > "A" && (strings.EqualFold(text, "UNLIMITED") || strings.EqualFold(text, "INFINITE"))
}
