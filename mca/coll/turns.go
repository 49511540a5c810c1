package coll

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/gomca/gomca/mca/btl"
)

// ErrConcurrent is the result of a blocking collective while another goroutine is
// inside one on the same communicator. The call has no effect.
var ErrConcurrent = errors.New("another goroutine is in a blocking collective on this communicator")

// turns lets calls run one at a time, in the order in which they were made.
//
// A blocking call with none before or behind it only swaps the state, twice. All
// other changes are made under the mutex.
type turns struct {
	state  atomic.Uint32
	mu     sync.Mutex
	queue  []chan struct{} // each is closed at its call's turn
	closed bool
}

// The bits of the state.
const (
	running  = 1 << iota // some call has its turn
	blocking             // a blocking call has its turn or is in the queue
	queued               // the queue is not empty
)

// manner is how a call takes its place.
type manner uint32

const (
	inBackground manner = 0
	inForeground manner = blocking
	lastOfAll    manner = 1 << 8
)

func (t *turns) tryEnter(m manner) bool { return t.state.CompareAndSwap(0, running|uint32(m)) }

// enter returns a channel that is closed at the call's turn.
func (t *turns) enter(m manner) (<-chan struct{}, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return nil, btl.ErrClosed
	}
	t.closed = m == lastOfAll
	turn, mark := make(chan struct{}), uint32(m&blocking)
	for {
		switch state := t.state.Load(); {
		case state&mark != 0:
			return nil, ErrConcurrent
		case state == 0 && t.state.CompareAndSwap(0, running|mark):
			close(turn)
			return turn, nil
		case state != 0 && t.state.CompareAndSwap(state, state|queued|mark):
			t.queue = append(t.queue, turn)
			return turn, nil
		}
	}
}

// demote makes the blocking call in the queue one in the background.
func (t *turns) demote() { t.state.And(^uint32(blocking)) }

// leave ends a call's turn.
func (t *turns) leave(m manner) {
	if !t.state.CompareAndSwap(running|uint32(m), 0) {
		t.handOver(m)
	}
}

func (t *turns) handOver(m manner) {
	t.mu.Lock()
	defer t.mu.Unlock()
	next, cleared := t.queue[0], uint32(m)
	if t.queue = t.queue[1:]; len(t.queue) == 0 {
		cleared |= queued
	}
	t.state.And(^cleared)
	close(next)
}
