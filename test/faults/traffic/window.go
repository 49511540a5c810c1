package traffic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gomca/gomca/internal/datatype"
	"github.com/gomca/gomca/mpi"
)

// Each part of a window starts with counters that all ranks raise. Then come two
// strips for each worker of each rank: one to put and get, one to notify of.
const (
	atomicCounter = iota
	lockedCounter
	accumulated
	counters = accumulated + 40

	workers = 3
)

// board is a window and what this rank's workers share.
type board struct {
	*mpi.Window[uint64]
	sum   *mpi.Accumulator[uint64]
	ranks int
	strip int
}

func (b *board) stripOf(rank, worker int) int { return counters + 2*b.strip*(rank*workers+worker) }

// window has several goroutines of each rank at work on all parts of one window.
func (l *lane) window(ctx context.Context) (err error) {
	me := l.comm.Rank()
	b := &board{ranks: l.comm.Size()}
	b.strip = 1 + l.noise.size(l.plan)/8/b.ranks
	if b.Window, err = mpi.NewWindow[uint64](ctx, l.comm, b.stripOf(b.ranks, 0)); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, b.Close()) }()
	if b.sum, err = b.Accumulator(ctx, mpi.Sum); err != nil {
		return err
	}

	notice := l.words(b.strip - 1)
	tallies := make([][]uint64, workers)
	tasks := []func(context.Context) error{func(ctx context.Context) error { return b.takeNotices(ctx, notice) }}
	for i := range workers {
		tallies[i] = make([]uint64, b.ranks*counters)
		w := &worker{board: b, whim: l.whim.fork(), noise: l.noise, offset: b.stripOf(me, i), tally: tallies[i]}
		tasks = append(tasks, func(ctx context.Context) error {
			if err := w.work(ctx); err != nil {
				return err
			}
			return b.PutNotify(ctx, notice, (me+i)%b.ranks, w.offset+b.strip, uint64(w.offset+b.strip))
		})
	}
	if err := together(ctx, tasks...); err != nil {
		return err
	}

	for _, tally := range tallies[1:] {
		add(tallies[0], tallies[0], tally)
	}
	want := make([]uint64, counters)
	if err := b.Fence(ctx); err != nil {
		return err
	}
	if err := mpi.ReduceScatter(ctx, l.comm, want, tallies[0], mpi.Sum); err != nil {
		return err
	}
	return differ(b.Local()[:counters], want)
}

// takeNotices expects one from as many workers as a rank has. Each note is an offset.
func (b *board) takeNotices(ctx context.Context, want []uint64) error {
	for range workers {
		offset, err := b.WaitNotification(ctx)
		if err != nil {
			return err
		}
		if err := differ(b.Local()[offset:][:len(want)], want); err != nil {
			return fmt.Errorf("notified: %w", err)
		}
	}
	return nil
}

type worker struct {
	*board
	whim   whim
	noise  *noise
	offset int      // of its first strip
	tally  []uint64 // what it has added to each rank's counters
}

func (w *worker) work(ctx context.Context) error {
	for range 16 {
		w.whim.dawdle()
		step := pick(w.whim.Rand, w.putAndGet, w.putAndGet, w.addAtomically, w.addUnderLock, w.accumulate)
		if err := step(ctx, w.whim.IntN(w.ranks)); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) flush(ctx context.Context, rank int) error {
	return w.whim.persist(ctx, func(ctx context.Context) error { return w.Flush(ctx, rank) })
}

func (w *worker) putAndGet(ctx context.Context, rank int) (err error) {
	n := w.whim.IntN(w.strip)
	want, offset := make([]uint64, n), w.offset+w.whim.IntN(w.strip-n)
	copy(datatype.Bytes(want), w.noise.cut(w.whim.Rand, 8*n))
	buf := slices.Clone(want)
	if w.whim.oneIn(2) {
		err = w.Iput(buf, rank, offset)
	} else {
		err = w.Put(ctx, buf, rank, offset)
		clear(buf)
	}
	if err = cmp.Or(err, w.flush(ctx, rank)); err != nil {
		return err
	}
	if clear(buf); w.whim.oneIn(2) {
		err = cmp.Or(w.Iget(buf, rank, offset), w.flush(ctx, rank))
	} else {
		err = w.whim.persist(ctx, func(ctx context.Context) error { return w.Get(ctx, buf, rank, offset) })
	}
	return cmp.Or(err, differ(buf, want))
}

func (w *worker) addAtomically(ctx context.Context, rank int) error {
	w.tally[rank*counters+atomicCounter] += 2
	old, err := mpi.FetchAdd(ctx, w.Window, 1, rank, atomicCounter)
	for expected := ^old; err == nil && old != expected; {
		expected = old
		old, err = mpi.CompareAndSwap(ctx, w.Window, expected, expected+1, rank, atomicCounter)
	}
	return err
}

// addUnderLock loses counts unless the lock keeps all others out.
func (w *worker) addUnderLock(ctx context.Context, rank int) (err error) {
	shared, lock := w.whim.oneIn(3), w.Lock
	if shared {
		lock = w.LockShared
	}
	if err := w.whim.persist(ctx, func(ctx context.Context) error { return lock(ctx, rank) }); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.Unlock(context.Background(), rank)) }()
	first, second := make([]uint64, 1), make([]uint64, 1)
	if err := w.Get(ctx, first, rank, lockedCounter); err != nil {
		return err
	}
	if w.whim.dawdle(); shared {
		return cmp.Or(w.Get(ctx, second, rank, lockedCounter), differ(second, first))
	}
	w.tally[rank*counters+lockedCounter]++
	return w.Put(ctx, []uint64{first[0] + 1}, rank, lockedCounter)
}

func (w *worker) accumulate(ctx context.Context, rank int) error {
	terms := make([]uint64, 1+w.whim.IntN(counters-accumulated))
	for i := range terms {
		terms[i] = w.whim.Uint64()
		w.tally[rank*counters+accumulated+i] += terms[i]
	}
	return w.sum.Accumulate(ctx, terms, rank, accumulated)
}
