package slurm

import (
	"testing"
)

func TestAWeightIsForAUnitOrAGiB(t *testing.T) {
	for _, tc := range []struct {
		text   string
		memory bool
		want   float64
	}{{"2.5", false, 2.5}, {"0.25G", true, 0.25}, {"0.25g", true, 0.25}, {"1", true, 1024}, {"2T", true, 2.0 / 1024}, {"1024K", false, 1}} {
		if got, err := parseWeight(tc.text, tc.memory); err != nil || got != tc.want {
			t.Errorf("parseWeight(%q) = %v, %v; want %v", tc.text, got, err, tc.want)
		}
	}
	for _, text := range []string{"", "G", "1GG", "-1", "NaN", "1x"} {
		if got, err := parseWeight(text, true); err == nil {
			t.Errorf("parseWeight(%q) = %v, want an error", text, got)
		}
	}
}
