package cores

import (
	"os"
	"runtime"
	"sync"
	"sync/atomic"
)

// A launcher that binds a rank to one CPU leaves Go one thread, and a goroutine that makes
// progress then waits 10 ms behind one that computes. A spare thread mends that. But Go wakes
// it whenever one goroutine wakes another, and the two threads then hold each other up.

var spare struct {
	sync.Mutex
	threads atomic.Int32 // what this package last set GOMAXPROCS to, or zero
	shelved atomic.Bool
}

// AddSpare raises GOMAXPROCS to 2 in a process with one CPU, unless its user has set that.
func AddSpare() {
	spare.Lock()
	defer spare.Unlock()
	if runtime.NumCPU() == 1 && runtime.GOMAXPROCS(0) == 1 && os.Getenv("GOMAXPROCS") == "" {
		setThreads(2)
	}
}

// ShelveSpare undoes [AddSpare], or with false does it again. That takes effect a little
// later, since it has to wait for any garbage collection to end. It stops for good on finding
// that the program has given GOMAXPROCS another value.
func ShelveSpare(shelve bool) {
	if spare.threads.Load() != 0 && spare.shelved.Swap(shelve) != shelve {
		go catchUp()
	}
}

func catchUp() {
	spare.Lock()
	defer spare.Unlock()
	switch {
	case runtime.GOMAXPROCS(0) != int(spare.threads.Load()):
		spare.threads.Store(0)
	case spare.shelved.Load():
		setThreads(1)
	default:
		setThreads(2)
	}
}

func setThreads(n int32) {
	spare.threads.Store(n)
	runtime.GOMAXPROCS(int(n))
}
