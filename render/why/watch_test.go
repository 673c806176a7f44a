package why

import "testing"

func TestARoughStartMustMoveFarToSlip(t *testing.T) {
	seen := func(start int64, rough bool) *Sighting {
		return &Sighting{start: start, event: Event{Event: Waiting, Rough: rough}}
	}
	for _, c := range []struct {
		start int64
		rough bool
		want  string
	}{{day + minute, false, ""}, {day + hour, false, Slipped}, {day + hour, true, ""}, {2 * day, true, Slipped}, {hour, true, Sooner}} {
		event, changed := seen(c.start, c.rough).Since(seen(day, c.rough), 15*minute)
		if changed != (c.want != "") || changed && event.Event != c.want {
			t.Errorf("from a day to %ds, rough %t: got %q (%t), want %q", c.start, c.rough, event.Event, changed, c.want)
		}
	}
}
