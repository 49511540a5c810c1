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
	threads int // what this package last set GOMAXPROCS to, or zero

	added, shelved atomic.Bool
}

// AddSpare raises GOMAXPROCS to 2 in a process with one CPU, unless its user has set that.
func AddSpare() {
	spare.Lock()
	defer spare.Unlock()
	if runtime.NumCPU() == 1 && runtime.GOMAXPROCS(0) == 1 && os.Getenv("GOMAXPROCS") == "" {
		spare.threads = 2
		spare.added.Store(true)
		runtime.GOMAXPROCS(spare.threads)
	}
}

// ShelveSpare undoes [AddSpare], or with false does it again. That takes effect a little
// later, since it has to wait for any garbage collection to end. It stops for good on finding
// that the program has given GOMAXPROCS another value.
func ShelveSpare(shelve bool) {
	if spare.added.Load() && spare.shelved.Swap(shelve) != shelve {
		go setThreads()
	}
}

func setThreads() {
	spare.Lock()
	defer spare.Unlock()
	if runtime.GOMAXPROCS(0) != spare.threads {
		spare.threads = 0
		spare.added.Store(false)
		return
	}
	if spare.threads = 2; spare.shelved.Load() {
		spare.threads = 1
	}
	runtime.GOMAXPROCS(spare.threads)
}
