package btl

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gomca/gomca/internal/order"
)

// lock costs one atomic operation where a sync.Mutex costs two, because it is
// released with no fence. Contenders line up on a mutex. The first polls a little
// and then naps; a release that misses its falling asleep only costs it that nap.
type lock struct {
	held    atomic.Uint32
	napping atomic.Bool
	wanted  atomic.Int32 // goroutines in the line, whom a long holder must let in
	line    sync.Mutex
	freed   chan struct{}
	alarm   *time.Timer
}

const (
	lockSpins = 64
	lockNap   = time.Millisecond
)

func (l *lock) init() {
	l.freed, l.alarm = make(chan struct{}, 1), time.NewTimer(Forever)
	l.alarm.Stop()
}

func (l *lock) queue() {
	l.wanted.Add(1)
	l.line.Lock()
	for try := 0; l.held.Load() != 0 || !l.held.CompareAndSwap(0, 1); try++ {
		if try < lockSpins {
			order.Pause()
		} else {
			l.nap()
		}
	}
	l.line.Unlock()
	l.wanted.Add(-1)
}

func (l *lock) nap() {
	l.napping.Store(true)
	if l.held.Load() != 0 {
		l.alarm.Reset(lockNap)
		select {
		case <-l.freed:
		case <-l.alarm.C:
		}
		l.alarm.Stop()
	}
	l.napping.Store(false)
}

func (l *lock) release() {
	order.Release32(&l.held, 0)
	if l.napping.Load() {
		l.rouse()
	}
}

func (l *lock) rouse() {
	select {
	case l.freed <- struct{}{}:
	default:
	}
}

// letIn lends the lock to those in line, or else the thread to other goroutines.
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

// rarely calls f. The compiler counts such a call as short, and so still inlines the
// function that makes it.
func rarely(f func()) { f() }

// Unlock releases the lock.
func (e *Endpoint) Unlock() {
	if e.asleep {
		rarely(e.rearm)
	}
	e.release()
}
