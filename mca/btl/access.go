package btl

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// OpApply hands Access.Local, of at most [Peer.MaxOperand] bytes, to the region's
// Apply function. It is always emulated, so no module sees it.
const OpApply = OpCompareSwap + 1

// ErrNoAccess ends an access that the peer has refused, as when the region has
// been closed.
var ErrNoAccess = errors.New("the peer has no such region, or refuses the operation")

// Access is an operation on a peer's [Region]. The caller owns it, and must leave
// it and Local alone from [Peer.Access] until Done is called.
type Access struct {
	Kind   OpKind
	Region Handle
	// Offset is in bytes. For an atomic operation, it must give an aligned word.
	Offset int
	// Local is the source of a put, the destination of a get or the operand of an
	// OpApply.
	Local []byte
	// Notify makes a put carry Data to the region's Notified function.
	Notify bool
	// Data is that notification, the operand of an atomic operation, or the first
	// argument of Apply.
	Data uint64
	// Compare is the value that OpCompareSwap expects.
	Compare uint64
	// Result receives the value that an atomic operation found.
	Result uint64
	// Done is called when the operation has taken effect, or has failed.
	Done Completion

	peer  *Peer
	id    uint64
	parts int // answers and transfers still to come
	err   error
	op    Op
}

// A native notification holds the region's ID in its low tagBits, and the user's
// data above. One that does not fit follows the put as a frame.
const tagBits = 16

const wordSize = 8

func (k OpKind) atomic() bool { return k >= OpFetchAdd && k <= OpCompareSwap }

// extent returns how many bytes of the region an operation covers.
func (k OpKind) extent(local int) int {
	if k.atomic() {
		return wordSize
	}
	return local
}

func inRange(offset, n, size int) bool {
	return offset >= 0 && n >= 0 && offset <= size && n <= size-offset
}

// Access starts an operation, by the transport's own means if it has them and by
// frames if not. Either way the peer's program need not take part. Accesses are
// not ordered with each other or with frames. Locked.
func (p *Peer) Access(a *Access) {
	n := a.Kind.extent(len(a.Local))
	switch {
	case p.err != nil:
		a.Done.Complete(p.err)
	case a.Kind > OpApply || a.Kind == OpApply && n > p.MaxOperand() || a.Kind.atomic() && a.Offset%wordSize != 0:
		a.Done.Complete(fmt.Errorf("btl: there is no operation %d on %d bytes at offset %d", a.Kind, n, a.Offset))
	case !inRange(a.Offset, n, a.Region.Size):
		a.Done.Complete(fmt.Errorf("btl: %d bytes at offset %d lie outside a region of %d", n, a.Offset, a.Region.Size))
	default:
		o := &p.e.oneSided
		o.lastAccess++
		a.peer, a.id, a.parts, a.err = p, o.lastAccess, 0, nil
		o.accesses[a.id] = a
		if !a.post() {
			a.emulate(a.Kind, a.Local)
		}
	}
}

// post gives the access to the module, if that is able and has room.
func (a *Access) post() bool {
	rdma := a.peer.rdma
	if rdma == nil || a.Kind == OpApply || !a.Kind.atomic() && len(a.Local) == 0 {
		return false
	}
	features, needed := a.Region.Features&rdma.Features(), CanPutGet
	if a.Kind.atomic() {
		needed = CanAtomics
	}
	if features&needed == 0 {
		return false
	}
	a.op = Op{
		Kind: a.Kind, Rank: a.peer.rank, Remote: Remote{a.Region.Native.Address + uint64(a.Offset), a.Region.Native.Key},
		Local: a.Local, Data: a.Data, Compare: a.Compare, Done: (*nativeAccess)(a),
	}
	if a.Notify && features&CanNotify != 0 && a.Region.ID>>tagBits == 0 && a.Data>>(64-tagBits) == 0 {
		a.op.Notify, a.op.Data = true, a.Data<<tagBits|a.Region.ID
	}
	if !a.Kind.atomic() || features&CoherentAtomics != 0 {
		return rdma.Post(&a.op)
	}
	// Frames would have the peer's processor race with its adapter, so this waits for room.
	if a.peer.waiting.head != nil || !rdma.Post(&a.op) {
		a.peer.waiting.push(&queuedOp{op: &a.op})
		a.peer.markBusy()
	}
	return true
}

// queuedOp is a native operation that the module had no room for.
type queuedOp struct {
	links[queuedOp]
	op *Op
}

func (p *Peer) postWaiting() (events int) {
	for q := p.waiting.head; q != nil && p.rdma.Post(q.op); q = p.waiting.head {
		p.waiting.remove(q)
		events++
	}
	return events
}

// nativeAccess is an access as the module completes it.
type nativeAccess Access

func (n *nativeAccess) Complete(err error) {
	switch a := (*Access)(n); {
	case a.Kind.atomic() && err != nil:
		// It may have taken effect, so it is not repeated. An empty get tells whether
		// the cause is the loss of the peer.
		a.err = err
		a.emulate(OpGet, nil)
	case a.Kind.atomic():
		a.Result = a.op.Result
		a.finish(nil)
	case err != nil:
		a.emulate(a.Kind, a.Local) // The local memory may be of a kind that cannot be registered.
	case a.Notify && !a.op.Notify:
		a.emulate(a.Kind, nil)
	default:
		a.finish(nil)
	}
}

func (a *Access) finish(err error) {
	delete(a.peer.e.oneSided.accesses, a.id)
	a.op = Op{}
	a.Done.Complete(err)
}

// Notify is a notifying put of no bytes that is not answered, for a caller that
// has stored the bytes itself. It returns false as Try does. Locked.
func (p *Peer) Notify(region *Handle, data uint64) bool {
	body := binary.LittleEndian.AppendUint64(p.e.scratch[:0], data)
	return p.Try(Header{A: uint64(kindNotify), B: region.ID}, body, false)
}

func (p *Peer) onNotify(h Header, body []byte) {
	if len(body) != wordSize {
		p.Fail(errProtocol)
		return
	}
	p.e.oneSided.notify(h.B, binary.LittleEndian.Uint64(body))
	if r := p.e.oneSided.regions[h.B]; r != nil {
		r.notifier = p
	}
}

// ExpectNotification is [Peer.Expect] for a [Peer.Notify] from the peer that sent
// the last. What it returns does not go to the region's Notified function. Locked.
func (r *Region) ExpectNotification() (data uint64, ok bool) {
	body := r.e.scratch[:wordSize]
	if r.notifier == nil || !r.e.Calm() || r.notifier.Expect(Header{A: uint64(kindNotify), B: r.handle.ID}, body, true) != wordSize {
		return 0, false
	}
	return binary.LittleEndian.Uint64(body), true
}
