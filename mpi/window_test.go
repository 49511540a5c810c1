package mpi_test

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/mpi"
	"github.com/gomca/gomca/mpi/mpitest"
)

// withWindow runs a job once with loads and stores and once with frames. Each
// rank has a part of n elements.
func withWindow[T any](t *testing.T, ranks, n int, body func(context.Context, *testing.T, *mpi.Comm, *mpi.Window[T])) {
	for _, transport := range []string{"sm", "tcp"} {
		t.Run(transport, func(t *testing.T) {
			mpitest.Run(t, ranks, func(ctx context.Context, c *mpi.Comm) error {
				w, err := mpi.NewWindow[T](ctx, c, n)
				require.NoError(t, err)
				body(ctx, t, c, w)
				return w.Close()
			}, mpi.Set("btl", transport+",self"))
		})
	}
}

func TestWindowMatchesSerialModel(t *testing.T) {
	const ranks, share = 3, 150_000
	withWindow(t, ranks, ranks*share, func(ctx context.Context, t *testing.T, c *mpi.Comm, w *mpi.Window[byte]) {
		// Every rank draws all the accesses, and makes those that are its own.
		random, model := rand.New(rand.NewPCG(1, 2)), make([][]byte, ranks)
		for rank := range model {
			model[rank] = make([]byte, ranks*share)
		}
		draw := func() (rank, offset, n int) {
			n = []int{0, 1, 8, 4096, 4097, random.IntN(300), random.IntN(share), share}[random.IntN(8)]
			return random.IntN(ranks), random.IntN(share - n + 1), n
		}
		for round := range 40 {
			for origin := range ranks {
				rank, offset, n := draw()
				data := noise(round*ranks+origin, n)
				copy(model[rank][origin*share+offset:], data)
				if origin == c.Rank() && round%2 == 0 {
					require.NoError(t, w.Put(ctx, data, rank, origin*share+offset))
					clear(data)
				} else if origin == c.Rank() {
					require.NoError(t, w.Iput(data, rank, origin*share+offset))
				}
			}
			require.NoError(t, w.Fence(ctx))
			require.True(t, slices.Equal(model[c.Rank()], w.Local()), "round %d", round)

			rank, offset, n := draw()
			now, later := make([]byte, n), make([]byte, n)
			require.NoError(t, w.Get(ctx, now, rank, offset))
			require.True(t, slices.Equal(model[rank][offset:][:n], now))
			require.NoError(t, w.Iget(later, rank, offset+share))
			require.NoError(t, w.Flush(ctx, rank))
			require.True(t, slices.Equal(model[rank][offset+share:][:n], later))
			require.NoError(t, w.Fence(ctx))
		}
	})
}

func TestWindowRefusesBadAccessAtTheOrigin(t *testing.T) {
	withWindow(t, 2, 4, func(ctx context.Context, t *testing.T, c *mpi.Comm, w *mpi.Window[int64]) {
		sum, err := w.Accumulator(ctx, mpi.Sum)
		require.NoError(t, err)
		peer, two := 1-c.Rank(), []int64{1, 2}
		calls := func(rank, offset int) []error {
			_, add := mpi.FetchAdd(ctx, w, 1, rank, offset|4) // One element would fit at 3.
			return []error{
				add, w.Put(ctx, two, rank, offset), w.Get(ctx, two, rank, offset), w.Iput(two, rank, offset),
				w.Iget(two, rank, offset), w.PutNotify(ctx, two, rank, offset, 1), sum.Accumulate(ctx, two, rank, offset),
			}
		}
		require.NoError(t, w.Put(ctx, nil, peer, 4))
		for _, offset := range []int{-1, 3, 4, 1 << 61, math.MaxInt, math.MinInt} {
			for _, err := range calls(peer, offset) {
				require.ErrorIs(t, err, mpi.ErrRange, "offset %d", offset)
			}
		}
		require.EqualError(t, w.Put(ctx, two, 1, 3), "access outside the window: 2 elements at offset 3, but rank 1 has 4")
		for _, err := range append(calls(2, 0), w.Flush(ctx, 2), w.Lock(ctx, 2), w.Unlock(ctx, 2)) {
			require.EqualError(t, err, "no rank 2 in a window of 2 ranks")
		}
		for _, err := range append(calls(mpi.NullRank, 0), w.Lock(ctx, mpi.NullRank), w.Unlock(ctx, mpi.NullRank)) {
			require.NoError(t, err)
		}
		require.ErrorContains(t, w.Unlock(ctx, peer), "does not hold the lock")
		require.NoError(t, w.Fence(ctx))
		assert.Equal(t, make([]int64, 4), w.Local())
	})
}

