package mpi

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/gomca/gomca/internal/datatype"
	"github.com/gomca/gomca/internal/pml"
)

// Strided is Count blocks of Block elements each, whose starts lie Stride apart
// in Data: a column of a matrix, or a face of a box. It travels as the plain
// sequence of those elements, so either side may use an ordinary slice.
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
	packed, err := s.pack()
	if err != nil {
		return err
	}
	defer scratch.Put(packed)
	return c.p2p.Send(ctx, &pml.Op{Data: *packed, Type: datatype.Of[T](), Rank: dest, Tag: tag})
}

// Isend is [Isend] for the strided elements.
func (s Strided[T]) Isend(c *Comm, dest, tag int) Request {
	packed, err := s.pack()
	if err != nil {
		return Request(c.job.engine.Failed(err))
	}
	r := c.p2p.Isend(&pml.Op{Data: *packed, Type: datatype.Of[T](), Rank: dest, Tag: tag})
	if r.Instant() {
		scratch.Put(packed)
	}
	return Request(r)
}

// Recv is [Recv] into the strided elements.
func (s Strided[T]) Recv(ctx context.Context, c *Comm, source, tag int) (Status, error) {
	if err := s.check(); err != nil {
		return Status{}, err
	}
	status, err := c.p2p.Recv(ctx, s.receipt(source, tag))
	return Status(status), err
}

// Irecv is [Irecv] into the strided elements.
func (s Strided[T]) Irecv(c *Comm, source, tag int) Request {
	if err := s.check(); err != nil {
		return Request(c.job.engine.Failed(err))
	}
	return Request(c.p2p.Irecv(s.receipt(source, tag)))
}

func (s Strided[T]) check() error {
	if err := datatype.Of[T]().Err; err != nil {
		return err
	}
	if s.Count < 0 || s.Block < 1 || s.Stride < s.Block ||
		s.Count > 0 && (s.Block > len(s.Data) || s.Count-1 > (len(s.Data)-s.Block)/s.Stride) {
		return fmt.Errorf("%d blocks of %d elements, %d apart, do not lie side by side within %d elements",
			s.Count, s.Block, s.Stride, len(s.Data))
	}
	return nil
}

var scratch = sync.Pool{New: func() any { return new([]byte) }}

func (s Strided[T]) scratch() *[]byte {
	b, n := scratch.Get().(*[]byte), s.Count*s.Block*datatype.Of[T]().Size
	// A short slice of bytes need not be aligned.
	*b = slices.Grow((*b)[:0], max(n, 16))[:n]
	return b
}

func (s Strided[T]) pack() (*[]byte, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	b := s.scratch()
	packed := datatype.Slice[T](*b)
	if s.Block == 1 {
		for i := range packed {
			packed[i] = s.Data[i*s.Stride]
		}
		return b, nil
	}
	for i := range s.Count {
		copy(packed[i*s.Block:][:s.Block], s.Data[i*s.Stride:])
	}
	return b, nil
}

func (s Strided[T]) receipt(source, tag int) *pml.Op {
	return &pml.Op{Type: datatype.Of[T](), Rank: source, Tag: tag, Target: &stridedTarget[T]{Strided: s}}
}

type stridedTarget[T any] struct {
	Strided[T]
	packed *[]byte
}

func (t *stridedTarget[T]) Room(int) []byte {
	t.packed = t.scratch()
	return *t.packed
}

func (t *stridedTarget[T]) Filled(data []byte) {
	packed := datatype.Slice[T](data)
	if t.Block == 1 {
		for i, element := range packed {
			t.Data[i*t.Stride] = element
		}
	} else {
		for at := 0; len(packed) > 0; at += t.Stride {
			packed = packed[copy(t.Data[at:at+t.Block], packed):]
		}
	}
	if t.packed != nil {
		scratch.Put(t.packed)
	}
}
