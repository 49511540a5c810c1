package tuned

import (
	"context"
	"math/bits"

	"github.com/gomca/gomca/mca/coll"
)

// tree is a rank's place in the binomial tree. Places count from the root, and
// the subtree of one covers the next span places, itself included.
type tree struct {
	root, size  int
	place, span int
}

func newTree(g *coll.Group, root int) tree {
	t := tree{root: root, size: g.Size(), place: (g.Rank() - root + g.Size()) % g.Size(), span: g.Size()}
	if t.place != 0 {
		t.span = min(t.place&-t.place, t.size-t.place)
	}
	return t
}

func (t tree) rank(place int) int { return (place + t.root) % t.size }

func (t tree) parent() int { return t.rank(t.place & (t.place - 1)) }

// children yields the places of each child's subtree, counted from this one's,
// largest first.
func (t tree) children(yield func(lo, hi int) bool) {
	for lo := floorPowerOfTwo(t.span - 1); lo > 0 && yield(lo, min(2*lo, t.span)); {
		lo /= 2
	}
}

// floorPowerOfTwo returns 0 for 0.
func floorPowerOfTwo(n int) int { return 1 << bits.Len(uint(n)) >> 1 }

func bcastTree(ctx context.Context, g *coll.Group, buf []byte, root int) error {
	t := newTree(g, root)
	if t.place != 0 {
		g.Recv(buf, t.parent())
		if err := g.Wait(ctx); err != nil {
			return err
		}
	}
	for lo := range t.children {
		g.Send(buf, t.rank(t.place+lo))
	}
	return g.Wait(ctx)
}

func gatherTree(ctx context.Context, g *coll.Group, call *coll.Call) error {
	t, n := newTree(g, call.Root), len(call.Src)
	held := g.Scratch(t.span * n)
	copy(held, call.Src)
	for lo, hi := range t.children {
		g.Recv(held[lo*n:hi*n], t.rank(t.place+lo))
	}
	if err := g.Wait(ctx); err != nil {
		return err
	}
	if t.place == 0 {
		rotate(call.Dst, held, len(held)-t.root*n)
		return nil
	}
	g.Send(held, t.parent())
	return g.Wait(ctx)
}

func scatterTree(ctx context.Context, g *coll.Group, call *coll.Call) error {
	t, n := newTree(g, call.Root), len(call.Dst)
	held := g.Scratch(t.span * n)
	if t.place == 0 {
		rotate(held, call.Src, t.root*n)
	} else {
		g.Recv(held, t.parent())
		if err := g.Wait(ctx); err != nil {
			return err
		}
	}
	for lo, hi := range t.children {
		g.Send(held[lo*n:hi*n], t.rank(t.place+lo))
	}
	copy(call.Dst, held)
	return g.Wait(ctx)
}

// rotate copies src to dst, beginning at first and wrapping around.
func rotate(dst, src []byte, first int) { copy(dst[copy(dst, src[first:]):], src[:first]) }

// bcastRing gives each other rank a share, and these pass the shares around a
// ring. No rank sends or receives more than the vector's length.
func bcastRing(ctx context.Context, g *coll.Group, call *coll.Call) error {
	t, others := newTree(g, call.Root), g.Size()-1
	size := (len(call.Dst)/call.Type.Size + others - 1) / others * call.Type.Size
	share := func(i int) []byte { return coll.Piece(call.Dst, i%others*size, size) }
	rank := func(i int) int { return t.rank(1 + i%others) }
	if t.place == 0 {
		for i := range others {
			g.Send(share(i), rank(i))
		}
		return g.Wait(ctx)
	}
	me := t.place - 1 + others
	g.Recv(share(me), call.Root)
	err := g.Wait(ctx)
	for i := 0; i < others-1 && err == nil; i++ {
		err = g.Exchange(ctx, share(me-i), rank(me+1), share(me-i-1), rank(me-1))
	}
	return err
}
