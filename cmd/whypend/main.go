// Command whypend says why a batch job waits. It loads a cluster, runs a real
// allocator on it, and shows what the allocator did.
//
// With WHYPEND_CPUPROFILE=FILE in its environment it writes a CPU profile.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/pprof"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/whypend/whypend/repl"
)

func main() { os.Exit(run()) }

func run() int {
	if path := os.Getenv("WHYPEND_CPUPROFILE"); path != "" {
		file, err := os.Create(path)
		if err == nil {
			err = pprof.StartCPUProfile(file)
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, "error: WHYPEND_CPUPROFILE:", err)
			return 2
		}
		defer pprof.StopCPUProfile()
	}
	// Go collects whenever the heap has doubled, which is ten times while a large capture loads.
	// This block counts as heap, and so puts the first collection off. It is never written, and takes no real memory.
	ballast := make([]byte, 24<<20)
	defer runtime.KeepAlive(ballast)

	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGUSR2)
	if !underNohup() {
		signal.Notify(signals, syscall.SIGHUP)
	}
	// A quick command ends by itself, whether or not its output is wanted.
	time.AfterFunc(time.Second, func() { watchOutput(signals) })
	return repl.Main(os.Args[1:], signals)
}

// underNohup reports whether the user has asked for a run into a file to outlive the terminal.
func underNohup() bool {
	output, err := os.Stdout.Stat()
	return signal.Ignored(syscall.SIGHUP) && err == nil && output.Mode().IsRegular()
}

// watchOutput sends SIGPIPE once nobody can read standard output any more. A
// command that hangs writes nothing, and so would never find that out.
func watchOutput(signals chan<- os.Signal) {
	output := []unix.PollFd{{Fd: int32(syscall.Stdout)}}
	for {
		if _, err := unix.Poll(output, -1); !errors.Is(err, unix.EINTR) {
			break
		}
	}
	if output[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0 {
		signals <- syscall.SIGPIPE
	}
}
