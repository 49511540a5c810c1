package cores

import (
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// A process that gets at most one core has use for one thread, but with no more than that a
// goroutine that makes progress waits 10 ms behind one that computes. Spare threads mend that.
// But Go wakes one whenever a goroutine wakes another, and the threads then hold each other up.

var spare struct {
	sync.Mutex
	all     int          // GOMAXPROCS while none is shelved
	threads atomic.Int32 // what this package expects GOMAXPROCS to be, or zero if it keeps out
	shelved atomic.Bool
}

// AddSpare raises GOMAXPROCS to 2 in a process with one CPU, unless its user has set that.
func AddSpare() {
	if runtime.NumCPU() == 1 {
		takeCharge(2)
	}
}

// CountSpares has all threads but one count as spare, in a process that shares its CPUs
// with more processes than they can serve, unless its user has set GOMAXPROCS.
func CountSpares() {
	if runtime.NumCPU() > 1 {
		takeCharge(runtime.NumCPU())
	}
}

func takeCharge(threads int) {
	spare.Lock()
	defer spare.Unlock()
	if runtime.GOMAXPROCS(0) == runtime.NumCPU() && os.Getenv("GOMAXPROCS") == "" {
		spare.all = threads
		setThreads(threads)
	}
}

// ShelveSpare lowers GOMAXPROCS to 1 if there are spare threads, or with false raises it again.
// That takes effect a little later, since it has to wait for any garbage collection to end. It
// stops for good on finding that the program has given GOMAXPROCS another value.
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
		setThreads(spare.all)
	}
}

func setThreads(n int) {
	spare.threads.Store(int32(n))
	if n == runtime.GOMAXPROCS(0) { // Even that would end Go's own updates.
		return
	}
	runtime.GOMAXPROCS(n)
}

// Appetite follows how much of a core the process gets. The zero value is ready.
type Appetite struct {
	at   time.Time
	used time.Duration
}

// WantsMore reports whether a process with spare threads and CPUs for them has had nearly a
// whole core since the last call. The others then leave room, which those threads might use.
func (a *Appetite) WantsMore() bool {
	var clock unix.Timespec
	if runtime.NumCPU() == 1 || spare.threads.Load() == 0 || unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &clock) != nil {
		return false
	}
	before := *a
	a.at, a.used = time.Now(), time.Duration(clock.Nano())
	return a.used-before.used > a.at.Sub(before.at)/4*3
}
