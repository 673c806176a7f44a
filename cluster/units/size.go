// Package units reads and prints sizes, in bytes, and durations, in seconds.
package units

import (
	"fmt"
	"strconv"
	"strings"
)

const (
	sizeLetters = "BKMGTP" // each is 1024 times the one before
	maxSize     = 1<<62 - 1
)

// ErrTooLarge is in the error for a size that is well formed but past the limit.
const ErrTooLarge = limitError("too large; the limit is 2^62 bytes")

type limitError string

func (e limitError) Error() string { return string(e) }

// ParseSize reads a binary size such as 512M, 64gb, "64 GiB" or 1.5T. A
// fraction rounds down to a byte. A number without a unit is in units of
// bare bytes. If bare is 0, only zero may go without a unit.
func ParseSize(text string, bare int64) (int64, error) {
	number, suffix := cutDecimal(strings.TrimSpace(text))
	unit, known := sizeUnit(suffix)
	switch {
	case number == "" || (!known && suffix != ""):
		return 0, fmt.Errorf("%.40q is not a size; expected one like 512M, 64G or 1.5T", text)
	case !known && bare == 0 && !isZero(number):
		return 0, fmt.Errorf("the size %.40q needs a unit: K, M, G, T or P", text)
	case !known:
		unit = max(bare, 1)
	}
	bytes, ok := scale(number, unit, maxSize)
	if !ok {
		return 0, fmt.Errorf("the size %.40q is %w", text, ErrTooLarge)
	}
	return bytes, nil
}

// HasSizeUnit reports whether text is a number followed by a unit of size.
func HasSizeUnit(text string) bool {
	number, suffix := cutDecimal(strings.TrimSpace(text))
	_, known := sizeUnit(suffix)
	return number != "" && known
}

func sizeUnit(suffix string) (bytes int64, known bool) {
	suffix = strings.ToUpper(strings.TrimSpace(suffix))
	if suffix == "" {
		return 0, false
	}
	power := strings.IndexByte(sizeLetters, suffix[0])
	rest := suffix[1:]
	if power < 0 || (rest != "" && (power == 0 || (rest != "B" && rest != "IB"))) {
		return 0, false
	}
	return 1 << (10 * power), true
}

// Size prints bytes exactly, in the largest unit that divides them: 256G, 15867M.
func Size(bytes int64) string {
	if bytes == 0 {
		return "0"
	}
	power := 0
	for ; power < len(sizeLetters)-1 && bytes%1024 == 0; power++ {
		bytes /= 1024
	}
	return strconv.FormatInt(bytes, 10) + sizeLetters[power:power+1]
}

// RoughSize prints bytes for people, rounded down to a tenth of a unit: 15.5G.
func RoughSize(bytes int64) string {
	if bytes == 0 {
		return "0"
	}
	sign, rest := magnitude(bytes)
	power, unit := 0, uint64(1)
	for ; power < len(sizeLetters)-1 && rest/unit >= 1024; power++ {
		unit *= 1024
	}
	text := sign + strconv.FormatUint(rest/unit, 10)
	if tenths := rest % unit * 10 / unit; tenths > 0 {
		text += "." + strconv.FormatUint(tenths, 10)
	}
	return text + sizeLetters[power:power+1]
}
