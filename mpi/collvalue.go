package mpi

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gomca/gomca/internal/datatype"
)

// valueLength is the element type in which the lengths of encoded values travel.
// A negative one announces the text of an error in place of a value, so that all
// who need the value fail with the rank that has it.
type valueLength int

func encodeOrExplain[T any](value T) ([]encodedValue, []valueLength, error) {
	data, err := encodeValue(value)
	if err != nil {
		data = datatype.Slice[encodedValue]([]byte(err.Error()))
		return data, []valueLength{^valueLength(len(data))}, err
	}
	return data, []valueLength{valueLength(len(data))}, nil
}

func (n valueLength) bytes() int { return int(max(n, ^n)) }

func decodeOrExplain[T any](data []encodedValue, n valueLength, rank int) (value T, err error) {
	if n < 0 {
		return value, fmt.Errorf("rank %d: %s", rank, datatype.Bytes(data))
	}
	return decodeValue[T](data, rank, 0)
}

// BcastValue returns the root's value on every rank. It takes any type, by the
// rules of [SendValue], and counts as two collectives.
func BcastValue[T any](ctx context.Context, c *Comm, value T, root int) (T, error) {
	var (
		data   []encodedValue
		length = []valueLength{0}
		zero   T
		unfit  error
	)
	if c.Rank() == root {
		data, length, unfit = encodeOrExplain(value)
	}
	if err := Bcast(ctx, c, length, root); err != nil {
		return zero, err
	}
	if c.Rank() != root {
		data = make([]encodedValue, length[0].bytes())
	}
	if err := errors.Join(unfit, Bcast(ctx, c, data, root)); err != nil {
		return zero, err
	}
	if c.Rank() == root {
		return value, nil
	}
	return decodeOrExplain[T](data, length[0], root)
}

// GatherValue returns the ranks' values, in order, on the root, and nil on the
// others. It takes any type, by the rules of [SendValue], and counts as two
// collectives.
func GatherValue[T any](ctx context.Context, c *Comm, value T, root int) ([]T, error) {
	return gatherValues(value, c.Size(), c.Rank() == root,
		func(dst, src []valueLength) error { return Gather(ctx, c, dst, src, root) },
		func(dst []encodedValue, counts []int, src []encodedValue) error {
			return Gatherv(ctx, c, dst, counts, src, root)
		})
}

// AllgatherValue is [GatherValue] for every rank.
func AllgatherValue[T any](ctx context.Context, c *Comm, value T) ([]T, error) {
	return gatherValues(value, c.Size(), true,
		func(dst, src []valueLength) error { return Allgather(ctx, c, dst, src) },
		func(dst []encodedValue, counts []int, src []encodedValue) error {
			return Allgatherv(ctx, c, dst, counts, src)
		})
}

func gatherValues[T any](value T, size int, receives bool,
	gather func(dst, src []valueLength) error,
	gatherv func(dst []encodedValue, counts []int, src []encodedValue) error,
) (values []T, err error) {
	data, length, unfit := encodeOrExplain(value)
	var lengths []valueLength
	if receives {
		lengths = make([]valueLength, size)
	}
	if err := gather(lengths, length); err != nil {
		return nil, err
	}
	counts, total := make([]int, len(lengths)), 0
	for rank, n := range lengths {
		counts[rank] = n.bytes()
		total += counts[rank]
	}
	all := make([]encodedValue, total)
	if err := errors.Join(unfit, gatherv(all, counts, data)); err != nil {
		return nil, err
	}
	values = slices.Grow(values, len(lengths))
	for rank, n := range lengths {
		if value, err = decodeOrExplain[T](all[:counts[rank]], n, rank); err != nil {
			return nil, err
		}
		values, all = append(values, value), all[counts[rank]:]
	}
	return values, nil
}
