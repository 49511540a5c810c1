package mpi_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/mpi"
	"github.com/gomca/gomca/mpi/mpitest"
)

// eventually bounds a wait that only a fault makes long.
func eventually(ctx context.Context, t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	t.Cleanup(cancel)
	return ctx
}

// withLosableWindow runs two ranks that may leave at any time, with a window of one element each.
func withLosableWindow(t *testing.T, f func(context.Context, *mpi.Comm, *mpi.Window[int]) error, opts ...mpi.Option) {
	t.Helper()
	mpitest.Run(t, 2, func(ctx context.Context, c *mpi.Comm) error {
		defer c.Leave()
		w, err := mpi.NewWindow[int](ctx, c, 1)
		require.NoError(t, err)
		defer w.Close()
		return f(ctx, c, w)
	}, opts...)
}

func TestImpatientCallsLearnOfALoss(t *testing.T) {
	for name, call := range map[string]func(context.Context, *mpi.Comm, *mpi.Window[int]) error{
		"Recv": func(ctx context.Context, c *mpi.Comm, _ *mpi.Window[int]) error {
			_, err := mpi.Recv[int](ctx, c, nil, mpi.AnySource, 0)
			return err
		},
		"Cancel": func(ctx context.Context, c *mpi.Comm, _ *mpi.Window[int]) error {
			req := mpi.Irecv[int](c, nil, 1, 0)
			<-ctx.Done()
			req.Cancel()
			_, err := req.Wait(context.WithoutCancel(ctx))
			return err
		},
		"WaitNotification": func(ctx context.Context, _ *mpi.Comm, w *mpi.Window[int]) error {
			_, err := w.WaitNotification(ctx)
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			withLosableWindow(t, func(ctx context.Context, c *mpi.Comm, w *mpi.Window[int]) (err error) {
				if c.Rank() == 1 {
					awaitCue(ctx, t, c)
					return nil
				}
				cue(ctx, t, c)
				for ctx := eventually(ctx, t); ctx.Err() == nil && !errors.As(err, new(*mpi.PeerError)); {
					err = call(briefly(ctx, t), c, w)
				}
				assert.ErrorAs(t, err, new(*mpi.PeerError))
				return nil
			})
		})
	}
}

func TestSendrecvEndsWithItsSource(t *testing.T) {
	over := make(chan struct{})
	mpitest.Run(t, 3, func(ctx context.Context, c *mpi.Comm) error {
		defer c.Leave()
		switch c.Rank() {
		case 0:
			defer close(over)
			_, err := mpi.Sendrecv(eventually(ctx, t), c, noise(1, long), 2, 0, nil, 1, 0)
			lost, ok := errors.AsType[*mpi.PeerError](err)
			require.True(t, ok, "got %v", err)
			assert.Equal(t, 1, lost.Rank)
		case 2:
			<-over
		}
		return nil
	})
}

func TestSendrecvTellsWhetherItReceived(t *testing.T) {
	mpitest.Run(t, 1, func(ctx context.Context, c *mpi.Comm) error {
		for _, size := range []int{0, long} {
			status, err := mpi.Sendrecv(briefly(ctx, t), c, noise(1, size), 0, 1, nil, 0, 0)
			require.ErrorIs(t, err, context.DeadlineExceeded)
			assert.Equal(t, mpi.NullRank, status.Source)
		}
		return nil
	})
}

func TestLossDuringAWildcardReceiveIsReportedOnce(t *testing.T) {
	left := make(chan struct{})
	pair(t, func(ctx context.Context, c *mpi.Comm) {
		defer c.Leave()
		<-left
		_, _, err := mpi.RecvSlice[byte](ctx, c, mpi.AnySource, 0)
		require.ErrorAs(t, err, new(*mpi.PeerError))
		_, _, err = mpi.Iprobe(c, mpi.AnySource, 0)
		assert.NoError(t, err)
	}, func(_ context.Context, c *mpi.Comm) {
		defer close(left)
		mpi.Isend(c, noise(1, long), 0, 0)
		c.Leave()
	}, mpi.Set("btl_base_large_copy", "ring"))
}

func TestNothingIsReadFromARankThatHasLeft(t *testing.T) {
	left := make(chan struct{})
	pair(t, func(ctx context.Context, c *mpi.Comm) {
		defer c.Leave()
		_, err := mpi.Probe(ctx, c, 1, 0)
		require.NoError(t, err)
		cue(ctx, t, c)
		<-left
		_, _, err = mpi.RecvSlice[byte](ctx, c, 1, 0)
		assert.ErrorAs(t, err, new(*mpi.PeerError))
	}, func(ctx context.Context, c *mpi.Comm) {
		defer close(left)
		data, err := mpi.Alloc[byte](c, long)
		require.NoError(t, err)
		copy(data, noise(1, long))
		req := mpi.Isend(c, data, 0, 0)
		awaitCue(ctx, t, c)
		c.Leave()
		_, err = req.Wait(ctx)
		require.ErrorIs(t, err, mpi.ErrClosed)
		clear(data)
		require.NoError(t, mpi.Free(c, data))
	}, mpi.Set("btl_base_large_copy", "single"))
}

func TestLeavingTakesNoMemoryFromUnderAnAccess(t *testing.T) {
	mpitest.Run(t, 2, func(ctx context.Context, c *mpi.Comm) error {
		w, err := mpi.NewWindow[int](ctx, c, 1)
		require.NoError(t, err)
		defer w.Close()
		inside, left := make(chan struct{}), make(chan struct{})
		slow, err := w.Accumulator(ctx, func(dst, _, b []int) {
			close(inside)
			<-left
			copy(dst, b)
		})
		require.NoError(t, err)
		if c.Rank() == 1 {
			_, err = mpi.Probe(ctx, c, 0, 0)
			require.ErrorAs(t, err, new(*mpi.PeerError))
			c.Leave()
			return nil
		}
		go func() {
			<-inside
			c.Leave()
			close(left)
		}()
		require.NoError(t, slow.Accumulate(ctx, []int{1}, 1, 0))
		assert.ErrorIs(t, w.Put(ctx, []int{1}, 1, 0), mpi.ErrClosed)
		return nil
	})
}
