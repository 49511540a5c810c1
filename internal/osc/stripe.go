package osc

import (
	"context"
	"math/bits"
	"sync/atomic"
	"time"

	"github.com/gomca/gomca/internal/datatype"
	"github.com/gomca/gomca/internal/order"
)

// A compare-and-swap for each word costs fifteen times the arithmetic. So where
// every rank has every part mapped, an accumulate locks a stripe of the part at a
// time. Atomic operations take no lock, so the first one on a part ends that for good.

const (
	stripeBits = 18 // of the length of the longest stripe
	// latches is how many locks the stripes of a part share.
	latches = 8
	// latchSpins outlasts a holder that is running.
	latchSpins = 1000
	latchNap   = 50 * time.Microsecond
)

// latch is the lock of some stripes, in their part's memory.
type latch struct {
	holder atomic.Uint32 // one more than its rank, or zero
	// bypassed is set by a holder, once the stripes may be updated without the latch.
	bypassed atomic.Bool
	_        [cacheLine - 8]byte
}

const latchesSize = latches * cacheLine

// AllMapped reports whether this rank has mapped every part.
func (w *Window) AllMapped() bool {
	for rank := range w.targets {
		if w.targets[rank].latches == nil {
			return false
		}
	}
	return true
}

func latchesAt(block []byte) []latch { return datatype.Slice[latch](block)[:latches] }

// combineStripes applies op to a rank's data. A stripe has a power of two of elements.
func (w *Window) combineStripes(ctx context.Context, op Op, data, src []byte, rank, offset int) error {
	for shift := stripeBits - bits.Len(uint(w.size-1)); len(src) > 0; {
		stripe := offset >> shift
		count := (stripe+1)<<shift - offset
		n := min(len(src), count*w.size)
		l := &w.targets[rank].latches[stripe%latches]
		if !l.holder.CompareAndSwap(0, uint32(w.rank)+1) {
			if err := w.awaitLatch(ctx, l); err != nil {
				return err
			}
		}
		l.apply(op, data, offset*w.size, src[:n])
		src, offset = src[n:], offset+count
		ctx = context.Background() // What has begun is not left half done.
	}
	return nil
}

func (l *latch) apply(op Op, data []byte, at int, src []byte) {
	defer order.Release32(&l.holder, 0)
	if there := data[at:][:len(src)]; l.bypassed.Load() {
		combineWords(op, data, at, src)
	} else {
		op(there, there, src)
	}
}

// bypassLatches returns once every update of a mapped part is an atomic operation. It lets
// go of the endpoint's lock meanwhile.
func (w *Window) bypassLatches(ctx context.Context, t *target) error {
	w.e.ep.Unlock()
	defer w.e.ep.Lock()
	for i := range t.latches {
		if l := &t.latches[i]; !l.bypassed.Load() {
			if err := w.awaitLatch(ctx, l); err != nil {
				return err
			}
			l.bypassed.Store(true)
			l.holder.Store(0)
		}
	}
	return nil
}

// awaitLatch takes a latch when its holder lets go or dies. It takes the endpoint's
// lock itself.
func (w *Window) awaitLatch(ctx context.Context, l *latch) error {
	for try := 0; ; try++ {
		holder := l.holder.Load()
		if holder != 0 && try < latchSpins {
			order.Pause()
			continue
		}
		if (holder == 0 || w.lost(int(holder)-1)) && l.holder.CompareAndSwap(holder, uint32(w.rank)+1) {
			return nil
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if holder != 0 {
			time.Sleep(latchNap)
		}
	}
}

// lost reports whether a rank is known to be gone, and sets out to learn it. It
// takes the endpoint's lock itself.
func (w *Window) lost(rank int) bool {
	w.e.ep.Lock()
	defer w.e.ep.Unlock()
	if rank >= len(w.peers) {
		return true
	}
	w.peers[rank].Watch()
	w.e.ep.Poll()
	return w.peers[rank].Err() != nil
}
