package scenarios

import (
	"encoding/binary"
	"math/rand/v2"
)

// dice give the same numbers on every machine: they use only ChaCha8
// and IEEE arithmetic, and no logarithm, whose last bit varies by processor.
// Products are converted explicitly, which forbids fusing them with a sum.
type dice struct{ source *rand.ChaCha8 }

// Each choice has its own stream, so that a change to the mix moves no arrival.
const (
	arrivalStream = iota + 1
	shapeStream
	userStream
	runtimeStream
)

func newDice(seed, stream uint64) dice {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	binary.LittleEndian.PutUint64(key[8:], stream)
	return dice{rand.NewChaCha8(key)}
}

func (d dice) uniform() float64 { return float64(d.source.Uint64()>>11) / (1 << 53) }

func (d dice) below(n int64) int64 { return int64(d.source.Uint64() % uint64(n)) }

// exponential is von Neumann's method: a uniform fraction is accepted if the
// falling run that it starts has odd length, and each rejection adds one.
func (d dice) exponential(mean float64) float64 {
	for rejections := 0.0; ; rejections++ {
		fraction := d.uniform()
		odd := true
		for last, next := fraction, d.uniform(); next < last; last, next = next, d.uniform() {
			odd = !odd
		}
		if odd {
			return float64(mean * (rejections + fraction))
		}
	}
}
