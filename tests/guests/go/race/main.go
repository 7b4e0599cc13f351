// Two goroutines add to a counter without a lock, so a switch between the load and the store loses a count.
package main

import (
	"os"
	"sync"
)

var counter int

//go:noinline
func add() { counter++ }

func main() {
	const each = 300
	var done sync.WaitGroup
	for i := 0; i < 2; i++ {
		done.Add(1)
		go func() {
			defer done.Done()
			for j := 0; j < each; j++ {
				add()
			}
		}()
	}
	done.Wait()
	if counter != 2*each {
		println("counted", counter)
		os.Exit(3)
	}
}
