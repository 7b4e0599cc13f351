// Ledger is a program to debug: goroutines on several threads add to a total while the collector runs, and each
// round leaves a trace on the host.
//
//	ledger JOURNAL [ROUNDS]
//	ledger spin
//	ledger wait
package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"sync"
	"time"
)

var (
	total   int64
	opening [8]byte
	lock    sync.Mutex
	litter  [][]byte
)

//go:noinline
func deposit(amount int64) {
	total += amount // the deposit
}

// Its frames are large, so that the stack moves under it.
//
//go:noinline
func descend(depth int) int {
	var ballast [64]int
	ballast[depth%64] = depth
	if depth == 0 {
		return 0
	}
	return descend(depth-1) + ballast[depth%64]
}

//go:noinline
func audit() {
	fmt.Println("total", total, descend(100))
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func round(journal *os.File, number int) {
	var group sync.WaitGroup
	for worker := range 4 {
		group.Go(func() {
			for range 5 {
				lock.Lock()
				deposit(int64(worker + 1))
				litter = append(litter[:len(litter)%16], make([]byte, 20000))
				lock.Unlock()
				time.Sleep(time.Millisecond)
			}
		})
	}
	runtime.GC()
	group.Wait()
	_, err := fmt.Fprintln(journal, "round", number)
	check(err)
}

func main() {
	switch os.Args[1] {
	case "spin":
		fmt.Println("spinning")
		for {
		}
	case "wait":
		fmt.Println("waiting")
		_, err := os.Stdin.Read(opening[:])
		check(err)
	}
	rounds := 3
	if len(os.Args) > 2 {
		rounds, _ = strconv.Atoi(os.Args[2])
	}
	journal, err := os.OpenFile(os.Args[1], os.O_RDWR|os.O_APPEND, 0)
	check(err)
	_, err = journal.Read(opening[:])
	check(err)
	for number := range rounds {
		round(journal, number)
	}
	check(exec.Command("sh", "-c", `echo child >> "$0"`, os.Args[1]).Run())
	check(journal.Close())
	audit()
	fmt.Printf("opening %q\n", opening)
}
