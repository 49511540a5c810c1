package coll

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/gomca/gomca/mca/btl"
)

// MismatchError reports that two ranks disagree about a collective.
type MismatchError struct {
	// Index is the number of the call on its communicator, from 1.
	Index int
	// Calls says in words what each of the Ranks called.
	Ranks [2]int
	Calls [2]string
}

// Error gives both sides.
func (e *MismatchError) Error() string {
	return fmt.Sprintf("ranks disagree on collective %d: rank %d called %s, but rank %d called %s",
		e.Index, e.Ranks[0], e.Calls[0], e.Ranks[1], e.Calls[1])
}

// WithdrawnError reports that a rank left a collective before its end.
type WithdrawnError struct {
	// Index is the number of the call on its communicator, from 1.
	Index  int
	Rank   int
	Call   string
	Reason string
}

// Error names the rank, the call and the reason.
func (e *WithdrawnError) Error() string {
	return fmt.Sprintf("rank %d withdrew from collective %d, %s: %s", e.Rank, e.Index, e.Call, e.Reason)
}

// failure ends the calls from some number on. Those before it can still finish,
// as the rank that failed has done its part in them.
type failure struct {
	index uint64
	cause error
}

// news is what a rank has learned of failures.
type news struct {
	failsAt atomic.Uint64 // the index of known, or the highest number
	heard   atomic.Bool   // the program has been given the cause

	mu    sync.Mutex
	known failure

	// The endpoint's lock guards these.
	passed    map[int]uint64 // by rank, a call that it has left far behind
	concluded bool           // an inquiry has found a mismatch
}

// learn reports whether f is earlier than any failure known so far.
func (n *news) learn(f failure) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if f.index >= n.failsAt.Load() {
		return false
	}
	n.known = f
	n.failsAt.Store(f.index)
	return true
}

func (n *news) cause() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.known.cause
}

// fail ends the running call, which has met err, and returns its result.
func (c *Comm) fail(ctx context.Context, err error) error {
	index := c.history.latest.Load()
	if index < c.news.failsAt.Load() {
		c.proclaim(failure{index, c.explain(index, err)})
	}
	cause := c.news.cause()
	c.transport.Abandon(cause)
	for c.transport.Wait(context.Background()) != nil { //nolint:revive // each round ends a message
	}
	c.depth = 0
	clear(c.nested)

	// Ranks with the same deadline each hear of the first to reach it.
	if _, withdrawn := errors.AsType[*WithdrawnError](cause); withdrawn && ctx.Err() != nil {
		return ctx.Err()
	}
	if counts := c.call.DstCounts; c.call.Kind.In(sharedCounts) && errors.As(cause, new(*MismatchError)) {
		if counts == nil {
			counts = c.call.SrcCounts
		}
		return fmt.Errorf("%w; the counts of rank %d are %v", cause, c.all.rank, counts)
	}
	return cause
}

// explain turns the error of the running call into one that any rank can report.
func (c *Comm) explain(index uint64, err error) error {
	mine, _ := c.history.find(index)
	if lost, ok := errors.AsType[*btl.PeerError](err); ok {
		return lost
	}
	stray, ok := errors.AsType[*StrayError](err)
	switch {
	case !ok:
		return &WithdrawnError{Index: int(index), Rank: c.all.rank, Call: mine.String(), Reason: err.Error()}
	case stray.Sent != stray.Wanted:
		return c.mismatch(index, fmt.Sprintf("%v, to receive %d", mine, stray.Wanted),
			stray.From, fmt.Sprintf("%v, to send it %d", mine, stray.Sent))
	}
	return c.mismatch(index, mine.String(), stray.From, signature(stray.Signature).describe(stray.TypeName, stray.TypeSize))
}

func (c *Comm) mismatch(index uint64, mine string, rank int, theirs string) *MismatchError {
	return &MismatchError{Index: int(index), Ranks: [2]int{c.all.rank, rank}, Calls: [2]string{mine, theirs}}
}

// proclaim tells every rank of a failure that this one has found. It tells them
// before it lets the program know, which may then leave the job.
func (c *Comm) proclaim(f failure) {
	note := f.note().encode()
	for rank := range c.all.size {
		if rank != c.all.rank {
			c.transport.Tell(rank, note)
		}
	}
	c.news.learn(f)
	c.interrupt()
}

// relay passes a failure on to a few ranks, in case the one that found it died
// before it had told all.
func (c *Comm) relay(f failure) {
	note := f.note().encode()
	for step := 1; step < c.all.size; step *= 2 {
		c.transport.Tell((c.all.rank+step)%c.all.size, note)
	}
	c.interrupt()
}

// interrupt ends the running call if it is one of those that have failed.
func (c *Comm) interrupt() {
	if c.doomed() {
		c.transport.Abandon(c.news.cause())
	}
}
