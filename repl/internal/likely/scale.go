package likely

import "math"

const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour

	// Waits are compared as log(wait + slack), so that one minute against five is no great miss.
	slack = 10 * minute
	// Longest is the longest wait that is told apart from longer ones.
	Longest = 30 * day

	// A logarithm here is a float32's exponent and the top stepBits of its fraction.
	stepBits    = 4
	perDoubling = 1 << stepBits
	dropped     = 23 - stepBits
)

// logarithm is read off the bits of a float, which is quick and the same on every machine.
func logarithm(n int64) int { return int(math.Float32bits(float32(n)) >> dropped) }

// step puts a length of time on the scale of the forest and of the plays.
func step(seconds int64) uint8 {
	return uint8(logarithm(min(max(seconds, 0), Longest)+slack) - logarithm(slack))
}

// seconds is the shortest time on a step.
func seconds(step int) int64 {
	return max(0, int64(math.Float32frombits(uint32(step+logarithm(slack))<<dropped))-slack)
}

// countStep puts a count, up to about 60,000, on the forest's scale.
func countStep(n int64) uint8 { return uint8(min(logarithm(max(n, 0)+1)-logarithm(1), math.MaxUint8)) }
