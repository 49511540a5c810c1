package mpi_test

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/mpi"
	"github.com/gomca/gomca/mpi/mpitest"
)

func testUntilDone(_ context.Context, _ *mpi.Comm, r mpi.Request) error {
	for {
		if _, done, err := r.Test(); done {
			return err
		}
		time.Sleep(50 * time.Microsecond)
	}
}

// collectors are the ways to learn the outcome of a request.
var collectors = map[string]func(context.Context, *mpi.Comm, mpi.Request) error{
	"Test":    testUntilDone,
	"WaitAll": func(ctx context.Context, _ *mpi.Comm, r mpi.Request) error { return mpi.WaitAll(ctx, r) },
	"WaitAny": func(ctx context.Context, _ *mpi.Comm, r mpi.Request) error {
		_, _, err := mpi.WaitAny(ctx, []mpi.Request{{}, r})
		return err
	},
	"Done": func(ctx context.Context, _ *mpi.Comm, r mpi.Request) error {
		<-r.Done()
		return mpi.WaitAll(ctx, r)
	},
	"a later call": func(ctx context.Context, c *mpi.Comm, r mpi.Request) error {
		later := mpi.Barrier(ctx, c)
		return cmp.Or(mpi.WaitAll(ctx, r), later)
	},
	"a later request": func(ctx context.Context, c *mpi.Comm, r mpi.Request) error {
		later := mpi.WaitAll(ctx, mpi.Ibarrier(c))
		return cmp.Or(mpi.WaitAll(ctx, r), later)
	},
}

func TestAShortNonBlockingCollectiveEndsHoweverItIsAskedFor(t *testing.T) {
	for name, collect := range collectors {
		t.Run(name, func(t *testing.T) {
			onEachStack(t, 3, func(ctx context.Context, t *testing.T, c *mpi.Comm) {
				for i := range 200 { // More than the segment has slots.
					if i%40 == c.Rank() {
						time.Sleep(2 * time.Millisecond)
					}
					sum := []int{i + c.Rank()}
					require.NoError(t, collect(ctx, c, mpi.Iallreduce(c, sum, sum, mpi.Sum)))
					require.Equal(t, []int{3*i + 3}, sum)
				}
			})
		})
	}
}

func TestARootMayStartMoreBroadcastsThanTheOthersHaveRead(t *testing.T) {
	for _, ranks := range []int{2, 3} {
		onEachStack(t, ranks, func(ctx context.Context, t *testing.T, c *mpi.Comm) {
			require.NoError(t, mpi.Barrier(ctx, c))
			if c.Rank() > 0 {
				time.Sleep(20 * time.Millisecond)
			}
			for i := range 300 {
				want := noise(i, 1+i%5*1500)
				got := make([]byte, len(want))
				if c.Rank() == 0 {
					copy(got, want)
				}
				require.NoError(t, mpi.WaitAll(ctx, mpi.Ibcast(c, got, 0)))
				require.Equal(t, want, got)
			}
		})
	}
}

func TestTestsAloneFindADisagreement(t *testing.T) {
	onEachStack(t, 2, func(ctx context.Context, t *testing.T, c *mpi.Comm) {
		require.NoError(t, mpi.Barrier(ctx, c))
		sum := make([]int, 1+c.Rank())
		require.ErrorAs(t, testUntilDone(ctx, c, mpi.Iallreduce(c, sum, sum, mpi.Sum)), new(*mpi.MismatchError))
	})
}

func TestAShortNonBlockingCollectiveOutlastsAWaitAndCanBeCanceled(t *testing.T) {
	for _, waitFirst := range []bool{false, true} {
		pair(t, func(ctx context.Context, c *mpi.Comm) {
			require.NoError(t, mpi.Barrier(ctx, c))
			r := mpi.Ibarrier(c)
			if waitFirst {
				require.ErrorIs(t, mpi.WaitAll(briefly(ctx, t), r), context.DeadlineExceeded)
			}
			r.Cancel()
			require.ErrorIs(t, mpi.WaitAll(ctx, r), mpi.ErrCanceled)
			cue(ctx, t, c)
		}, func(ctx context.Context, c *mpi.Comm) {
			require.NoError(t, mpi.Barrier(ctx, c))
			awaitCue(ctx, t, c)
			require.ErrorAs(t, mpi.Barrier(ctx, c), new(*mpi.WithdrawnError))
		})
	}
}

