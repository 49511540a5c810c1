package sm

import (
	"context"
	"errors"
	"fmt"

	"github.com/gomca/gomca/internal/datatype"
	"github.com/gomca/gomca/internal/memcopy"
	"github.com/gomca/gomca/internal/simd"
	"github.com/gomca/gomca/mca/coll"
	"github.com/gomca/gomca/mca/msgbuf"
	"github.com/gomca/gomca/mca/shmem"
)

// ballot is what the ranks vote on, each item by its maximum.
type ballot [4]int32

const (
	voteApart   = iota // 1 if some rank is not reached through memory
	voteFailed         // one more than a rank that has no mapping
	voteCrowded        // the most ranks on a core, if some rank shares its own
	voteSlow           // 1 if some rank lacks quick copies
)

type maximum struct{}

func (maximum) Reduce(dst, a, b []byte) {
	simd.Max(datatype.Slice[int32](dst), datatype.Slice[int32](a), datatype.Slice[int32](b))
}

// A communicator that may be brief goes by messages until that has cost about as much as a
// segment would have. The unit is what one short call loses, for each rank.
const costOfSetUp = 1024

// costByMessages rests only on what all the ranks agree on.
func costByMessages(ranks int, call *coll.Call) int {
	switch {
	case call.Kind.In(uneven):
		return 0 // They go by messages anyway.
	case call.Kind == coll.Allgatherv:
		return ranks + len(call.Dst)>>10
	}
	return ranks + blockOf(call)>>10
}

// setUp has the first rank make a segment and the others map it. It leaves all of
// them with a board, or none.
func (s *stage) setUp(ctx context.Context) error {
	g, votes := s.group, make([]ballot, 1)
	vote := &votes[0]
	for rank := range g.Size() {
		if rank != g.Rank() && !g.Peer(rank).Limits().Memory {
			vote[voteApart] = 1
		}
	}
	if g.Endpoint().Crowded() {
		vote[voteCrowded] = int32(g.Endpoint().PerCore())
	}

	if !memcopy.Quick() {
		vote[voteSlow] = 1
	}

	var (
		name    []byte
		trouble error
	)
	if g.Rank() == 0 && vote[voteApart] == 0 {
		name, trouble = s.create()
	}
	name, err := s.share(ctx, 0, name)
	if err != nil {
		return err
	}
	if g.Rank() != 0 && len(name) > 0 {
		trouble = s.attach(name)
	}
	if trouble != nil {
		vote[voteFailed] = int32(g.Rank()) + 1
	}
	all := datatype.Bytes(votes)
	if err := g.Run(ctx, s.next, coll.Call{Kind: coll.Allreduce, Type: datatype.Of[int32](), Op: maximum{}, Dst: all, Src: all}); err != nil {
		return err
	}

	switch failed := int(vote[voteFailed]) - 1; {
	case vote[voteApart] != 0:
		return s.release()
	case failed >= 0:
		reason, err := s.share(ctx, failed, fmt.Append(nil, trouble))
		s.warned.Do(func() {
			s.params.Warnf("collectives go by messages, since rank %d has no shared memory for them: %s", g.Peer(failed).Rank(), reason)
		})
		return errors.Join(err, s.release())
	}
	s.races = map[class]*race{}
	s.board = newBoard(g, s.segment.Bytes(), int(vote[voteCrowded]))
	if g.Size() == 2 {
		s.board.pairLimits = limitsFor(vote[voteSlow] == 0)
	}
	if g.Rank() == 0 {
		return s.segment.Unlink()
	}
	return nil
}

func (s *stage) create() (name []byte, err error) {
	manager, err := s.segments()
	if err != nil {
		return nil, err
	}
	l := layoutFor(s.group.Size())
	if s.segment, err = manager.CreateNameless(l.size); err != nil {
		return nil, err
	}
	return s.segment.Descriptor().Pack(msgbuf.New()).Bytes()
}

func (s *stage) attach(name []byte) error {
	manager, err := s.segments()
	if err != nil {
		return err
	}
	if s.segment, err = manager.Attach(shmem.UnpackDescriptor(msgbuf.From(name))); err != nil {
		return err
	}
	if l, size := layoutFor(s.group.Size()), len(s.segment.Bytes()); size != l.size {
		return fmt.Errorf("the segment has %d bytes, not %d", size, l.size)
	}
	return nil
}

// share returns the root's text on every rank.
func (s *stage) share(ctx context.Context, root int, text []byte) ([]byte, error) {
	length := []uint16{uint16(len(text))}
	call := coll.Call{Kind: coll.Bcast, Root: root, Type: coll.Byte, Dst: datatype.Bytes(length)}
	if err := s.group.Run(ctx, s.next, call); err != nil {
		return nil, err
	}
	call.Dst = make([]byte, length[0])
	copy(call.Dst, text)
	return call.Dst, s.group.Run(ctx, s.next, call)
}

// release unmaps the segment. The other ranks' mappings stay as they are.
func (s *stage) release() error {
	segment := s.segment
	s.segment, s.board = nil, nil
	switch {
	case segment == nil:
		return nil
	case s.group.Rank() == 0:
		return segment.Close()
	}
	return segment.Detach()
}
