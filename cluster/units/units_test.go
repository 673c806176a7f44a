package units_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/whypend/whypend/cluster/units"
)

// checkParsed compares a number with want, or else looks for want in the error.
func checkParsed(t *testing.T, got int64, err error, want string) {
	t.Helper()
	if _, atoiErr := strconv.Atoi(want); atoiErr == nil {
		if err != nil || strconv.FormatInt(got, 10) != want {
			t.Errorf("got %d, %v; want %s", got, err, want)
		}
	} else if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %d, %v; want an error with %q", got, err, want)
	}
}

func TestParseSize(t *testing.T) {
	for _, tc := range []struct {
		name, text string
		bare       int64
		want       string
	}{
		{"binary", "2K", 0, "2048"},
		{"lower case with B", "1mb", 0, "1048576"},
		{"a space and iB", " 1 GiB ", 0, "1073741824"},
		{"bytes", "1500B", 0, "1500"},
		{"a fraction rounds down", "0.7K", 0, "716"},
		{"a fraction past a float's digits", "0.99999999999999999999K", 0, "1023"},
		{"bare", "1.5", 1024, "1536"},
		{"zero needs no unit", "0", 0, "0"},
		{"others do", "64", 0, "needs a unit"},
		{"negative", "-1G", 0, "not a size"},
		{"unknown unit", "4X", 1, "not a size"},
		{"no number", "G", 1, "not a size"},
		{"2^62", "4096P", 0, "too large"},
		{"overflow", "99999999999999999999K", 0, "too large"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got, err := units.ParseSize(tc.text, tc.bare)
			checkParsed(t, got, err, tc.want)
		})
	}
}

func TestParseDuration(t *testing.T) {
	for _, tc := range []struct{ name, text, want string }{
		{"seconds", "90s", "90"},
		{"several units", "1d 12H", "129600"},
		{"a fraction", "1.5h", "5400"},
		{"a clock", "1:00:05", "3605"},
		{"days and a clock", "1-12:00:00", "129600"},
		{"days and hours", "1-12", "129600"},
		{"negative", "-1-00:01", "-86460"},
		{"from now", "+6h", "21600"},
		{"zero needs no unit", "0", "0"},
		{"others do", "90", "needs a unit"},
		{"two fields are ambiguous", "4:30", "not a time"},
		{"a unit twice", "1h1h", "not a time"},
		{"milliseconds", "5ms", "not a time"},
		{"empty", "", "not a time"},
		{"overflow", "99999999999999d", "too long"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got, err := units.ParseDuration(tc.text)
			checkParsed(t, got, err, tc.want)
		})
	}
}

func TestPrinting(t *testing.T) {
	for _, tc := range []struct{ name, got, want string }{
		{"the largest unit that divides", units.Size(256 << 30), "256G"},
		{"no fraction", units.Size(15867 << 20), "15867M"},
		{"odd bytes", units.Size(1025), "1025B"},
		{"a rough size rounds down", units.RoughSize(16<<30 - 1), "15.9G"},
		{"a whole rough size", units.RoughSize(64 << 30), "64G"},
		{"a negative rough size", units.RoughSize(-1536 << 30), "-1.5T"},
		{"no time", units.Duration(0), "0s"},
		{"gaps are left out", units.Duration(86405), "1d5s"},
		{"negative", units.Duration(-7200), "-2h"},
		{"two units", units.RoughDuration(3*3600 + 659), "3h10m"},
		{"only neighbouring units", units.RoughDuration(86405), "1d"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if tc.got != tc.want {
				t.Errorf("got %s, want %s", tc.got, tc.want)
			}
		})
	}
}

func FuzzSize(f *testing.F) {
	f.Add("1.5 GiB")
	f.Fuzz(func(t *testing.T, text string) {
		size, err := units.ParseSize(text, 0)
		if err != nil {
			return
		}
		if size > 0 && !units.HasSizeUnit(text) {
			t.Errorf("%q was read, but has no unit", text)
		}
		if again, err := units.ParseSize(units.Size(size), 0); err != nil || again != size || size < 0 {
			t.Errorf("%q is %d, and then %d, %v", text, size, again, err)
		}
	})
}

func FuzzDuration(f *testing.F) {
	f.Add("-1d12.5h")
	f.Add("1-12:00:00")
	f.Fuzz(func(t *testing.T, text string) {
		seconds, err := units.ParseDuration(text)
		if err != nil {
			return
		}
		if again, err := units.ParseDuration(units.Duration(seconds)); err != nil || again != seconds {
			t.Errorf("%q is %d, and then %d, %v", text, seconds, again, err)
		}
	})
}
