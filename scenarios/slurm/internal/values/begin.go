package values

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/whypend/whypend/cluster"
)

// A BeginKind is the form in which a moment was given. Only a delay needs no calendar.
type BeginKind uint8

const (
	BeginAfterDelay BeginKind = iota
	BeginAtTimeOfDay
	BeginOnDate
)

var errBegin = errors.New("expected a time such as now+2hours, 16:00, tomorrow or 2030-01-20T12:00")

// ParseBegin reads the value of --begin or --deadline. now and the result are on the site's wall clock.
func ParseBegin(text string, now int64) (int64, BeginKind, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if delay, ok := strings.CutPrefix(text, "now"); ok {
		seconds, err := parseDelay(strings.ReplaceAll(delay, " ", ""))
		return now + seconds, BeginAfterDelay, err
	}
	if len(text) > len(time.DateOnly) && text[4] == '-' {
		text = strings.Replace(text, "t", " ", 1)
	}
	midnight := now - now%Day
	kind, date, clock, dated := BeginAtTimeOfDay, midnight, int64(0), false
	words := strings.Fields(strings.NewReplacer(" am", "am", " pm", "pm").Replace(text))
	for _, word := range words {
		if seconds, ok := timeOfDay(word); ok {
			clock = seconds
			continue
		}
		switch dated = true; word {
		case "today":
		case "tomorrow":
			date = midnight + Day
		default:
			var ok bool
			if date, ok = parseDate(word, midnight); !ok {
				return 0, 0, errBegin
			}
			kind = BeginOnDate
		}
	}
	if len(words) == 0 {
		return 0, 0, errBegin
	}
	if !dated && date+clock < now {
		date += Day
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
	scales := []int64{1, Minute, Hour, Day, 7 * Day}
	for i, unit := range []string{"seconds", "minutes", "hours", "days", "weeks"} {
		if strings.HasPrefix(unit, text[len(number):]) && n*scales[i] < cluster.MaxTime/2 {
			return n * scales[i], nil
		}
	}
	return 0, errBegin
}

// DeadlineAt keeps a deadline within the model's bounds, and off 0, which would be none.
func DeadlineAt(at int64) int64 {
	if at == 0 {
		return -1
	}
	return max(-cluster.MaxTime, min(at, cluster.MaxTime))
}
