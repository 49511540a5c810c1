package mpi

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/gomca/gomca/internal/order"
	"github.com/gomca/gomca/internal/pml"
	"github.com/gomca/gomca/mca/btl"
	"github.com/gomca/gomca/mca/coll"
)

// shadow is the [coll.Transport] over the message space of a communicator's
// collectives.
type shadow struct {
	*pml.Comm
	started []started
	next    int // the first of them that is yet to be waited for
	awaited [1]int
	busy    atomic.Uint32 // not zero from before a request starts until all are over
}

type started struct {
	request pml.Request
	rank    int
	count   int // the elements that a receive wants, and 0 for a send
}

func (s *shadow) Endpoint() *btl.Endpoint { return s.Engine().Endpoint() }

func (s *shadow) Send(e *coll.Envelope, data []byte, to int) {
	op := pml.Op{Data: data, Type: e.Type, Rank: to, Tag: int(e.Tag), Signature: e.Signature, Urgent: true}
	order.Release32(&s.busy, 1)
	if r := s.Isend(&op); !r.Instant() {
		s.started = append(s.started, started{request: r, rank: to})
	}
}

func (s *shadow) Recv(e *coll.Envelope, data []byte, from int) {
	op := pml.Op{Data: data, Type: e.Type, Rank: from, Tag: int(e.Tag), Signature: e.Signature}
	order.Release32(&s.busy, 1)
	s.started = append(s.started, started{s.Irecv(&op), from, len(data) / e.Type.Size})
}

func (s *shadow) Wait(ctx context.Context) error {
	for s.next < len(s.started) {
		m := s.started[s.next]
		status, err := m.request.Wait(ctx)
		if err != nil && errors.Is(err, ctx.Err()) {
			return err // The request goes on.
		}
		s.next++
		if err != nil || status.Count != m.count {
			return s.explain(ctx, m, status, err)
		}
	}
	s.started, s.next = s.started[:0], 0
	order.Release32(&s.busy, 0)
	return nil
}

// succeeded reports whether Wait would return nil at once.
func (s *shadow) succeeded() bool {
	s.Endpoint().Lock()
	defer s.Endpoint().Unlock()
	return !slices.ContainsFunc(s.started[s.next:], func(m started) bool { return !m.request.Succeeded() })
}

func (s *shadow) explain(ctx context.Context, m started, status pml.Status, err error) error {
	if e, ok := errors.AsType[*pml.SignatureError](err); ok {
		return &coll.StrayError{From: m.rank, Signature: e.Sent, TypeName: e.Type.Name, TypeSize: e.Type.Size}
	}
	if e, ok := errors.AsType[*pml.TruncatedError](err); ok {
		return &coll.StrayError{From: m.rank, Sent: e.Sent, Wanted: m.count}
	}
	switch {
	case err == nil:
		return &coll.StrayError{From: m.rank, Sent: status.Count, Wanted: m.count}
	case errors.Is(err, pml.ErrUnwanted):
		// The rank has heard of a failure, and the news is on its way here too.
		return s.Await(ctx, m.rank, func() bool { return false })
	}
	return err
}

func (s *shadow) Await(ctx context.Context, rank int, ready func() bool) error {
	s.awaited[0] = rank
	defer s.busy.Store(s.busy.Swap(1))
	return s.Comm.Await(ctx, s.awaited[:], ready)
}

// Abandon mostly has nothing to withdraw, and then spares itself the search.
func (s *shadow) Abandon(err error) {
	if s.Shut(err); s.busy.Load() != 0 {
		s.Withdraw(err)
	}
}

func (s *shadow) Listen(l coll.Listener) {
	s.Endpoint().Lock()
	s.Activity, s.Stalled = l.Activity, l.Stalled
	s.Endpoint().Unlock()
	s.OnTold(l.Told)
}
