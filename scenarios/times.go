package scenarios

import (
	"fmt"
	"strings"
	"time"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/units"
)

var (
	// lengthCodec is a duration. Zero is not written.
	lengthCodec = scalar("a duration, as in 90m", parseLength, spellLength)

	// boundCodec is a duration whose zero means no bound. The remainder turns
	// unlimited, which is cluster.Forever, into that zero.
	boundCodec = scalar("a duration or unlimited", func(r *reader, text string) (int64, error) {
		seconds, err := parseLength(r, text)
		return seconds % cluster.Forever, err
	}, func(seconds int64) value { return spellLength(seconds % cluster.Forever) })

	// momentCodec is a time on the cluster's clock.
	momentCodec = scalar("a time, as in 6h", func(r *reader, text string) (int64, error) {
		if isForever(text) {
			return cluster.Forever, nil
		}
		return ParseTime(text, r.now, r.setup.Origin.Epoch)
	}, func(moment int64) value {
		if moment >= cluster.Forever {
			return textValue("never")
		}
		return textValue(units.Duration(moment))
	})

	dateCodec = scalar("a date, as in 2026-03-01T08:00:00", func(_ *reader, text string) (int64, error) {
		if seconds, ok := parseDate(text); ok {
			return seconds, nil
		}
		return 0, errMalformed
	}, func(seconds int64) value {
		if seconds == 0 {
			return value{}
		}
		return textValue(time.Unix(seconds, 0).UTC().Format(dateLayouts[0]))
	})
)

var runtimeCodec = scalar("a duration, as in 90m", func(r *reader, text string) (int64, error) {
	seconds, err := parseLength(r, text)
	if err == nil && seconds == 0 {
		r.warn("a run time of 0 is taken as 1s")
	}
	return max(seconds, 1), err
}, spellLength)

func isForever(text string) bool {
	return strings.EqualFold(text, "unlimited") || strings.EqualFold(text, "never")
}

func parseLength(_ *reader, text string) (int64, error) {
	if isForever(text) {
		return cluster.Forever, nil
	}
	seconds, err := parseSeconds(text)
	if seconds < 0 {
		return 0, fmt.Errorf("expected a duration that is not negative, found %.60q", text)
	}
	return seconds, err
}

func spellLength(seconds int64) value {
	switch {
	case seconds == 0:
		return value{}
	case seconds >= cluster.Forever:
		return textValue("unlimited")
	}
	return textValue(units.Duration(seconds))
}

func parseSeconds(text string) (int64, error) {
	seconds, err := units.ParseDuration(text)
	if err == nil && (seconds > cluster.MaxTime || seconds < -cluster.MaxTime) {
		return 0, fmt.Errorf("%.60q is longer than %s", text, units.RoughDuration(cluster.MaxTime))
	}
	return seconds, err
}

var dateLayouts = [...]string{"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, "2006-01-02 15:04", time.DateOnly}

func parseDate(text string) (int64, bool) {
	if strings.Count(text, "-") != 2 {
		return 0, false
	}
	for _, layout := range dateLayouts {
		if date, err := time.Parse(layout, text); err == nil {
			return date.Unix(), true
		}
	}
	return 0, false
}

// ParseTime reads a time on a cluster's clock: 6h, +6h for six hours from now,
// or a date if the clock has an epoch.
func ParseTime(text string, now, epoch int64) (int64, error) {
	if date, ok := parseDate(text); ok {
		if epoch == 0 {
			return 0, fmt.Errorf("%q is a date, but this cluster's clock has none; expected a time like 6h or +6h", text)
		}
		return date - epoch, nil
	}
	text, relative := strings.CutPrefix(text, "+")
	seconds, err := parseSeconds(text)
	if relative {
		seconds += now
	}
	return seconds, err
}
