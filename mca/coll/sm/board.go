package sm

import (
	"context"
	"math"
	"sync/atomic"

	"github.com/gomca/gomca/internal/memcopy"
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
	mem     []byte
	g       *coll.Group
	ep      *btl.Endpoint
	me      int
	doneAt  int  // of our word
	crowded bool // some rank shares its core
	perCore int  // the most ranks that do so, or zero

	steps    uint64
	posts    int  // steps with data in the circles
	position int  // the end of the latest step
	told     int  // our word "done"
	least    int  // of the others' words, when last loaded
	unfenced bool // we have stored something that a sleeper may have missed
	fence    order.Fence
	waiters  []atomic.Uint64 // a bit for each rank that waits for this one
	writer   memcopy.Writer
	lag      order.Lag
	passed   bool // this rank wrote in the latest pass
	company
	pairLimits

	goal    goal
	reached func() bool // goal.reached, bound once
	decks   *[2]deck    // of short and of long cells, if there are two ranks
}

func newBoard(g *coll.Group, mem []byte, perCore int) *board {
	b := &board{layout: layoutFor(g.Size()), mem: mem, g: g, ep: g.Endpoint(), me: g.Rank(), crowded: perCore > 0, perCore: perCore}
	b.doneAt, b.waiters = b.controlAt(b.me)+doneAt, wordsAt(mem, b.controlAt(b.me)+waitersAt, b.waiterWords)
	b.reached = b.goal.reached
	if b.ranks == 2 {
		b.decks = new([2]deck)
		b.decks[0].deal(b.slotsAt, slots, apart, b.circle)
		b.decks[1].deal(b.circlesAt, longCells, longCell, b.circle)
	}
	return b
}

// step says where the posts of a step lie: those of rank 0, and how far apart.
type step struct {
	stamp            uint64
	slot, slotStride int
	data, stride     int
	needs, end       int // positions: what the others must have finished first, and its own

	deck   *deck // of a pair's cells
	writer int
}

// everyone is the writer of a step in which more than one rank may post.
const everyone = -1

// begin starts a step in which a rank may post up to n bytes. At most two steps are
// under way at a time, and each must be finished.
func (b *board) begin(s *step, n, writer int) {
	b.steps++
	s.stamp = b.g.Stamp() + b.steps
	if b.ranks == 2 {
		b.nextOfPair(s, n, writer)
	} else {
		b.nextInCircle(s, n)
	}
	s.end = b.position
}

// prefaultAfter is how many steps in the circles make it worth mapping all their pages at once.
const prefaultAfter = 8

// nextInCircle places a step of more than two ranks. Each writes only in its own slots
// and circle, so one that disagrees about the length cannot spoil the others' posts.
func (b *board) nextInCircle(s *step, n int) {
	s.slot, s.slotStride = b.slotsAt+int(b.steps%slots)*b.ranks*apart, apart
	s.data, s.stride = s.slot+8, apart
	if n > inline {
		offset := b.position & (b.circle - 1)
		if offset+n > b.circle {
			b.position += b.circle - offset
			offset = 0
		}
		s.data, s.stride = b.circlesAt+offset, b.circle
		if b.posts++; b.posts == prefaultAfter {
			memcopy.Populate(b.mem)
		}
	}
	b.position += b.weightOf(n)
	s.needs = b.position - b.circle
}

// weightOf returns how far a step of n bytes in a circle moves the position.
func (b *board) weightOf(n int) int { return roundUp(max(n, b.circle/slots), apart) }

// room returns the start of a rank's room in a step.
func (b *board) room(s *step, rank int) []byte { return b.mem[s.data+rank*s.stride:] }

// claim waits until this rank may fill its room.
func (b *board) claim(ctx context.Context, s *step) error {
	if s.needs <= b.least {
		return nil
	}
	return b.awaitReaders(ctx, s.needs)
}

func (b *board) awaitReaders(ctx context.Context, position int) error {
	least := math.MaxInt
	for rank := range b.ranks {
		if rank == b.me {
			continue
		}
		done := b.doneOf(rank)
		if err := b.wait(ctx, rank, goal{done, uint64(position), math.MaxInt64}); err != nil {
			return err
		}
		least = min(least, int(done.Load()))
	}
	b.least = least
	return nil
}

// couldClaim reports whether a step of n bytes, if it began now, would not wait in claim.
func (b *board) couldClaim(n int) bool {
	needs := b.position + n + b.weightOf(n) - b.circle // With a gap at the circle's end.
	if b.ranks == 2 {
		d, _ := b.deckFor(n)
		needs = d.next(b.me).needs
	}
	if needs > b.least {
		b.least = math.MaxInt
		for rank := range b.ranks {
			if rank != b.me {
				b.least = min(b.least, int(b.doneOf(rank).Load()))
			}
		}
	}
	return needs <= b.least
}

func (b *board) doneOf(rank int) *atomic.Uint64 { return wordAt(b.mem, b.controlAt(rank)+doneAt) }

// fill copies data to a room, which needed the others to have finished some position.
// The lines of a pair's cell are then in the other's cache.
func (b *board) fill(room, data []byte, needed int) {
	if needed > 0 && b.ranks == 2 {
		b.writer.Copy(room[:min(roundUp(len(data), line), len(room))], data)
	} else {
		memcopy.Copy(room, data)
	}
}

// post publishes this rank's room, which one of a pair must not look at again. It pairs
// with the load in await.
func (b *board) post(s *step) { b.publish(s.slot+b.me*s.slotStride, s.stamp) }

func (b *board) posted(s *step, rank int) goal {
	return goal{wordAt(b.mem, s.slot+rank*s.slotStride), s.stamp, 1}
}

// await waits for a rank's post.
func (b *board) await(ctx context.Context, s *step, rank int) error {
	return b.wait(ctx, rank, b.posted(s, rank))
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

// finish ends this rank's reading in a step. The others hear of that only now and
// then, so that the line with the word rarely moves.
func (b *board) finish(s *step) {
	if s.deck != nil {
		b.handOver(s)
	}
	b.tell(s.end)
}

func (b *board) tell(finished int) {
	if finished-b.told >= b.tellEvery() {
		b.told = finished
		b.publish(b.doneAt, uint64(finished))
	}
}
