package render

import (
	"strconv"
	"strings"
	"time"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/units"
)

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

// Amount spells an amount of a resource, which is in bytes if it is a size.
func Amount(n int64, size bool) string {
	if size {
		return units.RoughSize(n)
	}
	return strconv.FormatInt(n, 10)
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
