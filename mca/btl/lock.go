package btl

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gomca/gomca/internal/order"
)

// lock costs one atomic operation where a sync.Mutex costs two, by waking nobody
// when it is released. Contenders line up on a mutex, and the first polls.
type lock struct {
	held   atomic.Uint32
	wanted atomic.Int32 // goroutines in the line, whom a long holder must let in
	line   sync.Mutex
}

// The first in line spins, then lets other goroutines run, and at last sleeps:
// the holder may be copying, or its thread descheduled.
const (
	lockSpins  = 200
	lockYields = lockSpins + 200
	lockNap    = 50 * time.Microsecond
)

func (l *lock) queue() {
	l.wanted.Add(1)
	l.line.Lock()
	for try := 0; l.held.Load() != 0 || !l.held.CompareAndSwap(0, 1); try++ {
		if try > lockYields {
			time.Sleep(lockNap)
		} else if try > lockSpins {
			runtime.Gosched()
		}
	}
	l.line.Unlock()
	l.wanted.Add(-1)
}

func (l *lock) release() { order.Release32(&l.held, 0) }

// letIn lends the lock to those in line, and to other goroutines of this thread.
func (l *lock) letIn() {
	l.release()
	if l.wanted.Load() == 0 {
		runtime.Gosched()
	}
	l.queue()
}

// Lock takes the endpoint's lock, which a polling goroutine yields promptly.
func (e *Endpoint) Lock() {
	if !e.held.CompareAndSwap(0, 1) {
		e.queue()
	}
}

// Unlock releases the lock.
func (e *Endpoint) Unlock() {
	if e.asleep {
		e.rearm()
	}
	e.lock.release()
}
