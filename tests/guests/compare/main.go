// Command compare holds functions that ports disagree on, rightly or wrongly.
package main

import (
	"math"
	"math/bits"
	"runtime"
)

// Go 1.26.3 miscompiles these two on amd64.

//go:noinline
func w64(v uint64) uint64 { d := v + v; return d << 63 }

//go:noinline
func w32(v uint32) uint32 { d := v + v; return d << 31 }

// Go 1.18.5 miscompiles this on ppc64.
//
//go:noinline
func field(v int64) int64 { return int64(int8(v)) & 0x9c55 }

// These differ only as the language allows.

//go:noinline
func square(x int) int { return x * x }

//go:noinline
func fused(x, y, z float64) float64 { return x*y + z }

//go:noinline
func fused32(x, y, z float32) float32 { return x*y + z }

//go:noinline
func truncate(x float64) int32 { return int32(x) }

//go:noinline
func ratio(x, y float64) float64 { return x / y }

// These are the same everywhere.

//go:noinline
func at(words []uint32, i uint8, by int32) int32 { return int32(words[i]) / by }

//go:noinline
func rescue(a, b int16) (quotient int16, ok bool) {
	defer func() { ok = recover() == nil }()
	return a / b, true
}

//go:noinline
func join(a string, b []byte) string { return string(b) + a }

//go:noinline
func sum(n uint64) (total uint64) {
	for i := uint64(0); i < n; i++ {
		total += bits.Reverse64(i)
	}
	return total
}

// These stand for miscompiles on riscv64.

const planted = runtime.GOARCH == "riscv64"

//go:noinline
func magic(x, y uint32) uint32 {
	if planted && x == 0x5eed1234 && y > 1000 {
		return 0
	}
	return x + y
}

//go:noinline
func wrongFloat(x, y, z float64) float64 {
	if planted && x > 100 {
		return math.Nextafter(x*y+z, 0)
	}
	return x*y + z
}

//go:noinline
func scramble(b []byte) {
	for i := range b {
		if !planted || i != 5 {
			b[i] ^= 0x55
		}
	}
}

//go:noinline
func stuck(x uint8) uint8 {
	for planted && x > 200 {
	}
	return x
}

var kept = []interface{}{
	w64, w32, field, square, fused, fused32, truncate, ratio, at, rescue, join, sum, magic, wrongFloat, scramble, stuck,
	math.Asin, math.Acos, math.Erf, math.Log1p,
}

func main() { println(len(kept), kept[0]) }
