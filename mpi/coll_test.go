package mpi_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/mca/coll/colltest"
	"github.com/gomca/gomca/mpi"
	"github.com/gomca/gomca/mpi/mpitest"
)

// stacks are the ways in which a collective can travel within one process.
var stacks = map[string][]mpi.Option{
	"shared memory": nil,
	"tuned on sm":   {mpi.Set("coll", "tuned")},
	"tuned on tcp":  {mpi.Set("btl", "tcp,self")},
	"linear on tcp": {mpi.Set("btl", "tcp,self"), mpi.Set("coll", "sm")},
}

func onEachStack(t *testing.T, ranks int, body func(context.Context, *testing.T, *mpi.Comm)) {
	for name, opts := range stacks {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mpitest.Run(t, ranks, func(ctx context.Context, c *mpi.Comm) error {
				body(ctx, t, c)
				return nil
			}, opts...)
		})
	}
}

// The components' own tests go through every rank count with fixed seeds.
func TestCollectivesMatchASerialReference(t *testing.T) {
	names := slices.Sorted(maps.Keys(stacks))
	budget := 24 // of jobs with long data, which take most of the time
	if testing.Short() {
		budget = 0
	}
	rapid.Check(t, func(rt *rapid.T) {
		ranks := rapid.SampledFrom([]int{2, 3, 1, 4, 5, 6, 7, 8, 9, 17}).Draw(rt, "ranks")
		stack, seed := rapid.SampledFrom(names).Draw(rt, "stack"), rapid.Uint64().Draw(rt, "seed")
		rounds := 2
		if budget -= ranks; budget >= 0 {
			rounds = 4
		} else if testing.Short() && ranks > 3 {
			return
		}
		mpitest.Run(t, ranks, func(ctx context.Context, c *mpi.Comm) error {
			if err := colltest.Check(ctx, c, seed, rounds); err != nil {
				return fmt.Errorf("%d ranks, %s, seed %d: %w", ranks, stack, seed, err)
			}
			return nil
		}, stacks[stack]...)
	})
}

// cancelling are terms whose sum depends on the order, and cancellingLengths reach
// each algorithm.
var (
	cancelling        = []float64{1e16, 1, -1e16, 1, 1}
	cancellingLengths = []int{1, 100, 1500, 5000, 70_001}
)

// treeSum adds the first n terms, repeated, by neighbouring both.
func treeSum(n int) float64 {
	level := slices.Repeat(cancelling, n)[:n]
	for len(level) > 1 {
		var next []float64
		for two := range slices.Chunk(level, 2) {
			next = append(next, two[0]+float64(len(two)-1)*two[len(two)-1])
		}
		level = next
	}
	return level[0]
}

func TestReductionsGiveTheSameBitsEverywhere(t *testing.T) {
	require.InDelta(t, 1, treeSum(5), 0, "from left to right it would be 2")
	onEachStack(t, 5, func(ctx context.Context, t *testing.T, c *mpi.Comm) {
		for root, n := range cancellingLengths {
			src, dst := slices.Repeat(cancelling[c.Rank():][:1], 5*n), make([]float64, n)
			check := func(call string, ranks int, err error) {
				require.NoError(t, err)
				require.Equal(t, []float64{treeSum(ranks)}, slices.Compact(slices.Clone(dst)), "%s of %d", call, n)
				time.Sleep(rand.N(300 * time.Microsecond))
			}
			check("Allreduce", 5, mpi.Allreduce(ctx, c, dst, src[:n], mpi.Sum))
			check("Scan", c.Rank()+1, mpi.Scan(ctx, c, dst, src[:n], mpi.Sum))
			check("ReduceScatter", 5, mpi.ReduceScatter(ctx, c, dst, src, mpi.Sum))
			check("Reduce", 5, cmp.Or(mpi.Reduce(ctx, c, dst, src[:n], mpi.Sum, root), mpi.Bcast(ctx, c, dst, root)))
		}
	})
}

