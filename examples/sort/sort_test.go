package main

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gomca/gomca/mpi"
	"github.com/gomca/gomca/mpi/mpitest"
)

func TestAgreesWithASerialSort(t *testing.T) {
	random := func(from, n uint64) (keys []uint64) {
		for i := range n {
			keys = append(keys, scramble(from+i))
		}
		return keys
	}
	for name, parts := range map[string][][]uint64{
		"one rank":    {random(0, 100)},
		"random":      {random(0, 30000), random(1e6, 30001), random(2e6, 7)},
		"empty ranks": {nil, {3, 1, 2}, nil, {0}, nil},
		"no keys":     {nil, nil},
		"equal keys":  {{5, 5, 5}, {5, 5}, {5}},
	} {
		t.Run(name, func(t *testing.T) {
			got := make([][]uint64, len(parts))
			mpitest.Run(t, len(parts), func(ctx context.Context, world *mpi.Comm) (err error) {
				got[world.Rank()], _, err = sampleSort(ctx, world, parts[world.Rank()])
				return err
			})
			assert.True(t, slices.Equal(slices.Sorted(slices.Values(slices.Concat(parts...))), slices.Concat(got...)))
		})
	}
}

func TestSharesAreEven(t *testing.T) {
	mpitest.Run(t, 4, func(ctx context.Context, world *mpi.Comm) error {
		keys := make([]uint64, 10000)
		for i := range keys {
			keys[i] = scramble(uint64(i*world.Size() + world.Rank()))
		}
		sorted, _, err := sampleSort(ctx, world, keys)
		assert.InEpsilon(t, len(keys), len(sorted), 0.1)
		return err
	})
}

func TestWholeProgram(t *testing.T) {
	*total = 5000
	mpitest.Run(t, 3, run)
}

func TestCheckFindsFaults(t *testing.T) {
	want := scramble(1) + scramble(2) + scramble(3)
	for fault, parts := range map[string][][]uint64{
		"out of order": {{1, 3}, nil, {2}},
		"lost":         {{1}, nil, {3}},
	} {
		errs := make([]error, len(parts))
		mpitest.Run(t, len(parts), func(ctx context.Context, world *mpi.Comm) error {
			errs[world.Rank()] = check(ctx, world, parts[world.Rank()], want)
			return nil
		})
		assert.ErrorContains(t, errors.Join(errs...), fault)
	}
}
