// Command preempt collects garbage while a goroutine spins in a loop with no calls, which only a signal can stop.
// It prints what differs from run to run on real hardware: the clock, random numbers and addresses.
package main

import (
	"fmt"
	"math/rand"
	"os"
	"runtime"
	"time"
)

func main() {
	go func() {
		for {
		}
	}()
	runtime.Gosched()
	runtime.GC()
	time.Sleep(time.Millisecond)
	fmt.Printf("collected: time %d, random %x, heap at %p, pid %d\n",
		time.Now().UnixNano(), rand.Int(), new(int), os.Getpid())
}
