package tuned

import (
	"context"

	"github.com/gomca/gomca/mca/coll"
)

// allgather fills in the others' blocks, around a ring if they are long.
func (m *module) allgather(ctx context.Context, g *coll.Group, blocks coll.Blocks) (err error) {
	n := g.Size()
	if blocks.Offset(n)/n < m.longVector {
		return allgatherBruck(ctx, g, blocks)
	}
	me := g.Rank() + n
	for i := 0; i < n-1 && err == nil; i++ {
		err = g.Exchange(ctx, blocks.At((me-i)%n), (me+1)%n, blocks.At((me-i-1)%n), (me-1)%n)
	}
	return err
}

// allgatherBruck doubles in each round the run of blocks that a rank holds, which
// starts at its own. A run that wraps around goes as two messages.
func allgatherBruck(ctx context.Context, g *coll.Group, blocks coll.Blocks) error {
	me, n := g.Rank(), g.Size()
	for held := 1; held < n; held *= 2 {
		count, to, from := min(held, n-held), (me+n-held)%n, (me+held)%n
		g.Send(blocks.Range(me, min(me+count, n)), to)
		if me+count > n {
			g.Send(blocks.Range(0, me+count-n), to)
		}
		g.Recv(blocks.Range(from, min(from+count, n)), from)
		if from+count > n {
			g.Recv(blocks.Range(0, from+count-n), from)
		}
		if err := g.Wait(ctx); err != nil {
			return err
		}
	}
	return nil
}

// alltoallBruck files each block under the distance that it has to go. In each
// round, those with a certain bit set in the distance go that much further.
func alltoallBruck(ctx context.Context, g *coll.Group, call *coll.Call) error {
	me, n := g.Rank(), g.Size()
	size := len(call.Src) / n
	held, out, in := g.Scratch(n*size), g.Scratch(n/2*size), g.Scratch(n/2*size)
	rotate(held, call.Src, me*size)
	for bit := 1; bit < n; bit *= 2 {
		length := 0
		for first := bit; first < n; first += 2 * bit {
			length += copy(out[length:], coll.Piece(held, first*size, bit*size))
		}
		if err := g.Exchange(ctx, out[:length], (me+bit)%n, in[:length], (me+n-bit)%n); err != nil {
			return err
		}
		length = 0
		for first := bit; first < n; first += 2 * bit {
			length += copy(coll.Piece(held, first*size, bit*size), in[length:])
		}
	}
	for distance := range n {
		copy(call.Dst[(me+n-distance)%n*size:], held[distance*size:][:size])
	}
	return nil
}
