package osc

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"

	"github.com/gomca/gomca/internal/datatype"
	"github.com/gomca/gomca/internal/memcopy"
	"github.com/gomca/gomca/internal/pml"
	"github.com/gomca/gomca/mca/btl"
)

const (
	// Up to stageSize bytes are copied to or from memory of our own. A put can then
	// return at once, and a get can be given up.
	stageSize = 4 << 10
	// maxUnderWay is how many accesses to one rank a blocking call leaves behind.
	maxUnderWay = 256
	// maxSpare bounds the accesses that are kept for reuse.
	maxSpare = 2 * maxUnderWay
)

// access is a btl access in its target's queue.
type access struct {
	btl.Access
	w       *Window
	rank    int
	stage   []byte
	awaited bool // its caller will take the outcome
	caller  line
	queued  bool
	done    bool
	err     error
}

func (w *Window) newAccess(kind btl.OpKind, rank, offset int, local []byte) *access {
	a := take(&w.e.spare)
	a.w, a.rank = w, rank
	a.Kind, a.Region, a.Offset, a.Local, a.Done = kind, w.targets[rank].region, offset*w.size, local, a
	return a
}

func (a *access) start() {
	t := &a.w.targets[a.rank]
	a.queued, t.accesses = true, append(t.accesses, a)
	t.unsettled.Store(true)
	if a.Kind == btl.OpApply {
		t.applied = t.retired + uint64(t.underWay())
	}
	t.peer.Access(&a.Access)
}

// Complete retires the accesses that no earlier one holds up any more.
func (a *access) Complete(err error) {
	w, rank := a.w, a.rank
	t := &w.targets[rank]
	if a.done, a.err = true, w.blame(rank, err); !a.awaited && t.err == nil {
		t.err = a.err
	}
	w.wake(&a.caller)
	for ; t.first < len(t.accesses) && t.accesses[t.first].done; t.first++ {
		oldest := t.accesses[t.first]
		t.accesses[t.first], oldest.queued = nil, false
		t.retired++
		oldest.recycle()
	}
	if 2*t.first >= len(t.accesses) {
		t.accesses, t.first = t.accesses[:copy(t.accesses, t.accesses[t.first:])], 0
	}
	t.settle()
	w.wake(&t.posting)
	w.wake(&t.flushing)
}

func (t *target) underWay() int { return len(t.accesses) - t.first }

func (t *target) settle() {
	if t.underWay() == 0 && t.err == nil {
		t.unsettled.Store(false)
	}
}

func (a *access) recycle() {
	if e := a.w.e; !a.queued && !a.awaited && len(e.spare) < maxSpare {
		*a = access{stage: a.stage}
		e.spare = append(e.spare, a)
	}
}

// post starts an access that a flush completes. It copies the operand first, and
// waits if too many are under way.
func (a *access) post(ctx context.Context) error {
	t := &a.w.targets[a.rank]
	if err := a.w.await(ctx, &t.posting, "earlier accesses to", a.rank, func() bool { return t.underWay() < maxUnderWay }); err != nil {
		return err
	}
	a.stage = append(a.stage[:0], a.Local...)
	a.Local = a.stage
	a.start()
	return nil
}

// run starts an access and waits for it. If ctx ends first and the access has none
// of the caller's memory, it is left to finish alone.
func (a *access) run(ctx context.Context) (result uint64, err error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	local := a.Local
	staged := len(local) <= stageSize
	if staged {
		a.stage = append(a.stage[:0], local...)
		a.Local = a.stage
	} else {
		ctx = context.Background()
	}
	a.awaited = true
	a.start()
	if err = a.w.await(ctx, &a.caller, "an access to", a.rank, func() bool { return a.done }); err == nil {
		err = a.err
	}
	if staged && err == nil {
		copy(local, a.Local)
	}
	result, a.awaited = a.Result, false
	a.recycle()
	return result, err
}

// Transfer describes a put or a get.
type Transfer struct {
	Local        []byte
	Rank, Offset int
	// Get makes Local the destination.
	Get bool
	// Notify makes a put carry Note.
	Notify bool
	Note   uint64
	// Deferred leaves Local in use until a flush, so that nothing waits.
	Deferred bool
}

// Transfer does a put or a get.
func (w *Window) Transfer(ctx context.Context, x *Transfer) error {
	w.e.ep.Lock()
	defer w.e.ep.Unlock()
	t, err := w.reach(x.Rank, x.Offset, len(x.Local))
	if t == nil {
		return err
	}
	local := x.Local
	if t.data != nil {
		w.e.ep.Unlock()
		if there := t.data[x.Offset*w.size:]; x.Get {
			w.Copy(x.Rank, local, there)
		} else {
			w.Copy(x.Rank, there, local)
		}
		w.e.ep.Lock()
		local = nil
	}
	if len(local) == 0 && !x.Notify {
		return nil
	}
	a := w.newAccess(btl.OpPut, x.Rank, x.Offset, local)
	if a.Notify, a.Data = x.Notify, x.Note; x.Get {
		a.Kind = btl.OpGet
	}
	switch {
	case x.Deferred:
		a.start()
	case x.Get || len(local) > stageSize:
		_, err = a.run(ctx)
	default:
		err = a.post(ctx)
	}
	return err
}

