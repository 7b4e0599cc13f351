// Command spawn starts itself, a script that names it, and a host program.
package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

func child(role string) {
	switch role {
	case "sleep":
		time.Sleep(time.Hour)
	case "script":
		fmt.Print(filepath.Base(os.Args[2]), " ", os.Args[3])
	default:
		input, _ := io.ReadAll(os.Stdin)
		fmt.Print(strings.ToUpper(string(input)), " on ", runtime.NumCPU(), " CPUs")
		os.Exit(3)
	}
}

func report(name string, command *exec.Cmd) {
	command.Stdin = strings.NewReader("input")
	output, err := command.Output()
	fmt.Printf("%s: %s: %v\n", name, output, err)
}

func main() {
	if len(os.Args) > 1 {
		child(os.Args[1])
		return
	}
	self, err := os.Executable()
	if err != nil {
		log.Fatal(err)
	}
	report("guest", exec.Command(self, "upper"))
	report("host", exec.Command("/bin/sh", "-c", "cat; exit 4"))
	if err := os.WriteFile("wrapper", []byte("#!/proc/self/exe script\n"), 0o755); err != nil {
		log.Fatal(err)
	}
	report("script", exec.Command("./wrapper", "argument"))
	fmt.Println("missing:", errors.Is(exec.Command("./missing").Run(), os.ErrNotExist))

	sleeper := exec.Command(self, "sleep")
	sleeper.Stdin = os.Stdin
	if err := sleeper.Start(); err != nil {
		log.Fatal(err)
	}
	sleeper.Process.Kill()
	fmt.Println("sleeper:", sleeper.Wait())
}
