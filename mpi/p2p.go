package mpi

import (
	"context"

	"github.com/gomca/gomca/internal/datatype"
	"github.com/gomca/gomca/internal/pml"
)

// Special ranks and tags.
const (
	// AnySource and AnyTag make a receive or a probe match any rank or tag.
	AnySource = pml.Any
	AnyTag    = pml.Any
	// NullRank is the neighbour beyond the edge of a grid. A send to it does
	// nothing, and a receive from it returns at once, with no elements.
	NullRank = pml.Null
	// MaxTag is the highest tag. The lowest is 0.
	MaxTag = pml.MaxTag
)

// Status describes a received message. Count is in elements.
type Status struct{ Source, Tag, Count int }

// Send sends buf to rank dest, and returns when buf may be reused. That may be
// before the message is received, but a program must not depend on it.
func Send[T any](ctx context.Context, c *Comm, buf []T, dest, tag int) error {
	return c.p2p.Send(ctx, &pml.Op{Data: datatype.Bytes(buf), Type: datatype.Of[T](), Rank: dest, Tag: tag})
}

// Ssend is [Send] that returns only once a receive has matched the message.
func Ssend[T any](ctx context.Context, c *Comm, buf []T, dest, tag int) error {
	return c.p2p.Send(ctx, &pml.Op{Data: datatype.Bytes(buf), Type: datatype.Of[T](), Rank: dest, Tag: tag, Synchronous: true})
}

// Isend starts a [Send]. It never blocks. The program must leave buf unchanged
// until the request has completed.
func Isend[T any](c *Comm, buf []T, dest, tag int) Request {
	return Request(c.p2p.Isend(&pml.Op{Data: datatype.Bytes(buf), Type: datatype.Of[T](), Rank: dest, Tag: tag}))
}

// Issend starts an [Ssend].
func Issend[T any](c *Comm, buf []T, dest, tag int) Request {
	return Request(c.p2p.Isend(&pml.Op{Data: datatype.Bytes(buf), Type: datatype.Of[T](), Rank: dest, Tag: tag, Synchronous: true}))
}

// Recv receives the oldest message from rank source with the tag into buf, which
// may be longer than the message. A message that does not suit buf is consumed,
// and gives a [*TruncatedError] or a [*TypeError].
func Recv[T any](ctx context.Context, c *Comm, buf []T, source, tag int) (Status, error) {
	status, err := c.p2p.Recv(ctx, &pml.Op{Data: datatype.Bytes(buf), Type: datatype.Of[T](), Rank: source, Tag: tag})
	return Status(status), err
}

// Irecv starts a [Recv]. The program must leave buf alone until the request has
// completed.
func Irecv[T any](c *Comm, buf []T, source, tag int) Request {
	return Request(c.p2p.Irecv(&pml.Op{Data: datatype.Bytes(buf), Type: datatype.Of[T](), Rank: source, Tag: tag}))
}

// RecvSlice is [Recv] into a new slice of the message's length. Unlike [Probe]
// followed by Recv, it is safe when several goroutines receive.
func RecvSlice[T any](ctx context.Context, c *Comm, source, tag int) ([]T, Status, error) {
	var target newSlice[T]
	status, err := c.p2p.Recv(ctx, &pml.Op{Type: datatype.Of[T](), Rank: source, Tag: tag, Target: &target})
	if err != nil {
		return nil, Status(status), err
	}
	return target, Status(status), nil
}

type newSlice[T any] []T

func (s *newSlice[T]) Room(n int) []byte {
	*s = make([]T, n/datatype.Of[T]().Size)
	return datatype.Bytes(*s)
}

func (*newSlice[T]) Filled([]byte) {}

// Sendrecv sends one message and receives another at once, so that ranks can
// exchange or shift data without deadlock. The buffers must not overlap.
//
// If ctx ends or either rank is lost, one half may have taken effect. The status
// has the source [NullRank] if no message was received.
func Sendrecv[T any](ctx context.Context, c *Comm, send []T, dest, sendTag int, recv []T, source, recvTag int) (Status, error) {
	out := &pml.Op{Data: datatype.Bytes(send), Type: datatype.Of[T](), Rank: dest, Tag: sendTag}
	in := &pml.Op{Data: datatype.Bytes(recv), Type: datatype.Of[T](), Rank: source, Tag: recvTag}
	status, err := c.p2p.Sendrecv(ctx, out, in)
	return Status(status), err
}

// Probe waits for a message that a receive would match, and describes it without
// receiving it.
func Probe(ctx context.Context, c *Comm, source, tag int) (Status, error) {
	status, err := c.p2p.Probe(ctx, source, tag)
	return Status(status), err
}

// Iprobe is [Probe] that returns at once.
func Iprobe(c *Comm, source, tag int) (status Status, found bool, err error) {
	s, found, err := c.p2p.Iprobe(source, tag)
	return Status(s), found, err
}
