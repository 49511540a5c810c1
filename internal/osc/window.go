package osc

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"

	"github.com/gomca/gomca/internal/datatype"
	"github.com/gomca/gomca/internal/pml"
	"github.com/gomca/gomca/mca/btl"
)

const cacheLine = 64

// Window is one rank's view of a window. Offsets are in elements.
//
// Each rank's part is one block from the endpoint's Alloc: the data, padded to a cache
// line, its latches and its lock. Long data so starts a page, as a long slice does,
// and copies between the two are fastest.
type Window struct {
	targets []target

	e      *Engine
	peers  []*btl.Peer
	comm   string
	rank   int
	size   int // of an element
	block  []byte
	data   []byte
	region *btl.Region
	closed bool
	// unclosed counts this rank, and its children in the tree, until they close.
	unclosed int

	waiters   []*waiter
	listeners line // wait for a notification

	ops    []Op
	notes  []uint64
	noted  int   // how many of them have been taken
	deaths []int // that no wait for a notification has reported
	locking
}

// target is a rank's part of the window.
type target struct {
	// direct points to data from the first access until the rank or the window is
	// gone, if the part is mapped. It and the next two are read without the lock.
	direct    atomic.Pointer[[]byte]
	words     atomic.Pointer[[]uint64] // the same, from the first atomic operation
	unsettled atomic.Bool              // there are accesses under way, or an error to report
	held      atomic.Int32

	peer    *btl.Peer
	region  btl.Handle
	address uint64 // of its block, in its process
	data    []byte // nil unless it is mapped
	lock    lock
	latches []latch

	accesses []*access // under way, or behind one that is, from first on
	first    int
	retired  uint64 // how many have left that queue
	applied  uint64 // the value of retired at which the latest accumulate will have
	err      error  // of an access that nobody waited for

	// These wait for its address, for fewer accesses to be under way, and for the earlier ones to end.
	mapping, posting, flushing line
}

// NewWindow allocates this rank's part, of n elements. The window is of no use
// until Bind and Map.
func (e *Engine) NewWindow(c *pml.Comm, t *datatype.Type, n int) (*Window, error) {
	if t.Err != nil {
		return nil, t.Err
	}
	if n < 0 || n > math.MaxInt/2/t.Size {
		return nil, fmt.Errorf("cannot allocate %d elements of type %s", n, t.Name)
	}
	w := &Window{e: e, comm: c.Name, rank: c.Rank(), size: t.Size, targets: make([]target, c.Size()), unclosed: 1}
	e.freeUnused() // A program that makes window after window could outrun the goroutine.
	var err error
	if w.block, err = e.ep.Alloc(w.blockSize(n * t.Size)); err != nil {
		return nil, err
	}
	for rank := range w.targets {
		w.targets[rank].peer = c.Peer(rank)
		w.peers = append(w.peers, c.Peer(rank))
	}
	w.children(func(int) { w.unclosed++ })
	w.attach(w.rank, w.block, n*t.Size)
	w.data = w.targets[w.rank].data

	e.ep.Lock()
	defer e.ep.Unlock()
	w.region = e.ep.Publish(w.data, btl.RegionConfig{Notified: w.onNotified, Apply: w.onApply})
	e.windows[w.region.Handle().ID] = w
	return w, nil
}

func roundUp(n int) int { return (n + cacheLine - 1) &^ (cacheLine - 1) }

func (w *Window) blockSize(data int) int {
	return roundUp(data) + latchesSize + lockSize(len(w.targets))
}

// attach notes where a part lies in this process. The padding stays within the
// capacity of its data.
func (w *Window) attach(rank int, block []byte, size int) {
	t := &w.targets[rank]
	t.data, block = block[:size:roundUp(size)], block[roundUp(size):]
	t.latches, t.lock = latchesAt(block), lockAt(block[latchesSize:], len(w.targets))
}

// Handle returns what the other ranks need for Bind.
func (w *Window) Handle() btl.Handle { return w.region.Handle() }

// Bind gives the window every rank's handle, and shows this rank's part to those
// that may map it.
func (w *Window) Bind(handles []btl.Handle) {
	w.e.ep.Lock()
	defer w.e.ep.Unlock()
	for rank, p := range w.peers {
		if w.targets[rank].region = handles[rank]; w.nearby(rank) {
			// The peer maps the segment when it is told of it, so before it hears this.
			where, _ := p.Expose(w.block)
			w.tell(rank, verbShare, where.Address, 0)
		}
	}
}

func (w *Window) nearby(rank int) bool { return rank != w.rank && w.peers[rank].Limits().Memory }

// Map maps the parts that it can. Every rank has called Bind, so all that it waits
// for is on its way.
func (w *Window) Map() error {
	w.e.ep.Lock()
	defer w.e.ep.Unlock()
	ctx := context.Background()
	for rank := range w.targets {
		if !w.nearby(rank) {
			continue
		}
		t := &w.targets[rank]
		if err := w.await(ctx, &t.mapping, "the memory of", rank, func() bool { return t.address != 0 }); err != nil {
			return err
		}
		block, err := t.peer.Reach(ctx, btl.Remote{Address: t.address}, w.blockSize(t.region.Size))
		if err != nil {
			return w.blame(rank, err)
		} else if block != nil {
			w.attach(rank, block, t.region.Size)
		}
	}
	return nil
}

// Local returns this rank's part.
func (w *Window) Local() []byte { return w.data[:len(w.data):len(w.data)] }

