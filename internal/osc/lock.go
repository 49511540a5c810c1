package osc

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/gomca/gomca/internal/datatype"
	"github.com/gomca/gomca/internal/order"
	"github.com/gomca/gomca/mca/btl"
)

// Mode is a way to hold a lock.
type Mode int

// The modes.
const (
	Shared Mode = iota
	Exclusive
	modes
)

// lock is the lock of one part, in that part's memory.
//
// A rank that has the part mapped takes a free lock itself. Any other asks the
// owner, which keeps a queue and takes the lock on each asker's behalf. While the
// queue is not empty the word says so: that keeps others from pushing in, and has
// whoever releases the lock tell the owner.
type lock struct {
	// word holds the flags, and below them the writer's rank or the readers' count.
	word *atomic.Uint64
	// readers counts each rank's shared holds, so that a dead reader can be named.
	// It is raised before the word is, and lowered after.
	readers []atomic.Int32
}

const (
	writer = 1 << 63
	queued = 1 << 62
	// lockSpins is how often a rank tries a held lock before it joins the queue.
	lockSpins = 200
)

func lockSize(ranks int) int { return roundUp(wordSize + 4*ranks) }

func lockAt(block []byte, ranks int) lock {
	return lock{&datatype.Slice[atomic.Uint64](block)[0], datatype.Slice[atomic.Int32](block[wordSize:])[:ranks]}
}

// try takes the lock for a rank if it is free. Only the owner passes queued as
// flags, and so overtakes the queue.
func (l lock) try(rank int, mode Mode, flags uint64) bool {
	if mode == Exclusive {
		return l.word.Load() == flags && l.word.CompareAndSwap(flags, flags|writer|uint64(rank))
	}
	for old := l.word.Load(); old&(writer|queued) == flags; old = l.word.Load() {
		if l.readers[rank].Add(1); l.word.CompareAndSwap(old, old+1) {
			return true
		}
		l.readers[rank].Add(-1)
	}
	return false
}

// release reports whether anyone is in the queue.
func (l lock) release(rank int, mode Mode) bool {
	if mode == Exclusive {
		return l.word.And(queued)&queued != 0
	}
	word := l.word.Add(^uint64(0))
	l.readers[rank].Add(-1)
	return word&queued != 0
}

// holders yields the ranks that hold the lock.
func (l lock) holders(yield func(int) bool) {
	if word := l.word.Load(); word&writer != 0 {
		if rank := int(uint32(word)); rank < len(l.readers) {
			yield(rank)
		}
		return
	}
	for rank := range l.readers {
		if l.readers[rank].Load() > 0 && !yield(rank) {
			return
		}
	}
}

// locking is a window's state for locks.
type locking struct {
	queue       []lockRequest           // for this rank's lock
	withdrawn   map[requestID]bool      // requests that may still be in the queue
	asked       map[uint64]*lockOutcome // of others
	lastRequest uint64
	bereaved    bool // a rank has been lost, which may have held this rank's lock
}

type requestID struct {
	rank int
	id   uint64
}

type lockRequest struct {
	requestID
	mode Mode
}

type lockOutcome struct {
	caller   line
	answered bool
	err      error
}

var errHolderLost = errors.New("it held the lock")

// Lock takes the lock of a rank's part.
func (w *Window) Lock(ctx context.Context, rank int, mode Mode) error {
	if w.Direct(rank) != nil && w.tryLock(rank, mode) {
		return nil
	}
	w.e.ep.Lock()
	defer w.e.ep.Unlock()
	t, err := w.reach(rank, 0, 0)
	if t == nil {
		return err
	} else if t.data != nil && t.lock.try(w.rank, mode, 0) {
		t.addHold(mode)
		return nil
	} else if err := ctx.Err(); err != nil {
		return err
	}

	if w.asked == nil {
		w.asked = map[uint64]*lockOutcome{}
	}
	w.lastRequest++
	id, outcome := w.lastRequest, &lockOutcome{}
	w.asked[id] = outcome
	w.tell(rank, verbLock, id, int(mode))
	err = w.await(ctx, &outcome.caller, "the lock of", rank, func() bool { return outcome.answered })
	if delete(w.asked, id); err != nil {
		w.tell(rank, verbCancel, id, 0)
		return err
	}
	return outcome.err
}

// tryLock needs no lock of the endpoint's.
func (w *Window) tryLock(rank int, mode Mode) bool {
	t := &w.targets[rank]
	for spins := 0; !t.lock.try(w.rank, mode, 0); spins++ {
		if spins == lockSpins || t.lock.word.Load()&queued != 0 || w.e.ep.Crowded() {
			return false
		}
		order.Pause()
	}
	t.addHold(mode)
	return true
}

