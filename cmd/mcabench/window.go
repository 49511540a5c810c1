package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/gomca/gomca/mpi"
)

// In each pair the lower rank is the origin. The target does nothing meanwhile.
var oneSided = []*operation{
	{
		name: "put", help: "a Put and a Flush", floats: true,
		before: openWindows, loop: put, after: readWindow, want: fromLower,
	},
	{
		name: "get", help: "a Get", floats: true,
		before: openWindows, loop: get,
		want: func(r *runner, k int) pattern { return onlyIf(r.peer > r.rank, r.patternOf(r.peer, k)) },
	},
	{
		name: "accumulate", help: "an Accumulate of float64s and a Flush", floats: true,
		before: openWindows, loop: accumulate, after: readWindow, want: accumulated,
	},
	{name: "fetchadd", help: "a FetchAdd", before: openWindows, loop: fetchAdd},
	{name: "cas", help: "a CompareAndSwap", before: openWindows, loop: compareAndSwap},
	{
		name: "notify", help: "a PutNotify to a waiting rank, half of a round trip", floats: true,
		before: openWindows, loop: notify, after: readWindow, messages: two, want: fromPeer,
	},
	{
		name: "lock", help: "a Lock, a Put and an Unlock", floats: true,
		before: openWindows, loop: repeat(lockedPut), after: readWindow, want: fromLower,
	},
	{
		name: "fence", help: "a Put by each rank to the next, and a Fence", floats: true,
		before: openWindows, loop: repeat(fencedPut), after: readWindow, want: fromNeighbours,
	},
}

// windows are kept from one sample to the next.
type windows struct {
	data    *mpi.Window[float64]
	sum     *mpi.Accumulator[float64]
	words   *mpi.Window[uint64]
	counter uint64 // what the peer's word holds
	opened  int    // the turn at which data was filled
}

// openWindows gives each rank's part a copy of its src.
func openWindows(ctx context.Context, r *runner) (err error) {
	if r.words == nil {
		if r.words, err = mpi.NewWindow[uint64](ctx, r.world, 1); err != nil {
			return err
		}
	}
	if r.data == nil || len(r.data.Local()) < len(floats(r.src)) {
		if err := r.growWindow(ctx); err != nil {
			return err
		}
	}
	r.opened = r.turn
	copy(r.data.Local(), floats(r.src))
	return r.data.Fence(ctx)
}

func (r *runner) growWindow(ctx context.Context) (err error) {
	if r.data != nil {
		if err := r.data.Close(); err != nil {
			return err
		}
	}
	if r.data, err = mpi.NewWindow[float64](ctx, r.world, len(floats(r.src))); err == nil {
		r.sum, err = r.data.Accumulator(ctx, mpi.Sum)
	}
	return err
}

func readWindow(r *runner) { copy(floats(r.dst), r.data.Local()) }

func put(ctx context.Context, r *runner, n int) (err error) {
	for ; n > 0 && err == nil; n-- {
		if r.next(); r.rank < r.peer {
			if err = r.data.Put(ctx, floats(r.out()), r.peer, 0); err == nil {
				err = r.data.Flush(ctx, r.peer)
			}
		}
	}
	return err
}

func lockedPut(ctx context.Context, r *runner) error {
	if r.rank >= r.peer {
		return nil
	}
	if err := r.data.Lock(ctx, r.peer); err != nil {
		return err
	}
	return cmp.Or(r.data.Put(ctx, floats(r.out()), r.peer, 0), r.data.Unlock(ctx, r.peer))
}

func fencedPut(ctx context.Context, r *runner) error {
	return cmp.Or(r.data.Put(ctx, floats(r.out()), r.sides[1], 0), r.data.Fence(ctx))
}

func get(ctx context.Context, r *runner, n int) (err error) {
	for ; n > 0 && err == nil; n-- {
		if r.next(); r.rank < r.peer {
			err = r.data.Get(ctx, floats(r.dst), r.peer, 0)
		}
	}
	return err
}

func accumulate(ctx context.Context, r *runner, n int) (err error) {
	for ; n > 0 && err == nil; n-- {
		if r.next(); r.rank < r.peer {
			if err = r.sum.Accumulate(ctx, floats(r.src), r.peer, 0); err == nil {
				err = r.data.Flush(ctx, r.peer)
			}
		}
	}
	return err
}

func accumulated(r *runner, k int) pattern {
	const exact = 1 << 22 // More terms than that overflow a float64's digits.
	terms := r.turn - r.opened
	sum := pattern{r.patternOf(r.rank, k).base + r.patternOf(r.peer, k).base*terms, terms + 1}
	return onlyIf(r.peer < r.rank && terms < exact, sum)
}

func fetchAdd(ctx context.Context, r *runner, n int) error {
	for ; n > 0 && r.rank < r.peer; n, r.counter = n-1, r.counter+1 {
		if old, err := mpi.FetchAdd(ctx, r.words, 1, r.peer, 0); err != nil || old != r.counter {
			return r.miscounted(old, err)
		}
	}
	return nil
}

func compareAndSwap(ctx context.Context, r *runner, n int) error {
	for ; n > 0 && r.rank < r.peer; n, r.counter = n-1, r.counter+1 {
		if old, err := mpi.CompareAndSwap(ctx, r.words, r.counter, r.counter+1, r.peer, 0); err != nil || old != r.counter {
			return r.miscounted(old, err)
		}
	}
	return nil
}

func (r *runner) miscounted(found uint64, err error) error {
	return cmp.Or(err, fmt.Errorf("the counter is %d, not %d", found, r.counter))
}

func notify(ctx context.Context, r *runner, n int) (err error) {
	for ; n > 0 && err == nil; n-- {
		r.next()
		if r.rank < r.peer {
			if err = r.data.PutNotify(ctx, floats(r.out()), r.peer, 0, 0); err == nil {
				_, err = r.data.WaitNotification(ctx)
			}
		} else if r.rank > r.peer {
			if _, err = r.data.WaitNotification(ctx); err == nil {
				err = r.data.PutNotify(ctx, floats(r.out()), r.peer, 0, 0)
			}
		}
	}
	return err
}
