package osc

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/gomca/gomca/internal/pml"
	"github.com/gomca/gomca/mca/btl"
)

// waiter is a goroutine that waits for news of a window.
type waiter struct {
	btl.Event
	prev, next *waiter // in its line
	index      int     // in its window's waiters
	rank       int     // whom it needs, or pml.Any
	what       string
	audits     int
}

// line holds waiters of which none is ready unless the first is. So news wakes only that one,
// and each wakes the next as it leaves.
type line struct{ first, last *waiter }

func (l *line) join(x *waiter) {
	if x.prev = l.last; x.prev == nil {
		l.first = x
	} else {
		x.prev.next = x
	}
	l.last = x
}

func (l *line) leave(x *waiter) {
	before, after := &l.first, &l.last
	if x.prev != nil {
		before = &x.prev.next
	}
	if x.next != nil {
		after = &x.next.prev
	}
	*before, *after = x.next, x.prev
}

// await returns once ready does, or the rank or the window is gone. Whoever may
// have made ready true wakes the line.
func (w *Window) await(ctx context.Context, l *line, what string, rank int, ready func() bool) (err error) {
	if ready() {
		return nil
	}
	e := w.e
	x := take(&e.idle)
	*x = waiter{index: len(w.waiters), rank: rank, what: what}
	w.waiters = append(w.waiters, x)
	e.waiters++
	for l.join(x); ; {
		if err = w.gone(rank); err == nil {
			err = e.wait(ctx, &x.Event)
		}
		if x.Reset(); ready() {
			err = nil
			break
		} else if err != nil {
			w.watch(rank) // The program may never wait long enough for an audit.
			break
		}
	}
	l.leave(x)
	w.wake(l)
	last := w.waiters[len(w.waiters)-1]
	w.waiters[x.index], last.index = last, x.index
	w.waiters, e.idle = w.waiters[:len(w.waiters)-1], append(e.idle, x)
	e.waiters--
	return err
}

func (w *Window) wake(l *line) {
	if l.first != nil {
		w.e.ep.Signal(&l.first.Event)
	}
}

// wakeAll is for rare news, such as a rank's loss.
func (w *Window) wakeAll() {
	for _, x := range w.waiters {
		w.e.ep.Signal(&x.Event)
	}
}

// watch makes sure that nobody waits for a dead rank, or for pml.Any if one is dead.
func (w *Window) watch(rank int) {
	if rank != pml.Any {
		w.peers[rank].Watch()
		return
	}
	for _, p := range w.peers {
		p.Watch()
	}
}

func (w *Window) auditWaiters() {
	for _, x := range w.waiters {
		if x.audits++; x.audits >= 2 {
			w.watch(x.rank)
		}
	}
}

// Pending says what the rank's goroutines are waiting for, a line each.
func (e *Engine) Pending() []string {
	e.ep.Lock()
	defer e.ep.Unlock()
	var lines []string
	for _, w := range e.windows {
		for _, x := range w.waiters {
			text := fmt.Sprintf("has waited %v for %s", time.Duration(x.audits)*btl.AuditInterval, x.what)
			if x.rank != pml.Any {
				text += fmt.Sprint(" rank ", x.rank)
			}
			lines = append(lines, fmt.Sprintf("%s in a window on %s", text, w.comm))
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}
