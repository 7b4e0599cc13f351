package main

import "bytes"

//go:noinline
func find(data []byte, name string, scale float64) (index int32, ok bool) {
	return int32(bytes.IndexByte(data, name[0])), scale > 0
}

func main() { println(find([]byte("ab"), "b", 1)) }
