package btl

import (
	"context"
	"runtime"
	"syscall"
	"time"

	"github.com/gomca/gomca/internal/contest"
	"github.com/gomca/gomca/internal/cores"
	"github.com/gomca/gomca/internal/order"
)

// pace holds how this rank spends its time while it waits.
type pace struct {
	spin        time.Duration // polling in vain, before a sleep
	idler       idler
	full        bool          // there is no second core for each rank
	slowYield   time.Duration // a yield this long went to a process that does not yield back
	shyUntil    time.Duration // yields have been slow: until then, sleep instead
	shyFor      time.Duration // how long that was last
	onProbation int           // quick yields to go until the latest slow one is forgotten
	yields      uint
	sharing     int // yields in a row that went to another who polls
	creditBatch int
	seating     seating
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
	// stepAsideEvery is how many go to one turn for goroutines that have been woken
	// and have not run.
	stepAsideEvery = 4
	// expectPolls take about a microsecond.
	expectPolls = 40
	// politeAfter is when a rank that should have a core to itself starts to
	// yield anyway: its peer, or another thread of its own, may wait for that core.
	politeAfter = 20 * time.Microsecond
	// A yield is slow if it takes a millisecond, and a turn for each rank on the core.
	turn = 100 * time.Microsecond
	// A sleeper is woken ahead of a busy process, so a rank whose yields are slow
	// sleeps instead, and for longer each time. One slow yield among probation quick
	// ones means nothing, and must not start the ranks on the slower way.
	probation  = 32
	longestShy = 200 * time.Millisecond
	// timeEvery is how many yields go to one that is timed, while none is slow.
	timeEvery = 8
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
		if e.woken > woken || e.woken > 0 && polls%stepAsideEvery == 0 && events == 0 {
			result = displaced
			break
		}
		if events == 0 && !patient {
			break
		}
		if events > 0 {
			idleSince, patient = 0, true
		} else {
			order.Pause()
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
	if e.Yields() && e.pace.spin > 0 && e.pace.yieldUntimed() {
		return true
	}
	t := contest.Now()
	if *idleSince == 0 {
		*idleSince = t
	}
	idle := t - *idleSince
	switch {
	case idle >= e.pace.spin:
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

// yield lets the kernel run another process, unless that has been slow of late.
func (p *pace) yield(t time.Duration) bool {
	if t < p.shyUntil {
		return false
	}
	schedYield()
	ended := contest.Now()
	p.noteYield(t, ended)
	if p.idler == idleSpin && p.shouldMove(ended-t) {
		cores.Leave()
	}
	return true
}

// yieldUntimed is yield for most of the time in which all are quick. A rank that gets
// its core back finds the caches cold, and the clock dear.
func (p *pace) yieldUntimed() bool {
	if p.yields++; p.onProbation > 0 || p.yields%timeEvery == 0 {
		return false
	}
	if p.yields%locateEvery == 1 {
		p.seating.locate()
	}
	schedYield()
	return true
}

func schedYield() { _, _, _ = syscall.RawSyscall6(syscall.SYS_SCHED_YIELD, 0, 0, 0, 0, 0, 0) } // It cannot fail.

func (p *pace) noteYield(began, ended time.Duration) {
	switch took := ended - began; {
	case took <= p.slowYield:
		p.onProbation = max(p.onProbation-1, 0)
	case p.onProbation == 0:
		p.onProbation, p.shyFor = probation, 0
	default:
		p.onProbation, p.shyFor = probation, min(max(4*p.shyFor, p.slowYield), longestShy)
		p.shyUntil = ended + p.shyFor
	}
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
	return e.pace.yieldUntimed() || e.pace.yield(contest.Now())
}

// Glance is [Endpoint.Poll] for a caller that may do so in a loop. If that finds nothing to
// do on a crowded host, it lets other ranks run. Locked; others may get the lock in the meantime.
func (e *Endpoint) Glance() {
	events := e.sweep()
	switch e.notePolled(); {
	case events > 0:
	case e.pace.idler == idleGosched:
		e.letIn()
	case e.pace.idler == idleYield && !e.pace.yieldUntimed():
		e.pace.yield(contest.Now())
	}
}

// Full reports whether the ranks leave too few cores for each to use a second one.
func (e *Endpoint) Full() bool { return e.pace.full }

// Crowded reports whether this host has more ranks than cores for them. To spin
// outside [Endpoint.Wait] then only delays the rank that is waited for.
func (e *Endpoint) Crowded() bool { return e.pace.idler != idleSpin }