// This rank's holds on a target's lock are counted up if shared, and are -1 if
// exclusive.
func (t *target) addHold(mode Mode) {
	if mode == Exclusive {
		t.held.Store(-1)
	} else {
		t.held.Add(1)
	}
}

// dropHold returns the mode of the hold that it has dropped, or modes if there
// was none.
func (t *target) dropHold() Mode {
	for {
		switch held := t.held.Load(); {
		case held == 0:
			return modes
		case held < 0 && t.held.CompareAndSwap(held, 0):
			return Exclusive
		case held > 0 && t.held.CompareAndSwap(held, held-1):
			return Shared
		}
	}
}

// Unlock flushes to a rank, and releases its lock unless ctx ends first.
func (w *Window) Unlock(ctx context.Context, rank int) error {
	err := w.Flush(ctx, rank)
	if uint(rank) >= uint(len(w.targets)) || err != nil && errors.Is(err, ctx.Err()) {
		return err
	}
	t := &w.targets[rank]
	mode, direct := t.dropHold(), w.Direct(rank) != nil
	switch {
	case mode == modes && err == nil:
		return fmt.Errorf("this rank does not hold the lock of rank %d", rank)
	case mode == modes, direct && !t.lock.release(w.rank, mode):
		return err
	}
	w.e.ep.Lock()
	defer w.e.ep.Unlock()
	if direct {
		w.tell(rank, verbLook, 0, 0)
	} else {
		w.unlock(rank, mode)
	}
	return err
}

// unlock has the owner release its lock for this rank.
func (w *Window) unlock(rank int, mode Mode) { w.tell(rank, verbUnlock, 0, int(mode)) }

func (w *Window) onLockVerb(v verb, from int, id uint64, extra int) {
	mine := w.targets[w.rank].lock
	switch outcome := w.asked[id]; v {
	case verbGrant:
		if outcome == nil || w.closed {
			w.unlock(from, Mode(extra)) // The request was given up too late.
			return
		}
		w.targets[from].addHold(Mode(extra))
		outcome.answered = true
		w.wake(&outcome.caller)
		return
	case verbDeny:
		if outcome != nil {
			outcome.answered, outcome.err = true, &btl.PeerError{Rank: extra, Err: fmt.Errorf("%w of rank %d", errHolderLost, from)}
			w.wake(&outcome.caller)
		}
		return
	case verbLock:
		w.queue = append(w.queue, lockRequest{requestID{from, id}, Mode(extra)})
		mine.word.Or(queued)
	case verbCancel:
		w.withdraw(requestID{from, id})
	case verbUnlock:
		mine.release(from, Mode(extra))
	}
	w.serveLock()
}

// withdraw goes through the queue only once for as many requests as half of it.
func (l *locking) withdraw(id requestID) {
	if l.withdrawn == nil {
		l.withdrawn = map[requestID]bool{}
	}
	if l.withdrawn[id] = true; 2*len(l.withdrawn) > len(l.queue) {
		l.queue = slices.DeleteFunc(l.queue, func(r lockRequest) bool { return l.withdrawn[r.requestID] })
		l.withdrawn = nil
	}
}

// serveLock answers the requests at the head of the queue that can be answered.
func (w *Window) serveLock() {
	mine := w.targets[w.rank].lock
	for ; len(w.queue) > 0; w.queue = w.queue[1:] {
		r := w.queue[0]
		if w.peers[r.rank].Err() != nil || w.withdrawn[r.requestID] {
			continue
		}
		if mine.try(r.rank, r.mode, queued) {
			w.tell(r.rank, verbGrant, r.id, int(r.mode))
		} else if lost := w.lostHolder(); lost >= 0 {
			w.tell(r.rank, verbDeny, r.id, lost)
		} else {
			return
		}
	}
	mine.word.And(^uint64(queued))
}

// lostHolder returns a rank that died holding this rank's lock, or -1.
func (w *Window) lostHolder() int {
	if w.bereaved {
		for rank := range w.targets[w.rank].lock.holders {
			if w.peers[rank].Err() != nil {
				return rank
			}
		}
	}
	return -1
}

// auditLock watches those whom the queue waits for.
func (w *Window) auditLock() {
	if len(w.queue) == 0 {
		return
	}
	for rank := range w.targets[w.rank].lock.holders {
		w.peers[rank].Watch()
	}
	w.serveLock() // A holder may have died between releasing and saying so.
}
