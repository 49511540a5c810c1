package mpi

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/gomca/gomca/internal/datatype"
	"github.com/gomca/gomca/internal/osc"
	"github.com/gomca/gomca/mca/btl"
)

// ErrRange is wrapped by the error for an access that reaches outside a rank's
// part of a window. Such an access changes nothing.
var ErrRange = osc.ErrRange

// Window is memory, a part on each rank of a communicator, that every rank can
// read and write while the owner does something else. Offsets count elements.
//
// There are no epochs to open: any access may be made at any time, from any
// goroutine. What keeps accesses apart is up to the program, which has
// [Window.Fence], locks, notifications and messages for it.
//
// Between the ranks of one host an access is a load or a store. A call looks at
// its context only if it has to wait.
type Window[T any] struct {
	core *osc.Window
	comm *Comm
}

// card is what the ranks tell each other about their parts.
type card struct {
	Region btl.Handle // zero if the rank has none
	Type   uint32
}

// NewWindow makes a window whose part on this rank is n zeroed elements. It is a
// collective, and each rank gives its own n, which may be 0. If any rank cannot
// have its part, all get an error.
func NewWindow[T any](ctx context.Context, c *Comm, n int) (*Window[T], error) {
	t := datatype.Of[T]()
	core, failure := c.job.windows.NewWindow(c.p2p, t, n)
	mine := card{Type: t.ID}
	if failure == nil {
		mine.Region = core.Handle()
	}
	handles, err := exchangeCards(ctx, c, mine, t.Name, failure)
	if err == nil {
		core.Bind(handles)
		err = Barrier(ctx, c)
	}
	if err == nil {
		err = core.Map()
	}
	if err != nil {
		if core != nil {
			core.Abandon()
		}
		return nil, fmt.Errorf("make a window: %w", err)
	}
	return &Window[T]{core, c}, nil
}

// exchangeCards returns every rank's handle, or the first rank's reason why there
// can be no window.
func exchangeCards(ctx context.Context, c *Comm, mine card, typeName string, failure error) ([]btl.Handle, error) {
	cards := make([]card, c.Size())
	if err := Allgather(ctx, c, cards, []card{mine}); err != nil {
		return nil, err
	}
	handles := make([]btl.Handle, len(cards))
	for rank, theirs := range cards {
		if theirs.Region.ID != 0 && theirs.Type == cards[0].Type {
			handles[rank] = theirs.Region
			continue
		}
		reason := fmt.Sprintf("its elements are of type %s, and those of rank 0 are not", typeName)
		if failure != nil {
			reason = failure.Error()
		}
		reason, err := BcastValue(ctx, c, reason, rank)
		return nil, cmp.Or(failure, err, fmt.Errorf("rank %d: %s", rank, reason))
	}
	return handles, nil
}

// Local returns this rank's part, which is outside Go's heap and valid until
// [Window.Close].
func (w *Window[T]) Local() []T { return datatype.Slice[T](w.core.Local()) }

// Len returns the number of elements in a rank's part, or 0 if there is no such
// rank.
func (w *Window[T]) Len(rank int) int { return w.core.Len(rank) }

// store is a put by stores, if the range is to be had that way.
func (w *Window[T]) store(src []T, rank, offset int) bool {
	part := datatype.Slice[T](w.core.Direct(rank))
	switch {
	case uint(offset) >= uint(len(part)) || len(src) > len(part)-offset:
		return false
	case len(src) == 1:
		part[offset] = src[0]
	default:
		w.core.Copy(rank, datatype.Bytes(part[offset:][:len(src)]), datatype.Bytes(src))
	}
	return true
}

// load is store for a get.
func (w *Window[T]) load(dst []T, rank, offset int) bool {
	part := datatype.Slice[T](w.core.Direct(rank))
	switch {
	case uint(offset) >= uint(len(part)) || len(dst) > len(part)-offset:
		return false
	case len(dst) == 1:
		dst[0] = part[offset]
	default:
		w.core.Copy(rank, datatype.Bytes(dst), datatype.Bytes(part[offset:][:len(dst)]))
	}
	return true
}

