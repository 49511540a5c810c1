package mpi

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/gomca/gomca/internal/datatype"
	"github.com/gomca/gomca/internal/osc"
	"github.com/gomca/gomca/mca/btl"
)

// Word is any integer type of 64 bits.
type Word interface {
	~int | ~int64 | ~uint | ~uint64
}

// FetchAdd adds delta to an element of a rank's part, and returns the value from
// before. A delta of 0 makes it an atomic read.
//
// It is atomic with [Swap], [CompareAndSwap] and [Accumulator.Accumulate], from any
// rank, and has taken effect when it returns. If it returns because ctx has ended,
// it may yet take effect.
func FetchAdd[T Word](ctx context.Context, w *Window[T], delta T, rank, offset int) (old T, err error) {
	if word := w.core.DirectWord(rank, offset); word != nil {
		return T(atomic.AddUint64(word, uint64(delta))) - delta, nil
	}
	found, err := w.core.Atomic(ctx, btl.OpFetchAdd, rank, offset, uint64(delta), 0)
	return T(found), err
}

// Swap is [FetchAdd] that replaces the element with value.
func Swap[T Word](ctx context.Context, w *Window[T], value T, rank, offset int) (old T, err error) {
	if word := w.core.DirectWord(rank, offset); word != nil {
		return T(atomic.SwapUint64(word, uint64(value))), nil
	}
	found, err := w.core.Atomic(ctx, btl.OpSwap, rank, offset, uint64(value), 0)
	return T(found), err
}

// CompareAndSwap is [Swap] if the element equals expected. It returns the value
// that it found, so it has swapped if that is expected.
func CompareAndSwap[T Word](ctx context.Context, w *Window[T], expected, value T, rank, offset int) (old T, err error) {
	if word := w.core.DirectWord(rank, offset); word != nil {
		return T(btl.OpCompareSwap.Update(word, uint64(value), uint64(expected))), nil
	}
	found, err := w.core.Atomic(ctx, btl.OpCompareSwap, rank, offset, uint64(value), uint64(expected))
	return T(found), err
}

// Accumulator combines values into a window with one [Op].
type Accumulator[T any] struct {
	core *osc.Window
	how  osc.Accumulation
}

// opCard is what the ranks tell each other about a new accumulator.
type opCard struct {
	Number    int
	AllMapped bool
}

// Accumulator prepares the window for accumulating with op. It is a collective of
// the window's communicator, in which all ranks give the same op: a function
// cannot travel, and this way each rank can apply it for origins on other hosts.
//
// The op gets the window's values as a and the origin's as b. It may be called on
// any goroutine and more than once for an element, and must not block or call this
// package. Elements may have up to 512 bytes.
func (w *Window[T]) Accumulator(ctx context.Context, op Op[T]) (*Accumulator[T], error) {
	how := osc.Accumulation{Striped: true, Op: func(dst, a, b []byte) {
		op(datatype.Slice[T](dst), datatype.Slice[T](a), datatype.Slice[T](b))
	}}
	number, err := w.core.AddOp(how.Op)
	cards := make([]opCard, w.comm.Size())
	if err == nil {
		err = Allgather(ctx, w.comm, cards, []opCard{{number, w.core.AllMapped()}})
	}
	if err != nil {
		return nil, fmt.Errorf("make an accumulator: %w", err)
	}
	for _, theirs := range cards {
		how.Numbers, how.Striped = append(how.Numbers, theirs.Number), how.Striped && theirs.AllMapped
	}
	return &Accumulator[T]{w.core, how}, nil
}

// Accumulate is [Window.Put] that combines src with what is there. Each element is
// updated atomically, in whatever order the ranks come.
func (a *Accumulator[T]) Accumulate(ctx context.Context, src []T, rank, offset int) error {
	return a.core.Accumulate(ctx, &a.how, datatype.Bytes(src), rank, offset)
}
