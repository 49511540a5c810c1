package btl

import (
	"context"
	"math"
	"time"

	"github.com/gomca/gomca/internal/cores"
)

type sleeping struct {
	poller    *poller
	sleepGoal *Event        // what the sleeper waits for
	sleepFor  time.Duration // the limit that it was given
	kicked    bool          // it is about to wake
	events    list[pooledEvent, *pooledEvent]

	minderAlarm *alarm
	minding     bool          // the minder is the sleeper
	minderOff   bool          // the minder waits for the sleeper to wake
	resume      chan struct{} // ends that wait
}

// The minder looks in at an interval that shrinks when it finds work, and grows
// while the program polls for itself.
const (
	minderMin = 500 * time.Microsecond
	minderMax = 8 * time.Millisecond
)

// manyHandOvers between two of its looks, while it has no work and is on time, cost more
// than a spare thread for it is worth.
const manyHandOvers = 100

// closingNap bounds a sleep in Close, since a module need not signal that it
// has flushed.
const closingNap = time.Millisecond

// arm prepares the modules for a sleep, and returns how long it may last.
func (e *Endpoint) arm() time.Duration {
	limit := Forever
	if e.closing {
		limit = closingNap
	}
	// The chores come first so that the modules know which claims have failed.
	if e.chores && e.doChores() > 0 {
		return 0
	}
	for _, p := range e.ports {
		limit = min(limit, p.Arm())
	}
	// A peer that changed a condition before it could see us armed sent no nudge.
	if e.chores && e.doChores() > 0 {
		return 0
	}
	return limit
}

// rearm keeps the sleeper's promise after another goroutine has used the
// endpoint.
func (e *Endpoint) rearm() {
	if !e.kicked && e.arm() < e.sleepFor {
		e.kick()
	}
}

func (e *Endpoint) kick() {
	e.kicked = true
	e.poller.interrupt()
}

// sleep blocks in Go's netpoller until a module may have work, ev happens or
// ctx ends. It reports whether it slept at all.
func (e *Endpoint) sleep(ctx context.Context, ev *Event) bool {
	ports := e.ports
	e.sleepFor = e.arm()
	slept := e.sleepFor > 0 && !ev.set
	if slept {
		e.asleep, e.kicked, e.sleepGoal = true, false, ev
		e.pace.seating.rise()
		e.poller.prepare(ports, e.sleepFor)
		if ctx.Done() != nil {
			if stop := e.poller.heed(ctx); stop != nil {
				defer stop()
			}
		}
		e.release()
		fired := e.poller.wait()
		e.Lock()
		e.asleep, e.sleepGoal = false, nil
		for _, event := range fired {
			ports[event.Fd].readable = true
		}
	}
	for _, p := range e.ports {
		p.Disarm(p.readable)
		p.readable = false
	}
	if e.minderOff {
		e.minderOff = false
		e.resume <- struct{}{}
	}
	return slept
}

// mind makes progress while the program computes. It runs until Close.
//
// As long as the program polls, the minder only checks a flag now and then.
// Once it has not, the minder becomes the sleeper.
func (e *Endpoint) mind() {
	defer cores.ShelveSpare(false)
	for interval, busy := minderMax/4, false; ; {
		late, ok := e.minderAlarm.wait(interval, busy)
		if !ok {
			return
		}
		if busy = e.handOvers.Swap(math.MinInt64) >= manyHandOvers; !busy || late > minderMax/2 || !e.polled.Load() {
			cores.ShelveSpare(false)
		}
		switch {
		case e.polled.Swap(false):
			interval = min(2*interval, minderMax)
		case e.standIn():
			interval = minderMin
		}
		if interval == minderMax { // While it is at work, or has been lately, it keeps its thread.
			e.handOvers.Store(0)
		}
	}
}

// standIn polls and sleeps until the program does so itself. It reports whether
// anyone can have been waiting for that.
func (e *Endpoint) standIn() (worked bool) {
	e.Lock()
	if e.asleep && !e.closed {
		e.minderOff = true
		e.Unlock()
		<-e.resume
		return false
	}
	var never Event
	for !e.closed && !e.driving && !e.asleep && !e.polled.Load() {
		delivered := e.delivered
		events := e.sweep()
		if events == 0 {
			e.minding = true
			e.sleep(context.Background(), &never)
			e.minding = false
			continue
		}
		// A message that is merely taken in would have waited in the transport as well.
		worked = worked || events > e.delivered-delivered || e.transfers.underWay > 0
		if e.wanted.Load() != 0 {
			e.letIn()
		}
	}
	e.handOver()
	e.Unlock()
	return worked
}

// relieveMinder tells the minder that the program polls again. Asleep, it might
// never find out, since the program takes each packet before it can look. The
// modules would then stay armed, and hold no frame back.
func (e *Endpoint) relieveMinder() {
	e.polled.Store(true)
	if e.minding && !e.kicked {
		e.kick()
	}
}
