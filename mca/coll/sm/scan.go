package sm

import (
	"context"

	"github.com/gomca/gomca/mca/coll"
)

// In a short scan a rank reads the posts of all those before it. In a long one each posts
// the total of the largest subtree that ends with it. A rank then reads one post for each
// bit that is set in its number, but may wait for as many ranks in turn.

const scans = 1<<coll.Scan | 1<<coll.Exscan

// subtreeOf returns the first rank of the subtree that a rank posts.
func subtreeOf(rank int) int { return rank & (rank + 1) }

func (f *flow) fillSubtree(ctx context.Context, b *board, s *step, at, size int) error {
	return f.prepend(ctx, b, s, b.room(s, b.me), coll.Piece(f.whole, at, size), subtreeOf(b.me), b.me)
}

func (f *flow) foldSubtrees(ctx context.Context, b *board, s *step, at, size int) error {
	dst, last := coll.Piece(f.dst, at, size), f.hi-1
	if last == b.me && !f.posts {
		return f.prepend(ctx, b, s, dst, coll.Piece(f.whole, at, size), 0, last)
	}
	if err := b.awaitRange(ctx, s, last, f.hi); err != nil {
		return err
	}
	return f.prepend(ctx, b, s, dst, b.room(s, last)[:len(dst)], 0, subtreeOf(last))
}

// prepend combines the subtrees from rank lo up to hi with value, nearest first, into dst.
func (f *flow) prepend(ctx context.Context, b *board, s *step, dst, value []byte, lo, hi int) error {
	for dst = dst[:len(value)]; hi > lo; hi = subtreeOf(hi - 1) {
		if err := b.await(ctx, s, hi-1); err != nil {
			return err
		}
		f.call.Combine(dst, b.room(s, hi-1)[:len(dst)], value)
		value = dst
	}
	coll.Copy(dst, value)
	return nil
}
