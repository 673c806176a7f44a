package render

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/units"
)

// This file spells times, amounts and numbers.

// When spells a time: 3h10m on a scenario's clock, or a date if the epoch is not 0.
func When(at, epoch int64) string {
	switch {
	case at >= cluster.Forever:
		return "never"
	case epoch == 0:
		return units.Duration(at)
	}
	return time.Unix(epoch+at, 0).UTC().Format("2006-01-02T15:04:05")
}

// briefTime is When for a table: empty for nil, and a date without its year and seconds.
func briefTime(at *int64, epoch int64) string {
	switch {
	case at == nil:
		return ""
	case epoch == 0 || *at >= cluster.Forever:
		return When(*at, epoch)
	}
	return time.Unix(epoch+*at, 0).UTC().Format("Jan 02 15:04")
}

// lengthText spells a length of time. It returns "" for 0, which stands for no setting.
func lengthText(seconds int64) string {
	switch {
	case seconds == 0:
		return ""
	case seconds >= cluster.Forever:
		return "unlimited"
	}
	return units.Duration(seconds)
}

// finite returns nil for a length of time that is none, or has no end.
func finite(seconds int64) *int64 {
	if seconds == 0 || seconds >= cluster.Forever {
		return nil
	}
	return &seconds
}

// Amount spells an amount of a resource, which is in bytes if it is a size.
func Amount(n int64, size bool) string {
	if size {
		return units.RoughSize(n)
	}
	return strconv.FormatInt(n, 10)
}

// Hours spells an amount times minutes in hours, to a tenth while that matters. A size is counted in GiB.
func Hours(minutes int64, size bool) string {
	hours := float64(minutes) / 60
	if size {
		hours /= 1 << 30
	}
	switch {
	case minutes >= cluster.Forever:
		return "unlimited"
	case hours >= 1000 || hours == float64(int64(hours)):
		return strconv.FormatFloat(hours, 'f', 0, 64)
	}
	return strconv.FormatFloat(hours, 'f', 1, 64)
}

// Count spells a number of things: "1 host", "2 hosts", "2 entries".
func Count(n int, noun string) string {
	if n != 1 {
		noun = plural(noun)
	}
	return strconv.Itoa(n) + " " + noun
}

func plural(noun string) string {
	if stem, ok := strings.CutSuffix(noun, "ry"); ok {
		return stem + "ries"
	}
	if strings.HasSuffix(noun, "ss") {
		return noun + "es"
	}
	return noun + "s"
}

// Ranges spells sorted indexes as in 1-4,7.
func Ranges(indexes []int32) string {
	var runs []string
	for first := 0; first < len(indexes); {
		last := first
		for last+1 < len(indexes) && indexes[last+1] == indexes[last]+1 {
			last++
		}
		runs, first = append(runs, rangeText(int(indexes[first]), int(indexes[last]))), last+1
	}
	return strings.Join(runs, ",")
}

func rangeText(least, most int) string {
	if most <= least {
		return fmt.Sprint(least)
	}
	return fmt.Sprintf("%d-%d", least, most)
}

// prefixed returns text after a prefix, or nothing if there is no text.
func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}
