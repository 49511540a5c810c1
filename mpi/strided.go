package mpi

import (
	"context"
	"fmt"
	"math/bits"

	"github.com/gomca/gomca/internal/datatype"
	"github.com/gomca/gomca/internal/pml"
	"github.com/gomca/gomca/internal/stride"
)

// Strided is Count blocks of Block elements each, whose starts lie Stride apart
// in Data: a column of a matrix, or a face of a box. It travels as the plain
// sequence of those elements, so either side may use an ordinary slice. Unless
// the blocks touch, they pass through a buffer, which is reused.
type Strided[T any] struct {
	Data                 []T
	Count, Block, Stride int
}

// Column returns column j of a matrix that is stored row by row.
func Column[T any](matrix []T, columns, j int) Strided[T] {
	if j < 0 || j >= columns || len(matrix)%columns != 0 {
		panic(fmt.Sprintf("mpi: no column %d in %d elements with %d columns", j, len(matrix), columns))
	}
	return Strided[T]{Data: matrix[min(j, len(matrix)):], Count: len(matrix) / columns, Block: 1, Stride: columns}
}

// Send is [Send] for the strided elements.
func (s Strided[T]) Send(ctx context.Context, c *Comm, dest, tag int) error {
	op := pml.Op{Rank: dest, Tag: tag}
	p, err := s.describe(&op)
	if err != nil {
		return err
	}
	if p != nil {
		p.load(c, &op)
	}
	return c.p2p.Send(ctx, &op)
}

// Isend is [Isend] for the strided elements.
func (s Strided[T]) Isend(c *Comm, dest, tag int) Request {
	op := pml.Op{Rank: dest, Tag: tag}
	p, err := s.describe(&op)
	if err != nil {
		return Request(c.job.engine.Failed(err))
	}
	if p != nil {
		p.load(c, &op)
	}
	return Request(c.p2p.Isend(&op))
}

// Recv is [Recv] into the strided elements.
func (s Strided[T]) Recv(ctx context.Context, c *Comm, source, tag int) (Status, error) {
	op := pml.Op{Rank: source, Tag: tag}
	p, err := s.describe(&op)
	if err != nil {
		return Status{}, err
	}
	if p != nil {
		op.Target = p
	}
	status, err := c.p2p.Recv(ctx, &op)
	return Status(status), err
}

// Irecv is [Irecv] into the strided elements.
func (s Strided[T]) Irecv(c *Comm, source, tag int) Request {
	op := pml.Op{Rank: source, Tag: tag}
	p, err := s.describe(&op)
	if err != nil {
		return Request(c.job.engine.Failed(err))
	}
	if p != nil {
		op.Target = p
	}
	return Request(c.p2p.Irecv(&op))
}

// describe checks s, and gives op its type. If the elements lie in a row they become its
// data as well, and otherwise there is a packing for them.
func (s *Strided[T]) describe(op *pml.Op) (*packing, error) {
	t := datatype.Of[T]()
	if t.Err != nil {
		return nil, t.Err
	}
	if !s.fits() {
		return nil, fmt.Errorf("%d blocks of %d elements, %d apart, do not lie side by side within %d elements",
			s.Count, s.Block, s.Stride, len(s.Data))
	}
	op.Type = t
	n := s.Count * s.Block
	if s.Count <= 1 || s.Stride == s.Block {
		op.Data = datatype.Bytes(s.Data[:n])
		return nil, nil
	}
	return newPacking(stride.Layout{Data: datatype.Bytes(s.Data), Block: s.Block * t.Size, Stride: s.Stride * t.Size}, n*t.Size), nil
}

func (s *Strided[T]) fits() bool {
	if s.Count < 0 || s.Block < 1 || s.Stride < s.Block {
		return false
	}
	overflow, last := bits.Mul(uint(s.Count-1), uint(s.Stride))
	return s.Count == 0 || s.Block <= len(s.Data) && overflow == 0 && last <= uint(len(s.Data)-s.Block)
}
