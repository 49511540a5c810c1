package coll

import (
	"context"

	"github.com/gomca/gomca/internal/memcopy"
)

// basic is the module at the bottom of every stack. It sends each block straight
// to where it is needed, which is the best way for large blocks and for uneven
// ones, and builds the other operations from that.
type basic struct{}

func (basic) Close() error { return nil }

func (basic) Run(ctx context.Context, g *Group, call *Call) error {
	switch call.Kind {
	case Bcast:
		return spread(ctx, g, call.Dst, call.Root, func(int) []byte { return call.Dst })
	case Scatter, Scatterv:
		src := g.Blocks(call.Src, call.SrcCounts, call.Type)
		return spread(ctx, g, call.Dst, call.Root, src.At)
	case Gather, Gatherv:
		return gather(ctx, g, call)
	case Allgather, Allgatherv:
		dst := g.Blocks(call.Dst, call.DstCounts, call.Type)
		return exchangeAll(ctx, g, dst.At, func(int) []byte { return call.Src })
	case Alltoall, Alltoallv:
		dst, src := g.Blocks(call.Dst, call.DstCounts, call.Type), g.Blocks(call.Src, call.SrcCounts, call.Type)
		return exchangeAll(ctx, g, dst.At, src.At)
	case ReduceScatter, ReduceScatterv:
		return reduceScatter(ctx, g, call, call.Dst, g.Blocks(call.Src, call.SrcCounts, call.Type))
	case Reduce, Allreduce:
		return reduce(ctx, g, call)
	case Scan, Exscan:
		return scan(ctx, g, call)
	}
	return disseminate(ctx, g)
}

// disseminate is a barrier. After each round a rank has heard of twice as many.
func disseminate(ctx context.Context, g *Group) error {
	for step := 1; step < g.size; step *= 2 {
		if err := g.Exchange(ctx, nil, (g.rank+step)%g.size, nil, (g.rank+g.size-step)%g.size); err != nil {
			return err
		}
	}
	return nil
}

func spread(ctx context.Context, g *Group, dst []byte, root int, block func(rank int) []byte) error {
	if g.rank != root {
		g.Recv(dst, root)
		return g.Wait(ctx)
	}
	for i := 1; i < g.size; i++ {
		g.Send(block((root+i)%g.size), (root+i)%g.size)
	}
	Copy(dst, block(root))
	return g.Wait(ctx)
}

// Copy is copy that does nothing if the slices are the same. They must not
// overlap otherwise.
func Copy(dst, src []byte) {
	if !Same(dst, src) {
		memcopy.Copy(dst, src)
	}
}

func gather(ctx context.Context, g *Group, call *Call) error {
	if g.rank != call.Root {
		g.Send(call.Src, call.Root)
		return g.Wait(ctx)
	}
	dst := g.Blocks(call.Dst, call.DstCounts, call.Type)
	for i := 1; i < g.size; i++ {
		g.Recv(dst.At((g.rank+i)%g.size), (g.rank+i)%g.size)
	}
	Copy(dst.At(g.rank), call.Src)
	return g.Wait(ctx)
}

// A rank exchanges blocks with at most window others at a time, and stops adding more at
// windowBytes. Beyond that they would only wait in the sockets, and leave the caches.
const (
	window      = 32
	windowBytes = 256 << 10
)

// exchangeAll starts with the nearest ranks, so that not all turn to the same one.
func exchangeAll(ctx context.Context, g *Group, dst, src func(rank int) []byte) error {
	for i, bytes := 1, 0; i < g.size; i++ {
		to, from := (g.rank+i)%g.size, (g.rank+g.size-i)%g.size
		out := src(to)
		g.Recv(dst(from), from)
		g.Send(out, to)
		if bytes += len(out); i < g.size-1 && (i%window == 0 || bytes >= windowBytes) {
			bytes = 0
			if err := g.Wait(ctx); err != nil {
				return err
			}
		}
	}
	Copy(dst(g.rank), src(g.rank))
	return g.Wait(ctx)
}

// A reduction goes in rounds, which bound its scratch memory. In each a rank
// gets about roundBytes from all, but at least leastPiece from each.
const (
	roundBytes = 1 << 20
	leastPiece = 32 << 10
)

// reduceScatter has each rank collect its block from all, and fold them.
func reduceScatter(ctx context.Context, g *Group, call *Call, dst []byte, src Blocks) error {
	longest := 0
	for rank := range g.size {
		longest = max(longest, len(src.At(rank)))
	}
	step := Whole(max(roundBytes/g.size, leastPiece), call.Type)
	room := g.Scratch(g.size * min(step, len(dst)))
	for at := 0; at == 0 || at < longest; at += step {
		mine := Piece(dst, at, step)
		part := func(rank int) []byte { return Piece(src.At(rank), at, step) }
		operand := func(rank int) []byte {
			if rank == g.rank {
				return part(rank)
			}
			return room[rank*len(mine):][:len(mine)]
		}
		if err := exchangeAll(ctx, g, operand, part); err != nil {
			return err
		}
		g.Fold(call, mine, g.size, operand)
	}
	return nil
}

// reduce has each rank reduce a share, and then collects the shares.
func reduce(ctx context.Context, g *Group, call *Call) error {
	src := g.Blocks(call.Src, nil, call.Type)
	collect := Call{Kind: Allgather, Root: call.Root, Type: call.Type, Dst: call.Dst}
	if call.Kind == Reduce {
		collect.Kind = Gather
	}
	if call.Kind == Reduce && g.rank != call.Root {
		collect.Src = g.Scratch(len(src.At(g.rank)))
	} else {
		collect.Src = g.Block(call.Dst, nil, call.Type, g.rank)
	}
	if err := reduceScatter(ctx, g, call, collect.Src, src); err != nil {
		return err
	}
	return g.Run(ctx, basic{}, collect)
}

// scan swaps the totals of ever larger subtrees. A rank's prefix takes in those on
// its left, nearest first, which is the tree over the ranks so far.
func scan(ctx context.Context, g *Group, call *Call) error {
	step := min(len(call.Src), Whole(roundBytes, call.Type))
	totals, received := g.Scratch(step), g.Scratch(step)
	for at := 0; at == 0 || at < len(call.Src); at += max(step, 1) {
		dst, total := Piece(call.Dst, at, step), Piece(call.Src, at, step)
		theirs, prefix := received[:len(total)], total
		for bit, empty := 1, call.Kind == Exscan; bit < g.size; bit *= 2 {
			// Nobody needs the total of the last subtree.
			partner, last := g.rank^bit, g.rank|(2*bit-1) >= g.size-1
			if partner >= g.size {
				continue
			}
			if partner > g.rank || !last {
				g.Send(total, partner)
			}
			if partner < g.rank || !last {
				g.Recv(theirs, partner)
			}
			if err := g.Wait(ctx); err != nil {
				return err
			}
			switch merged := totals[:len(total)]; {
			case last:
			case partner > g.rank:
				call.Combine(merged, total, theirs)
				total = merged
			default:
				call.Combine(merged, theirs, total)
				total = merged
			}
			if partner > g.rank {
				continue
			}
			if empty {
				copy(dst, theirs)
			} else {
				call.Combine(dst, theirs, prefix)
			}
			prefix, empty = dst, false
		}
		if call.Kind == Scan {
			Copy(dst, prefix)
		}
	}
	return nil
}
