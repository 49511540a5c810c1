package mpi

import (
	"context"
	"errors"
	"slices"

	"github.com/gomca/gomca/internal/datatype"
)

// encodedValue is the element type in which values travel in a collective.
type encodedValue byte

// BcastValue returns the root's value on every rank. It takes any type, by the
// rules of [SendValue], and counts as two collectives.
func BcastValue[T any](ctx context.Context, c *Comm, value T, root int) (T, error) {
	coder := takeCoder[T]()
	value, err := coder.bcast(ctx, c, value, root)
	coder.release()
	return value, err
}

func (c *valueCoder[T]) bcast(ctx context.Context, comm *Comm, value T, root int) (T, error) {
	var (
		data  []byte
		label = make([]valueLabel, 1)
		zero  T
		unfit error
	)
	if comm.Rank() == root {
		data, unfit = c.encodeOrExplain(value, &label[0])
	}
	if err := Bcast(ctx, comm, label, root); err != nil {
		return zero, err
	}
	if comm.Rank() != root {
		data = c.Room(label[0].bytes())
	}
	if err := errors.Join(unfit, Bcast(ctx, comm, datatype.Slice[encodedValue](data), root)); err != nil {
		return zero, err
	}
	if comm.Rank() == root {
		return value, nil
	}
	return c.decodeOrExplain(data, &label[0], root)
}

// GatherValue returns the ranks' values, in order, on the root, and nil on the
// others. It takes any type, by the rules of [SendValue], and counts as two
// collectives. Strings and slices that travel as they lie in memory are parts of
// one allocation, which lives as long as any of them.
func GatherValue[T any](ctx context.Context, c *Comm, value T, root int) ([]T, error) {
	coder := takeCoder[T]()
	values, err := coder.gather(value, c.Size(), c.Rank() == root,
		func(dst, src []valueLabel) error { return Gather(ctx, c, dst, src, root) },
		func(dst []encodedValue, counts []int, src []encodedValue) error {
			return Gatherv(ctx, c, dst, counts, src, root)
		})
	coder.release()
	return values, err
}

// AllgatherValue is [GatherValue] for every rank.
func AllgatherValue[T any](ctx context.Context, c *Comm, value T) ([]T, error) {
	coder := takeCoder[T]()
	values, err := coder.gather(value, c.Size(), true,
		func(dst, src []valueLabel) error { return Allgather(ctx, c, dst, src) },
		func(dst []encodedValue, counts []int, src []encodedValue) error {
			return Allgatherv(ctx, c, dst, counts, src)
		})
	coder.release()
	return values, err
}

func (c *valueCoder[T]) gather(value T, size int, receives bool,
	gather func(dst, src []valueLabel) error,
	gatherv func(dst []encodedValue, counts []int, src []encodedValue) error,
) (values []T, err error) {
	label := make([]valueLabel, 1)
	data, unfit := c.encodeOrExplain(value, &label[0])
	var labels []valueLabel
	if receives {
		labels = make([]valueLabel, size)
	}
	if err := gather(labels, label); err != nil {
		return nil, err
	}
	counts, total := make([]int, len(labels)), 0
	for rank := range labels {
		counts[rank] = labels[rank].bytes()
		total += counts[rank]
	}
	all := c.Room(total)
	if err := errors.Join(unfit, gatherv(datatype.Slice[encodedValue](all), counts, datatype.Slice[encodedValue](data))); err != nil {
		return nil, err
	}
	values = slices.Grow(values, len(labels))
	for rank, n := range counts {
		if value, err = c.decodeOrExplain(all[:n], &labels[rank], rank); err != nil {
			return nil, err
		}
		values, all = append(values, value), all[n:]
	}
	return values, nil
}
