package btl

import (
	"context"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/internal/order"
)

// pace holds how this rank spends its time while it waits.
type pace struct {
	spin        time.Duration // polling in vain, before a sleep
	idler       idler
	alone       bool          // no other rank may run on this one's cores
	shyUntil    time.Duration // yields have been slow: until then, sleep instead
	creditBatch int
}

// idler is what the driver does between polls that found nothing.
type idler uint8

const (
	idleSpin    idler = iota // each rank has a core
	idleYield                // let the kernel run another rank
	idleGosched              // other ranks are goroutines of this process
)

const (
	// glanceEvery is how many polls go to one look at the clock and the context.
	glanceEvery = 64
	// expectPolls take about a microsecond.
	expectPolls = 40
	// politeAfter is when a rank that should have a core to itself starts to
	// yield anyway: its peer may have been put on the same one.
	politeAfter = 20 * time.Microsecond
	// A yield that takes longer than slowYield went to a process that does not
	// yield back. A sleeper is woken ahead of such a process, so for shyFor the
	// rank sleeps instead.
	slowYield = time.Millisecond
	shyFor    = 50 * time.Millisecond
)

var epoch = time.Now()

func now() time.Duration { return time.Since(epoch) }

// outcome is why a goroutine stopped driving, if not for its own event.
type outcome uint8

const (
	exhausted outcome = iota // nothing came for a while
	displaced                // a goroutine that it woke should run
	crowded                  // another is the driver
)

// drive polls until the event happens or there is reason to stop. An impatient
// driver, just woken by what may be nothing, stops at the first empty poll.
func (e *Endpoint) drive(ctx context.Context, ev *Event, patient bool) outcome {
	e.driving, e.goal, e.woke = true, ev, false
	result := exhausted
	var idleSince time.Duration
	for polls := uint(1); ; polls++ {
		var events int
		if e.passes%seldomEvery == 0 || !e.polled.Load() || !patient || e.pace.idler != idleSpin {
			events = e.sweep()
			e.notePolled()
		} else {
			events = e.pass()
		}
		if ev.set {
			break
		}
		if events > 0 {
			idleSince, patient = 0, true
			if e.woke {
				result = displaced
				break
			}
		} else if patient {
			order.Pause()
		} else {
			break
		}
		if e.wanted.Load() != 0 {
			e.letIn()
			if ev.set || e.closed {
				break
			}
		}
		if polls%glanceEvery == 0 && (e.closed || ctx.Err() != nil) {
			break
		}
		if events == 0 && (polls%glanceEvery == 0 || e.pace.idler != idleSpin) && !e.rest(&idleSince) {
			break
		}
	}
	e.driving, e.goal = false, nil
	return result
}

// rest passes a moment between polls, and reports whether to poll on.
func (e *Endpoint) rest(idleSince *time.Duration) bool {
	t := now()
	if *idleSince == 0 {
		*idleSince = t
	}
	idle := t - *idleSince
	switch {
	case idle >= e.pace.spin:
		return false
	case e.pace.idler == idleGosched:
		e.letIn()
	case e.pace.idler == idleSpin && (e.pace.alone || idle < politeAfter):
	case t < e.pace.shyUntil:
		return false
	default:
		_, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) // It cannot fail.
		if after := now(); after-t > slowYield {
			e.pace.shyUntil = after + shyFor
		}
	}
	return true
}

// Crowded reports whether this host has more ranks than cores for them. To spin
// outside [Endpoint.Wait] then only delays the rank that is waited for.
func (e *Endpoint) Crowded() bool { return e.pace.idler != idleSpin }
