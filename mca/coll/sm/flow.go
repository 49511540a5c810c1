package sm

import (
	"context"
	"slices"

	"github.com/gomca/gomca/internal/memcopy"
	"github.com/gomca/gomca/mca/coll"
)

// flow is a rank's part in passing blocks through the circles, a piece of each in
// every step. All the operations are flows: they differ in who posts, whose posts a
// rank reads, and what it does with them.
type flow struct {
	call *coll.Call
	// longest is the longest block of any rank.
	longest int

	writer int // the rank that posts, or everyone
	posts  bool
	mutual bool // every rank posts, and reads all the others' posts
	// A flow with lanes has a block in src for each reader. Any other posts whole.
	lanes bool
	src   coll.Blocks
	whole []byte

	// The rank reads the posts of the ranks from lo up to hi. It reduces them into
	// dst, or copies each to its block of into, or else copies the only one to dst.
	lo, hi         int
	folds, gathers bool
	subtrees       bool // it is a scan whose posts are totals
	dst            []byte
	inTurns        bool // dst is for a part of whole, and steps with none of that are not read
	skip           int  // where that part starts
	into           coll.Blocks

	// refilled says that the next piece to post is in its room already.
	refilled bool
}

// plan is for any call that is not uneven.
func (f *flow) plan(b *board, call *coll.Call) {
	g, isRoot := b.g, b.me == call.Root
	switch call.Kind {
	case coll.Barrier:
		*f = flow{posts: true, mutual: true, hi: b.ranks}
	case coll.Bcast:
		*f = flow{longest: len(call.Dst), posts: isRoot, whole: call.Dst, lo: call.Root, hi: call.Root + 1, dst: call.Dst}
	case coll.Scatter:
		*f = flow{longest: len(call.Dst), posts: isRoot, lanes: true, lo: call.Root, hi: call.Root + 1, dst: call.Dst}
		f.src = g.Blocks(call.Src, nil, call.Type)
	case coll.Gather, coll.Allgather:
		f.gather(b, call, call.Src, len(call.Src))
	case coll.Allgatherv:
		f.gather(b, call, call.Src, slices.Max(call.DstCounts)*call.Type.Size)
	case coll.Alltoall:
		*f = flow{longest: len(call.Src) / b.ranks, posts: true, mutual: true, lanes: true, hi: b.ranks, gathers: true}
		f.src, f.into = g.Blocks(call.Src, nil, call.Type), g.Blocks(call.Dst, nil, call.Type)
	case coll.ReduceScatter, coll.ReduceScatterv:
		f.scatterReduced(b, call, call.Dst, g.Blocks(call.Src, call.SrcCounts, call.Type))
	case coll.Allreduce:
		f.reduce(call, true, b.ranks)
		f.mutual = true
	case coll.Reduce:
		f.reduce(call, !isRoot, b.ranks)
	case coll.Scan:
		f.reduce(call, b.me < b.ranks-1, b.me+1)
	case coll.Exscan:
		f.reduce(call, b.me < b.ranks-1, b.me)
	}
	f.subtrees = call.Kind.In(scans) && b.ranks > 3 && f.longest > shortPiece
	if call.Kind == coll.Reduce && !isRoot {
		f.hi = 0
	}
	f.call, f.writer = call, writerOf(b, call)
}

// writerOf returns the only rank that posts in a call, or everyone.
func writerOf(b *board, call *coll.Call) int {
	switch kind := call.Kind; {
	case kind == coll.Bcast || kind == coll.Scatter:
		return call.Root
	case b.ranks > 2:
	case kind == coll.Gather || kind == coll.Reduce:
		return 1 - call.Root
	case kind.In(scans):
		return 0
	}
	return everyone
}

func (f *flow) reduce(call *coll.Call, posts bool, operands int) {
	*f = flow{call: call, longest: len(call.Src), posts: posts, whole: call.Src, hi: operands, folds: true, dst: call.Dst}
}

