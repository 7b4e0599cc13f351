// Command check has functions for the tests of `isasim check`.
package main

import (
	"crypto/aes"
	"crypto/cipher"
)

// seal needs len(src)+12 bytes. Go 1.26.3's assembly writes up to 3 more (golang/go#80288).
func seal(dst, src []byte) {
	block, _ := aes.NewCipher(make([]byte, 16))
	gcm, _ := cipher.NewGCMWithTagSize(block, 12)
	gcm.Seal(dst[:0], make([]byte, 12), src, nil)
}

func moveArray(to, from *[9]uintptr) { *to = *from }

func moveWords(to, from []uint64) { copy(to, from) }

func clearArray(p *[37]byte) { *p = [37]byte{} }

// deep grows the stack and lets the collector move it.
func deep(p []byte) int {
	var pad [512]int
	if len(p) == 0 {
		return pad[0]
	}
	pad[len(p)%512] = len(append([]byte(nil), p...))
	return deep(p[1:]) + pad[len(p)%512]
}

func third(p []byte) byte { return p[2] }

func main() {}
