// Spends its time in one leaf, three times as much under one caller as under the other, while goroutines switch,
// stacks grow and the collector interrupts.
package main

import "runtime"

//go:noinline
func leaf(x int) int {
	for i := 0; i < 200; i++ {
		x = x*3 + i
	}
	return x
}

//go:noinline
func heavy(x int) int { return leaf(leaf(leaf(x))) + 1 }

//go:noinline
func light(x int) int { return leaf(x) + 1 }

//go:noinline
func fib(n int) int {
	if n < 2 {
		return n
	}
	return fib(n-1) + fib(n-2)
}

//go:noinline
func worker(step func(int) int, done chan int) {
	sum := fib(16)
	for i := 0; i < 100; i++ {
		sum += step(i)
		runtime.Gosched()
	}
	done <- sum
}

func main() {
	done := make(chan int)
	go worker(heavy, done)
	go worker(light, done)
	runtime.GC()
	<-done
	<-done
}
