package btl

import (
	"context"
	"runtime"
	"time"

	"github.com/gomca/gomca/internal/contest"
	"github.com/gomca/gomca/internal/order"
)

const (
	// glanceEvery is how many polls go to one look at the clock and the context.
	glanceEvery = 64
	// stepAsideEvery is how many go to one turn for goroutines that have been woken
	// and have not run.
	stepAsideEvery = 4
	// expectPolls take about a microsecond.
	expectPolls = 40
	// expectTurns are enough for most answers on a crowded host.
	expectTurns = 3
	// politeAfter is when a rank that should have a core to itself starts to
	// yield anyway: its peer, or another thread of its own, may wait for that core.
	politeAfter = 20 * time.Microsecond
	// leastYields in vain cost about as much as a sleep. On a crowded host a single one may
	// outlast the time for polling.
	leastYields = 32
)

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
	e.driving, e.goal = true, ev
	result, woken := exhausted, e.woken
	var idle lull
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
		if e.woken > woken || e.woken > 0 && polls%stepAsideEvery == 0 && events == 0 {
			result = displaced
			break
		}
		if events == 0 && !patient {
			break
		}
		if events > 0 {
			idle, patient = lull{}, true
		} else {
			order.Pause()
		}
		if e.wanted.Load() != 0 {
			e.letIn()
			if ev.set || e.closed {
				break
			}
		}
		if (polls%glanceEvery == 0 || e.Yields()) && (e.closed || ctx.Err() != nil) {
			break
		}
		if events == 0 && (polls%glanceEvery == 0 || e.pace.idler != idleSpin) && !e.rest(&idle) {
			break
		}
	}
	e.driving, e.goal = false, nil
	return result
}

// lull is a time in which polls find nothing.
type lull struct {
	since time.Duration
	rests int
}

// rest passes a moment between polls, and reports whether to poll on.
func (e *Endpoint) rest(l *lull) bool {
	l.rests++
	yields := e.Yields() && e.pace.spin > 0
	if yields && e.pace.yieldUntimed() {
		return true
	}
	t := contest.Now()
	if l.since == 0 {
		l.since = t
	}
	idle := t - l.since
	switch {
	case idle >= e.pace.spin && (!yields || l.rests > leastYields):
		return false
	case e.pace.idler == idleGosched:
		e.letIn()
	case e.pace.idler == idleSpin && idle < politeAfter:
	default:
		if runtime.GOMAXPROCS(0) == 1 { // No other thread can run the program's other goroutines.
			e.letIn()
			t = contest.Now()
		}
		return e.pace.yield(t)
	}
	return true
}

// Yields reports whether this rank is a process that shares its core with others.
func (e *Endpoint) Yields() bool { return e.pace.idler == idleYield }

// Yield lets another rank have this one's core, after a poll if that is asked for. It is
// the cheapest way to pass a moment on a crowded host. If it returns false it has not
// yielded, and [Endpoint.Wait] is the better way.
func (e *Endpoint) Yield(poll bool) bool {
	if !e.Yields() {
		return false
	}
	e.Lock()
	defer e.Unlock()
	if e.closed || e.wanted.Load() != 0 {
		return false
	}
	if poll {
		e.Poll()
	}
	return e.pace.giveWay()
}

// passTurn yields, unless a poll finds work or another goroutine has any. With one thread it
// leaves the timed yields to rest, which gives Go's scheduler a turn too.
func (e *Endpoint) passTurn() bool {
	return (e.pace.quick() || runtime.GOMAXPROCS(0) > 1) && e.woken == 0 && e.wanted.Load() == 0 && e.sweep() == 0 && e.pace.giveWay()
}

// Glance is [Endpoint.Poll] for a caller that may do so in a loop. If that finds nothing to
// do on a crowded host, it lets other ranks run. Locked; others may get the lock in the meantime.
func (e *Endpoint) Glance() {
	events := e.sweep()
	switch e.notePolled(); {
	case events > 0:
	case e.pace.idler == idleGosched:
		e.letIn()
	case e.pace.idler == idleYield:
		e.pace.giveWay()
	}
}

// Full reports whether the ranks leave too few cores for each to use a second one.
func (e *Endpoint) Full() bool { return e.pace.full }

// PerCore returns about how many ranks there are to each of this one's cores, and at least 1.
func (e *Endpoint) PerCore() int { return e.pace.mates + 1 }

// Crowded reports whether this host has more ranks than cores for them. To spin
// outside [Endpoint.Wait] then only delays the rank that is waited for.
func (e *Endpoint) Crowded() bool { return e.pace.idler != idleSpin }
