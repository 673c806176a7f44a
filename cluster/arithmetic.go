package cluster

import "math/bits"

// times and plus take amounts of 0 or more. They stop at MaxTotal, which is more than any cluster has.
func times(amount, n int64) int64 {
	high, low := bits.Mul64(uint64(amount), uint64(n))
	if high != 0 || low > MaxTotal {
		return MaxTotal
	}
	return int64(low)
}

func plus(a, b int64) int64 { return int64(min(uint64(a)+uint64(b), MaxTotal)) }

// Later adds a length of time to a time, stopping at Forever.
func Later(time, length int64) int64 {
	if length >= Forever {
		return Forever
	}
	return min(time+length, Forever)
}
