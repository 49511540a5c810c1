package mpi

import (
	"context"
	"errors"
	"strings"

	"github.com/gomca/gomca/internal/pml"
)

// SendValue sends a value of any type, for [RecvValue]. One without pointers, a string,
// and a slice of elements without pointers travel as they lie in memory; an empty slice
// arrives as nil.
//
// Any other value is encoded with encoding/gob, as is a string or a slice of which a part
// encodes itself, and so follows its rules: types stored in interfaces must be registered,
// and an empty slice or a pointer to a zero value in a struct arrives as nil. A value is
// refused if gob would drop one of its fields, or if it contains itself.
func SendValue[T any](ctx context.Context, c *Comm, value T, dest, tag int) error {
	coder := takeCoder[T]()
	data, err := coder.encode(value)
	if err == nil {
		err = c.p2p.Send(ctx, &pml.Op{Data: data, Type: coder.wire, Rank: dest, Tag: tag})
	}
	coder.release()
	return err
}

// RecvValue receives what [SendValue] sent with the same type T. Any other message is
// consumed, and gives a [*TypeError].
func RecvValue[T any](ctx context.Context, c *Comm, source, tag int) (value T, status Status, err error) {
	coder := takeCoder[T]()
	op := pml.Op{Type: coder.wire, Rank: source, Tag: tag}
	if coder.flat {
		op.Data = coder.memory()
		coder.Filled(op.Data)
	} else {
		op.Target = coder
	}
	received, err := c.p2p.Recv(ctx, &op)
	status = Status(received)
	if err == nil && source != NullRank {
		status.Count = 1
		value, err = coder.decode(coder.filled, status.Source)
	} else if mismatch, ok := errors.AsType[*TypeError](err); ok {
		if sent, isValue := strings.CutPrefix(mismatch.Sent, wirePrefix); isValue {
			status.Count, mismatch.Sent, mismatch.Wanted = 1, sent, coder.name
		}
	}
	coder.release()
	return value, status, err
}
