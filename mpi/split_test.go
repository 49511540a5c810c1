package mpi_test

import (
	"cmp"
	"context"
	"os"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gomca/gomca/mca/coll/colltest"
	"github.com/gomca/gomca/mpi"
	"github.com/gomca/gomca/mpi/mpitest"
)

// members returns the world's numbers for the ranks of c, which both a collective and
// messages must confirm.
func members(ctx context.Context, t *testing.T, c *mpi.Comm) []int {
	me, n := []int{c.WorldRank(c.Rank())}, c.Size()
	all, previous, got := make([]int, n), (c.Rank()+n-1)%n, make([]int, 1)
	require.NoError(t, mpi.Allgather(ctx, c, all, me))
	status, err := mpi.Sendrecv(ctx, c, me, (c.Rank()+1)%n, 0, got, mpi.AnySource, 0)
	require.NoError(t, err)
	assert.Equal(t, previous, status.Source)
	assert.Equal(t, all[previous], got[0])
	for rank, inWorld := range all {
		assert.Equal(t, inWorld, c.WorldRank(rank))
	}
	assert.Equal(t, mpi.NullRank, c.WorldRank(n))
	return all
}

func TestSplitOrdersEachColorByKey(t *testing.T) {
	const ranks = 6
	type wish struct{ Color, Key int }
	wishes := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) wish {
		return wish{rapid.IntRange(mpi.NoColor, 2).Draw(t, "color"), rapid.IntRange(-1, 2).Draw(t, "key")}
	}), ranks, ranks)
	mpitest.Run(t, ranks, func(ctx context.Context, world *mpi.Comm) error {
		for seed := range 20 {
			c, want := world, counting(0, ranks)
			for depth := range 2 {
				all := wishes.Example(2*seed + depth)
				mine := all[world.Rank()]
				part, err := c.Split(ctx, mine.Color, mine.Key)
				require.NoError(t, err)
				if mine.Color == mpi.NoColor {
					require.Nil(t, part)
					break
				}
				defer part.Close()
				want = slices.DeleteFunc(want, func(rank int) bool { return all[rank].Color != mine.Color })
				slices.SortStableFunc(want, func(a, b int) int { return cmp.Compare(all[a].Key, all[b].Key) })
				require.Equal(t, want, members(ctx, t, part))
				c = part
			}
		}
		return nil
	})
}

func TestDupHasMessagesAndCollectivesOfItsOwn(t *testing.T) {
	onEachStack(t, 3, func(ctx context.Context, t *testing.T, world *mpi.Comm) {
		dup, err := world.Dup(ctx)
		require.NoError(t, err)
		host, err := dup.SplitByHost(ctx)
		require.NoError(t, err)
		stranger := mpi.Irecv(world, make([]int, 1), mpi.AnySource, mpi.AnyTag)

		var users sync.WaitGroup
		for i, c := range []*mpi.Comm{dup, host} {
			assert.Equal(t, []int{0, 1, 2}, members(ctx, t, c))
			users.Go(func() { assert.NoError(t, cmp.Or(colltest.Check(ctx, c, uint64(i), 3), c.Close())) })
		}
		require.NoError(t, colltest.Check(ctx, world, 2, 3))
		users.Wait()
		stranger.Cancel()
		_, err = stranger.Wait(ctx)
		require.ErrorIs(t, err, mpi.ErrCanceled)
	})
}

func TestSplitFailsOnEveryRank(t *testing.T) {
	mpitest.Run(t, 3, func(ctx context.Context, world *mpi.Comm) error {
		_, err := world.Split(ctx, -2*(world.Rank()%2), 0)
		require.ErrorContains(t, err, "rank 1 passed the color -2")
		if world.Rank() == 0 {
			_, err = world.Dup(ctx)
		} else {
			_, err = world.Split(ctx, 0, 0)
		}
		require.ErrorAs(t, err, new(*mpi.MismatchError))
		assert.Regexp(t, "dup.*split|split.*dup", err)
		return nil
	})
}

