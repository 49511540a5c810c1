package sm

import (
	"context"
	"math/bits"
	"sync/atomic"

	"github.com/gomca/gomca/internal/order"
)

// goal is reached when a word lies within a span from some value on.
type goal struct {
	word       *atomic.Uint64
	from, span uint64
}

func (g *goal) reached() bool { return g.word.Load()-g.from < g.span }

const (
	// patience is some microseconds of spinning.
	patience = 400
	// mostYields is how often a rank gives its core away before it would rather sleep.
	mostYields = 64
)

// wait waits for a word that a rank stores.
func (b *board) wait(ctx context.Context, rank int, g goal) error {
	for spins := 0; !g.reached(); spins++ {
		if b.crowded || spins == patience {
			return b.giveWay(ctx, rank, g)
		}
		order.Pause()
	}
	return nil
}

func (b *board) giveWay(ctx context.Context, rank int, g goal) error {
	if b.flush(); b.yieldUntil(g.reached) {
		return nil
	}
	return b.sleep(ctx, rank, g)
}

// yieldUntil lets the other ranks on this core run, for as long as that is quick. One
// turn is mostly enough, and not worth a poll.
func (b *board) yieldUntil(ready func() bool) bool {
	for i := 0; i < mostYields && b.ep.Yield(i > 0); i++ {
		if ready() {
			return true
		}
	}
	return false
}

// awaitAll waits for the others' posts, straight after this rank's own.
func (b *board) awaitAll(ctx context.Context, s *step) error {
	if b.crowded {
		return b.awaitCrowd(ctx, s)
	}
	return b.awaitRange(ctx, s, 0, b.ranks)
}

// havePosted reports whether the other ranks from missing up to hi have posted. It moves
// missing on to the first that has not.
func (b *board) havePosted(s *step, missing *int, hi int) bool {
	for ; *missing < hi; *missing++ {
		if g := b.posted(s, *missing); *missing != b.me && !g.reached() {
			return false
		}
	}
	return true
}

// awaitCrowd is for a step in which every rank posts and then calls it.
func (b *board) awaitCrowd(ctx context.Context, s *step) error {
	missing := 0
	complete := func() bool { return b.havePosted(s, &missing, b.ranks) }
	if b.flush(); complete() || b.lastOnCore(s) && spin(complete) {
		bellOf(b.mem).ring()
	} else if !b.yieldUntil(complete) && b.ep.Yields() {
		bellOf(b.mem).nap(complete)
	}
	for !complete() {
		if err := b.sleep(ctx, missing, b.posted(s, missing)); err != nil {
			return err
		}
	}
	return nil
}

// sleep has the endpoint do the waiting, which may end in a sleep. This rank sets
// its bit among the other's waiters and then loads the word; the other stores the
// word, fences and then loads its waiters. So at least one sees the other.
func (b *board) sleep(ctx context.Context, rank int, g goal) error {
	waiters, bit := wordAt(b.mem, b.controlAt(rank)+waitersAt+b.me/64*8), uint64(1)<<(b.me%64)
	waiters.Or(bit)
	b.goal = g
	err := b.g.Await(ctx, rank, b.reached)
	waiters.And(^bit)
	return err
}

// publish stores a word that others may wait for. A fence here would hold up this
// rank's loads for as long as the store takes, so it is left to flush.
func (b *board) publish(offset int, value uint64) {
	order.Release64(wordAt(b.mem, offset), value)
	b.unfenced = true
}

// flush wakes those who wait for this rank. It must come before this rank waits
// for long, or returns to the program.
func (b *board) flush() {
	if b.unfenced {
		b.unfenced = false
		b.fence.Do()
		b.wake()
	}
}

// wake nudges the waiters that it sees.
func (b *board) wake() {
	for i := range b.waiters {
		if waiters := b.waiters[i].Load(); waiters != 0 {
			b.nudge(64*i, waiters)
		}
	}
}

func (b *board) nudge(first int, waiters uint64) {
	b.ep.Lock()
	defer b.ep.Unlock()
	for ; waiters != 0; waiters &= waiters - 1 {
		if rank := first + bits.TrailingZeros64(waiters); rank < b.ranks {
			b.g.Peer(rank).Nudge()
		}
	}
}
