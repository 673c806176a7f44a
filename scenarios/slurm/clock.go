package slurm

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/whypend/whypend/cluster"
)

// Slurm prints the site's wall clock with no zone. It is read as UTC
// throughout, so that the same capture gives the same answers anywhere.

const stampLayout = "2006-01-02T15:04:05"

// parseStamp reads a moment in Slurm's standard form, or as Unix seconds.
func parseStamp(text string) (seconds int64, isUnix, ok bool) {
	if len(text) >= len(stampLayout) && text[4] == '-' {
		// With a zone after it, it still begins with the wall clock. Go reads RFC 3339 far faster than any other layout.
		var stamp [len(stampLayout) + 1]byte
		copy(stamp[:], text)
		if stamp[len(time.DateOnly)] == ' ' {
			stamp[len(time.DateOnly)] = 'T'
		}
		stamp[len(stampLayout)] = 'Z'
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

// formatStamp writes a moment of the site's wall clock in Slurm's standard form.
func formatStamp(seconds int64) string { return time.Unix(seconds, 0).UTC().Format(stampLayout) }

// parseRelativeStamp reads the forms of SLURM_TIME_FORMAT=relative, which
// leave out what is the same as now.
func parseRelativeStamp(text string, now int64) (int64, bool) {
	today := time.Unix(now, 0).UTC().Truncate(day * time.Second)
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
		return hours * hour, true
	}
	for _, layout := range []string{"15:04:05", "15:04", "3:04:05pm", "3:04pm", "3pm"} {
		if t, err := time.Parse(layout, text); err == nil {
			return int64(t.Hour()*hour + t.Minute()*minute + t.Second()), true
		}
	}
	return 0, false
}

type beginKind uint8

const (
	beginAfterDelay beginKind = iota
	beginAtTimeOfDay
	beginOnDate
)

var errBegin = errors.New("expected a time such as now+2hours, 16:00, tomorrow or 2030-01-20T12:00")

// parseBegin reads the value of --begin.
func parseBegin(text string, now int64) (int64, beginKind, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if delay, ok := strings.CutPrefix(text, "now"); ok {
		seconds, err := parseDelay(strings.ReplaceAll(delay, " ", ""))
		return now + seconds, beginAfterDelay, err
	}
	if len(text) > len(time.DateOnly) && text[4] == '-' {
		text = strings.Replace(text, "t", " ", 1)
	}
	midnight := now - now%day
	kind, date, clock, dated := beginAtTimeOfDay, midnight, int64(0), false
	words := strings.Fields(strings.NewReplacer(" am", "am", " pm", "pm").Replace(text))
	for _, word := range words {
		if seconds, ok := timeOfDay(word); ok {
			clock = seconds
			continue
		}
		switch dated = true; word {
		case "today":
		case "tomorrow":
			date = midnight + day
		default:
			var ok bool
			if date, ok = parseDate(word, midnight); !ok {
				return 0, 0, errBegin
			}
			kind = beginOnDate
		}
	}
	if len(words) == 0 {
		return 0, 0, errBegin
	}
	if !dated && date+clock < now {
		date += day
	}
	return date + clock, kind, nil
}

// parseDate reads a date. One without a year is the next such day.
func parseDate(text string, today int64) (int64, bool) {
	for _, layout := range []string{time.DateOnly, "01/02/06", "01.02.06", "010206", "01/02", "01.02", "0102"} {
		date, err := time.Parse(layout, text)
		if err != nil {
			continue
		}
		if date.Year() == 0 {
			if date = date.AddDate(time.Unix(today, 0).UTC().Year(), 0, 0); date.Unix() < today {
				date = date.AddDate(1, 0, 0)
			}
		}
		return date.Unix(), true
	}
	return 0, false
}

// parseDelay reads what follows "now": nothing, +90 or +2hours.
func parseDelay(text string) (int64, error) {
	if text == "" {
		return 0, nil
	}
	number := strings.TrimRight(text, "abcdefghijklmnopqrstuvwxyz")
	n, err := strconv.ParseInt(number, 10, 32)
	if err != nil || text[0] != '+' && text[0] != '-' {
		return 0, errBegin
	}
	scales := []int64{1, minute, hour, day, 7 * day}
	for i, unit := range []string{"seconds", "minutes", "hours", "days", "weeks"} {
		if strings.HasPrefix(unit, text[len(number):]) && n*scales[i] < cluster.MaxTime/2 {
			return n * scales[i], nil
		}
	}
	return 0, errBegin
}
