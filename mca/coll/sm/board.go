package sm

import (
	"context"
	"math/bits"
	"sync/atomic"

	"github.com/gomca/gomca/internal/order"
	"github.com/gomca/gomca/mca/btl"
	"github.com/gomca/gomca/mca/coll"
)

// board is a rank's view of a segment.
//
// The ranks go through the same steps, of the same lengths, so each can work out
// where any other's data for a step lies. In a step a rank may post: it fills its
// room and then stores the step's stamp in its slot. A reader waits for that stamp
// before it looks at the data. The stamp is made from the history of calls, so no
// rank takes the data of one that disagrees with it.
//
// Each step also moves a position on, by its length but at least by a slot's share
// of the circle. A rank tells, in its word "done", up to which position it has
// finished reading, and nobody posts more than a circle beyond that.
type board struct {
	layout
	mem   []byte
	g     *coll.Group
	ep    *btl.Endpoint
	me    int
	spins int // looks at a word before the endpoint takes over the waiting

	steps    uint64
	position uint64 // the end of the latest step
	told     uint64 // our word "done"
	limit    uint64 // a circle beyond the least of the others' words, when last loaded
	unfenced bool   // we have stored something that a sleeper may have missed
	fence    order.Fence

	goal    goal
	reached func() bool // goal.reached, bound once
}

// patience is a few microseconds of spinning.
const patience = 200

func newBoard(g *coll.Group, mem []byte, crowded bool) *board {
	b := &board{layout: layoutFor(g.Size()), mem: mem, g: g, ep: g.Endpoint(), me: g.Rank(), spins: patience}
	b.reached = b.goal.reached
	if crowded {
		b.spins = 0
	}
	return b
}

// step says where the posts of a step lie: those of rank 0, and how far apart.
type step struct {
	stamp, end   uint64
	slot         int
	data, stride int
}

// next begins a step in which a rank may post up to n bytes.
func (b *board) next(n int) step {
	b.steps++
	s := step{stamp: b.g.Stamp() + b.steps, slot: b.slotsAt + int(b.steps%slots)*b.ranks*apart}
	s.data, s.stride = s.slot+8, apart
	if n > inline {
		offset := int(b.position) & (b.circle - 1)
		if offset+n > b.circle {
			b.position += uint64(b.circle - offset)
			offset = 0
		}
		s.data, s.stride = b.circlesAt+offset, b.circle
	}
	b.position += uint64(roundUp(max(n, b.circle/slots), apart))
	s.end = b.position
	return s
}

// room returns the start of a rank's room in a step.
func (b *board) room(s *step, rank int) []byte { return b.mem[s.data+rank*s.stride:] }

// claim waits until this rank may fill its room.
func (b *board) claim(ctx context.Context, s *step) error {
	if s.end <= b.limit {
		return nil
	}
	return b.awaitReaders(ctx, s.end-uint64(b.circle))
}

func (b *board) awaitReaders(ctx context.Context, position uint64) error {
	lead := uint64(1 << 62)
	for rank := range b.ranks {
		if rank == b.me {
			continue
		}
		done := wordAt(b.mem, b.controlAt(rank)+doneAt)
		if err := b.wait(ctx, rank, goal{done, position, 1 << 62}); err != nil {
			return err
		}
		lead = min(lead, done.Load()-position)
	}
	b.limit = position + lead + uint64(b.circle)
	return nil
}

// post publishes this rank's room. It pairs with the load in await.
func (b *board) post(s *step) { b.publish(s.slot+b.me*apart, s.stamp) }

// await waits for a rank's post.
func (b *board) await(ctx context.Context, s *step, rank int) error {
	return b.wait(ctx, rank, goal{wordAt(b.mem, s.slot+rank*apart), s.stamp, 1})
}

// awaitRange waits for the posts of the other ranks from lo up to hi.
func (b *board) awaitRange(ctx context.Context, s *step, lo, hi int) error {
	for rank := lo; rank < hi; rank++ {
		if rank == b.me {
			continue
		}
		if err := b.await(ctx, s, rank); err != nil {
			return err
		}
	}
	return nil
}

// finish ends this rank's reading in a step and all before it. The others hear of
// that only now and then, so that the line with the word rarely moves.
func (b *board) finish(s *step) {
	if s.end-b.told >= uint64(b.longestStep()) {
		b.told = s.end
		b.publish(b.controlAt(b.me)+doneAt, s.end)
	}
}

// goal is reached when a word lies within a span from some value on.
type goal struct {
	word       *atomic.Uint64
	from, span uint64
}

func (g *goal) reached() bool { return g.word.Load()-g.from < g.span }

// wait waits for a word that a rank stores.
func (b *board) wait(ctx context.Context, rank int, g goal) error {
	for range b.spins {
		if g.reached() {
			return nil
		}
		order.Pause()
	}
	if g.reached() {
		return nil
	}
	return b.sleep(ctx, rank, g)
}

// sleep has the endpoint do the waiting, which may end in a sleep. This rank sets
// its bit among the other's waiters and then loads the word; the other stores the
// word, fences and then loads its waiters. So at least one sees the other.
func (b *board) sleep(ctx context.Context, rank int, g goal) error {
	b.flush()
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
	for i := range b.waiterWords {
		if waiters := wordAt(b.mem, b.controlAt(b.me)+waitersAt+8*i).Load(); waiters != 0 {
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
