// Command calls has functions for the tests of `isasim call`.
package main

import (
	"bytes"
	"os"
	"runtime"
)

//go:noinline
func mix(a int8, b uint16, c int64, d float32, e bool, f float64) (int64, float64, bool) {
	return int64(a) + int64(b) + c, float64(d) * f, !e
}

// spill has more arguments than any port has registers for them.
//
//go:noinline
func spill(a, b, c, d, e, f []byte, g string, h uint8) int {
	return len(a) + 10*len(b) + 100*len(c) + 1000*len(d) + 10000*len(e) + 100000*len(f) + 1000000*len(g) + int(h)*10000000
}

//go:noinline
func deep(n int) int {
	var pad [64]int
	pad[n%64] = n
	if n == 0 {
		runtime.GC()
		return 0
	}
	return deep(n-1) + pad[n%64]
}

//go:noinline
func relay(n int) int {
	results := make(chan []int)
	go func() { results <- make([]int, n) }()
	return len(<-results)
}

//go:noinline
func at(b []byte, i int) byte { return b[i] }

//go:noinline
func follow(p *int) int { return *p }

//go:noinline
func create(path string) bool { return os.WriteFile(path, nil, 0o666) == nil }

func main() {
	b := []byte(os.Args[0])
	println(mix(1, 2, 3, 4, true, 5))
	println(spill(b, b, b, b, b, b, "", 1), deep(1), relay(1), at(b, 0), follow(new(int)))
	println(bytes.IndexByte(b, 'x'), bytes.Compare(b, b[1:]), len(os.Args) > 9 && create(""))
}
