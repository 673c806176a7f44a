package forest

import (
	"math/rand/v2"
	"testing"
)

var deciles = [3]float64{0.1, 0.5, 0.9}

// twoKinds has outcomes that are even over 0 to 99 if the first input is low, and over 150 to 199 if not.
func twoKinds() []Case {
	random := rand.New(rand.NewPCG(1, 1))
	cases := make([]Case, 2000)
	for i := range cases {
		c := Case{Inputs: []uint8{uint8(random.IntN(2)), uint8(random.IntN(4)), 7}, Outcome: uint8(random.IntN(100))}
		if c.Inputs[0] == 1 {
			c.Outcome = 150 + c.Outcome/2
		}
		cases[i] = c
	}
	return cases
}

func expectNear(t *testing.T, got, want [3]uint8) {
	t.Helper()
	for i := range got {
		if max(got[i], want[i])-min(got[i], want[i]) > 7 {
			t.Fatalf("the quantiles are %v, want about %v", got, want)
		}
	}
}

func TestItFindsTheSpreadOfEachKind(t *testing.T) {
	f := Grow(twoKinds(), 0, 1)
	expectNear(t, f.Quantiles([]uint8{0, 2, 7}, deciles), [3]uint8{10, 50, 90})
	expectNear(t, f.Quantiles([]uint8{1, 2, 7}, deciles), [3]uint8{155, 175, 195})
}

func TestOpenCasesDoNotCountAsEnded(t *testing.T) {
	cases := twoKinds()
	for i := 0; i < len(cases); i += 2 {
		cases[i].Outcome, cases[i].Open = 0, true
	}
	expectNear(t, Grow(cases, 0, 1).Quantiles([]uint8{1, 2, 7}, deciles), [3]uint8{155, 175, 195})
}

func TestWithOnlyOpenCasesItGivesTheHighest(t *testing.T) {
	f := Grow([]Case{{[]uint8{1}, 255, true}, {[]uint8{2}, 9, true}}, 16, 1)
	if got := f.Quantiles([]uint8{0}, deciles); got != [3]uint8{255, 255, 255} {
		t.Errorf("the quantiles are %v", got)
	}
}

func TestTheSeedDecidesTheForest(t *testing.T) {
	grow := func(seed uint64) (sum int) {
		for i, n := range Grow(twoKinds(), 0, seed).nodes {
			sum += i * int(n.first+int32(n.cut))
		}
		return sum
	}
	if first, again, other := grow(1), grow(1), grow(2); first != again || first == other {
		t.Errorf("seeds 1, 1 and 2 give forests that sum to %d, %d and %d", first, again, other)
	}
}
