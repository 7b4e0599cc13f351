// Command fault turns the machine's faults into Go panics, which takes a right signal frame both ways.
package main

import (
	"fmt"
	"os"
	"runtime/debug"
	"syscall"
	"unsafe"
)

var (
	nowhere *int
	zero    int
)

func try(action func()) {
	defer func() { fmt.Println(recover()) }()
	action()
}

// jump calls the machine code in a new page.
func jump(code []byte) {
	protection := syscall.PROT_READ | syscall.PROT_WRITE | syscall.PROT_EXEC
	page, _ := syscall.Mmap(-1, 0, 4096, protection, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	copy(page, code)
	entry := unsafe.SliceData(page)
	closure := &entry
	(*(*func())(unsafe.Pointer(&closure)))()
}

func main() {
	if len(os.Args) > 1 {
		var code []byte
		fmt.Sscanf(os.Args[1], "%x", &code)
		jump(code)
	}
	try(func() { *nowhere = 1 })
	try(func() { zero = 1 / zero })

	debug.SetPanicOnFault(true)
	page, _ := syscall.Mmap(-1, 0, 4096, syscall.PROT_READ, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	defer func() {
		address := recover().(interface{ Addr() uintptr }).Addr()
		fmt.Println("write to a read-only page at offset", address-uintptr(unsafe.Pointer(&page[0])))
	}()
	page[0] = 1
}
