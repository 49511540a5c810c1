package sm

import (
	"context"

	"github.com/gomca/gomca/internal/datatype"
	"github.com/gomca/gomca/mca/btl"
	"github.com/gomca/gomca/mca/coll"
)

// direct is the state for calls that go straight between the ranks' buffers.
//
// Such a call has three parts: the ranks post cards with their addresses; each
// moves its share, with no further word; and each posts how far it got. A rank
// writes to the others' Dst, and reads their Src only to reduce, since a line that
// another core has read is slow for its owner to write again.
type direct struct {
	peers []buffers
	// A direct copy has failed on some rank: in any memory, and in shared memory.
	noCalls, noMapping bool
}

// buffers is the addresses of another rank's Dst and Src.
type buffers struct {
	dst, src uint64
	mapped   []byte // its Src, unless reading that takes system calls
}

// The words of a card. Those from cardKeys on are one for each other rank.
const (
	cardDst = iota
	cardSrc
	cardShared
	cardKeys
)

// runDirect goes by the ring if a direct copy of its sort has failed before.
func (s *stage) runDirect(ctx context.Context, call *coll.Call, f *flow) error {
	b, d := s.board, &s.direct
	length := 8 * (cardKeys + b.ranks - 1)
	if length > b.longestStep() || d.noMapping {
		return s.runStaged(ctx, call, f)
	}
	var cards step
	b.begin(&cards, length, everyone)
	if err := b.claim(ctx, &cards); err != nil {
		return err
	}
	card := func(rank int) []uint64 { return datatype.Slice[uint64](b.room(&cards, rank)[:length]) }
	mapped := b.expose(call, f)
	b.fillCard(card(b.me), call, mapped)

	exposed := true
	defer func() {
		if exposed {
			b.revoke()
		}
	}()
	b.post(&cards)
	if err := b.awaitAll(ctx, &cards); err != nil {
		return err
	}
	b.flush()
	for rank := range b.ranks {
		mapped = mapped && (rank == b.me || card(rank)[cardShared] != 0)
	}
	var err error
	if d.noCalls && !mapped {
		b.finish(&cards)
		err = s.runStaged(ctx, call, f)
	} else if err = d.reach(ctx, b, call, card); err == nil {
		b.finish(&cards)
		err = d.run(ctx, s, call, f, mapped)
	}
	exposed = err != nil
	return err
}

// expose has the other ranks map the buffers that they would use, and reports whether
// those are all from Alloc.
func (b *board) expose(call *coll.Call, f *flow) bool {
	written, all := len(call.Dst) > 0 && (!f.folds || !f.lanes), true
	b.ep.Lock()
	defer b.ep.Unlock()
	for rank := range b.ranks {
		if rank != b.me && written {
			_, shared := b.g.Peer(rank).Expose(call.Dst)
			all = all && shared
		}
		if rank != b.me && f.folds {
			_, shared := b.g.Peer(rank).Expose(call.Src)
			all = all && shared
		}
	}
	return all
}

// noteUse counts the buffers as used directly whichever way the call goes, since the
// direct one may only win once they have been.
func (b *board) noteUse(call *coll.Call) {
	b.ep.Lock()
	defer b.ep.Unlock()
	peer := b.g.Peer((b.me + 1) % b.ranks)
	longer, shorter := call.Dst, call.Src
	if len(longer) < len(shorter) {
		longer, shorter = shorter, longer
	}
	if peer.NoteUse(longer); datatype.Address(shorter)-datatype.Address(longer) >= uint64(len(longer)) {
		peer.NoteUse(shorter) // It is no part of the other.
	}
}

func (b *board) fillCard(card []uint64, call *coll.Call, shared bool) {
	card[cardDst], card[cardSrc], card[cardShared] = datatype.Address(call.Dst), datatype.Address(call.Src), 0
	if shared {
		card[cardShared] = 1
	}
	b.ep.Lock()
	defer b.ep.Unlock()
	for rank := range b.ranks {
		if rank != b.me {
			card[cardKeys+lane(b.me, rank)] = b.g.Peer(rank).Announced()
		}
	}
}

// reach finds the others' buffers, once this process has mapped those it can.
func (d *direct) reach(ctx context.Context, b *board, call *coll.Call, card func(rank int) []uint64) (err error) {
	if d.peers == nil {
		d.peers = make([]buffers, b.ranks)
	}
	b.ep.Lock()
	defer b.ep.Unlock()
	for rank := 0; rank < b.ranks && err == nil; rank++ {
		if rank == b.me {
			continue
		}
		theirs, peer := card(rank), b.g.Peer(rank)
		d.peers[rank] = buffers{dst: theirs[cardDst], src: theirs[cardSrc]}
		key := theirs[cardKeys+lane(rank, b.me)]
		d.peers[rank].mapped, err = peer.Reach(ctx, btl.Remote{Address: theirs[cardSrc], Key: key}, len(call.Src))
		if err != nil && peer.Err() != nil {
			err = nil // Waiting for it will tell of its death.
		}
	}
	return err
}
