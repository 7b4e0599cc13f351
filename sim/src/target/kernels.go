// Command kernels links in the runtime's and internal/bytealg's kernels.
package main

import (
	"bytes"
	"os"
	"strings"
)

func main() {
	s, t := os.Args[0], os.Getenv("PATH")
	a, b := []byte(s), []byte(t)
	println(bytes.Compare(a, b), bytes.Equal(a, b), bytes.IndexByte(a, 1), bytes.Count(a, b), bytes.Index(a, b))
	println(s < t, strings.IndexByte(s, 1), strings.Count(s, t), strings.Index(s, t))
}