func TestBuffersMayOverlapInAnyWay(t *testing.T) {
	onEachStack(t, 3, func(ctx context.Context, t *testing.T, c *mpi.Comm) {
		for _, n := range []int{3, 30_000} {
			fresh := func() []int { return counting(c.Rank()*n, n+1) }
			buf := fresh()
			require.NoError(t, mpi.Allreduce(ctx, c, buf[1:], buf[:n], mpi.Max))
			assert.Equal(t, counting(2*n, n), buf[1:])

			buf = fresh()
			require.NoError(t, mpi.Allgather(ctx, c, buf[1:], buf[:n/3]))
			assert.Equal(t, slices.Concat(counting(0, n/3), counting(n, n/3), counting(2*n, n/3)), buf[1:])

			buf = fresh()
			require.NoError(t, mpi.ReduceScatter(ctx, c, buf[1:][:n/3], buf[:n], mpi.Min))
			assert.Equal(t, counting(c.Rank()*n/3, n/3), buf[1:][:n/3])
		}
	})
}

func TestCollectivesRefuseBadArgumentsAndGoOn(t *testing.T) {
	mpitest.Run(t, 2, func(ctx context.Context, c *mpi.Comm) error {
		one, two, three := make([]int, 1), make([]int, 2), make([]int, 3)
		ended, cancel := context.WithCancel(ctx)
		cancel()
		wait := func(r mpi.Request) error { _, err := r.Wait(ctx); return err }
		for _, refusal := range []struct {
			err  error
			want string
		}{
			{mpi.Bcast(ctx, c, one, 2), "Bcast: no root 2 in a communicator of 2"},
			{wait(mpi.Ibcast(c, one, -1)), "no root -1"},
			{mpi.Bcast(ctx, c, []struct{ Name string }{{}}, 0), "field Name is of type string"},
			{mpi.Allreduce(ctx, c, one, one, nil), "the reduction is nil"},
			{mpi.Allreduce(ctx, c, one, two, mpi.Sum), "dst has 1 elements and src 2, but dst must have as many"},
			{mpi.Allgather(ctx, c, three, one), "must have 2 times as many"},
			{mpi.ReduceScatter(ctx, c, one, three, mpi.Sum), "must have 1/2 as many"},
			{mpi.Alltoall(ctx, c, three, three), "a multiple of 2"},
			{mpi.Allgatherv(ctx, c, two, []int{2}, one), "dst has 1 counts for 2 ranks"},
			{mpi.Allgatherv(ctx, c, two, []int{3, -1}, one), "a count of -1 for rank 1"},
			{mpi.Allgatherv(ctx, c, three, []int{1, 1}, one), "3 elements, but its counts add up to 2"},
			{mpi.Alltoallv(ctx, c, two, []int{1, 1}, nil, []int{0, 0}), "own block has 1 elements in dst, but 0 in src"},
			{mpi.Barrier(ended, c), context.Canceled.Error()},
		} {
			assert.ErrorContains(t, refusal.err, refusal.want) //nolint:testifylint // the cases are independent
		}
		return mpi.Barrier(ctx, c)
	})
}

func TestElementsWithoutASizeAreCounted(t *testing.T) {
	onEachStack(t, 3, func(ctx context.Context, t *testing.T, c *mpi.Comm) {
		none := make([]struct{}, 6)
		require.NoError(t, mpi.Allgather(ctx, c, none, none[:2]))
		require.NoError(t, mpi.Allreduce(ctx, c, none, none, func(_, _, _ []struct{}) {}))
		require.ErrorAs(t, mpi.Allreduce(ctx, c, none[c.Rank():], none[c.Rank():], func(_, _, _ []struct{}) {}), new(*mpi.MismatchError))
	})
}

