package values

import (
	"testing"

	"github.com/whypend/whypend/cluster"
)

func TestTimeLimits(t *testing.T) {
	for text, want := range map[string]int64{
		"90": 90 * Minute, "1:01": 2 * Minute, "1:00:00": Hour, "2-3": 2*Day + 3*Hour, "1-0:30": Day + 30*Minute,
		"0": cluster.Forever, "unlimited": cluster.Forever,
	} {
		if got, err := ParseTimeLimit(text); got != want || err != nil {
			t.Errorf("parseTimeLimit(%q) = %d, %v; want %d", text, got, err, want)
		}
	}
}
