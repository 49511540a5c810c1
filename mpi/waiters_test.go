package mpi_test

import (
	"context"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/gomca/gomca/internal/pml"
	"github.com/gomca/gomca/mpi"
	"github.com/gomca/gomca/mpi/mpitest"
)

// tripwire is a context that tells when a call is about to block on it.
type tripwire struct {
	context.Context //nolint:containedctx // it is one
	trip            func()
}

func (w *tripwire) Done() <-chan struct{} {
	w.trip()
	return w.Context.Done()
}

// blocked is a call in a goroutine of its own.
type blocked[T any] struct {
	cancel context.CancelFunc
	over   chan struct{}
	value  T
	err    error
}

// block returns once the call waits, so calls wait in the order of their blocks.
func block[T any](ctx context.Context, t *testing.T, call func(context.Context) (T, error)) *blocked[T] {
	t.Helper()
	b, waiting := &blocked[T]{over: make(chan struct{})}, make(chan struct{})
	ctx, b.cancel = context.WithCancel(ctx)
	go func() {
		defer close(b.over)
		b.value, b.err = call(&tripwire{ctx, sync.OnceFunc(func() { close(waiting) })})
	}()
	select {
	case <-waiting:
	case <-b.over:
		require.FailNow(t, "the call did not wait", "its error is %v", b.err)
	}
	return b
}

// outcome does not end the call's own context, as that would make up for a lost wake-up.
func (b *blocked[T]) outcome(ctx context.Context, t *testing.T) (T, error) {
	t.Helper()
	select {
	case <-b.over:
	case <-eventually(ctx, t).Done():
		require.FailNow(t, "the call still waits")
	}
	return b.value, b.err
}