func TestWindowFailsOnEveryRankIfOnOne(t *testing.T) {
	mpitest.Run(t, 3, func(ctx context.Context, c *mpi.Comm) error {
		_, err := mpi.NewWindow[int32](ctx, c, 1-c.Rank())
		require.ErrorContains(t, err, "cannot allocate -1 elements of type int32")
		if c.Rank() == 1 {
			_, err = mpi.NewWindow[float32](ctx, c, 1)
		} else {
			_, err = mpi.NewWindow[int32](ctx, c, 1)
		}
		require.ErrorContains(t, err, "rank 1: its elements are of type float32")
		_, err = mpi.NewWindow[struct{ Name string }](ctx, c, 1)
		require.ErrorContains(t, err, "field Name")

		w, err := mpi.NewWindow[int32](ctx, c, 5*c.Rank())
		require.NoError(t, err)
		assert.Equal(t, []int{0, 5, 10, 0}, []int{w.Len(0), w.Len(1), w.Len(2), w.Len(3)})
		assert.Len(t, w.Local(), 5*c.Rank())
		return w.Close()
	})
}

func TestFreeRefusesAWindow(t *testing.T) {
	withWindow(t, 2, 1<<14, func(_ context.Context, t *testing.T, c *mpi.Comm, w *mpi.Window[int64]) {
		require.ErrorContains(t, mpi.Free(c, w.Local()), "not from Alloc")
	})
}

func TestWindowAtomicsAndAccumulatesShareAWord(t *testing.T) {
	const ranks, workers, rounds = 3, 3, 150
	withWindow(t, ranks, 3, func(ctx context.Context, t *testing.T, c *mpi.Comm, w *mpi.Window[int64]) {
		sum, err := w.Accumulator(ctx, mpi.Sum)
		require.NoError(t, err)
		var group errgroup.Group
		for range workers {
			group.Go(func() (err error) {
				for i := 0; i < rounds && err == nil; i++ {
					_, err = mpi.FetchAdd(ctx, w, 1, 0, 0)
					err = cmp.Or(err, sum.Accumulate(ctx, []int64{1, -1}, 0, 0))
					for guess, found := int64(-1), int64(0); guess != found && err == nil; {
						guess = found
						found, err = mpi.CompareAndSwap(ctx, w, guess, guess+1, 0, 0)
					}
				}
				return err
			})
		}
		require.NoError(t, group.Wait())
		old, err := mpi.Swap(ctx, w, int64(c.Rank()+1), 0, 2)
		require.NoError(t, err)
		require.NoError(t, w.Fence(ctx))

		swapped, got := []int64{old}, make([]int64, 3)
		require.NoError(t, mpi.Allreduce(ctx, c, swapped, swapped, mpi.Sum))
		require.NoError(t, w.Get(ctx, got, 0, 0))
		assert.Equal(t, []int64{3 * ranks * workers * rounds, -ranks * workers * rounds, 1 + 2 + 3 - swapped[0]}, got)
	})
}

// The first atomic operation on a part comes while an accumulate is between its load and its store.
func TestWindowFirstAtomicWaitsForAnAccumulate(t *testing.T) {
	loaded := make(chan struct{})
	mpitest.Run(t, 2, func(ctx context.Context, c *mpi.Comm) error {
		w, err := mpi.NewWindow[int64](ctx, c, 1)
		require.NoError(t, err)
		var pause sync.Once
		slowSum, err := w.Accumulator(ctx, func(dst, a, b []int64) {
			sum := a[0] + b[0]
			pause.Do(func() { close(loaded); time.Sleep(20 * time.Millisecond) })
			dst[0] = sum
		})
		require.NoError(t, err)
		if c.Rank() == 0 {
			require.NoError(t, slowSum.Accumulate(ctx, []int64{10}, 0, 0))
		} else {
			<-loaded
			_, err = mpi.FetchAdd(ctx, w, 1, 0, 0)
			require.NoError(t, err)
		}
		require.NoError(t, w.Fence(ctx))
		assert.True(t, c.Rank() != 0 || w.Local()[0] == 11, "%d", w.Local())
		return w.Close()
	})
}

