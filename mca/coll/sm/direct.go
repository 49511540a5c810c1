package sm

import (
	"context"
	"math/bits"
	"time"

	"github.com/gomca/gomca/internal/contest"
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
	peers    []buffers
	contests map[class]*contest.Contest // only the first rank's count
	// A direct copy has failed on some rank: in any memory, and in shared memory.
	noCalls, noMapping bool
}

// class is the calls that are timed together.
type class struct {
	kind   coll.Kind
	scale  int
	shared bool // on the first rank
}

const (
	byRing contest.Way = iota
	directly
)

// buffers is the addresses of another rank's Dst and Src.
type buffers struct {
	dst, src uint64
	mapped   []byte // its Src, unless reading that takes system calls
}

// The words of a card. Those from cardKeys on are one for each other rank.
const (
	cardDst = iota
	cardSrc
	cardFlags
	cardKeys
)

// A card's flags.
const (
	dstShared = 1 << iota // it is from Alloc, or the others have no use for it
	srcShared
	viaRing // the first rank's choice

	allShared = dstShared | srcShared
)

// runEitherWay goes by the way that the first rank has found faster.
func (s *stage) runEitherWay(ctx context.Context, call *coll.Call, f *flow) error {
	b, d := s.board, &s.direct
	length := 8 * (cardKeys + b.ranks - 1)
	if length > b.longestStep() {
		return s.runStaged(ctx, call, f)
	}
	var cards step
	b.begin(&cards, length, everyone)
	if err := b.claim(ctx, &cards); err != nil {
		return err
	}
	card := func(rank int) []uint64 { return datatype.Slice[uint64](b.room(&cards, rank)[:length]) }
	mine := card(b.me)
	flags := b.expose(mine, call, f)
	way, race := directly, (*contest.Contest)(nil)
	if b.me == 0 && s.longCopy.Get() == copyMeasured {
		race = d.contest(class{call.Kind, bits.Len(uint(f.longest)), flags == allShared})
		way = race.Pick()
	}
	if way == byRing {
		flags |= viaRing
	}
	mine[cardFlags] = flags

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
	b.wake()
	began, mapped := now(race), flags&allShared == allShared
	for rank := range b.ranks {
		if rank != b.me {
			theirs := card(rank)[cardFlags]
			mapped, flags = mapped && theirs&allShared == allShared, flags|theirs&viaRing
		}
	}
	var err error
	if flags&viaRing != 0 || d.noMapping || d.noCalls && !mapped {
		b.finish(&cards)
		err = s.runStaged(ctx, call, f)
	} else if err = d.reach(ctx, b, call, card); err == nil {
		b.finish(&cards)
		err = d.run(ctx, s, call, f, mapped)
	}
	if exposed = err != nil; race != nil {
		race.Note(way, float64(max(now(race)-began, 1))/float64(f.longest))
	}
	return err
}

var epoch = time.Now()

// now reads the clock if there is a contest to time.
func now(race *contest.Contest) time.Duration {
	if race == nil {
		return 0
	}
	return time.Since(epoch)
}

func (d *direct) contest(c class) *contest.Contest {
	race := d.contests[c]
	if race == nil {
		if race = new(contest.Contest); d.contests == nil {
			d.contests = map[class]*contest.Contest{}
		}
		d.contests[c] = race
	}
	return race
}

// expose fills in this rank's card but for the flags, which it returns.
func (b *board) expose(card []uint64, call *coll.Call, f *flow) (flags uint64) {
	flags = allShared
	card[cardDst], card[cardSrc] = datatype.Address(call.Dst), datatype.Address(call.Src)
	b.ep.Lock()
	defer b.ep.Unlock()
	for rank := range b.ranks {
		if rank == b.me {
			continue
		}
		peer := b.g.Peer(rank)
		if written := !f.folds || !f.lanes && len(call.Dst) > 0; written {
			if _, shared := peer.Expose(call.Dst); !shared {
				flags &^= dstShared
			}
		}
		if f.folds {
			if _, shared := peer.Expose(call.Src); !shared {
				flags &^= srcShared
			}
		}
		card[cardKeys+lane(b.me, rank)] = peer.Announced()
	}
	return flags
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
