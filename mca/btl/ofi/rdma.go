package ofi

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/gomca/gomca/fabric"
	"github.com/gomca/gomca/mca/btl"
)

// maxPiece is the most that one read or write moves, whatever the provider claims.
// Those that make a system call of it move less than 2 GiB.
const maxPiece = 1 << 30

var errLeft = errors.New("the peer left while its memory was read")

// oneSided is the module's state for puts, gets and atomic operations.
type oneSided struct {
	ops     [maxOps]operation
	freeOps []*operation
	lostOps int // abandoned, and still the provider's
	reader  reader
	// spare holds the regions of finished operations. An operation on the same
	// memory may be using one in place of its own.
	spare    []*fabric.Region
	dataBits int // that a write can carry to the target's queue
	warned   bool

	// What has gone by the provider's own operations.
	bytesRead, bytesWritten, atomics, writesWithData int
}

func (m *module) Features() btl.Features { return m.features }

type registration struct{ *fabric.Region }

func (r registration) Remote() btl.Remote {
	remote := r.Region.Remote()
	return btl.Remote{Address: remote.Addr, Key: remote.Key}
}

// Close allows for the module having been closed first, and the region with it.
func (r registration) Close() error {
	if err := r.Region.Close(); !errors.Is(err, fabric.ErrClosed) {
		return err
	}
	return nil
}

func (m *module) Register(mem []byte) (btl.Registration, error) {
	region, err := m.register(m.ep, mem, fabric.AccessRemoteRead|fabric.AccessRemoteWrite)
	if err != nil {
		return nil, m.slower(err)
	}
	return registration{region}, nil
}

// slower announces the first error that makes the framework use frames for RDMA.
func (m *module) slower(err error) error {
	if !m.warned {
		m.warned = true
		m.params.Logger().Warn("no RDMA", "rank", m.job.Rank, "error", err)
		m.params.Warnf("btl ofi copies data through packets where RDMA fails: %v", err)
	}
	return err
}

// A stage is what an operation does next. Each waits for the one before, so
// nothing depends on the order in which a provider works.
type stage uint8

const (
	preparing  stage = iota // finding the endpoint and the memory
	moving                  // a piece of a put or get, or the atomic operation
	confirming              // a read of a put's last byte, which cannot pass the write
	notifying               // a frame that carries a put's data
	finished
)

// operation is a btl.Op under way.
type operation struct {
	m       *module
	id      uint64
	scratch []byte // registered

	op     *btl.Op
	link   *link // nil while it is free
	stage  stage
	ep     *fabric.Endpoint
	local  []byte         // op.Local, or scratch that stands in for it
	done   int            // bytes of it
	piece  int            // bytes under way
	posted bool           // the provider has a step
	told   bool           // the write carries the notification
	region *fabric.Region // of op.Local, under MRLocal
}

func (m *module) Post(op *btl.Op) bool {
	l, last := m.links[op.Rank], len(m.freeOps)-1
	// Where frames can stand in for an atomic operation, the framework sends them for want of room.
	if m.lostOps == maxOps && (op.Kind == btl.OpPut || op.Kind == btl.OpGet || !m.traits.coherent) {
		op.Done.Complete(m.slower(fmt.Errorf("provider %s has kept all %d operations for ranks that are lost", m.provider(), maxOps)))
		return true
	}
	if last < 0 || l.opsHeld == opsPerLink {
		return false
	}
	o := m.freeOps[last]
	m.freeOps = m.freeOps[:last]
	l.opsHeld++
	o.op, o.link = op, l
	o.proceed()
	return true
}

// prepare finds the endpoint, and the memory that the provider is given for a put
// or a get.
func (o *operation) prepare() (err error) {
	m, get, access := o.m, o.op.Kind == btl.OpGet, fabric.AccessWrite
	o.stage, o.ep, o.local = moving, m.ep, o.op.Local
	switch {
	case !get && o.op.Kind != btl.OpPut:
		return nil
	case len(o.local) == 0:
		o.stage = notifying
		return nil
	case len(o.local) <= len(o.scratch) && (get || m.needs(fabric.MRLocal)):
		if o.local = o.scratch[:len(o.local)]; !get {
			copy(o.local, o.op.Local)
		}
		return nil
	case get:
		access = fabric.AccessRead
		o.ep, err = m.readingEndpoint()
	}
	if err == nil && m.needs(fabric.MRLocal) {
		o.region, err = m.register(o.ep, o.local, access)
	}
	return err
}

// fills reports whether the provider may be writing to the program's memory.
func (o *operation) fills() bool {
	return o.posted && o.op.Kind == btl.OpGet && len(o.local) > len(o.scratch)
}

// proceed takes the next step, now or when there is room.
func (o *operation) proceed() {
	if l := o.link; len(l.ops) > 0 || !o.advance() {
		l.ops = append(l.ops, o)
		l.schedule()
	}
}

