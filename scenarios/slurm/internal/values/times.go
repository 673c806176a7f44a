package values

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/whypend/whypend/cluster"
)

// ParseDuration reads M, M:S, H:M:S, D-H, D-H:M or D-H:M:S as seconds.
func ParseDuration(text string) (int64, error) {
	if IsUnlimited(text) {
		return cluster.Forever, nil
	}
	days, clock, hasDays := strings.Cut(text, "-")
	if !hasDays {
		days, clock = "0", text
	}
	parts := append(make([]string, 0, 4), days)
	for part := range strings.SplitSeq(clock, ":") {
		parts = append(parts, part)
	}
	scales := []int64{Day, Hour, Minute, 1}
	if !hasDays && len(parts) < len(scales) {
		scales = []int64{Day, Minute, 1}
	}
	var seconds int64
	for i, part := range parts {
		n, err := strconv.ParseUint(part, 10, 40)
		if err != nil && errors.Is(err, strconv.ErrSyntax) || i >= len(scales) {
			return 0, errors.New("expected a time such as 30 (minutes), 4:00:00 or 2-12")
		}
		if seconds += int64(n) * scales[i]; err != nil || seconds > cluster.MaxTime-Minute {
			return 0, errors.New("too long; the limit is 2^40 seconds")
		}
	}
	return seconds, nil
}

// ParseTimeLimit reads a duration as Slurm keeps a limit: whole minutes, and none for 0.
func ParseTimeLimit(text string) (int64, error) {
	seconds, err := ParseDuration(text)
	if err != nil {
		return 0, err
	}
	if seconds == 0 || seconds == cluster.Forever {
		return cluster.Forever, nil
	}
	return CeilDiv(seconds, Minute) * Minute, nil
}

// Slurm prints the site's wall clock with no zone. It is read as UTC
// throughout, so that the same capture gives the same answers anywhere.

const StampLayout = "2006-01-02T15:04:05"

// ParseStamp reads a moment in Slurm's standard form, or as Unix seconds.
func ParseStamp(text string) (seconds int64, isUnix, ok bool) {
	if len(text) >= len(StampLayout) && text[4] == '-' {
		// With a zone after it, it still begins with the wall clock. Go reads RFC 3339 far faster than any other layout.
		var stamp [len(StampLayout) + 1]byte
		copy(stamp[:], text)
		if stamp[len(time.DateOnly)] == ' ' {
			stamp[len(time.DateOnly)] = 'T'
		}
		stamp[len(StampLayout)] = 'Z'
		var t time.Time
		err := t.UnmarshalText(stamp[:])
		return t.Unix(), false, err == nil
	}
	if text == "" {
		return 0, true, false
	}
	n, err := strconv.ParseUint(text, 10, 38)
	return int64(n), true, err == nil && n > 0
}

// FormatStamp writes a moment of the site's wall clock in Slurm's standard form.
func FormatStamp(seconds int64) string { return time.Unix(seconds, 0).UTC().Format(StampLayout) }

// ParseRelativeStamp reads the forms of SLURM_TIME_FORMAT=relative, which
// leave out what is the same as now.
func ParseRelativeStamp(text string, now int64) (int64, bool) {
	today := time.Unix(now, 0).UTC().Truncate(Day * time.Second)
	if t, err := time.Parse("2 Jan 2006", text); err == nil {
		return t.Unix(), true
	}
	if t, err := time.Parse("2 Jan 15:04", text); err == nil {
		return t.AddDate(today.Year(), 0, 0).Unix(), true
	}
	word, clock, hasDay := strings.Cut(text, " ")
	if !hasDay {
		word, clock = "", text
	}
	seconds, ok := timeOfDay(clock)
	for days := -1; ok && days < 7; days++ {
		date := today.AddDate(0, 0, days)
		name := date.Format("Mon")
		if days <= 1 {
			name = []string{"Ystday", "", "Tomorr"}[days+1]
		}
		if name == word {
			return date.Unix() + seconds, true
		}
	}
	return 0, false
}

// timeOfDay reads 16:00, 16:00:30, 4:00pm or one of sbatch's words, as seconds after midnight.
func timeOfDay(text string) (int64, bool) {
	if hours, ok := map[string]int64{"midnight": 0, "elevenses": 11, "noon": 12, "fika": 15, "teatime": 16}[text]; ok {
		return hours * Hour, true
	}
	for _, layout := range []string{"15:04:05", "15:04", "3:04:05pm", "3:04pm", "3pm"} {
		if t, err := time.Parse(layout, text); err == nil {
			return int64(t.Hour()*Hour + t.Minute()*Minute + t.Second()), true
		}
	}
	return 0, false
}