func TestNonBlockingCollectivesTakeTheirOrderFromTheCall(t *testing.T) {
	onEachStack(t, 3, func(ctx context.Context, t *testing.T, c *mpi.Comm) {
		const calls = 200
		sums, requests := make([][]int, calls), make([]mpi.Request, calls)
		for i := range calls {
			sums[i] = slices.Repeat([]int{i}, 1+i%7*1000)
			if (i+c.Rank())%50 == 0 { // The two forms match each other.
				require.NoError(t, mpi.Allreduce(ctx, c, sums[i], sums[i], mpi.Sum))
			} else {
				requests[i] = mpi.Iallreduce(c, sums[i], sums[i], mpi.Sum)
			}
		}
		for i, r := range slices.Backward(requests) {
			_, err := r.Wait(ctx)
			require.NoError(t, err)
			require.Equal(t, []int{3 * i}, slices.Compact(sums[i]))
		}
	})
}

func TestNonBlockingCollectiveNeedsNeitherItsCountsNorAWait(t *testing.T) {
	all := make([]byte, 2*long)
	pair(t, func(ctx context.Context, c *mpi.Comm) {
		counts := []int{long, long}
		requests := []mpi.Request{mpi.Ibarrier(c), mpi.Igatherv(c, all, counts, noise(0, long), 0)}
		clear(counts)
		cue(ctx, t, c)
		awaitCue(ctx, t, c)
		require.NoError(t, mpi.WaitAll(ctx, requests...))
	}, func(ctx context.Context, c *mpi.Comm) {
		awaitCue(ctx, t, c)
		require.NoError(t, cmp.Or(mpi.Barrier(ctx, c), mpi.Gatherv(ctx, c, nil, nil, noise(1, long), 0)))
		cue(ctx, t, c)
	})
	assert.Equal(t, slices.Concat(noise(0, long), noise(1, long)), all)
}

func TestMessagesFlowPastACollective(t *testing.T) {
	onEachStack(t, 2, func(ctx context.Context, t *testing.T, c *mpi.Comm) {
		got := make([]byte, long)
		if c.Rank() == 0 {
			r := mpi.Irecv(c, got, mpi.AnySource, mpi.AnyTag)
			require.NoError(t, cmp.Or(mpi.Barrier(ctx, c), mpi.Barrier(ctx, c), mpi.WaitAll(ctx, r)))
			assert.Equal(t, noise(1, long), got)
		} else {
			require.NoError(t, cmp.Or(mpi.Barrier(ctx, c), mpi.Send(ctx, c, noise(1, long), 0, 0), mpi.Barrier(ctx, c)))
		}
	})
}

func TestSecondBlockingCollectiveIsRefused(t *testing.T) {
	pair(t, func(ctx context.Context, c *mpi.Comm) {
		results := make(chan error)
		for range 2 {
			go func() { results <- mpi.Barrier(ctx, c) }()
		}
		require.ErrorIs(t, <-results, mpi.ErrConcurrent)
		cue(ctx, t, c)
		require.NoError(t, <-results)
	}, func(ctx context.Context, c *mpi.Comm) {
		awaitCue(ctx, t, c)
		require.NoError(t, mpi.Barrier(ctx, c))
	})
}

func TestCanceledCollectiveFailsOnEveryRank(t *testing.T) {
	onEachStack(t, 3, func(ctx context.Context, t *testing.T, c *mpi.Comm) {
		require.NoError(t, mpi.Barrier(ctx, c))
		buf := make([]int64, long/8)
		if c.Rank() == 0 {
			r := mpi.Iallreduce(c, buf, buf, mpi.Sum)
			_, err := r.Wait(briefly(ctx, t))
			require.ErrorIs(t, err, context.DeadlineExceeded)
			r.Cancel()
			_, err = r.Wait(ctx)
			require.ErrorIs(t, err, mpi.ErrCanceled)
			copy(buf, slices.Repeat([]int64{7}, len(buf)))
			require.NoError(t, mpi.Send[byte](ctx, c, nil, 1, 0))
			require.Error(t, mpi.Barrier(ctx, c))
			require.Error(t, mpi.Barrier(ctx, c))
			_, err = mpi.Recv[byte](ctx, c, nil, 1, 0)
			require.NoError(t, err)
			assert.Equal(t, []int64{7}, slices.Compact(buf), "the buffer was touched after the request's end")
			return
		}
		if c.Rank() == 1 {
			_, err := mpi.Recv[byte](ctx, c, nil, 0, 0)
			require.NoError(t, err)
			defer func() { require.NoError(t, mpi.Send[byte](ctx, c, nil, 0, 0)) }()
		}
		// A request that is canceled before it has begun counts as refused.
		err := cmp.Or(mpi.Allreduce(ctx, c, buf, buf, mpi.Sum), mpi.Barrier(ctx, c))
		assert.Regexp(t, "rank 0 withdrew from collective 2, Allreduce|rank 0 called a collective with bad arguments or an ended context", err)
	})
}

