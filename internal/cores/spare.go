package cores

import (
	"os"
	"runtime"
	"sync"
)

// A launcher that binds a rank to one CPU leaves Go one thread, and a goroutine that makes
// progress then waits 10 ms behind one that computes. A spare thread mends that. But Go wakes
// it whenever one goroutine wakes another, and the two threads then hold each other up.

var spare struct {
	sync.Mutex
	threads int // what this package last set GOMAXPROCS to, or zero
}

// AddSpare raises GOMAXPROCS to 2 in a process with one CPU, unless its user has set that.
func AddSpare() {
	spare.Lock()
	defer spare.Unlock()
	if runtime.NumCPU() == 1 && runtime.GOMAXPROCS(0) == 1 && os.Getenv("GOMAXPROCS") == "" {
		spare.threads = 2
		runtime.GOMAXPROCS(spare.threads)
	}
}

// ShelveSpare undoes [AddSpare] until [RestoreSpare]. Neither does anything once the
// program has changed GOMAXPROCS itself.
func ShelveSpare() { setThreads(1) }

// RestoreSpare undoes [ShelveSpare].
func RestoreSpare() { setThreads(2) }

func setThreads(n int) {
	spare.Lock()
	defer spare.Unlock()
	switch spare.threads {
	case 0, n:
	case runtime.GOMAXPROCS(0):
		spare.threads = n
		runtime.GOMAXPROCS(n)
	default:
		spare.threads = 0
	}
}