// advance posts the next step or ends the operation, unless there is no room.
func (o *operation) advance() bool {
	op, l := o.op, o.link
	if o.stage == preparing {
		if err := o.prepare(); err != nil {
			o.finish(o.m.slower(err))
			return true
		}
	}
	if o.stage == notifying && op.Kind == btl.OpPut && op.Notify && !o.told && !l.control(frameNotify, btl.Header{A: op.Data}, nil) {
		return false
	}
	if o.stage >= notifying {
		o.finish(nil)
		return true
	}
	if !l.hasSlot() {
		return false
	}
	remote := fabric.Remote{Addr: op.Remote.Address, Key: op.Remote.Key}
	var err error
	switch {
	case o.stage == confirming:
		err = o.m.ep.Read(o.scratch[:1], l.addr, remote.Add(len(op.Local)-1), o.id)
	case op.Kind == btl.OpPut || op.Kind == btl.OpGet:
		o.piece = int(min(uint64(len(op.Local)-o.done), o.m.info.Endpoint.MaxMsgSize, maxPiece))
		err = o.transfer(o.local[o.done:][:o.piece], remote.Add(o.done))
	default:
		err = o.atomic(remote)
	}
	if err != nil && !errors.Is(err, fabric.ErrAgain) {
		o.finish(o.m.slower(err))
		return true
	}
	o.posted = l.started(err)
	return o.posted
}

// transfer posts one read or write. The last write of a put carries its data, if
// that fits and the pieces before it are known to be in place.
func (o *operation) transfer(local []byte, remote fabric.Remote) error {
	m, op := o.m, o.op
	msg := fabric.RMAMsg{
		Bufs: [][]byte{local}, Peer: o.link.addr, Remote: []fabric.Span{{Remote: remote, Len: len(local)}}, ID: o.id,
	}
	flags := fabric.FlagCompletion
	if op.Kind == btl.OpGet {
		return o.ep.ReadMsg(&msg, flags)
	}
	if m.traits.delivers {
		flags |= fabric.FlagDeliveryComplete
	} else {
		flags |= fabric.FlagTransmitComplete
	}
	last, fits := o.done+len(local) == len(op.Local), m.dataBits > 0 && op.Data>>m.dataBits == 0
	if o.told = op.Notify && last && fits && (o.done == 0 || m.traits.delivers); o.told {
		msg.Data = op.Data
		if err := m.ep.WriteMsg(&msg, flags|fabric.FlagRemoteCQData); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
		// cxi has completion data for messages, but for writes only if the site enables it.
		o.told, m.dataBits = false, 0
	}
	return m.ep.WriteMsg(&msg, flags)
}

func (o *operation) words() (operand, compare, result []uint64) {
	words := (*[3]uint64)(unsafe.Pointer(&o.scratch[0]))
	return words[:1], words[1:2], words[2:]
}

func (o *operation) atomic(remote fabric.Remote) error {
	ep, op, peer := o.m.ep, o.op, o.link.addr
	operand, compare, result := o.words()
	operand[0], compare[0] = op.Data, op.Compare
	switch op.Kind {
	case btl.OpFetchAdd:
		return fabric.FetchAtomic(ep, fabric.AtomicSum, operand, result, peer, remote, o.id)
	case btl.OpSwap:
		return fabric.FetchAtomic(ep, fabric.AtomicWrite, operand, result, peer, remote, o.id)
	default:
		return fabric.CompareAtomic(ep, fabric.AtomicCSwap, operand, compare, result, peer, remote, o.id)
	}
}

func (o *operation) complete(c *fabric.Completion) {
	if c.ID != o.id {
		return // Its endpoint has been closed.
	}
	if o.link == nil {
		o.m.lostOps--
		o.recycle() // It was abandoned, and only now is its memory free.
		return
	}
	op := o.op
	o.posted = false
	o.link.ended()
	switch {
	case c.Err != nil:
		o.finish(c.Err)
		return
	case op.Kind == btl.OpGet && o.link.Left():
		o.finish(errLeft)
		return
	case op.Kind != btl.OpPut && op.Kind != btl.OpGet:
		_, _, result := o.words()
		op.Result, o.stage = result[0], finished
		o.m.atomics++
	case o.stage == confirming:
		o.stage = notifying
	case o.done+o.piece < len(op.Local):
		o.done += o.piece
	case op.Kind == btl.OpGet:
		if &o.local[0] != &op.Local[0] {
			copy(op.Local, o.local)
		}
		o.m.bytesRead += len(op.Local)
		o.stage = finished
	default:
		if o.m.bytesWritten += len(op.Local); o.told {
			o.m.writesWithData++
		}
		if o.stage = confirming; o.m.traits.delivers {
			o.stage = notifying
		}
	}
	o.proceed()
}

func (o *operation) finish(err error) {
	done := o.op.Done
	o.link.opsHeld--
	o.recycle()
	done.Complete(err)
}

// abandon lets go of an operation whose peer has been dropped. libfabric cannot
// take a transmit back, so one that is posted keeps its scratch until it ends.
func (o *operation) abandon() {
	if o.link, o.op = nil, nil; o.posted {
		o.m.lostOps++
	} else {
		o.recycle()
	}
}

func (o *operation) recycle() {
	m := o.m
	o.deregister()
	*o = operation{m: m, id: o.id, scratch: o.scratch}
	m.freeOps = append(m.freeOps, o)
}

func (o *operation) deregister() {
	if m := o.m; o.region != nil {
		// One that will not close at all goes with the device.
		m.spare = slices.DeleteFunc(append(m.spare, o.region), func(r *fabric.Region) bool { return !errors.Is(r.Close(), fabric.ErrBusy) })
		o.region = nil
	}
}