func TestPanicInAReductionFailsTheOtherRanks(t *testing.T) {
	onEachStack(t, 2, func(ctx context.Context, t *testing.T, c *mpi.Comm) {
		buf := make([]int64, long/8)
		if c.Rank() == 0 {
			assert.PanicsWithValue(t, "oops", func() { _ = mpi.Allreduce(ctx, c, buf, buf, func(_, _, _ []int64) { panic("oops") }) })
			return
		}
		var withdrawn *mpi.WithdrawnError
		require.ErrorAs(t, cmp.Or(mpi.Allreduce(ctx, c, buf, buf, mpi.Sum), mpi.Barrier(ctx, c)), &withdrawn)
		assert.Equal(t, mpi.WithdrawnError{Index: 1, Call: "Allreduce of 131072 int64", Reason: "its reduction panicked"}, *withdrawn)
	})
}

func TestCloseReportsWhatNoCallCould(t *testing.T) {
	for name, c := range map[string]struct {
		last  func(context.Context, *mpi.Comm) error
		sides [2]string
	}{
		"every rank is the root": {
			func(ctx context.Context, c *mpi.Comm) error { return mpi.Bcast(ctx, c, []int{1}, c.Rank()) },
			[2]string{"with root 0", "with root 1"},
		},
		"one rank has a call more": {
			func(ctx context.Context, c *mpi.Comm) error {
				if c.Rank() == 0 {
					return mpi.Bcast(ctx, c, []int{1}, 0)
				}
				return nil
			},
			[2]string{"rank 0 called Bcast of 1 int", "rank 1 called Close"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check := func(t *testing.T, err error) {
				var mismatch *mpi.MismatchError
				require.ErrorAs(t, err, &mismatch)
				assert.Equal(t, 2, mismatch.Index)
				assert.Contains(t, mismatch.Error(), c.sides[0])
				assert.Contains(t, mismatch.Error(), c.sides[1])
			}
			onEachStack(t, 2, func(ctx context.Context, t *testing.T, world *mpi.Comm) {
				require.NoError(t, mpi.Barrier(ctx, world))
				check(t, errors.Join(c.last(ctx, world), world.Close()))
			})
			mpitest.Run(t, 2, func(ctx context.Context, world *mpi.Comm) error {
				dup, err := world.Dup(ctx)
				require.NoError(t, cmp.Or(err, mpi.Barrier(ctx, dup)))
				check(t, errors.Join(c.last(ctx, dup), dup.Close(), world.Close()))
				return nil
			})
		})
	}
}

func TestValueCollectivesTakeAnyType(t *testing.T) {
	type record struct {
		Name string
		Tags map[string]int
	}
	recordOf := func(rank int) record { return record{strings.Repeat("x", rank*9000), map[string]int{"rank": rank}} }
	for _, n := range []int{1, 2, 5} {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			onEachStack(t, n, func(ctx context.Context, t *testing.T, c *mpi.Comm) {
				var want []record
				for rank := range n {
					want = append(want, recordOf(rank))
				}
				all, err := mpi.AllgatherValue(ctx, c, want[c.Rank()])
				require.NoError(t, err)
				assert.Equal(t, want, all)
				for root := range n {
					one, err := mpi.BcastValue(ctx, c, want[c.Rank()], root)
					require.NoError(t, err)
					assert.Equal(t, want[root], one)
					all, err = mpi.GatherValue(ctx, c, want[c.Rank()], root)
					require.NoError(t, err)
					assert.Equal(t, map[bool][]record{true: want}[c.Rank() == root], all)
				}
			})
		})
	}
}

