package scenarios

import (
	"encoding/binary"
	"math/rand/v2"
)

// A random is a stream of numbers that is the same on every machine. It uses only ChaCha8
// and IEEE arithmetic, and no logarithm, whose last bit varies by processor.
// Products are converted explicitly, which forbids fusing them with a sum.
type random struct{ source *rand.ChaCha8 }

// Each choice has its own stream, so that a change to the mix moves no arrival.
const (
	arrivalStream = iota + 1
	shapeStream
	userStream
	runtimeStream
)

func newRandom(seed, stream uint64) random {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	binary.LittleEndian.PutUint64(key[8:], stream)
	return random{rand.NewChaCha8(key)}
}

func (r random) uniform() float64 { return float64(r.source.Uint64()>>11) / (1 << 53) }

func (r random) below(n int64) int64 { return int64(r.source.Uint64() % uint64(n)) }

// exponential is von Neumann's method: a uniform fraction is accepted if the
// falling run that it starts has odd length, and each rejection adds one.
func (r random) exponential(mean float64) float64 {
	for rejections := 0.0; ; rejections++ {
		fraction := r.uniform()
		odd := true
		for last, next := fraction, r.uniform(); next < last; last, next = next, r.uniform() {
			odd = !odd
		}
		if odd {
			return float64(mean * (rejections + fraction))
		}
	}
}
