package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/gomca/gomca/mpi"
)

// A load has n items under way at once.
type load struct {
	name  string
	fewer int // divides n, for items that are heavy
	run   func(ctx context.Context, c *mpi.Comm, n int) error
}

var loads = []load{
	{name: "receives", run: receives},
	{name: "unmatched", run: unmatched(mpi.Isend[int])},
	{name: "synchronous", run: unmatched(mpi.Issend[int])},
	{name: "cancelled", run: cancelled},
	{name: "channels", run: channels, fewer: 10},
	{name: "receivers", fewer: 10, run: goroutines(func(ctx context.Context, c *mpi.Comm, tag int) error {
		_, err := mpi.Recv(ctx, c, []int{0}, other(c), tag)
		return err
	})},
	{name: "probers", fewer: 10, run: goroutines(func(ctx context.Context, c *mpi.Comm, tag int) error {
		_, err := mpi.Probe(ctx, c, other(c), tag)
		if err == nil {
			_, err = mpi.Recv(ctx, c, []int{0}, other(c), tag)
		}
		return err
	})},
	{name: "collectives", run: collectives, fewer: 10},
	{name: "communicators", run: communicators, fewer: 10},
	{name: "blocks", run: blocks},
	{name: "windows", run: windows, fewer: 10},
	{name: "puts", run: inWindow(puts)},
	{name: "notifications", run: inWindow(notifications)},
	{name: "listeners", run: inWindow(listeners), fewer: 10},
	{name: "lockers", run: inWindow(lockers), fewer: 10},
	{name: "quitters", run: inWindow(quitters), fewer: 10},
}

func other(c *mpi.Comm) int { return 1 - c.Rank() }

func start(n int, request func(i int) mpi.Request) []mpi.Request {
	reqs := make([]mpi.Request, n)
	for i := range reqs {
		reqs[i] = request(i)
	}
	return reqs
}

func post(c *mpi.Comm, n int) []mpi.Request {
	into := make([]int, n)
	return start(n, func(tag int) mpi.Request { return mpi.Irecv(c, into[tag:tag+1], other(c), tag) })
}

// answer waits for the other rank, and sends it n tags from the highest down.
func answer(ctx context.Context, c *mpi.Comm, n int) error {
	err, data := mpi.Barrier(ctx, c), []int{1}
	for tag := n - 1; tag >= 0 && err == nil; tag-- {
		err = mpi.Send(ctx, c, data, other(c), tag)
	}
	return err
}

func receives(ctx context.Context, c *mpi.Comm, n int) error {
	reqs := post(c, n)
	return errors.Join(answer(ctx, c, n), mpi.WaitAll(ctx, reqs...))
}

func unmatched(send func(c *mpi.Comm, buf []int, dest, tag int) mpi.Request) func(context.Context, *mpi.Comm, int) error {
	return func(ctx context.Context, c *mpi.Comm, n int) error {
		data, into := []int{1}, []int{0}
		reqs := start(n, func(tag int) mpi.Request { return send(c, data, other(c), tag) })
		err := mpi.Barrier(ctx, c)
		for tag := n - 1; tag >= 0 && err == nil; tag-- {
			_, err = mpi.Recv(ctx, c, into, mpi.AnySource, tag)
		}
		return errors.Join(err, mpi.WaitAll(ctx, reqs...))
	}
}

func cancelled(ctx context.Context, c *mpi.Comm, n int) error {
	reqs := start(n, func(i int) mpi.Request {
		if i%2 == 0 {
			return mpi.Irecv[int](c, nil, other(c), i)
		}
		return mpi.Issend[int](c, nil, other(c), i)
	})
	for _, r := range reqs {
		r.Cancel()
	}
	for _, r := range reqs {
		if _, err := r.Wait(ctx); !errors.Is(err, mpi.ErrCanceled) {
			return errors.Join(errors.New("a request was not cancelled"), err)
		}
	}
	return nil
}

func channels(ctx context.Context, c *mpi.Comm, n int) error {
	reqs := post(c, n)
	for _, r := range reqs {
		r.Done()
	}
	if err := answer(ctx, c, n); err != nil {
		return err
	}
	for _, r := range reqs {
		<-r.Done()
	}
	return mpi.WaitAll(ctx, reqs...)
}

// crowd returns once n goroutines have begun.
func crowd(n int, work func(i int) error) *errgroup.Group {
	var group errgroup.Group
	var waiting atomic.Int64
	begun := make(chan struct{})
	for i := range n {
		group.Go(func() error {
			if waiting.Add(1) == int64(n) {
				close(begun)
			}
			return work(i)
		})
	}
	<-begun
	return &group
}