func TestFailureStaysInItsCommunicator(t *testing.T) {
	mpitest.Run(t, 4, func(ctx context.Context, world *mpi.Comm) error {
		defer world.Leave()
		// The odd ranks' part has the world's rank 3 first.
		part, err := world.Split(ctx, world.Rank()%2, -world.Rank())
		require.NoError(t, err)
		switch world.Rank() {
		case 1:
			var lost *mpi.PeerError
			require.ErrorAs(t, mpi.Barrier(ctx, part), &lost)
			assert.Equal(t, 0, lost.Rank)
			return cmp.Or(mpi.Send[byte](ctx, world, nil, 0, 0), mpi.Send[byte](ctx, world, nil, 2, 0))
		case 0, 2:
			_, err = mpi.Recv[byte](ctx, world, nil, 1, 0)
			return cmp.Or(err, mpi.Barrier(ctx, part))
		}
		return nil
	})
}

func TestClosedCommunicatorRefusesCallsAndFinishesRequests(t *testing.T) {
	onEachStack(t, 2, func(ctx context.Context, t *testing.T, world *mpi.Comm) {
		c, err := world.Dup(ctx)
		require.NoError(t, err)
		if world.Rank() == 1 {
			awaitCue(ctx, t, world)
		}
		buf := noise(c.Rank(), long)
		r := mpi.Ibcast(c, buf, 1)
		require.NoError(t, c.Close())
		if world.Rank() == 0 {
			cue(ctx, t, world)
		}
		_, err = c.Dup(ctx)
		for _, err := range []error{err, c.Close(), mpi.Barrier(ctx, c), mpi.WaitAll(ctx, mpi.Ibarrier(c)), mpi.Send(ctx, c, buf, 0, 0)} {
			require.ErrorIs(t, err, mpi.ErrClosed)
		}
		require.NoError(t, mpi.WaitAll(ctx, r))
		assert.Equal(t, noise(1, long), buf)
	})
}

func TestClosedCommunicatorsHoldNothing(t *testing.T) {
	descriptors := func() int {
		open, _ := os.ReadDir("/proc/self/fd")
		return len(open)
	}
	mpitest.Run(t, 3, func(ctx context.Context, world *mpi.Comm) error {
		before := descriptors()
		require.Positive(t, before)
		for range 300 {
			c, err := world.Dup(ctx)
			require.NoError(t, err)
			require.NoError(t, cmp.Or(mpi.Barrier(ctx, c), c.Close()))
		}
		assert.Eventually(t, func() bool { return descriptors() < before+100 }, time.Minute, time.Millisecond)
		return nil
	})
}

// The ranks close theirs in different orders, and one keeps the first open. No later call is needed.
func TestCommunicatorIsFreedOnceEveryRankHasClosedIt(t *testing.T) {
	for _, ranks := range []int{3, 9} {
		mpitest.Run(t, ranks, func(ctx context.Context, world *mpi.Comm) error {
			comms, closed := make([]*mpi.Comm, 4), make([]weak.Pointer[mpi.Comm], 4)
			for i := range comms {
				c, err := world.Dup(ctx)
				require.NoError(t, err)
				comms[i], closed[i] = c, weak.Make(c)
			}
			for k := range comms {
				if i := (k + world.Rank()) % len(comms); i > 0 || world.Rank() > 0 {
					require.NoError(t, comms[i].Close())
					comms[i] = nil
				}
			}
			if world.Rank() == 1 {
				assert.Eventually(t, func() bool {
					runtime.GC()
					return !slices.ContainsFunc(closed[1:], func(c weak.Pointer[mpi.Comm]) bool { return c.Value() != nil })
				}, time.Minute, time.Millisecond)
				assert.NotNil(t, closed[0].Value())
			}
			return mpi.Barrier(ctx, world)
		})
	}
}
