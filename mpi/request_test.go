package mpi_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/mpi"
	"github.com/gomca/gomca/mpi/mpitest"
)

func briefly(ctx context.Context, t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Millisecond)
	t.Cleanup(cancel)
	return ctx
}

func TestEndedContextWithdrawsWhatIsUnmatched(t *testing.T) {
	pair(t, func(ctx context.Context, c *mpi.Comm) {
		require.ErrorIs(t, mpi.Send(briefly(ctx, t), c, noise(1, long), 1, 0), context.DeadlineExceeded)
		require.ErrorIs(t, mpi.Ssend(briefly(ctx, t), c, noise(2, 1), 1, 0), context.DeadlineExceeded)
		cue(ctx, t, c)
		awaitCue(ctx, t, c)
		require.NoError(t, mpi.Send(ctx, c, noise(3, 5), 1, 0))
	}, func(ctx context.Context, c *mpi.Comm) {
		awaitCue(ctx, t, c)
		_, _, err := mpi.RecvSlice[byte](briefly(ctx, t), c, 0, 0)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		cue(ctx, t, c)
		got, _, err := mpi.RecvSlice[byte](ctx, c, 0, 0)
		require.NoError(t, err)
		assert.Equal(t, noise(3, 5), got)
	})
}

func TestCancelAgreesWithTheOtherSide(t *testing.T) {
	const rounds = 300
	delivered := make(chan int, rounds)
	pair(t, func(ctx context.Context, c *mpi.Comm) {
		data := make([]int, 5000)
		for i := range rounds {
			data[0] = i
			req := mpi.Isend(c, data, 1, 0)
			time.Sleep(time.Duration(i%3) * 50 * time.Microsecond)
			req.Cancel()
			if _, err := req.Wait(ctx); !errors.Is(err, mpi.ErrCanceled) {
				require.NoError(t, err)
				delivered <- i
			}
		}
		close(delivered)
		require.NoError(t, mpi.Send[int](ctx, c, nil, 1, 0))
	}, func(ctx context.Context, c *mpi.Comm) {
		for data := make([]int, 5000); ; {
			req := mpi.Irecv(c, data, 0, 0)
			time.Sleep(30 * time.Microsecond)
			req.Cancel()
			status, err := req.Wait(ctx)
			if errors.Is(err, mpi.ErrCanceled) {
				continue
			}
			require.NoError(t, err)
			want, more := <-delivered
			if require.Equal(t, more, status.Count > 0); !more {
				return
			}
			require.Equal(t, want, data[0])
		}
	})
}

// A search of the queue for each would take minutes.
func TestManyOffersAreCancelledNewestFirst(t *testing.T) {
	n := 200_000
	if testing.Short() {
		n = 1000
	}
	pair(t, func(ctx context.Context, c *mpi.Comm) {
		reqs := make([]mpi.Request, n)
		for i := range reqs {
			reqs[i] = mpi.Issend(c, []int{i}, 1, 0)
		}
		for _, req := range slices.Backward(reqs[1:]) {
			req.Cancel()
		}
		patience := eventually(ctx, t)
		for _, req := range reqs[1:] {
			if _, err := req.Wait(patience); !errors.Is(err, mpi.ErrCanceled) {
				require.FailNow(t, "not canceled", err)
			}
		}
		cue(ctx, t, c)
		require.NoError(t, mpi.Ssend(ctx, c, []int{n}, 1, 0))
		require.NoError(t, mpi.WaitAll(ctx, reqs[0]))
	}, func(ctx context.Context, c *mpi.Comm) {
		awaitCue(ctx, t, c)
		for _, want := range []int{0, n} {
			got, _, err := mpi.RecvSlice[int](ctx, c, 0, 0)
			require.NoError(t, err)
			assert.Equal(t, []int{want}, got)
		}
	})
}