func goroutines(take func(ctx context.Context, c *mpi.Comm, tag int) error) func(context.Context, *mpi.Comm, int) error {
	return func(ctx context.Context, c *mpi.Comm, n int) error {
		group := crowd(n, func(tag int) error { return take(ctx, c, tag) })
		return errors.Join(answer(ctx, c, n), group.Wait())
	}
}

func collectives(ctx context.Context, c *mpi.Comm, n int) error {
	sums := make([]int, n)
	return mpi.WaitAll(ctx, start(n, func(i int) mpi.Request { return mpi.Iallreduce(c, sums[i:i+1], sums[i:i+1], mpi.Sum) })...)
}

// openAndClose makes n things, and then frees them.
func openAndClose[T any](n int, open func() (T, error), free func(T) error) (err error) {
	things := make([]T, n)
	for i := 0; i < n && err == nil; i++ {
		things[i], err = open()
	}
	for i := 0; i < n && err == nil; i++ {
		err = free(things[i])
	}
	return err
}

// communicators has a message waiting on each until it is closed.
func communicators(ctx context.Context, c *mpi.Comm, n int) error {
	var sends []mpi.Request
	err := openAndClose(n, func() (*mpi.Comm, error) {
		dup, err := c.Dup(ctx)
		if err != nil {
			return nil, err
		}
		sends = append(sends, mpi.Isend(dup, []int{1}, other(c), 0))
		return dup, mpi.Barrier(ctx, dup)
	}, func(dup *mpi.Comm) error {
		_, err := mpi.Recv(ctx, dup, []int{0}, other(c), 0)
		return errors.Join(err, dup.Close())
	})
	return errors.Join(err, mpi.WaitAll(ctx, sends...))
}

func blocks(_ context.Context, c *mpi.Comm, n int) error {
	return openAndClose(n, func() ([]byte, error) { return mpi.Alloc[byte](c, 1000) }, func(b []byte) error { return mpi.Free(c, b) })
}

func windows(ctx context.Context, c *mpi.Comm, n int) error {
	return openAndClose(n, func() (*mpi.Window[int], error) { return mpi.NewWindow[int](ctx, c, 8) }, (*mpi.Window[int]).Close)
}

func inWindow(work func(ctx context.Context, w *mpi.Window[int], peer, n int) error) func(context.Context, *mpi.Comm, int) error {
	return func(ctx context.Context, c *mpi.Comm, n int) error {
		w, err := mpi.NewWindow[int](ctx, c, n)
		if err != nil {
			return err
		}
		return errors.Join(work(ctx, w, other(c), n), w.Fence(ctx), w.Close())
	}
}

func puts(_ context.Context, w *mpi.Window[int], peer, n int) (err error) {
	data := []int{1}
	for i := 0; i < n && err == nil; i++ {
		err = w.Iput(data, peer, i)
	}
	return err
}

// notify leaves the other rank n notifications.
func notify(ctx context.Context, w *mpi.Window[int], peer, n int) (err error) {
	for i := 0; i < n && err == nil; i++ {
		err = w.PutNotify(ctx, nil, peer, 0, 0)
	}
	return errors.Join(err, w.Fence(ctx))
}

func notifications(ctx context.Context, w *mpi.Window[int], peer, n int) error {
	err := notify(ctx, w, peer, n)
	for i := 0; i < n && err == nil; i++ {
		_, err = w.WaitNotification(ctx)
	}
	return err
}

func listeners(ctx context.Context, w *mpi.Window[int], peer, n int) error {
	group := crowd(n, func(int) error {
		_, err := w.WaitNotification(ctx)
		return err
	})
	return errors.Join(w.Fence(ctx), notify(ctx, w, peer, n), group.Wait())
}

func quitters(ctx context.Context, w *mpi.Window[int], peer, n int) error {
	if err := w.Lock(ctx, peer); err != nil {
		return err
	}
	waiting, giveUp := context.WithCancel(ctx)
	group := crowd(n, func(int) error {
		if err := w.Lock(waiting, peer); !errors.Is(err, context.Canceled) {
			return fmt.Errorf("a Lock that was given up returned %w", err)
		}
		return nil
	})
	giveUp()
	return errors.Join(group.Wait(), w.Unlock(ctx, peer))
}

func lockers(ctx context.Context, w *mpi.Window[int], peer, n int) error {
	if err := w.Lock(ctx, peer); err != nil {
		return err
	}
	group := crowd(n, func(int) error {
		if err := w.Lock(ctx, peer); err != nil {
			return err
		}
		return w.Unlock(ctx, peer)
	})
	return errors.Join(w.Unlock(ctx, peer), group.Wait())
}
