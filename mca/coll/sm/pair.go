package sm

import (
	"context"

	"github.com/gomca/gomca/internal/memcopy"
	"github.com/gomca/gomca/internal/order"
	"github.com/gomca/gomca/mca/coll"
)

// Between two cores, a cache line crosses in the time of a dozen function calls. So
// the calls of a pair that fit one step take it here, in straight code.

// pairLimits are the longest blocks that go in one step.
type pairLimits struct{ mostTraded, mostPassed int }

// limitsFor splits a block only if filling a cell takes long enough to be worth overlapping
// with its crossing.
func limitsFor(quickCopies bool) pairLimits {
	if quickCopies {
		return pairLimits{longCell - apart, longCell - apart}
	}
	return pairLimits{long - 1, shortPiece}
}

// fetch asks for the first lines of a post all at once, and for writing, since this
// rank will post there next.
func (b *board) fetch(at, n int) {
	if n > inline {
		order.Own(pointerAt(b.mem, at), min(n, 4<<10))
	}
}

// keep copies a rank's own block, unless that is in place.
func keep(dst, own []byte) {
	if !coll.Same(dst, own) {
		memcopy.ToUse(dst, own)
	}
}

// The longest posts that gain by holdBack.
const heldTraded, heldPassed = 512, 4 << 10

// holdBack takes the first look for a post that follows this rank's own.
func (b *board) holdBack(posted goal) {
	if !b.crowded {
		b.lag.Wait()
		b.lag.Note(posted.reached())
	}
}

// trade runs such a call in which both ranks post. A rank copies its own block
// while its post travels.
func (b *board) trade(ctx context.Context, call *coll.Call) error {
	out, own, into, ownInto := call.Src, []byte(nil), call.Dst, []byte(nil)
	me, n := b.me&1, len(call.Src)
	switch call.Kind {
	case coll.Allgather:
		own, ownInto, into = out, into[me*n:], into[(1-me)*n:]
	case coll.Allgatherv:
		n = len(into) - n
		own, ownInto, into = out, into[me*n:], into[(1-me)*len(out):]
	case coll.Alltoall:
		n /= 2
		own, out, ownInto, into = out[me*n:][:n], out[(1-me)*n:][:n], into[me*n:], into[(1-me)*n:]
	case coll.ReduceScatter:
		n /= 2
		out = out[(1-me)*n:][:n]
	}

	d, skip := b.deckFor(max(n, len(out)))
	mine, theirs := d.next(me), d.next(1-me)
	at, from := mine.at, theirs.at
	if mine.needs > b.least {
		if err := b.awaitReaders(ctx, mine.needs); err != nil {
			return err
		}
	}
	b.steps++
	stamp := b.g.Stamp() + b.steps
	if len(out) > 0 {
		memcopy.Copy(b.mem[at+skip:], out)
	}
	b.publish(at, stamp)

	b.position += d.weight
	*mine, *theirs = cell{at: from}, cell{at, b.position}
	if own != nil {
		keep(ownInto, own)
	} else {
		memcopy.Warm(into[:n])
	}
	posted := goal{wordAt(b.mem, from), stamp, 1}
	if n <= heldTraded {
		b.flush()
		b.holdBack(posted)
	} else {
		order.Pause() // To look too soon takes the line from a rank that is about to write it.
	}
	if err := b.wait(ctx, 1-me, posted); err != nil {
		return err
	}
	if b.fetch(from+skip, n); b.crowded { // The other rank may have started the call, and nap.
		b.flush()
		bellOf(b.mem).ring()
	}

	switch in := b.mem[from+skip:][:n]; {
	case n == 0:
	case call.Kind != coll.Allreduce && call.Kind != coll.ReduceScatter:
		memcopy.ToUse(into, in)
	case me == 0:
		call.Op.Reduce(into, call.Src[:n], in)
	default:
		call.Op.Reduce(into, in, call.Src[len(call.Src)-n:])
	}
	b.tell(b.position)
	return nil
}

// pass runs such a call in which one rank posts.
func (b *board) pass(ctx context.Context, call *coll.Call) error {
	me, writer := b.me, writerOf(b, call)
	data, own, into, ownInto := call.Src, []byte(nil), call.Dst, call.Dst
	switch kind := call.Kind; {
	case kind == coll.Bcast || kind == coll.Scatter && me != writer:
		data = call.Dst
	case kind == coll.Scatter:
		n := len(call.Dst)
		own, data = data[me*n:][:n], data[(1-me)*n:][:n]
	case kind == coll.Gather && me != writer:
		own, ownInto, into = data, into[me*len(data):], into[writer*len(data):]
	case kind == coll.Scan && me == writer:
		own = data
	}

	n := len(data)
	d, skip := b.deckFor(n)
	c := d.take(writer)
	b.steps++
	b.position += d.weight
	stamp := b.g.Stamp() + b.steps
	if me == writer {
		if c.needs > b.least {
			if err := b.awaitReaders(ctx, c.needs); err != nil {
				return err
			}
		}
		b.fill(b.mem[c.at+skip:], data, c.needs)
		b.publish(c.at, stamp)
		d.put(1-me, cell{c.at, b.position})
		b.passed = true
		// A rank that only posts must fetch its next cell back, and can do that now.
		if next := d.next(me); next.needs != 0 && next.needs <= b.least {
			order.Own(pointerAt(b.mem, next.at), line)
		}
		if own != nil {
			keep(ownInto, own)
		}
		return nil
	}

	if d.put(me, cell{at: c.at}); own != nil {
		keep(ownInto, own)
	}
	posted := goal{wordAt(b.mem, c.at), stamp, 1}
	if b.passed && n <= heldPassed {
		b.holdBack(posted)
	}
	b.passed = false
	if !posted.reached() {
		memcopy.Warm(into[:min(n, len(into))])
		if err := b.wait(ctx, writer, posted); err != nil {
			return err
		}
	} else if next := d.next(writer); next.needs == 0 { // The writer is ahead, and may be by more.
		order.Fetch(pointerAt(b.mem, next.at), line)
	}
	b.fetch(c.at+skip, n)
	switch in := b.mem[c.at+skip:][:n]; {
	case call.Kind != coll.Reduce && call.Kind != coll.Scan:
		memcopy.ToUse(into, in)
	case me == 0:
		call.Combine(into, data, in)
	default:
		call.Combine(into, in, data)
	}
	b.tell(b.position)
	return nil
}
