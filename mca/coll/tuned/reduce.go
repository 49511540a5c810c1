package tuned

import (
	"context"

	"github.com/gomca/gomca/mca/coll"
)

// merger is the node of the reduction's tree that joins two subtrees of width bit:
// the left one, which is full, and the right one, which may be short or empty.
type merger struct {
	bit   int
	first int // the lowest rank on the left
	right int // the number of ranks on the right
}

func mergerAt(g *coll.Group, bit int) merger {
	first := g.Rank() &^ (2*bit - 1)
	return merger{bit: bit, first: first, right: max(0, min(bit, g.Size()-first-bit))}
}

// combine computes the node, from this rank's side and the other.
func (m merger) combine(g *coll.Group, call *coll.Call, dst, mine, theirs []byte) {
	if g.Rank()&m.bit == 0 {
		call.Combine(dst, mine, theirs)
	} else {
		call.Combine(dst, theirs, mine)
	}
}

// reduceTree has each node computed by the root if that is below it, and else by
// the lowest rank below it.
func reduceTree(ctx context.Context, g *coll.Group, call *coll.Call) error {
	value, sum, theirs := call.Src, call.Dst, g.Scratch(len(call.Src))
	if g.Rank() != call.Root {
		sum = g.Scratch(len(call.Src))
	}
	speaker := func(rank, width int) int {
		if rank^call.Root < width {
			return call.Root
		}
		return rank &^ (width - 1)
	}
	for bit := 1; bit < g.Size(); bit *= 2 {
		m := mergerAt(g, bit)
		if m.right == 0 {
			continue
		}
		if parent := speaker(g.Rank(), 2*bit); parent != g.Rank() {
			g.Send(value, parent)
			return g.Wait(ctx)
		}
		g.Recv(theirs, speaker(g.Rank()^bit, bit))
		if err := g.Wait(ctx); err != nil {
			return err
		}
		m.combine(g, call, sum, value, theirs)
		value = sum
	}
	return nil
}

// allreduceDoubling has every rank compute every node above it. Where the right
// subtree is short, the ranks without a partner get the node from those with one.
func allreduceDoubling(ctx context.Context, g *coll.Group, call *coll.Call) error {
	me, value, theirs := g.Rank(), call.Src, g.Scratch(len(call.Src))
	for bit := 1; bit < g.Size(); bit *= 2 {
		m := mergerAt(g, bit)
		if m.right == 0 {
			continue
		}
		if me&(bit-1) < m.right {
			if err := g.Exchange(ctx, value, me^bit, theirs, me^bit); err != nil {
				return err
			}
			m.combine(g, call, call.Dst, value, theirs)
		}
		value = call.Dst
		for have, place := m.right, me-m.first; have < bit && place < bit; have *= 2 {
			if place < have && place+have < bit {
				g.Send(value, me+have)
			} else if place >= have && place < 2*have {
				g.Recv(value, me-have)
			}
			if err := g.Wait(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// segment is how much of a vector is halved at a time. It bounds scratch memory.
const segment = 4 << 20

// allreduceHalving has each rank compute a half as large a part of each node as of
// the one below, and then passes the parts of the root back down.
func allreduceHalving(ctx context.Context, g *coll.Group, call *coll.Call) error {
	step := coll.Whole(segment, call.Type)
	h := halving{g: g, call: call, theirs: g.Scratch(min(step, len(call.Src)))}
	for at := 0; at == 0 || at < len(call.Src); at += step {
		if err := h.climb(ctx, 1, coll.Piece(call.Dst, at, step), coll.Piece(call.Src, at, step)); err != nil {
			return err
		}
	}
	return nil
}

type halving struct {
	g      *coll.Group
	call   *coll.Call
	theirs []byte
}

// half returns the half of part that a rank keeps when subtrees of width bit merge.
func (h *halving) half(part []byte, rank, bit int) []byte {
	middle := len(part) / h.call.Type.Size / 2 * h.call.Type.Size
	if rank&bit == 0 {
		return part[:middle]
	}
	return part[middle:]
}

// climb takes this rank's part of its subtree of width bit, in value, and leaves
// that part of the whole result in dst.
//
// The parts of a subtree are held by as many of its first ranks as is a power of
// two. So a short right subtree has fewer and longer parts than the left one: it
// hands them over, and waits for the result.
func (h *halving) climb(ctx context.Context, bit int, dst, value []byte) error {
	g, me := h.g, h.g.Rank()
	if bit >= g.Size() {
		return nil
	}
	m := mergerAt(g, bit)
	holders := floorPowerOfTwo(m.right)
	switch {
	case m.right == 0:
		return h.climb(ctx, 2*bit, dst, value)
	case m.right == bit:
		partner := me ^ bit
		g.Send(h.half(value, partner, bit), partner)
		if err := h.merge(ctx, m, partner, h.half(dst, me, bit), h.half(value, me, bit)); err != nil {
			return err
		}
		return g.Exchange(ctx, h.half(dst, me, bit), partner, h.half(dst, partner, bit), partner)
	case me&bit == 0:
		partner := m.first + bit + me%holders
		if err := h.merge(ctx, m, partner, dst, value); err != nil {
			return err
		}
		g.Send(dst, partner)
		return g.Wait(ctx)
	}
	if err := h.eachOnTheLeft(ctx, m, value, g.Send); err != nil {
		return err
	}
	return h.eachOnTheLeft(ctx, m, dst, g.Recv)
}

// merge computes this rank's part of a node, and climbs on.
func (h *halving) merge(ctx context.Context, m merger, partner int, dst, value []byte) error {
	theirs := h.theirs[:len(dst)]
	h.g.Recv(theirs, partner)
	if err := h.g.Wait(ctx); err != nil {
		return err
	}
	m.combine(h.g, h.call, dst, value, theirs)
	return h.climb(ctx, 2*m.bit, dst, dst)
}

// eachOnTheLeft sends or receives the pieces of part that the left ranks hold.
func (h *halving) eachOnTheLeft(ctx context.Context, m merger, part []byte, start func([]byte, int)) error {
	holders := floorPowerOfTwo(m.right)
	for rank := h.g.Rank() - m.bit; rank < m.first+m.bit; rank += holders {
		piece := part
		for bit := holders; bit < m.bit; bit *= 2 {
			piece = h.half(piece, rank, bit)
		}
		start(piece, rank)
	}
	return h.g.Wait(ctx)
}

// allreduceAndKeep is the reduce-scatter of blocks too short for a message each.
func (m *module) allreduceAndKeep(ctx context.Context, g *coll.Group, call *coll.Call) error {
	all := g.Scratch(len(call.Src))
	err := g.Run(ctx, m, coll.Call{Kind: coll.Allreduce, Type: call.Type, Op: call.Op, Dst: all, Src: call.Src})
	if err == nil {
		copy(call.Dst, g.Block(all, call.SrcCounts, call.Type, g.Rank()))
	}
	return err
}
