// Command preempt collects garbage while a goroutine spins in a loop with no calls, which only a signal can stop.
// It prints what differs from run to run on real hardware: the clock, random numbers, addresses and the schedule.
package main

import (
	"fmt"
	"math/rand"
	"os"
	"runtime"
	"time"
)

var spins uint64

func main() {
	go func() {
		for {
			spins++
		}
	}()
	runtime.Gosched()
	runtime.GC()
	time.Sleep(time.Millisecond)
	fmt.Printf("collected: spins %d, time %d, random %x, heap at %p, pid %d\n",
		spins, time.Now().UnixNano(), rand.Int(), new(int), os.Getpid())
}