// Len returns the number of elements in a rank's part, or 0 if there is no such
// rank.
func (w *Window) Len(rank int) int {
	if uint(rank) >= uint(len(w.targets)) {
		return 0
	}
	return w.targets[rank].region.Size / w.size
}

// Direct returns a rank's part if the caller may load and store there. If not,
// the other methods do the work or say what is wrong.
func (w *Window) Direct(rank int) []byte {
	if uint(rank) < uint(len(w.targets)) {
		if data := w.targets[rank].direct.Load(); data != nil {
			return *data
		}
	}
	return nil
}

// DirectWord returns an element of a rank's part if the caller may use the processor's atomic
// operations on it. If not, Atomic does the work or says what is wrong.
func (w *Window) DirectWord(rank, offset int) *uint64 {
	if uint(rank) < uint(len(w.targets)) {
		if words := w.targets[rank].words.Load(); words != nil && uint(offset) < uint(len(*words)) {
			return &(*words)[offset]
		}
	}
	return nil
}

func (t *target) endDirect() {
	t.direct.Store(nil)
	t.words.Store(nil)
}

// gone returns why a rank, which may be pml.Any, can no longer be reached.
func (w *Window) gone(rank int) error {
	switch {
	case w.closed:
		return btl.ErrClosed
	case rank == pml.Any:
		return w.peers[w.rank].Err()
	}
	return w.blame(rank, w.peers[rank].Err())
}

// blame gives a *PeerError the rank as the window counts.
func (w *Window) blame(rank int, err error) error {
	if lost, ok := errors.AsType[*btl.PeerError](err); ok {
		return &btl.PeerError{Rank: rank, Err: lost.Err}
	}
	return err
}

// reach checks an access of n bytes. It returns neither a target nor an error for
// pml.Null.
func (w *Window) reach(rank, offset, n int) (*target, error) {
	if rank == pml.Null {
		return nil, w.gone(pml.Any)
	}
	if uint(rank) >= uint(len(w.targets)) {
		return nil, fmt.Errorf("no rank %d in a window of %d ranks", rank, len(w.targets))
	}
	if err := w.gone(rank); err != nil {
		return nil, err
	}
	if count, length := n/w.size, w.Len(rank); offset < 0 || offset > length || count > length-offset {
		return nil, fmt.Errorf("%w: %d elements at offset %d, but rank %d has %d", ErrRange, count, offset, rank, length)
	}
	t := &w.targets[rank]
	if t.data != nil && t.direct.Load() == nil {
		t.peer.Watch() // Loads and stores would never find out.
		t.direct.Store(&t.data)
	}
	return t, nil
}

// ErrRange is wrapped by the error for an access outside a rank's part.
var ErrRange = errors.New("access outside the window")

func (w *Window) onFail(rank int, err error) {
	w.targets[rank].endDirect()
	if !errors.Is(err, btl.ErrClosed) {
		w.deaths, w.bereaved = append(w.deaths, rank), true
		w.serveLock()
	}
	w.wakeAll()
}

// Close completes this rank's accesses and gives up its locks. It does not wait
// for the other ranks: each reports to its parent in a binary tree, and the parts
// are freed when the root has heard from all. If a rank is lost first, they stay
// until the job ends, since nobody knows who still uses them.
func (w *Window) Close() error {
	err := w.FlushAll(context.Background())
	w.e.ep.Lock()
	defer w.e.ep.Unlock()
	if w.closed {
		return btl.ErrClosed
	}
	for rank := range w.targets {
		for t := &w.targets[rank]; t.held.Load() != 0 && t.peer.Err() == nil; {
			w.unlock(rank, t.dropHold())
		}
	}
	w.shut()
	if w.peers[w.rank].Err() != nil {
		w.free() // The job is over.
	} else {
		w.onClosed()
	}
	return err
}

// Abandon closes a window that not every rank has got. If it has been bound, its
// part stays until the job ends.
func (w *Window) Abandon() {
	w.e.ep.Lock()
	defer w.e.ep.Unlock()
	w.shut()
	if w.targets[w.rank].region.ID == 0 {
		w.free()
	}
}

func (w *Window) shut() {
	w.closed = true
	for rank := range w.targets {
		w.targets[rank].endDirect()
	}
	w.wakeAll()
}

func (w *Window) children(visit func(rank int)) {
	for child := 2*w.rank + 1; child < min(2*w.rank+3, len(w.targets)); child++ {
		visit(child)
	}
}

func (w *Window) onClosed() {
	switch w.unclosed--; {
	case w.unclosed != 0:
	case w.rank == 0:
		w.onRelease()
	default:
		w.tell((w.rank-1)/2, verbClosed, 0, 0)
	}
}

func (w *Window) onRelease() {
	w.children(func(rank int) { w.tell(rank, verbRelease, 0, 0) })
	w.free()
}

// free has nobody to give an error to. Giving back what was got cannot fail.
func (w *Window) free() {
	delete(w.e.windows, w.region.Handle().ID)
	_ = w.region.Close()
	if w.e.unused = append(w.e.unused, w.block); len(w.e.unused) == 1 {
		go w.e.freeUnused()
	}
}

// freeUnused returns once the parts of all freed windows are gone. It takes the lock.
func (e *Engine) freeUnused() {
	e.freeing.Lock()
	defer e.freeing.Unlock()
	e.ep.Lock()
	blocks := e.unused
	e.unused = nil
	e.ep.Unlock()
	for _, block := range blocks {
		_ = e.ep.Free(block)
	}
}