// accumulates has all ranks add overlapping, unaligned ranges to rank 1's part.
func accumulates[T comparable](t *testing.T, op mpi.Op[T], value func(int) T) {
	const ranks, n = 3, 36001
	t.Run(fmt.Sprintf("%T", value(0)), func(t *testing.T) {
		withWindow(t, ranks, n, func(ctx context.Context, t *testing.T, c *mpi.Comm, w *mpi.Window[T]) {
			acc, err := w.Accumulator(ctx, op)
			require.NoError(t, err)
			random, model := rand.New(rand.NewPCG(3, 4)), make([]T, n)
			for i := range 30 * ranks {
				src := make([]T, []int{1, random.IntN(20), random.IntN(n), n}[random.IntN(4)])
				for j := range src {
					src[j] = value(random.IntN(100))
				}
				offset := random.IntN(n - len(src) + 1)
				there := model[offset:][:len(src)]
				if op(there, there, src); i%ranks == c.Rank() {
					require.NoError(t, acc.Accumulate(ctx, src, 1, offset))
					clear(src)
				}
			}
			require.NoError(t, w.Fence(ctx))
			assert.True(t, c.Rank() != 1 || slices.Equal(model, w.Local()))
		})
	})
}

func TestWindowAccumulatesAnyType(t *testing.T) {
	accumulates(t, mpi.Sum, func(i int) uint8 { return uint8(i) })
	accumulates(t, mpi.Sum, func(i int) int64 { return int64(i) })
	accumulates(t, mpi.Max, func(i int) float32 { return float32(i) })
	accumulates(t, mpi.Sum, func(i int) float64 { return float64(i) })
	accumulates(t, mpi.Sum, func(i int) complex128 { return complex(float64(i), 1) })
	accumulates(t, func(dst, a, b [][3]uint8) {
		for i := range dst {
			dst[i] = [3]uint8{a[i][0] + b[i][0], a[i][1] ^ b[i][1], max(a[i][2], b[i][2])}
		}
	}, func(i int) [3]uint8 { return [3]uint8{1, uint8(i), uint8(i)} })
}

func TestWindowLockKeepsWritersApartAndReadersConsistent(t *testing.T) {
	const ranks, workers, rounds = 3, 2, 60
	withWindow(t, ranks, 2, func(ctx context.Context, t *testing.T, _ *mpi.Comm, w *mpi.Window[int]) {
		var group errgroup.Group
		for range workers {
			group.Go(func() (err error) {
				x, y := make([]int, 1), make([]int, 1)
				for i := 0; i < rounds && err == nil; i++ {
					err = cmp.Or(w.Lock(ctx, 1), w.Get(ctx, x, 1, 0))
					x[0]++
					err = cmp.Or(err, w.Put(ctx, x, 1, 0), w.Flush(ctx, 1))
					runtime.Gosched()
					err = cmp.Or(err, w.Put(ctx, x, 1, 1), w.Unlock(ctx, 1),
						w.LockShared(ctx, 1), w.Get(ctx, x, 1, 0), w.Get(ctx, y, 1, 1), w.Unlock(ctx, 1))
					assert.Equal(t, x, y)
				}
				return err
			})
		}
		require.NoError(t, group.Wait())
		require.NoError(t, w.Fence(ctx))
		got := make([]int, 1)
		require.NoError(t, w.Get(ctx, got, 1, 0))
		assert.Equal(t, ranks*workers*rounds, got[0])
	})
}

func TestWindowLockThatIsGivenUpHoldsNobodyBack(t *testing.T) {
	withWindow(t, 3, 0, func(ctx context.Context, t *testing.T, c *mpi.Comm, w *mpi.Window[int]) {
		require.NoError(t, w.LockShared(ctx, 0))
		require.NoError(t, w.Fence(ctx))
		require.ErrorIs(t, w.Lock(briefly(ctx, t), 0), context.DeadlineExceeded)
		require.NoError(t, w.Fence(ctx))
		require.NoError(t, w.LockShared(ctx, 0))
		require.NoError(t, w.Fence(ctx))
		require.NoError(t, w.Unlock(ctx, 0))
		if c.Rank() == 2 { // The others' Close lets go of their other holds.
			require.NoError(t, w.Unlock(ctx, 0))
			require.NoError(t, w.Lock(ctx, 0))
		}
	})
}

func TestWindowLockServesThoseWhoStayAmongManyWhoGiveUp(t *testing.T) {
	withWindow(t, 2, 0, func(ctx context.Context, t *testing.T, c *mpi.Comm, w *mpi.Window[int]) {
		require.NoError(t, w.Lock(ctx, 1-c.Rank()))
		var staying, leaving errgroup.Group
		for i := range 60 {
			if i%4 == 0 {
				staying.Go(func() error { return cmp.Or(w.Lock(ctx, 1-c.Rank()), w.Unlock(ctx, 1-c.Rank())) })
			} else {
				leaving.Go(func() error { return w.Lock(briefly(ctx, t), 1-c.Rank()) })
			}
		}
		require.ErrorIs(t, leaving.Wait(), context.DeadlineExceeded)
		require.NoError(t, w.Unlock(ctx, 1-c.Rank()))
		require.NoError(t, staying.Wait())
		require.NoError(t, w.Lock(ctx, 1-c.Rank()))
		require.NoError(t, w.Fence(ctx))
	})
}

