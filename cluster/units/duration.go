package units

import (
	"fmt"
	"strconv"
	"strings"
)

const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour

	durationLetters = "dhms"
	maxDuration     = 1 << 40
)

// durationUnits gives the seconds in each of durationLetters.
func durationUnits() [4]int64 { return [4]int64{day, hour, minute, 1} }

// ParseDuration reads 90s, 1d12h, 1.5h, 1:00:00 or 1-12:00:00, perhaps after a
// sign. Only zero may go without a unit. It refuses 4:30, which is minutes and
// seconds to Slurm but hours and minutes to LSF.
func ParseDuration(text string) (int64, error) {
	rest, negative := strings.CutPrefix(strings.ToLower(strings.TrimSpace(text)), "-")
	if !negative {
		rest = strings.TrimPrefix(rest, "+")
	}
	if number, suffix := cutDecimal(rest); number != "" && suffix == "" {
		if isZero(number) {
			return 0, nil
		}
		return 0, fmt.Errorf("the time %.40q needs a unit: s, m, h or d", text)
	}
	split := letteredParts
	if strings.ContainsAny(rest, ":-") {
		split = clockParts
	}
	parts, ok := split(rest)
	if !ok {
		return 0, fmt.Errorf("%.40q is not a time; expected one like 90s, 30m, 1d12h, 4:00:00 or 1-12:00:00", text)
	}
	var total int64
	for i, unit := range durationUnits() {
		seconds, ok := scale(parts[i], unit, maxDuration-total)
		if !ok {
			return 0, fmt.Errorf("the time %.40q is too long; the limit is 2^40 seconds", text)
		}
		total += seconds
	}
	if negative {
		return -total, nil
	}
	return total, nil
}

// letteredParts splits 1d12h into its days, hours, minutes and seconds.
func letteredParts(text string) (parts [4]string, ok bool) {
	for text != "" {
		number, rest := cutDecimal(text)
		rest = strings.TrimSpace(rest)
		if number == "" || rest == "" {
			return parts, false
		}
		i := strings.IndexByte(durationLetters, rest[0])
		if i < 0 || parts[i] != "" {
			return parts, false
		}
		parts[i], text, ok = number, strings.TrimSpace(rest[1:]), true
	}
	return parts, ok
}

// clockParts does the same for H:M:S and D-H[:M[:S]].
func clockParts(text string) (parts [4]string, ok bool) {
	days, clock, dated := strings.Cut(text, "-")
	if !dated {
		days, clock = "0", text
	}
	fields := append([]string{days}, strings.SplitN(clock, ":", 3)...)
	for i, field := range fields {
		if field == "" || skipDigits(field, 0) < len(field) {
			return parts, false
		}
		parts[i] = field
	}
	return parts, dated || len(fields) == len(parts)
}

// Duration prints seconds exactly: 0s, 3h10m, 5d8h, -2h.
func Duration(seconds int64) string { return formatDuration(seconds, len(durationLetters)) }

// RoughDuration prints seconds for people, cut to the largest unit and the next.
func RoughDuration(seconds int64) string { return formatDuration(seconds, 2) }

func formatDuration(seconds int64, places int) string {
	if seconds == 0 {
		return "0s"
	}
	sign, rest := magnitude(seconds)
	text := append(make([]byte, 0, 32), sign...)
	for i, unit := range durationUnits() {
		if count := rest / uint64(unit); count > 0 && places > 0 {
			text = append(strconv.AppendUint(text, count, 10), durationLetters[i])
		}
		rest %= uint64(unit)
		if len(text) > len(sign) {
			places--
		}
	}
	return string(text)
}