func TestRequestOutlivesAWaitAndEndsOnce(t *testing.T) {
	mpitest.Run(t, 1, func(ctx context.Context, c *mpi.Comm) error {
		got := make([]int, 1)
		req, sent := mpi.Irecv(c, got, 0, 0), mpi.Isend(c, []int{1}, 0, 1)
		_, err := req.Wait(briefly(ctx, t))
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.ErrorIs(t, mpi.WaitAll(briefly(ctx, t), sent, req), context.DeadlineExceeded)
		select {
		case <-req.Done():
			t.Error("done too soon")
		default:
		}

		require.NoError(t, mpi.Send(ctx, c, []int{4}, 0, 0))
		<-req.Done()
		require.NoError(t, mpi.WaitAll(ctx, sent, req, mpi.Request{}))
		assert.Equal(t, []int{4}, got)

		next := mpi.Irecv(c, got, 0, 2) // It takes the old one's place.
		req.Cancel()
		_, err = req.Wait(ctx)
		require.ErrorIs(t, err, mpi.ErrRequestOver)
		_, done, err := next.Test()
		assert.False(t, done)
		return err
	})
}

func TestWaitAnyReturnsEachOnce(t *testing.T) {
	pair(t, func(ctx context.Context, c *mpi.Comm) {
		for _, tag := range []int{2, 0, 1} {
			awaitCue(ctx, t, c)
			require.NoError(t, mpi.Send(ctx, c, []int{tag}, 1, tag))
		}
	}, func(ctx context.Context, c *mpi.Comm) {
		got, reqs := make([]int, 3), make([]mpi.Request, 3)
		for tag := range reqs {
			reqs[tag] = mpi.Irecv(c, got[tag:tag+1], 0, tag)
		}
		i, _, err := mpi.WaitAny(briefly(ctx, t), reqs)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, -1, i)
		for _, want := range []int{2, 0, 1} {
			cue(ctx, t, c)
			i, status, err := mpi.WaitAny(ctx, reqs)
			require.NoError(t, err)
			assert.Equal(t, []int{want, want, want}, []int{i, status.Tag, got[i]})
		}
		i, _, err = mpi.WaitAny(ctx, reqs)
		require.NoError(t, err)
		assert.Equal(t, -1, i)
	})
}

func TestTransferProgressesWhileTheReceiverComputes(t *testing.T) {
	received := make(chan struct{})
	pair(t, func(ctx context.Context, c *mpi.Comm) {
		awaitCue(ctx, t, c)
		require.NoError(t, mpi.Send(ctx, c, noise(1, 8*long), 1, 0))
		received <- struct{}{}
	}, func(ctx context.Context, c *mpi.Comm) {
		got := make([]byte, 8*long)
		req := mpi.Irecv(c, got, 0, 0)
		cue(ctx, t, c)
		<-received // The send ends though this rank makes no call.
		require.NoError(t, mpi.WaitAll(ctx, req))
		assert.Equal(t, noise(1, 8*long), got)
	})
}

func TestUnmatchedPayloadIsBounded(t *testing.T) {
	const limit, size, messages = 1 << 20, 1024, 20_000
	heap := func() int {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int(m.HeapAlloc)
	}
	pair(t, func(ctx context.Context, c *mpi.Comm) {
		before, sent, data := heap(), 0, make([]byte, size)
		for ; sent < messages; sent++ {
			// Past the bound, a send waits for its receive.
			patience, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
			err := mpi.Send(patience, c, data, 1, 0)
			if cancel(); err != nil {
				break
			}
		}
		assert.LessOrEqual(t, sent*size, limit)
		assert.Less(t, heap()-before, 2*limit)

		// A later message can still be matched first, so nothing deadlocks.
		reqs := make([]mpi.Request, messages-sent)
		for i := range reqs {
			reqs[i] = mpi.Isend(c, data, 1, 0)
		}
		cue(ctx, t, c)
		require.NoError(t, mpi.WaitAll(ctx, reqs...))
	}, func(ctx context.Context, c *mpi.Comm) {
		awaitCue(ctx, t, c)
		data := make([]byte, size)
		for range messages {
			_, err := mpi.Recv(ctx, c, data, 0, 0)
			require.NoError(t, err)
		}
	}, mpi.Set("btl_base_unmatched_limit", "1m"))
}