// Put copies src into a rank's part. It returns when src may be reused. The data
// is sure to have arrived only after [Window.Flush], [Window.Unlock] or
// [Window.Fence].
func (w *Window[T]) Put(ctx context.Context, src []T, rank, offset int) error {
	if w.store(src, rank, offset) {
		return nil
	}
	return w.core.Transfer(ctx, &osc.Transfer{Local: datatype.Bytes(src), Rank: rank, Offset: offset})
}

// Get fills dst from a rank's part, and returns when the data is there.
func (w *Window[T]) Get(ctx context.Context, dst []T, rank, offset int) error {
	if w.load(dst, rank, offset) {
		return nil
	}
	return w.core.Transfer(ctx, &osc.Transfer{Local: datatype.Bytes(dst), Rank: rank, Offset: offset, Get: true})
}

// Iput is Put that never waits. The program must leave src alone until the next
// flush to that rank.
func (w *Window[T]) Iput(src []T, rank, offset int) error {
	if w.store(src, rank, offset) {
		return nil
	}
	return w.core.Transfer(context.Background(), &osc.Transfer{Local: datatype.Bytes(src), Rank: rank, Offset: offset, Deferred: true})
}

// Iget is Get that never waits. The data is in dst after the next flush to that
// rank.
func (w *Window[T]) Iget(dst []T, rank, offset int) error {
	if w.load(dst, rank, offset) {
		return nil
	}
	return w.core.Transfer(context.Background(),
		&osc.Transfer{Local: datatype.Bytes(dst), Rank: rank, Offset: offset, Get: true, Deferred: true})
}

// PutNotify is Put, and hands note to the rank's [Window.WaitNotification] once the
// data is there. It needs no flush, and src may be empty. Notifications keep their
// order only if there is a flush between them.
func (w *Window[T]) PutNotify(ctx context.Context, src []T, rank, offset int, note uint64) error {
	if w.store(src, rank, offset) {
		return w.core.Notify(ctx, rank, note)
	}
	return w.core.Transfer(ctx, &osc.Transfer{Local: datatype.Bytes(src), Rank: rank, Offset: offset, Notify: true, Note: note})
}

// WaitNotification returns the note of the next [Window.PutNotify] to this rank,
// whose data is then in [Window.Local]. It sleeps if it has to. While there is no
// notification, it returns a *PeerError once for each rank that is lost.
func (w *Window[T]) WaitNotification(ctx context.Context) (note uint64, err error) {
	return w.core.WaitNotification(ctx)
}

// Flush returns when the accesses that this rank has made to a rank have taken
// effect. If ctx ends first, they go on.
func (w *Window[T]) Flush(ctx context.Context, rank int) error {
	if w.core.Settled(rank) {
		return nil
	}
	return w.core.Flush(ctx, rank)
}

// FlushAll is Flush to every rank.
func (w *Window[T]) FlushAll(ctx context.Context) error { return w.core.FlushAll(ctx) }

// Fence returns when every rank has called it, and all accesses made before have
// taken effect. It is a collective of the window's communicator.
func (w *Window[T]) Fence(ctx context.Context) error {
	err := w.core.FlushAll(ctx)
	if errors.Is(err, ErrClosed) {
		return err
	}
	// The barrier passes a lost rank or an ended context on to the other ranks.
	return cmp.Or(err, Barrier(ctx, w.comm))
}

// Lock takes the lock of a rank's part, for one holder alone. Waiting ranks and
// goroutines get it in turn. The lock keeps out only those who take it too.
//
// If a holder dies, those whom it keeps out get a *PeerError that names it.
func (w *Window[T]) Lock(ctx context.Context, rank int) error {
	return w.core.Lock(ctx, rank, osc.Exclusive)
}

// LockShared is Lock for any number of holders at a time. It waits behind an
// earlier Lock, so a holder must not call it again.
func (w *Window[T]) LockShared(ctx context.Context, rank int) error {
	return w.core.Lock(ctx, rank, osc.Shared)
}

// Unlock flushes to a rank, and releases its lock. If ctx ends first, the lock is
// still held.
func (w *Window[T]) Unlock(ctx context.Context, rank int) error { return w.core.Unlock(ctx, rank) }

// Close flushes, releases this rank's locks, and ends its use of the window. No
// other goroutine may be accessing the window or its local part.
//
// Every rank must call Close, but none waits for the others, so it may be
// deferred. A rank's part stays open to the others until all have closed.
func (w *Window[T]) Close() error { return w.core.Close() }
