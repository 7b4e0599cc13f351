// Compares records of nine bytes, so that their eight-byte keys lie at every alignment.
package main

type record struct {
	key [8]byte
	_   byte
}

var a, b [8]record

//go:noinline
func same(x, y *[8]record) bool { return *x == *y }

func main() { println(same(&a, &b)) }