func TestCallsThatNeedALostRankFail(t *testing.T) {
	mpitest.Run(t, 3, func(ctx context.Context, c *mpi.Comm) error {
		defer c.Leave()
		lost := func(err error) {
			t.Helper()
			var peer *mpi.PeerError
			require.ErrorAs(t, err, &peer)
			assert.Equal(t, 1, peer.Rank)
		}
		switch c.Rank() {
		case 1:
			awaitCue(ctx, t, c)
			return mpi.Send(ctx, c, []int{42}, 0, 5)
		case 2:
			if _, err := mpi.Recv[int](ctx, c, nil, 0, 0); err != nil {
				return err
			}
			return mpi.Ssend(ctx, c, []int{2}, 0, 6)
		}
		got := make([]int, 1)
		pending := []mpi.Request{mpi.Isend(c, make([]byte, long), 1, 0), mpi.Irecv(c, got, 1, 0), mpi.Irecv(c, got, mpi.AnySource, 0)}
		cue(ctx, t, c)
		for _, req := range pending {
			_, err := req.Wait(ctx)
			lost(err)
		}
		lost(mpi.Send(ctx, c, got, 1, 0))
		_, err := mpi.Probe(ctx, c, 1, 0)
		lost(err)

		_, err = mpi.Recv(ctx, c, got, 1, 5)
		require.NoError(t, err, "what it sent before is kept")
		assert.Equal(t, []int{42}, got)

		next := mpi.Irecv(c, got, mpi.AnySource, 6)
		require.NoError(t, mpi.Send[int](ctx, c, nil, 2, 0))
		require.NoError(t, mpi.WaitAll(ctx, next), "the death is reported once")
		lost(c.Close())
		return nil
	})
}

func TestNoMessageOvertakesOneThatIsLostWithItsSender(t *testing.T) {
	pair(t, func(ctx context.Context, c *mpi.Comm) {
		defer c.Leave()
		_, err := mpi.Probe(ctx, c, 1, 1) // None comes, so this waits for the loss.
		require.ErrorAs(t, err, new(*mpi.PeerError))
		got, _, err := mpi.RecvSlice[int](ctx, c, 1, 0)
		require.NoError(t, err)
		assert.Equal(t, []int{1}, got)
		got, _, err = mpi.RecvSlice[int](ctx, c, 1, 0)
		assert.ErrorAs(t, err, new(*mpi.PeerError), "got %v", got)
	}, func(ctx context.Context, c *mpi.Comm) {
		defer c.Leave()
		require.NoError(t, mpi.Send(ctx, c, []int{1}, 0, 0))
		mpi.Issend(c, []int{2}, 0, 0)
		require.NoError(t, mpi.Send(ctx, c, []int{3}, 0, 0))
	})
}

func TestSynchronousSendArrivesWhetherOrNotItsReceiveIsReady(t *testing.T) {
	onEachStack(t, 2, func(ctx context.Context, t *testing.T, c *mpi.Comm) {
		for _, n := range []int{1, 24, 25, 3000, 8 << 10, 8<<10 + 1, long} {
			for round := range 4 {
				ready, room := round&1 == 0, n-round/2
				if c.Rank() == 0 {
					if ready {
						awaitCue(ctx, t, c)
					}
					r := mpi.Issend(c, noise(round, n), 1, 3)
					cue(ctx, t, c)
					require.NoError(t, mpi.WaitAll(ctx, r))
					continue
				}
				got := make([]byte, room)
				if !ready {
					awaitCue(ctx, t, c)
				}
				r := mpi.Irecv(c, got, 0, 3)
				if ready {
					cue(ctx, t, c)
					awaitCue(ctx, t, c)
				}
				if _, err := r.Wait(ctx); room < n {
					require.ErrorAs(t, err, new(*mpi.TruncatedError))
				} else {
					require.NoError(t, err)
				}
				require.Equal(t, noise(round, n)[:room], got)
			}
		}
	})
}

func TestCloseEndsAProbe(t *testing.T) {
	mpitest.Run(t, 1, func(ctx context.Context, world *mpi.Comm) error {
		c, err := world.Dup(ctx)
		require.NoError(t, err)
		closed := make(chan error)
		time.AfterFunc(20*time.Millisecond, func() { closed <- c.Close() })
		_, err = mpi.Probe(eventually(ctx, t), c, 0, 0)
		assert.ErrorIs(t, err, mpi.ErrClosed)
		return <-closed
	})
}