func (b *blocked[T]) gives(ctx context.Context, t *testing.T, want T) {
	t.Helper()
	got, err := b.outcome(ctx, t)
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

func (b *blocked[T]) fails(ctx context.Context, t *testing.T, want error) {
	t.Helper()
	_, err := b.outcome(ctx, t)
	require.ErrorIs(t, err, want)
}

func (b *blocked[T]) loses(ctx context.Context, t *testing.T, rank int) {
	t.Helper()
	_, err := b.outcome(ctx, t)
	var lost *mpi.PeerError
	require.ErrorAs(t, err, &lost)
	assert.Equal(t, rank, lost.Rank)
}

func (b *blocked[T]) giveUp(ctx context.Context, t *testing.T) {
	t.Helper()
	b.cancel()
	b.fails(ctx, t, context.Canceled)
}

func blockListeners(ctx context.Context, t *testing.T, w *mpi.Window[int], n int) []*blocked[uint64] {
	listeners := make([]*blocked[uint64], n)
	for i := range listeners {
		listeners[i] = block(ctx, t, w.WaitNotification)
	}
	return listeners
}

func blockLocker(ctx context.Context, t *testing.T, lock func(context.Context, int) error, rank int) *blocked[bool] {
	return block(ctx, t, func(ctx context.Context) (bool, error) { return true, lock(ctx, rank) })
}

func blockProbe(ctx context.Context, t *testing.T, c *mpi.Comm, source, tag int) *blocked[mpi.Status] {
	return block(ctx, t, func(ctx context.Context) (mpi.Status, error) { return mpi.Probe(ctx, c, source, tag) })
}

func TestListenersShareABurstAfterSomeHaveGivenUp(t *testing.T) {
	withWindow(t, 2, 1, func(ctx context.Context, t *testing.T, c *mpi.Comm, w *mpi.Window[int]) {
		if c.Rank() == 1 {
			awaitCue(ctx, t, c)
			for note := range uint64(5) {
				require.NoError(t, w.PutNotify(ctx, nil, 0, 0, note))
			}
			return
		}
		listeners := blockListeners(ctx, t, w, 7)
		for _, i := range []int{0, 3, 6} {
			listeners[i].giveUp(ctx, t)
		}
		listeners = append(listeners, blockListeners(ctx, t, w, 1)...)
		cue(ctx, t, c)
		var notes []uint64
		for _, i := range []int{1, 2, 4, 5, 7} {
			note, err := listeners[i].outcome(ctx, t)
			require.NoError(t, err)
			notes = append(notes, note)
		}
		assert.ElementsMatch(t, []uint64{0, 1, 2, 3, 4}, notes)
	})
}

func TestLockersKeepTheirOrderAfterSomeHaveGivenUp(t *testing.T) {
	withWindow(t, 2, 1, func(ctx context.Context, t *testing.T, c *mpi.Comm, w *mpi.Window[int]) {
		if c.Rank() == 0 {
			require.NoError(t, w.Lock(ctx, 1))
			var lockers []*blocked[bool]
			for _, lock := range []func(context.Context, int) error{w.Lock, w.LockShared, w.Lock, w.LockShared, w.Lock, w.LockShared} {
				lockers = append(lockers, blockLocker(ctx, t, lock, 1))
			}
			lockers[0].giveUp(ctx, t)
			lockers[2].giveUp(ctx, t)
			require.NoError(t, w.Unlock(ctx, 1))
			for _, holders := range [][]int{{1, 3}, {4}, {5}} {
				for _, i := range holders {
					lockers[i].gives(ctx, t, true)
				}
				for range holders {
					require.NoError(t, w.Unlock(ctx, 1))
				}
			}
		}
		require.NoError(t, w.Fence(ctx))
	})
}

func TestClosingAWindowEndsAllItsWaitersAndNoOthers(t *testing.T) {
	withWindow(t, 2, 1, func(ctx context.Context, t *testing.T, c *mpi.Comm, other *mpi.Window[int]) {
		w, err := mpi.NewWindow[int](ctx, c, 1)
		require.NoError(t, err)
		if c.Rank() == 1 {
			require.NoError(t, w.Lock(ctx, 1))
			cue(ctx, t, c)
			awaitCue(ctx, t, c)
			require.NoError(t, other.PutNotify(ctx, nil, 0, 0, 7))
			require.NoError(t, w.Close())
			return
		}
		awaitCue(ctx, t, c)
		bystander, listeners := block(ctx, t, other.WaitNotification), blockListeners(ctx, t, w, 3)
		lockers := []*blocked[bool]{blockLocker(ctx, t, w.Lock, 1), blockLocker(ctx, t, w.LockShared, 1)}
		require.NoError(t, w.Close())
		for _, b := range listeners {
			b.fails(ctx, t, mpi.ErrClosed)
		}
		for _, b := range lockers {
			b.fails(ctx, t, mpi.ErrClosed)
		}
		cue(ctx, t, c)
		bystander.gives(ctx, t, 7)
	})
}

func TestALossEndsEveryLockerAndOneListener(t *testing.T) {
	withLosableWindow(t, func(ctx context.Context, c *mpi.Comm, w *mpi.Window[int]) (err error) {
		if c.Rank() == 1 {
			require.NoError(t, w.Lock(ctx, 0))
			require.NoError(t, w.Lock(ctx, 1))
			cue(ctx, t, c)
			awaitCue(ctx, t, c)
			c.Leave()
			return nil
		}
		awaitCue(ctx, t, c)
		listeners := blockListeners(ctx, t, w, 2)
		var lockers []*blocked[bool]
		for rank := range 2 {
			lockers = append(lockers, blockLocker(ctx, t, w.Lock, rank), blockLocker(ctx, t, w.LockShared, rank))
		}
		cue(ctx, t, c)
		for _, b := range lockers {
			b.loses(ctx, t, 1)
		}
		select {
		case <-listeners[0].over:
		case <-listeners[1].over:
			listeners[0], listeners[1] = listeners[1], listeners[0]
		case <-eventually(ctx, t).Done():
		}
		listeners[0].loses(ctx, t, 1)
		require.NoError(t, w.PutNotify(ctx, nil, 0, 0, 7))
		listeners[1].gives(ctx, t, 7)
		return nil
	})
}

func TestAMessageAnswersEveryProbeThatItMatches(t *testing.T) {
	pair(t, func(ctx context.Context, c *mpi.Comm) {
		var probes []*blocked[mpi.Status]
		for _, source := range []int{1, mpi.AnySource} {
			for _, tag := range []int{3, mpi.AnyTag} {
				first, second := blockProbe(ctx, t, c, source, tag), blockProbe(ctx, t, c, source, tag)
				middle, last := blockProbe(ctx, t, c, source, tag), blockProbe(ctx, t, c, source, tag)
				first.giveUp(ctx, t)
				middle.giveUp(ctx, t)
				probes = append(probes, second, last)
			}
		}
		otherTag, otherSource := blockProbe(ctx, t, c, mpi.AnySource, 4), blockProbe(ctx, t, c, 0, mpi.AnyTag)
		cue(ctx, t, c)
		for _, b := range probes {
			b.gives(ctx, t, mpi.Status{Source: 1, Tag: 3, Count: 2})
		}
		own := mpi.Isend(c, []int{1}, 0, 4)
		otherTag.gives(ctx, t, mpi.Status{Tag: 4, Count: 1})
		otherSource.gives(ctx, t, mpi.Status{Tag: 4, Count: 1})
		require.NoError(t, mpi.WaitAll(ctx, own, mpi.Irecv(c, []int{0, 0}, 1, 3), mpi.Irecv(c, []int{0}, 0, 4)))
	}, func(ctx context.Context, c *mpi.Comm) {
		awaitCue(ctx, t, c)
		require.NoError(t, mpi.Send(ctx, c, []int{1, 2}, 0, 3))
	})
}

func TestClosingACommunicatorEndsItsProbesAndMessagesAndNoOthers(t *testing.T) {
	mpitest.Run(t, 1, func(ctx context.Context, c *mpi.Comm) error {
		// The second round begins with no unmatched message, after wildcards have been used.
		for range 2 {
			dup, err := c.Dup(ctx)
			require.NoError(t, err)
			var kept, refused []mpi.Request
			for tag := range 3 {
				kept = append(kept, mpi.Issend(c, []int{tag}, 0, tag))
				refused = append(refused, mpi.Issend(dup, []int{tag}, 0, tag))
			}
			bystander := blockProbe(ctx, t, c, mpi.AnySource, 9)
			probes := []*blocked[mpi.Status]{blockProbe(ctx, t, dup, 0, 9), blockProbe(ctx, t, dup, mpi.AnySource, 9)}
			blockProbe(ctx, t, dup, 0, 9).giveUp(ctx, t)
			require.NoError(t, dup.Close())
			for _, b := range probes {
				b.fails(ctx, t, mpi.ErrClosed)
			}
			for _, r := range refused {
				_, err := r.Wait(eventually(ctx, t))
				require.ErrorIs(t, err, pml.ErrUnwanted)
			}
			kept = append(kept, mpi.Issend(c, []int{9}, 0, 9))
			bystander.gives(ctx, t, mpi.Status{Tag: 9, Count: 1})
			for _, tag := range []int{0, 1, 2, 9} {
				status, err := mpi.Recv(eventually(ctx, t), c, []int{0}, mpi.AnySource, mpi.AnyTag)
				require.NoError(t, err)
				assert.Equal(t, tag, status.Tag)
			}
			require.NoError(t, mpi.WaitAll(ctx, kept...))
		}
		return nil
	})
}

func TestALossEndsEveryProbeOfThatRank(t *testing.T) {
	pair(t, func(ctx context.Context, c *mpi.Comm) {
		defer c.Leave()
		probes := []*blocked[mpi.Status]{
			blockProbe(ctx, t, c, 1, 3), blockProbe(ctx, t, c, 1, 3),
			blockProbe(ctx, t, c, 1, mpi.AnyTag), blockProbe(ctx, t, c, mpi.AnySource, 3),
		}
		bystander := blockProbe(ctx, t, c, 0, 3)
		cue(ctx, t, c)
		for _, b := range probes {
			b.loses(ctx, t, 1)
		}
		c.Leave()
		bystander.fails(ctx, t, mpi.ErrClosed)
	}, func(ctx context.Context, c *mpi.Comm) {
		awaitCue(ctx, t, c)
		c.Leave()
	})
}

func TestManyGoroutinesPutFlushAndGetAtOnce(t *testing.T) {
	const workers, puts = 8, 300 // Each alone has more under way than a rank allows.
	withWindow(t, 2, workers, func(ctx context.Context, t *testing.T, c *mpi.Comm, w *mpi.Window[int]) {
		peer, bounded := 1-c.Rank(), eventually(ctx, t)
		var group errgroup.Group
		got := make([]int, workers)
		for i := range workers {
			group.Go(func() error {
				for range puts {
					if err := w.Put(bounded, []int{i}, peer, i); err != nil {
						return err
					}
				}
				if err := w.Flush(bounded, peer); err != nil {
					return err
				}
				return w.Get(bounded, got[i:i+1], peer, i)
			})
		}
		require.NoError(t, group.Wait())
		require.NoError(t, bounded.Err(), "only the deadline woke a call")
		assert.Equal(t, counting(0, workers), got)
		require.NoError(t, w.Fence(ctx))
	})
}

func TestAWithdrawalEndsACollectiveThatWaitsForAnotherRank(t *testing.T) {
	type stage struct{ waiting, over chan struct{} }
	var stages sync.Map
	onEachStack(t, 3, func(ctx context.Context, t *testing.T, c *mpi.Comm) {
		shared, _ := stages.LoadOrStore(t.Name(), stage{make(chan struct{}), make(chan struct{})})
		s, _ := shared.(stage)
		require.NoError(t, mpi.Barrier(ctx, c))
		bcast := func(ctx context.Context) (bool, error) { return true, mpi.Bcast(ctx, c, []int{0}, 2) }
		switch c.Rank() {
		case 0:
			defer close(s.over)
			b := block(ctx, t, bcast)
			close(s.waiting)
			_, err := b.outcome(ctx, t)
			require.ErrorAs(t, err, new(*mpi.WithdrawnError))
			return
		case 1:
			select {
			case <-s.waiting:
				block(ctx, t, bcast).giveUp(ctx, t)
			case <-s.over:
			}
		}
		<-s.over
		require.Error(t, mpi.Barrier(ctx, c))
	})
}
