// Command index shows a fault of Go 1.26 on POWER: after a search for a short string, one for a long string matches
// where it should not. The right output is -1 -1.
package main

import "strings"

func main() {
	haystack := strings.Repeat("a", 100)
	needle := strings.Repeat("a", 20) + "b" + strings.Repeat("a", 11)
	short := strings.Index(haystack[:10], "hello")
	println(short, strings.Index(haystack, needle))
}