func TestWindowNotificationWakesItsTargetAfterTheData(t *testing.T) {
	const n = 300_000
	withWindow(t, 2, n, func(ctx context.Context, t *testing.T, c *mpi.Comm, w *mpi.Window[byte]) {
		_, err := w.WaitNotification(briefly(ctx, t))
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.NoError(t, w.Fence(ctx))
		for i, size := range []int{0, 0, 1, 8, 8, 5000, 5000, n, n} {
			if data := noise(i, size); i%2 == c.Rank() {
				time.Sleep(2 * time.Millisecond)
				require.NoError(t, w.PutNotify(ctx, data, 1-c.Rank(), 0, ^uint64(i)))
			} else {
				note, err := w.WaitNotification(ctx)
				require.NoError(t, err)
				require.Equal(t, ^uint64(i), note)
				require.True(t, slices.Equal(data, w.Local()[:size]))
			}
		}

		// More than any queue on the way holds, and none is taken until all are sent.
		const burst = 20_000
		require.NoError(t, w.Fence(ctx))
		for i := range uint64(burst) {
			require.NoError(t, w.PutNotify(ctx, []byte{1}, 1-c.Rank(), 0, i))
		}
		var total uint64
		for range burst {
			note, err := w.WaitNotification(ctx)
			require.NoError(t, err)
			total += note
		}
		assert.EqualValues(t, burst*(burst-1)/2, total)
	})
}

func TestWindowAccessCompletesWhileTheTargetComputes(t *testing.T) {
	var finished atomic.Int32
	withWindow(t, 2, 1<<20, func(ctx context.Context, t *testing.T, c *mpi.Comm, w *mpi.Window[byte]) {
		before := finished.Load()
		copy(w.Local(), noise(c.Rank(), 1<<20))
		require.NoError(t, w.Fence(ctx))
		if c.Rank() == 1 {
			for finished.Load() == before && ctx.Err() == nil { //nolint:revive // computing, with no call to the runtime
			}
			return
		}
		got := make([]byte, 1<<20)
		require.NoError(t, cmp.Or(w.Lock(ctx, 1), w.Get(ctx, got, 1, 0), w.Put(ctx, got[:8], 1, 8), w.Unlock(ctx, 1)))
		assert.True(t, slices.Equal(noise(1, 1<<20), got))
		finished.Add(1)
	})
}

func TestWindowOutlivesItsOwnersClose(t *testing.T) {
	mpitest.Run(t, 2, func(ctx context.Context, c *mpi.Comm) error {
		w, err := mpi.NewWindow[int](ctx, c, 1<<17)
		require.NoError(t, err)
		w.Local()[0] = 7 + c.Rank()
		require.NoError(t, w.Flush(ctx, 1-c.Rank()))
		if c.Rank() == 0 {
			require.NoError(t, w.Close())
		}
		require.NoError(t, mpi.Barrier(ctx, c))
		got := make([]int, 1)
		if c.Rank() == 1 {
			require.NoError(t, cmp.Or(w.Get(ctx, got, 0, 0), w.Close()))
			assert.Equal(t, 7, got[0])
		}
		_, add := mpi.FetchAdd(ctx, w, 1, 0, 0)
		_, wait := w.WaitNotification(ctx)
		for _, err := range []error{add, wait, w.Get(ctx, got, 0, 0), w.Put(ctx, got, 1, 0), w.Flush(ctx, 0), w.Fence(ctx), w.Lock(ctx, 1), w.Close()} {
			require.ErrorIs(t, err, mpi.ErrClosed)
		}
		return nil
	})
}

func TestWindowAccessOnOneHostAllocatesNothing(t *testing.T) {
	mpitest.Run(t, 2, func(ctx context.Context, c *mpi.Comm) error {
		w, err := mpi.NewWindow[int64](ctx, c, 1)
		require.NoError(t, err)
		if buf := make([]int64, 1); c.Rank() == 0 {
			assert.Zero(t, testing.AllocsPerRun(1000, func() {
				_, add := mpi.FetchAdd(ctx, w, 1, 1, 0)
				err = cmp.Or(err, add, w.Lock(ctx, 1), w.Put(ctx, buf, 1, 0), w.Get(ctx, buf, 1, 0), w.Flush(ctx, 1), w.Unlock(ctx, 1))
			}))
		}
		return cmp.Or(err, w.Fence(ctx), w.Close())
	})
}