// Copy copies to or from a rank's Direct part. Only this rank's own can overlap the
// other slice.
func (w *Window) Copy(rank int, dst, src []byte) {
	if rank == w.rank {
		copy(dst, src)
	} else {
		memcopy.Copy(dst, src)
	}
}

// Notify follows stores to a rank's Direct part with a notification.
func (w *Window) Notify(ctx context.Context, rank int, note uint64) error {
	t := &w.targets[rank]
	w.e.ep.Lock()
	sent := t.peer.Notify(&t.region, note)
	w.e.ep.Unlock()
	if sent {
		return nil
	}
	return w.Transfer(ctx, &Transfer{Rank: rank, Notify: true, Note: note})
}

func (w *Window) onNotified(note uint64) {
	if w.closed {
		return
	}
	w.notes = append(w.notes, note)
	w.wake(&w.listeners)
}

// WaitNotification returns the oldest notification. If there is none, it reports
// each lost rank once.
func (w *Window) WaitNotification(ctx context.Context) (uint64, error) {
	w.e.ep.Lock()
	defer w.e.ep.Unlock()
	if !w.closed && len(w.notes)+w.e.waiters == 0 {
		if note, ok := w.region.ExpectNotification(); ok {
			return note, nil
		}
	}
	err := w.await(ctx, &w.listeners, "a notification", pml.Any, func() bool { return !w.closed && len(w.notes)+len(w.deaths) > 0 })
	if err != nil {
		return 0, err
	}
	if len(w.notes) == 0 {
		rank := w.deaths[0]
		w.deaths = w.deaths[1:]
		return 0, w.gone(rank)
	}
	note := w.notes[w.noted]
	if w.noted++; 2*w.noted >= len(w.notes) {
		w.notes, w.noted = w.notes[:copy(w.notes, w.notes[w.noted:])], 0
	}
	return note, nil
}

// Atomic does an atomic operation on an element of 8 bytes, and returns the value
// that it found.
func (w *Window) Atomic(ctx context.Context, kind btl.OpKind, rank, offset int, operand, compare uint64) (uint64, error) {
	w.e.ep.Lock()
	defer w.e.ep.Unlock()
	t, err := w.reach(rank, offset, w.size)
	if t == nil {
		return 0, err
	} else if t.data != nil {
		if err := cmp.Or(w.bypassLatches(ctx, t), w.gone(rank)); err != nil {
			return 0, err
		}
		words := datatype.Slice[uint64](t.data)
		t.words.Store(&words)
		return kind.Update(&words[offset], operand, compare), nil
	}
	a := w.newAccess(kind, rank, offset, nil)
	a.Data, a.Compare = operand, compare
	if t.retired < t.applied {
		a.Region.Features &^= btl.CanAtomics // As a frame it cannot overtake this rank's accumulates.
	}
	return a.run(ctx)
}

// Settled completes the stores to a rank's Direct part, and reports whether that
// is all that Flush would do.
func (w *Window) Settled(rank int) bool {
	fence()
	return w.Direct(rank) != nil && !w.targets[rank].unsettled.Load()
}

// fence orders earlier stores before later loads. Unlike order.Fence it covers
// plain stores, which take one on every processor.
func fence() {
	var word uint32
	atomic.AddUint32(&word, 0)
}

// Flush waits until the accesses to a rank that began before it have taken effect.
func (w *Window) Flush(ctx context.Context, rank int) error {
	if w.Settled(rank) {
		return nil
	}
	w.e.ep.Lock()
	defer w.e.ep.Unlock()
	t, err := w.reach(rank, 0, 0)
	if t == nil {
		return err
	}
	goal := t.retired + uint64(t.underWay())
	if err := w.await(ctx, &t.flushing, "a flush to", rank, func() bool { return t.retired >= goal }); err != nil {
		return err
	}
	// Any goroutine's access may be among those lost with a rank, so all must hear.
	if err = t.err; t.peer.Err() == nil {
		t.err = nil
	}
	t.settle()
	return err
}

// FlushAll flushes to each rank that has accesses under way. A rank's failure
// does not keep it from the rest.
func (w *Window) FlushAll(ctx context.Context) (first error) {
	fence()
	for rank := range w.targets {
		if !w.targets[rank].unsettled.Load() {
			continue
		}
		if err := w.Flush(ctx, rank); err != nil && errors.Is(err, ctx.Err()) {
			return err
		} else if first == nil {
			first = err
		}
	}
	if first == nil && w.Direct(w.rank) == nil {
		first = w.Flush(ctx, w.rank) // It tells whether the window is closed.
	}
	return first
}