// gather fills the call's Dst from each rank's block, on the ranks that have one.
func (f *flow) gather(b *board, call *coll.Call, mine []byte, longest int) {
	*f = flow{call: call, longest: longest, writer: writerOf(b, call), posts: true, whole: mine, gathers: true}
	if rooted := call.Kind == coll.Gather || call.Kind == coll.Reduce; !rooted || b.me == call.Root {
		f.posts, f.mutual, f.hi, f.into = !rooted, !rooted, b.ranks, b.g.Blocks(call.Dst, call.DstCounts, call.Type)
	}
}

func (f *flow) scatterReduced(b *board, call *coll.Call, dst []byte, src coll.Blocks) {
	*f = flow{call: call, writer: everyone, posts: true, mutual: true, lanes: true, src: src, hi: b.ranks, folds: true, dst: dst}
	for rank := range b.ranks {
		f.longest = max(f.longest, len(src.At(rank)))
	}
}

// fewCores is how many can be kept busy by ranks that reduce one after another.
const fewCores = 4

// takesTurns reports whether the lanes of a long reduction would be narrow, and cost a few cache
// misses for each pair of ranks in each step, on a host with few cores. A pair's never are.
func (b *board) takesTurns() bool {
	return b.longestStep()/(b.ranks-1) < shortPiece && b.ranks <= fewCores*b.perCore
}

// shunLanes changes such a reduction: the ranks post the vector as it lies, and reduce their
// blocks as these come by.
func (f *flow) shunLanes(b *board) {
	if !f.folds || !f.lanes || !b.takesTurns() {
		return
	}
	if size, _ := f.piece(b); size < f.longest {
		dst, skip := f.dst, f.src.Offset(b.me)
		f.reduce(f.call, true, b.ranks)
		f.writer, f.dst, f.inTurns, f.skip = everyone, dst, true, skip
	}
}

// A reader must wait for the first piece, and pays for each with a few cache misses.
// The longest keep both sides in their own caches.
const (
	shortPiece = 8 << 10
	longPiece  = 32 << 10
)

// piece returns how much of each block a step takes, and the number of lanes.
func (f *flow) piece(b *board) (size, lanes int) {
	size, lanes = b.longestStep(), 1
	if f.lanes {
		lanes = b.ranks - 1
		size /= lanes
	}
	switch {
	case b.crowded:
	case f.writer == everyone: // Nobody is idle during the first.
		size = min(size, max(longPiece, b.mostTraded))
	default:
		size = min(size, longPiece, max(shortPiece, f.longest/3))
	}
	if f.longest <= size {
		return f.longest, lanes
	}
	most := size
	if size >= line {
		// In equal pieces, a pair's posts cover just the lines that were read before.
		steps := (f.longest + size - 1) / size
		size = min(size&^(line-1), roundUp((f.longest+steps-1)/steps, line))
	}
	if f.folds {
		size = min(most-most%f.call.Type.Size, coll.Whole(size+f.call.Type.Size-1, f.call.Type))
	}
	return size, lanes
}

// fits reports whether the flow takes few steps, or large ones.
func (f *flow) fits(b *board) bool {
	size, _ := f.piece(b)
	return size >= narrowest || f.longest <= mostSteps*size
}

// run posts each piece before it reads the one before, so that nobody waits for a
// rank that is reading.
func (f *flow) run(ctx context.Context, b *board) error {
	size, lanes := f.piece(b)
	var s, previous step
	for at := 0; ; at += size {
		b.begin(&s, size*lanes, f.writer)
		if f.posts {
			if err := b.claim(ctx, &s); err != nil {
				return err
			}
			if f.subtrees {
				if err := f.fillSubtree(ctx, b, &s, at, size); err != nil {
					return err
				}
			} else if !f.refilled {
				f.fill(b, &s, at, size)
			}
			b.post(&s)
			b.wake()
		}
		if at > 0 {
			if err := f.drain(ctx, b, &previous, at-size, size); err != nil {
				return err
			}
		}
		if previous = s; at+size >= f.longest {
			return f.drain(ctx, b, &previous, at, size)
		}
	}
}