func TestAShortNonBlockingCollectiveThatIsReadyAllocatesNothing(t *testing.T) {
	const runs = 20
	pair(t, func(ctx context.Context, c *mpi.Comm) {
		require.NoError(t, mpi.Barrier(ctx, c))
		awaitCue(ctx, t, c)
		got := make([]int, 1)
		var err error
		assert.Zero(t, testing.AllocsPerRun(runs, func() { _, err = mpi.Ibcast(c, got, 1).Wait(ctx) }))
		require.NoError(t, err)
		assert.Equal(t, []int{runs}, got)
		cue(ctx, t, c)
	}, func(ctx context.Context, c *mpi.Comm) {
		require.NoError(t, mpi.Barrier(ctx, c))
		for i := range runs + 1 {
			require.NoError(t, mpi.Bcast(ctx, c, []int{i}, 1))
		}
		cue(ctx, t, c)
		awaitCue(ctx, t, c)
	})
}

// With a rank for each core, a long one is left to its Wait for a time.
func TestALongNonBlockingCollectiveGoesOnWhileItsRankDoesNothing(t *testing.T) {
	ranks := runtime.NumCPU()/2 + 2
	finished := make(chan struct{})
	mpitest.Run(t, ranks, func(ctx context.Context, c *mpi.Comm) error {
		for _, n := range []int{30_000 / 8, long} {
			sums := slices.Repeat([]int{1}, n)
			r := mpi.Iallreduce(c, sums, sums, mpi.Sum)
			if c.Rank() == 0 {
				<-finished
			}
			require.NoError(t, mpi.WaitAll(context.WithoutCancel(ctx), r))
			if c.Rank() == 1 {
				finished <- struct{}{}
			}
			require.Equal(t, []int{ranks}, slices.Compact(sums))
		}
		return nil
	})
}

func TestALongNonBlockingCollectiveCanBeCanceledBeforeOrDuringItsWait(t *testing.T) {
	for _, after := range []time.Duration{0, 10 * time.Millisecond} {
		pair(t, func(ctx context.Context, c *mpi.Comm) {
			require.NoError(t, mpi.Barrier(ctx, c))
			r := mpi.Ibcast(c, make([]byte, long), 1)
			if time.AfterFunc(after, r.Cancel); after == 0 {
				r.Cancel()
			}
			require.ErrorIs(t, mpi.WaitAll(context.WithoutCancel(ctx), r), mpi.ErrCanceled)
			cue(ctx, t, c)
		}, func(ctx context.Context, c *mpi.Comm) {
			require.NoError(t, mpi.Barrier(ctx, c))
			awaitCue(ctx, t, c)
			require.ErrorAs(t, mpi.Bcast(ctx, c, make([]byte, long), 1), new(*mpi.WithdrawnError))
		})
	}
}

func TestAReductionThatEndsItsGoroutineFailsOnlyItsCollective(t *testing.T) {
	pair(t, func(ctx context.Context, c *mpi.Comm) {
		require.NoError(t, mpi.Barrier(ctx, c))
		r := mpi.Iallreduce(c, []int{0}, []int{1}, func(_, _, _ []int) { runtime.Goexit() })
		<-r.Done()
		require.Error(t, mpi.WaitAll(ctx, r))
		cue(ctx, t, c)
	}, func(ctx context.Context, c *mpi.Comm) {
		require.NoError(t, mpi.Barrier(ctx, c))
		_ = mpi.Allreduce(ctx, c, []int{0}, []int{1}, mpi.Sum) // It may have all that it needs.
		awaitCue(ctx, t, c)
		require.ErrorAs(t, mpi.Barrier(ctx, c), new(*mpi.WithdrawnError))
	})
}
