// Waits for a pipe, so that the runtime's poller has an event to read.
package main

import (
	"os"
	"time"
)

func main() {
	r, w, err := os.Pipe()
	if err != nil {
		panic(err)
	}
	time.AfterFunc(time.Millisecond, func() { w.Close() })
	r.Read(make([]byte, 1))
}
