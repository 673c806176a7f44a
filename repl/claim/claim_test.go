package claim

import (
	"strings"
	"testing"

	"github.com/whypend/whypend/render"
)

type share struct {
	Name  string `json:"name"`
	Slots int    `json:"slots"`
}

type sample struct {
	State  string   `json:"state"`
	Start  *int64   `json:"start"`
	End    *int64   `json:"end"`
	Waited int64    `json:"waited"`
	Mem    int64    `json:"mem"`
	Placed bool     `json:"placed"`
	Hosts  []share  `json:"hosts"`
	Also   []string `json:"also"`
	Spare  *share   `json:"spare"`
	None   []share  `json:"none,omitempty"`
}

func (sample) Text(*render.Printer) {}

func check(claim string) (Answer, error) {
	view := sample{State: "running", Start: new(int64(1800)), Waited: 3600, Mem: 30 << 20, Hosts: []share{{"n1", 8}, {"n2", 4}}}
	return Check(Clock{}, "job 1", view, []string{claim})
}

func TestClaims(t *testing.T) {
	for claim, want := range map[string]bool{
		"state=running": true, "state==running": true, "state=pending": false, "state!=pending": true, "state!=running": false,
		"start=1800": true, "start=30m": true, "start=+30m": true, "start<1h": true, "start>30m": false, "start>=30m": true, "start<=29m": false,
		"waited<30m": false, "waited=1h": true, "state!=suspended": true,
		"mem=30m": true, "mem>1G": false, "placed=false": true,
		"end=null": true, "end!=null": false, "end=0": false, "end<1h": false, "end>0": false, "start=null": false,
		"hosts=n1,n2": true, "hosts=n[1-2]": true, "hosts=n1": false, "hosts!=n1": true, "hosts.slots=8,4": true, "also=": true, "also=limit": false,
		"hosts.length=2": true, "hosts.1.slots=4": true, "hosts.0=n1": true, "hosts.7.name=null": true,
		"hosts.any=n2": true, "hosts.any.slots>8": false, "hosts.all.slots>3": true, "hosts.all.slots>4": false, "spare.name=null": true,
	} {
		t.Run(claim, func(t *testing.T) {
			if answer, err := check(claim); err != nil || answer.Holds != want {
				t.Errorf("got %+v, %v; want it to be %t", answer, err, want)
			}
		})
	}
}

func TestMalformedClaims(t *testing.T) {
	for _, tc := range []struct{ name, claim, want string }{
		{"a misspelt key", "sate=running", `did you mean "state"`},
		{"a misspelt key that differs", "sate!=running", `did you mean "state"`},
		{"under a null field", "spare.nme=null", `did you mean "name"`},
		{"in an empty list", "none.all.slot=1", `did you mean "slots"`},
		{"a misspelt value that would pass", "state!=runnin", `did you mean "running"`},
		{"a field of a number", "mem.max=1", "has no fields"},
		{"no operator", "state", "expected a claim"},
		{"an order of words", "state<running", "one number"},
		{"an order of lists", "hosts.slots<9", "one number"},
		{"a word for a number", "mem!=lots", "expected a whole number"},
		{"a word for a truth", "placed!=yes", "true, false"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if _, err := check(tc.claim); err == nil || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("the error is %v; want one with %q", err, tc.want)
			}
		})
	}
}

func TestAFalseClaimIsAnsweredInItsOwnTerms(t *testing.T) {
	for claim, want := range map[string]string{"start=1h": "30m", "start=60": "1800", "mem=1G": "30M", "hosts=n3": "n1,n2", "end=1h": "null"} {
		if answer, err := check(claim); err != nil || answer.Claims[0].Found != want {
			t.Errorf("%s: got %+v, %v; want it to find %s", claim, answer, err, want)
		}
	}
}

func FuzzClaim(f *testing.F) {
	for _, seed := range []string{"state=running", "hosts.any.slots=4", "start=+1h", "hosts=n[1-2]", "spare.name=null"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, claim string) {
		answer, err := check(claim)
		key, value, _ := strings.Cut(claim, "=")
		if err != nil || strings.ContainsAny(key, "!<>") || strings.HasPrefix(value, "=") || strings.Contains(key, "any") || strings.Contains(key, "all") {
			return
		}
		if opposite, err := check(key + "!=" + value); err == nil && opposite.Holds == answer.Holds {
			t.Errorf("%q and its opposite are both %t", claim, answer.Holds)
		}
	})
}
