package lsf

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/whypend/whypend/scenarios/source"
)

// All times here are the site's wall clock, read as UTC.

const day = 24 * time.Hour

// leapGap is the most years from one 29 February to the next.
const leapGap = 8

// A date is a time as LSF prints it, often with no year.
type date struct {
	year, month, day     int // year is 0 if it was left out
	hour, minute, second int
}

func dateOf(t time.Time) date {
	return date{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second()}
}

// in returns the date in that year, if the year has such a date.
func (d date) in(year int) (time.Time, bool) {
	t := time.Date(year, time.Month(d.month), d.day, d.hour, d.minute, d.second, 0, time.UTC)
	d.year = year
	return t, dateOf(t) == d
}

// nearest returns the date in the year that puts it nearest to now, of those
// that allowed accepts. A date with a year of its own keeps it.
func (d date) nearest(now time.Time, allowed func(time.Time) bool) (best time.Time, found bool) {
	if d.year != 0 {
		return d.in(d.year)
	}
	for year := now.Year() - leapGap; year <= now.Year()+leapGap; year++ {
		if t, ok := d.in(year); ok && allowed(t) && (!found || t.Sub(now).Abs() < best.Sub(now).Abs()) {
			best, found = t, true
		}
	}
	return best, found
}

func anyTime(time.Time) bool { return true }

// parseDate reads a time of bjobs, such as "Dec 28 19:56 L".
func parseDate(text string) (date, bool) {
	words := strings.Fields(text)
	if last := len(words) - 1; last > 0 && len(words[last]) == 1 {
		words = words[:last]
	}
	text = strings.Join(words, " ")
	for _, layout := range []string{"Jan 2 15:04", "Jan 2 15:04:05", "Jan 2 15:04:05 2006", "Jan 2 15:04 2006", "Mon Jan 2 15:04:05", "Mon Jan 2 15:04:05 2006"} {
		if t, err := time.Parse(layout, text); err == nil {
			return dateOf(t), true
		}
	}
	return date{}, false
}

// parseNumericDate reads up to [[[YEAR]MONTH]DAY]HOUR MINUTE, and says how many parts there were.
func parseNumericDate(text, separator string) (d date, parts int, ok bool) {
	words := strings.Split(text, separator)
	slices.Reverse(words)
	fields := []*int{&d.minute, &d.hour, &d.day, &d.month, &d.year}
	if len(words) > len(fields) {
		return d, 0, false
	}
	for i, word := range words {
		if *fields[i], ok = parseWhole(word); !ok {
			return d, 0, false
		}
	}
	return d, len(words), d.year <= 9999
}

// parseBegin reads -b, and returns the next such time on the cluster's clock.
func parseBegin(text string, epoch, now int64) (int64, error) {
	malformed := errors.New("expected a time like [[[YEAR:]MONTH:]DAY:]HOUR:MINUTE")
	want, parts, ok := parseNumericDate(text, ":")
	if !ok || parts < 2 {
		return 0, malformed
	}
	from := time.Unix(epoch+now, 0).UTC().Truncate(time.Minute)
	if parts == 5 {
		t, ok := want.in(want.year)
		if !ok {
			return 0, malformed
		}
		return max(t.Unix()-epoch, now), nil
	}
	for days := range leapGap * 366 {
		today := dateOf(from.AddDate(0, 0, days))
		if parts >= 3 && today.day != want.day || parts == 4 && today.month != want.month {
			continue
		}
		today.hour, today.minute = want.hour, want.minute
		if t, ok := today.in(today.year); ok && !t.Before(from) {
			return max(t.Unix()-epoch, now), nil
		}
	}
	return 0, malformed
}

// parseWindow reads a reservation's window, unless it is a recurring one.
func parseWindow(text string, now time.Time) (start, end time.Time, ok bool) {
	from, to, _ := strings.Cut(strings.TrimRight(text, "*"), "-")
	first, firstParts, firstOK := parseNumericDate(from, "/")
	last, lastParts, lastOK := parseNumericDate(to, "/")
	if !firstOK || !lastOK || min(firstParts, lastParts) < 4 {
		return start, end, false
	}
	// LSF lists no window that is over, which settles the year of a long one.
	end, endOK := last.nearest(now, func(t time.Time) bool { return t.After(now.Add(-day)) })
	start, startOK := first.nearest(end, end.After)
	return start, end, startOK && endOK && start.Before(end)
}

const nowLayout = "2006-01-02T15:04:05"

func parseNow(file source.File) (time.Time, error) {
	lines := outputLines(file)
	for _, l := range lines {
		// A zone may follow; every other time in the capture is local too.
		text := strings.Replace(strings.TrimSpace(l.text), " ", "T", 1)
		if now, err := time.Parse(nowLayout, text[:min(len(text), len(nowLayout))]); err == nil && !now.IsZero() {
			return now, nil
		}
	}
	return time.Time{}, wrongOutput(file, lines, "date +%Y-%m-%dT%H:%M:%S", "a time like 2025-03-01T09:00:00")
}