func TestValueThatCannotTravelFailsAllWhoNeedIt(t *testing.T) {
	type unregistered struct{ X int }
	both := func(ctx context.Context, c *mpi.Comm) {
		value := []any{unregistered{}, 1}[c.Rank()]
		_, err := mpi.BcastValue(ctx, c, value, 0)
		require.ErrorContains(t, err, "unregistered")
		_, err = mpi.AllgatherValue(ctx, c, value)
		require.ErrorContains(t, err, "unregistered")
		_, err = mpi.GatherValue(ctx, c, value, 1)
		require.ErrorContains(t, err, "unregistered")
		require.NoError(t, mpi.Barrier(ctx, c))

		if c.Rank() == 0 {
			_, err = mpi.AllgatherValue(ctx, c, "text")
		} else {
			_, err = mpi.AllgatherValue(ctx, c, 2.5)
		}
		assert.Regexp(t, "string.*float64|float64.*string", err)
	}
	pair(t, both, both)
}

func TestCollectivesCostNoAllocation(t *testing.T) {
	const runs = 100
	for _, ranks := range []int{2, 4} {
		for _, n := range []int{1, 300, 5000} {
			mpitest.Run(t, ranks, func(ctx context.Context, c *mpi.Comm) error {
				one, all, other := make([]int, n), make([]int, ranks*n), make([]int, ranks*n)
				round := func() {
					if err := cmp.Or(mpi.Barrier(ctx, c), mpi.Bcast(ctx, c, one, 1), mpi.Allreduce(ctx, c, one, one, mpi.Sum[int]),
						mpi.Allgather(ctx, c, all, one), mpi.Alltoall(ctx, c, other, all), mpi.Scan(ctx, c, one, one, mpi.Sum[int])); err != nil {
						t.Error(err)
					}
				}
				if round(); c.Rank() == 0 {
					assert.Zero(t, testing.AllocsPerRun(runs, round), "%d ranks, %d elements", ranks, n)
					return nil
				}
				for range runs + 1 {
					round()
				}
				return nil
			}, mpi.Set("btl_base_spin_time", "1s")) // A sleep allocates, to watch its context.
		}
	}
}

func TestGatherPastFourGiB(t *testing.T) {
	if !testenv.Strict() || testing.Short() || testenv.Race {
		t.Skip("it needs 5 GiB of memory, so it runs with GOMCA_STRICT=1, and without -short or the race detector")
	}
	const ranks, block = 6, 1<<32/5 + 1 // The last block starts beyond 2^32.
	source, all := hugePages(t, block+ranks), hugePages(t, ranks*block)
	copy(source, noise(0, 100))
	copy(source[block-100:], noise(1, 100+ranks))
	mpitest.Run(t, ranks, func(ctx context.Context, c *mpi.Comm) error {
		return mpi.Gather(ctx, c, all, source[c.Rank():][:block], 0)
	})
	for rank := range ranks {
		assert.Equal(t, source[rank:][:200], all[rank*block:][:200])
		assert.Equal(t, source[rank+block-200:][:200], all[(rank+1)*block-200:][:200])
	}
}

// hugePages spares a test a million page faults, where the kernel allows.
func hugePages(t *testing.T, n int) []byte {
	memory, err := unix.Mmap(-1, 0, n, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, unix.Munmap(memory)) })
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE)
	return memory
}

// counting returns n numbers, from first on.
func counting(first, n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = first + i
	}
	return numbers
}

func TestThePageOnCollectivesQuotesWorkingCode(t *testing.T) {
	testenv.Quotes(t, "../docs/collectives.md", "coll_example_test.go")
}