// lane returns which of a writer's lanes is for a reader.
func lane(writer, reader int) int {
	if reader > writer {
		return reader - 1
	}
	return reader
}

func (f *flow) fill(b *board, s *step, at, size int) {
	room := b.room(s, b.me)
	if !f.lanes {
		b.fill(room, coll.Piece(f.whole, at, size), s.needs)
		return
	}
	for reader := range b.ranks {
		if reader != b.me {
			b.fill(room[lane(b.me, reader)*size:], coll.Piece(f.src.At(reader), at, size), s.needs)
		}
	}
}

// from returns the first n bytes of the piece that a rank has for this one.
func (f *flow) from(b *board, s *step, rank, at, size, n int) []byte {
	switch {
	case rank == b.me && f.lanes:
		return coll.Piece(f.src.At(rank), at, n)
	case rank == b.me:
		return coll.Piece(f.whole, at, n)
	case f.lanes:
		return b.room(s, rank)[lane(rank, b.me)*size:][:n]
	}
	return b.room(s, rank)[:n]
}

func (f *flow) drain(ctx context.Context, b *board, s *step, at, size int) error {
	if b.ranks == 2 && f.gathers && f.hi > 0 {
		return f.drainPair(ctx, b, s, at, size)
	}
	if b.crowded && f.mutual {
		if err := b.awaitCrowd(ctx, s); err != nil {
			return err
		}
	}
	var err error
	switch {
	case f.hi == 0:
	case f.subtrees:
		err = f.foldSubtrees(ctx, b, s, at, size)
	case f.folds:
		err = f.fold(ctx, b, s, at, size)
	default:
		err = f.copyPosts(ctx, b, s, at, size)
	}
	if err == nil {
		b.finish(s)
	}
	return err
}

func (f *flow) copyPosts(ctx context.Context, b *board, s *step, at, size int) error {
	dst := coll.Piece(f.dst, at, size)
	for i := f.lo; i < f.hi; i++ {
		rank := i
		if f.gathers { // Its own block comes first, which gives the others time.
			rank = (b.me + i) % b.ranks
			dst = coll.Piece(f.into.At(rank), at, size)
		}
		if err := b.awaitRange(ctx, s, rank, rank+1); err != nil {
			return err
		}
		coll.Copy(dst, f.from(b, s, rank, at, size, len(dst)))
	}
	return nil
}

// fold reduces what a step has of dst.
func (f *flow) fold(ctx context.Context, b *board, s *step, at, size int) error {
	before := max(f.skip-at, 0)
	dst := coll.Piece(f.dst, at+before-f.skip, max(size-before, 0))
	if len(dst) == 0 && f.inTurns {
		return nil
	}
	if err := b.awaitRange(ctx, s, 0, f.hi); err != nil {
		return err
	}
	b.g.Fold(f.call, dst, f.hi, func(rank int) []byte { return f.from(b, s, rank, at, size, before+len(dst))[before:] })
	return nil
}

// drainPair copies the rank's own piece along with the other's. If both post, the cell
// that it reads is the one that it fills next, so it does that in the same pass.
func (f *flow) drainPair(ctx context.Context, b *board, s *step, at, size int) error {
	other := 1 - b.me
	if err := b.await(ctx, s, other); err != nil {
		return err
	}
	dst, ownDst := coll.Piece(f.into.At(other), at, size), coll.Piece(f.into.At(b.me), at, size)
	theirs, own := b.room(s, other)[:len(dst)], f.from(b, s, b.me, at, size, len(ownDst))
	out := f.whole
	if f.lanes {
		out = f.src.At(other)
	}
	next, abreast := coll.Piece(out, at+2*size, size), len(own) == len(dst) && !coll.Same(ownDst, own)
	switch f.refilled = abreast && f.mutual && len(next) > 0; {
	case f.refilled:
		memcopy.Trade(dst, theirs, ownDst, own, next)
	case abreast:
		memcopy.Both(dst, theirs, ownDst, own)
	default:
		memcopy.Copy(dst, theirs)
		coll.Copy(ownDst, own)
	}
	b.finish(s)
	return nil
}