func TestWindowBeyondFourGibibytes(t *testing.T) {
	if !testenv.Strict() || testenv.Race {
		t.Skip("it needs 4 GiB of memory, so it runs with GOMCA_STRICT=1, and without the race detector")
	}
	const far = 1<<32 + 5
	for _, transport := range []string{"sm", "tcp"} {
		mpitest.Run(t, 2, func(ctx context.Context, c *mpi.Comm) error {
			data := noise(1, 300_000)
			w, err := mpi.NewWindow[byte](ctx, c, c.Rank()*(far+len(data)))
			require.NoError(t, err)
			if c.Rank() == 0 {
				got := make([]byte, len(data))
				require.NoError(t, cmp.Or(w.Put(ctx, data[:9], 1, far), w.Put(ctx, data[9:], 1, far+9), w.Flush(ctx, 1), w.Get(ctx, got, 1, far)))
				assert.True(t, slices.Equal(data, got))
			}
			require.NoError(t, w.Fence(ctx))
			if c.Rank() == 1 {
				assert.True(t, slices.Equal(data, w.Local()[far:]))
				assert.Equal(t, make([]byte, 64), w.Local()[:64])
			}
			return w.Close()
		}, mpi.Set("btl", transport+",self"))
	}
}

// A flush cannot know which goroutine's access was lost.
func TestWindowTellsEveryFlushOfALostAccess(t *testing.T) {
	ready, left := make(chan struct{}), make(chan struct{})
	withLosableWindow(t, func(ctx context.Context, c *mpi.Comm, w *mpi.Window[int]) (err error) {
		if c.Rank() == 1 {
			<-ready
			c.Leave()
			close(left)
			return nil
		}
		close(ready)
		<-left
		for range 300 { // Those that do not fit the ring wait for an answer.
			err = w.PutNotify(ctx, nil, 1, 0, 0)
		}
		if err == nil { // Mostly the loss is not known yet.
			require.ErrorAs(t, w.FlushAll(ctx), new(*mpi.PeerError))
			assert.ErrorAs(t, w.FlushAll(ctx), new(*mpi.PeerError), "the second flush")
		}
		return nil
	})
}

// fuse is a context that ends when it has been asked so many times.
type fuse struct {
	context.Context //nolint:containedctx // it is one
	cancel          context.CancelFunc
	left            atomic.Int32
}

func (f *fuse) Err() error {
	if f.left.Add(-1) < 0 {
		f.cancel()
	}
	return f.Context.Err()
}

func TestWindowThatOneRankGivesUpHangsNoOther(t *testing.T) {
	for asked := range int32(4) {
		returned := make(chan struct{})
		mpitest.Run(t, 2, func(ctx context.Context, c *mpi.Comm) error {
			defer c.Leave()
			ctx = eventually(ctx, t)
			require.NoError(t, mpi.Barrier(ctx, c))
			if c.Rank() == 0 {
				f := &fuse{}
				f.left.Store(1 + asked/2)
				f.Context, f.cancel = context.WithCancel(ctx)
				defer f.cancel()
				ctx = f
			}
			if c.Rank() == int(asked%2) {
				time.Sleep(2 * time.Millisecond)
			}
			w, err := mpi.NewWindow[int](ctx, c, 1)
			if err == nil {
				defer w.Close()
			}
			if c.Rank() == 0 {
				<-returned
				return nil
			}
			close(returned)
			assert.NoError(t, ctx.Err(), "asked %d: %v", asked, err)
			return nil
		}, mpi.Set("btl_base_spin_time", "0"))
	}
}

func TestWindowAccumulatorIsRightAfterARefusedOne(t *testing.T) {
	withWindow(t, 2, 1, func(ctx context.Context, t *testing.T, c *mpi.Comm, w *mpi.Window[int]) {
		w.Local()[0] = 3
		require.NoError(t, mpi.Reduce(ctx, c, []int{0}, []int{0}, func(_, _, _ []int) {
			_, err := w.Accumulator(ctx, mpi.Sum)
			assert.ErrorIs(t, err, mpi.ErrConcurrent)
		}, 0))
		product, err := w.Accumulator(ctx, mpi.Prod)
		require.NoError(t, err)
		require.NoError(t, product.Accumulate(ctx, []int{5}, 1-c.Rank(), 0))
		assert.NoError(t, w.Fence(ctx))
		assert.Equal(t, []int{15}, w.Local())
	})
}
