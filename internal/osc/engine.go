// Package osc is one-sided communication: windows of bytes that every rank of a
// communicator can access while their owner computes.
//
// A rank maps the parts of the ranks on its host, and its callers load and store
// there; see [Window.Direct]. All other parts are reached by btl accesses. Atomic
// operations are always a processor's, the origin's or the owner's, so the two
// kinds of origin can share a word. A transport does them itself only if that holds.
//
// Every exported function takes the endpoint's lock itself if it needs it, and
// every unexported one expects it held unless it says otherwise.
package osc

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/gomca/gomca/internal/pml"
	"github.com/gomca/gomca/mca/btl"
)

// kindControl is the one kind of frame. A holds a verb and the receiver's id for
// the window, B the sender's rank in it and a second argument, and C the first.
const (
	kindControl = pml.FirstKind
	verbShift   = 8
	windowShift = 16
	extraShift  = 32
)

type verb uint8

const (
	verbShare   verb = iota // my part is at this address
	verbLock                // queue this request, in this mode
	verbCancel              // forget this request
	verbGrant               // this request has the lock, in this mode
	verbDeny                // this request cannot have it, for the loss of this rank
	verbUnlock              // release it for me, in this mode
	verbLook                // I have released it myself
	verbClosed              // I and the ranks below me in the tree have closed
	verbRelease             // all ranks have
)

// Engine is a rank's state for all its windows.
type Engine struct {
	ep      *btl.Endpoint
	wait    func(context.Context, *btl.Event) error
	windows map[uint64]*Window
	waiters int // in all windows
	idle    []*waiter
	spare   []*access
	unused  [][]byte // parts that wait for freeUnused
	freeing sync.Mutex
}

// New returns an engine that waits by the given function. It belongs in the
// endpoint's Setup.
func New(ep *btl.Endpoint, wait func(context.Context, *btl.Event) error) *Engine {
	e := &Engine{ep: ep, wait: wait, windows: map[uint64]*Window{}}
	ep.Handle(kindControl, e.onControl)
	ep.OnFail(e.onFail)
	ep.OnAudit(e.audit)
	return e
}

func (w *Window) tell(rank int, v verb, argument uint64, extra int) {
	t := &w.targets[rank]
	t.peer.Send(btl.Header{
		A: uint64(kindControl) | uint64(v)<<verbShift | t.region.ID<<windowShift,
		B: uint64(w.rank) | uint64(extra)<<extraShift,
		C: argument,
	}, nil)
}

var errProtocol = errors.New("it sent a frame that fits no window")

func (e *Engine) onControl(from *btl.Peer, h btl.Header, _ []byte) {
	w, rank, extra := e.windows[h.A>>windowShift], int(uint32(h.B)), int(h.B>>extraShift)
	if w == nil {
		return // An unlock may be overtaken by the news that all have closed.
	}
	if rank >= len(w.targets) || w.targets[rank].peer != from || extra >= max(len(w.targets), int(modes)) {
		from.Fail(errProtocol)
		return
	}
	switch v := verb(h.A >> verbShift); v {
	case verbShare:
		w.targets[rank].address = h.C
		w.wake(&w.targets[rank].mapping)
	case verbClosed:
		w.onClosed()
	case verbRelease:
		w.onRelease()
	default:
		w.onLockVerb(v, rank, h.C, extra)
	}
}

func (e *Engine) onFail(p *btl.Peer, err error) {
	for _, w := range e.windows {
		if rank := slices.IndexFunc(w.peers, func(member *btl.Peer) bool { return member == p }); rank >= 0 {
			w.onFail(rank, err)
		}
	}
}

// take removes an item from a pool, or makes one.
func take[T any](pool *[]*T) *T {
	last := len(*pool) - 1
	if last < 0 {
		return new(T)
	}
	x := (*pool)[last]
	*pool = (*pool)[:last]
	return x
}

func (e *Engine) audit() {
	for _, w := range e.windows {
		w.auditWaiters()
		w.auditLock()
	}
}

// Release frees the windows that were closed here and not everywhere. The
// endpoint has been closed.
func (e *Engine) Release() {
	e.ep.Lock()
	for _, w := range e.windows {
		if w.closed {
			w.free()
		}
	}
	e.ep.Unlock()
	e.freeUnused()
}
