package mpi_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gomca/gomca/mpi"
	"github.com/gomca/gomca/mpi/mpitest"
)

func TestDimsAreAsEvenAsCanBe(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, fixed := rapid.IntRange(1, 500).Draw(t, "n"), rapid.IntRange(1, 4).Draw(t, "fixed")
		dims, err := mpi.Dims(n*fixed, []int{0, fixed, 0, 0})
		require.NoError(t, err)
		require.Equal(t, fixed, dims[1])
		require.Equal(t, n, dims[0]*dims[2]*dims[3])
		require.True(t, dims[0] >= dims[2] && dims[2] >= dims[3], dims)
		for a := 1; a <= n; a++ {
			for b := 1; b <= a && a*b <= n; b++ {
				if c := n / (a * b); a*b*c == n && c <= b {
					require.LessOrEqual(t, dims[0]-dims[3], a-c)
				}
			}
		}
	})
	for n, dims := range map[int][]int{6: {4, 0}, 8: {2, 2}, 4: {-2, -2}, 2: nil, 0: {0}, -3: {0, 0}} {
		_, err := mpi.Dims(n, dims)
		require.ErrorContains(t, err, "do not fill a grid")
	}
}

func TestGridHasNeighboursRowsAndColumns(t *testing.T) {
	mpitest.Run(t, 6, func(ctx context.Context, world *mpi.Comm) error {
		g, err := world.Cart(ctx, []int{2, 0}, []bool{false, true})
		require.NoError(t, err)
		defer g.Close()
		me, none := world.Rank(), mpi.NullRank
		row, column := me/3, me%3
		assert.Equal(t, []int{2, 3}, g.Dims())
		assert.Equal(t, counting(0, 6), members(ctx, t, g.Comm))
		assert.Equal(t, []int{row, column}, g.Coords(me))
		assert.Nil(t, g.Coords(6))
		assert.Equal(t, []int{me, me, none}, []int{g.RankAt(row, column), g.RankAt(row, column-6), g.RankAt(2, 0)})
		assert.Panics(t, func() { g.RankAt(0) })

		for dim := range 2 {
			for _, distance := range []int{-4, -1, 0, 1, 2, math.MaxInt - 10} {
				before, after := g.Coords(me), g.Coords(me)
				before[dim], after[dim] = before[dim]-distance, after[dim]+distance
				source, dest := g.Shift(dim, distance)
				assert.Equal(t, []int{g.RankAt(before...), g.RankAt(after...)}, []int{source, dest})
				got := []int{none}
				_, err := mpi.Sendrecv(ctx, g.Comm, []int{me}, dest, 1, got, source, 1)
				require.NoError(t, err)
				assert.Equal(t, source, got[0])
			}
		}

		for _, part := range []struct {
			keep        []bool
			dims, ranks []int
		}{
			{[]bool{false, true}, []int{3}, counting(3*row, 3)},
			{[]bool{true, false}, []int{2}, []int{column, column + 3}},
			{[]bool{false, false}, nil, []int{me}},
		} {
			sub, err := g.Sub(ctx, part.keep...)
			require.NoError(t, err)
			assert.Equal(t, part.dims, sub.Dims())
			assert.Equal(t, part.ranks, members(ctx, t, sub.Comm))
			if slices.Contains(part.keep, true) {
				assert.Equal(t, part.keep[1], sub.Periodic(0))
			}
			require.NoError(t, sub.Close())
		}
		_, err = g.Sub(ctx, true)
		require.ErrorContains(t, err, "2 dimensions has 1 values for keep")
		return nil
	})
}

func TestCartFailsOnEveryRank(t *testing.T) {
	mpitest.Run(t, 2, func(ctx context.Context, world *mpi.Comm) error {
		_, err := world.Cart(ctx, []int{1 + world.Rank(), 0}, nil)
		require.ErrorContains(t, err, "rank 0 passed [1 0] [false false], but rank 1 passed [2 0]")
		_, err = world.Cart(ctx, []int{3}, nil)
		require.ErrorContains(t, err, "2 ranks do not fill")
		_, err = world.Cart(ctx, []int{2}, []bool{true, true})
		require.ErrorContains(t, err, "2 values for periodic")
		return nil
	})
}
