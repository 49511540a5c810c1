package btl

import (
	"context"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/gomca/gomca/internal/cores"
)

// Waiting has three forms. One goroutine at a time, the driver, polls for all.
// One at a time, the sleeper, sleeps on the modules' descriptors. The rest park
// on a channel. Whoever leaves with neither a driver nor a sleeper behind wakes
// a parked goroutine to take over.
type waiting struct {
	parked     list[parker, *parker]
	idle       list[parker, *parker]
	conditions []condition
	woken      int         // waiters that have been woken, and have yet to run
	closing    bool        // Close waits for the modules to flush
	helper     chan func() // to a goroutine of Go that is idle, if there is one
	// handOvers counts the goroutines that have made way for another since the minder looked.
	handOvers atomic.Int64
}

// Event is something to wait for. The zero value has not happened. It must not
// be copied or reused while a goroutine waits for it.
type Event struct {
	set     bool
	parkers *parker
}

// IsSet reports whether the event has happened. Locked.
func (ev *Event) IsSet() bool { return ev.set }

// Reset makes the event one that has not happened. Locked.
func (ev *Event) Reset() { ev.set = false }

type parker struct {
	links[parker]
	wake   chan struct{}
	woken  bool
	aside  bool    // it is runnable, and not among the parked
	fellow *parker // the next that waits for the same event
}

// condition is an event that can only be polled for.
type condition struct {
	ready func() bool
	event *Event
}

// seldomEvery is how many passes go to one that polls the costly modules too.
const seldomEvery = 16

// Signal makes an event happen. Locked.
func (e *Endpoint) Signal(ev *Event) {
	ev.set = true
	if ev == e.goal {
		e.urgent = true
	}
	if ev.parkers != nil || e.asleep {
		e.wakeFor(ev)
	}
}

func (e *Endpoint) wakeFor(ev *Event) {
	for p := ev.parkers; p != nil; p = p.fellow {
		e.unpark(p)
	}
	if e.asleep && ev == e.sleepGoal {
		e.kick()
	}
}

// Wait makes progress until the event happens, ctx ends or the endpoint is
// closed. It polls briefly and then sleeps. Locked; others get the lock in the
// meantime.
func (e *Endpoint) Wait(ctx context.Context, ev *Event) error {
	if ev.set {
		return nil
	}
	return e.wait(ctx, ev)
}

func (e *Endpoint) wait(ctx context.Context, ev *Event) (err error) {
	for patient := true; !ev.set; {
		outcome := crowded
		if !e.driving {
			outcome = e.drive(ctx, ev, patient)
			if ev.set {
				break
			}
		}
		if err = ctx.Err(); err != nil {
			break
		}
		if e.closed {
			err = ErrClosed
			break
		}
		switch {
		case outcome == displaced:
			e.stepAside(ev)
		case outcome == crowded || e.asleep:
			e.park(ctx, ev)
			patient = true
		default:
			patient = !e.sleep(ctx, ev)
		}
	}
	if e.parked.head != nil {
		e.handOver()
	}
	return err
}

// WaitUntil is Wait for a condition that no handler signals, such as a flag in
// shared memory. Ready is called often, from any goroutine, with the endpoint
// locked. A peer that makes it true must then call [Peer.Nudge].
func (e *Endpoint) WaitUntil(ctx context.Context, ready func() bool) error {
	if ready() {
		return nil
	}
	ev := e.events.take()
	e.conditions = append(e.conditions, condition{ready, &ev.Event})
	e.chores = true
	err := e.wait(ctx, &ev.Event)
	e.conditions = slices.DeleteFunc(e.conditions, func(c condition) bool { return c.event == &ev.Event })
	ev.Reset()
	e.events.push(ev)
	return err
}

type pooledEvent struct {
	Event
	links[pooledEvent]
}

// Nudger is a link whose peer may sleep on a condition in shared memory.
type Nudger interface {
	// Nudge wakes the peer if it has armed its module.
	Nudge()
}

// Nudge wakes the peer if it sleeps, so that it looks at its conditions. The
// change that it should see must have been made with an atomic operation. The
// link must be one through memory. Locked.
func (p *Peer) Nudge() {
	if n, ok := p.link.(Nudger); ok {
		n.Nudge()
	}
}

// Poll makes what progress it can without waiting. Locked.
func (e *Endpoint) Poll() {
	e.sweep()
	e.notePolled()
}

// sweep is a pass over every module.
func (e *Endpoint) sweep() (events int) {
	for _, p := range e.seldom {
		events += p.Poll()
	}
	return events + e.pass()
}

// pass polls the modules that are cheap or alone, and does the chores.
func (e *Endpoint) pass() (events int) {
	e.passes++
	e.urgent = false
	for _, p := range e.every {
		events += p.Poll()
		if e.urgent {
			break
		}
	}
	if e.chores {
		events += e.doChores()
	}
	return events
}

func (e *Endpoint) doChores() (events int) {
	if len(e.busy) > 0 {
		events += e.advanceAll()
	}
	events += e.buryFailed()
	for _, c := range e.conditions {
		if !c.event.set && c.ready() {
			e.Signal(c.event)
			events++
		}
	}
	e.chores = len(e.busy)+len(e.failing)+len(e.conditions) > 0
	return events
}

func (e *Endpoint) notePolled() {
	if !e.polled.Load() {
		e.relieveMinder()
	}
}

// park blocks until the event happens, ctx ends, or a driver is needed.
func (e *Endpoint) park(ctx context.Context, ev *Event) {
	p := e.enlist(ev, false)
	e.parked.push(p)

	e.Unlock()
	received := true
	select {
	case <-p.wake:
	case <-ctx.Done():
		received = false
	}
	e.Lock()

	if !p.woken {
		e.parked.remove(p)
	} else if !received {
		<-p.wake
	}
	e.discharge(ev, p)
}

// stepAside lets other goroutines run. It does not park, since none of them may come to
// drive. If the event happens meanwhile this one counts as woken, and gets its turn.
func (e *Endpoint) stepAside(ev *Event) {
	p := e.enlist(ev, true)
	e.Unlock()
	runtime.Gosched()
	e.Lock()
	e.discharge(ev, p)
}

func (e *Endpoint) countHandOver() {
	if e.handOvers.Add(1) == manyHandOvers {
		cores.ShelveSpare(true)
	}
}

func (e *Endpoint) enlist(ev *Event, aside bool) *parker {
	e.countHandOver()
	p := e.idle.take()
	if p.wake == nil {
		p.wake = make(chan struct{}, 1)
	}
	p.woken, p.aside, p.fellow, ev.parkers = false, aside, ev.parkers, p
	return p
}

func (e *Endpoint) discharge(ev *Event, p *parker) {
	if p.woken {
		e.woken--
	}
	link := &ev.parkers
	for *link != p {
		link = &(*link).fellow
	}
	*link = p.fellow
	e.idle.push(p)
}

func (e *Endpoint) unpark(p *parker) {
	if p.woken {
		return
	}
	p.woken = true
	if e.woken++; !p.aside {
		e.parked.remove(p)
		p.wake <- struct{}{}
	}
}

func (e *Endpoint) handOver() {
	if !e.driving && !e.asleep && e.woken == 0 && e.parked.head != nil {
		e.unpark(e.parked.head)
	}
}

// interruptAll makes every waiter look up, to find the endpoint closed.
func (e *Endpoint) interruptAll() {
	for e.parked.head != nil {
		e.unpark(e.parked.head)
	}
	if e.asleep {
		e.kick()
	}
	if e.helper != nil {
		close(e.helper)
		e.helper = nil
	}
}
