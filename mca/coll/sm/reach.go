package sm

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/gomca/gomca/internal/datatype"
	"github.com/gomca/gomca/internal/order"
	"github.com/gomca/gomca/mca/coll"
)

// How much of a block is moved at a time. It should stay in the cache between being
// made and being delivered, and be worth a system call if it takes one.
const (
	mappedPiece = 16 << 10
	calledPiece = 256 << 10
	// longestCopy bounds the time for which other goroutines go without the lock.
	longestCopy = 1 << 20
)

// run moves this rank's share of a call, and waits until the others have too.
func (d *direct) run(ctx context.Context, s *stage, call *coll.Call, f *flow, mapped bool) error {
	b := s.board
	mine, shares := call.Dst, f.src
	if f.folds && !f.lanes {
		mine, shares = shareOf(b.g, call), b.g.Blocks(call.Src, nil, call.Type)
	}
	if err := b.touch(ctx); err != nil {
		return err
	}
	var reduced int
	var complete bool
	if f.folds {
		reduced, complete = d.reduce(b, call, mine, shares.Offset(b.me), !f.lanes)
	} else {
		complete = d.deliver(b, f, mapped)
	}
	order.Release64(b.touching(b.me), 0)

	report := []int64{int64(reduced), 0}
	if !complete {
		report[1] = 1
	}
	var reports step
	if err := b.offer(ctx, &reports, datatype.Bytes(report)); err != nil {
		return err
	}
	done := b.g.Ints(b.ranks)
	for rank := range done {
		if done[rank] = reduced; rank != b.me {
			theirs := datatype.Slice[int64](b.room(&reports, rank)[:16])
			done[rank], complete = int(theirs[0]), complete && theirs[1] == 0
		}
	}
	b.finish(&reports)
	if complete {
		return nil
	}
	d.noCalls, d.noMapping = true, d.noMapping || mapped
	if !f.folds {
		return s.runStaged(ctx, call, f)
	}
	return s.reduceRest(ctx, call, f, mine, shares, done)
}

// reduceRest finishes a reduction that a failed system call has cut short. It cannot
// start again, since results may have replaced the operands that were done.
func (s *stage) reduceRest(ctx context.Context, call *coll.Call, f *flow, mine []byte, shares coll.Blocks, done []int) error {
	for root, n := range done {
		rest := coll.Call{Kind: coll.Reduce, Root: root, Type: call.Type, Op: call.Op, Src: shares.At(root)[n:]}
		if root == s.board.me {
			rest.Dst = mine[n:]
		}
		if err := s.group.Run(ctx, s, rest); err != nil {
			return err
		}
	}
	if f.lanes {
		return nil
	}
	return s.board.collectShares(ctx, call, mine)
}

// reduce computes this rank's share, which starts at an offset in every Src, and may
// deliver it to the same offset in the others' Dst. It returns how much it computed.
func (d *direct) reduce(b *board, call *coll.Call, mine []byte, offset int, deliver bool) (reduced int, complete bool) {
	size, unmapped := coll.Whole(mappedPiece, call.Type), false
	for rank, peer := range d.peers {
		unmapped = unmapped || rank != b.me && peer.mapped == nil
	}
	var fetched []byte
	if unmapped {
		size = min(len(mine), coll.Whole(max(2*calledPiece/b.ranks, 2*mappedPiece), call.Type))
		fetched = b.g.Scratch((b.ranks - 1) * size)
	}
	for at := 0; at < len(mine); at += size {
		piece := coll.Piece(mine, at, size)
		operand := func(rank int) []byte {
			if rank == b.me {
				return call.Src[offset+at:][:len(piece)]
			} else if mapped := d.peers[rank].mapped; mapped != nil {
				return mapped[offset+at:][:len(piece)]
			}
			return fetched[lane(b.me, rank)*size:][:len(piece)]
		}
		for rank, peer := range d.peers {
			if rank != b.me && peer.mapped == nil && !b.copy(rank, operand(rank), peer.src, offset+at, false) {
				return at, false
			}
		}
		b.g.Fold(call, piece, b.ranks, operand)
		for rank, peer := range d.peers {
			wanted := deliver && rank != b.me && (call.Kind == coll.Allreduce || rank == call.Root)
			if wanted && !b.copy(rank, piece, peer.dst, offset+at, true) {
				return at + len(piece), false
			}
		}
	}
	return len(mine), true
}

// deliver copies this rank's block, or its block for each, into every Dst.
func (d *direct) deliver(b *board, f *flow, mapped bool) bool {
	if !f.gathers { // It is a broadcast in a pair.
		return !f.posts || b.copy(1-b.me, f.whole, d.peers[1-b.me].dst, 0, true)
	}
	offset, own := f.into.Offset(b.me), f.into.At(b.me)
	size := longestCopy
	if mapped {
		size = mappedPiece
	}
	for at := 0; at < len(own); at += size {
		for i := 1; i <= b.ranks; i++ {
			rank, block := (b.me+i)%b.ranks, f.whole
			if f.lanes {
				block = f.src.At(rank)
			}
			piece := coll.Piece(block, at, size)
			if rank == b.me {
				coll.Copy(own[at:], piece)
			} else if !b.copy(rank, piece, d.peers[rank].dst, offset+at, true) {
				return false
			}
		}
	}
	return true
}

func (b *board) copy(rank int, local []byte, address uint64, offset int, write bool) bool {
	ok := true
	for at := 0; at < len(local) && ok; at += longestCopy {
		b.ep.Lock()
		ok = b.g.Peer(rank).CopyDirectly(coll.Piece(local, at, longestCopy), address+uint64(offset+at), write)
		b.ep.Unlock()
	}
	return ok
}

// A rank that fails must not return while another is in its buffers. One that wants
// to go there sets its word "touching" and then loads the segment's word "revoked";
// one that fails sets that word and then waits for all "touching" to be clear.

func (b *board) touching(rank int) *atomic.Uint64 { return wordAt(b.mem, b.controlAt(rank)+touchingAt) }

func (b *board) touch(ctx context.Context) error {
	b.touching(b.me).Store(1)
	b.flush()
	revoker := int(wordAt(b.mem, revokedAt).Load()) - 1
	if revoker < 0 {
		return nil
	}
	b.touching(b.me).Store(0)
	return b.g.Await(ctx, revoker%b.ranks, func() bool { return false }) // The cause is on its way.
}

func (b *board) revoke() {
	b.touching(b.me).Store(0)
	wordAt(b.mem, revokedAt).Store(uint64(b.me) + 1)
	for rank := range b.ranks {
		for b.touching(rank).Load() != 0 && b.alive(rank) {
			time.Sleep(100 * time.Microsecond)
		}
	}
}

func (b *board) alive(rank int) bool {
	b.ep.Lock()
	defer b.ep.Unlock()
	peer := b.g.Peer(rank)
	peer.Watch()
	b.ep.Poll()
	return peer.Err() == nil
}
