package fabric

import (
	"slices"

	"github.com/gomca/gomca/internal/dl"
)

// A posting is an operation on its way to the provider. All families go through
// it: begin takes the fabric's lock, the other methods check and pin one argument
// each, and post makes the call and unlocks. After an error the steps between do
// nothing, and post returns it.
type posting struct {
	ep    *Endpoint
	op    *op
	fn    dl.Func
	slot  *slot
	err   error
	flags Flags
	kind  kind
	size  int    // of the buffers so far
	keep  []byte // holds an injected buffer on the heap for the call

	context uintptr // for the provider; zero if it will report nothing
}

// A kind is how an operation uses its endpoint.
type kind uint8

const (
	transmit kind = iota
	receive
	inject // a transmit that copies its buffer and is never reported
)

func (e *Endpoint) transmit(op *op, dest Addr, id uint64) *posting {
	return e.begin(op, transmit, dest, nil, id)
}

func (e *Endpoint) receive(op *op, src Addr, id uint64) *posting {
	return e.begin(op, receive, src, nil, id)
}

func (e *Endpoint) inject(op *op, dest Addr) *posting { return e.begin(op, inject, dest, nil, 0) }

// withFlags begins an operation that brings its own flags.
func (e *Endpoint) withFlags(op *op, k kind, peer Addr, flags Flags, id uint64) *posting {
	return e.begin(op, k, peer, &flags, id)
}

func (e *Endpoint) begin(op *op, k kind, peer Addr, own *Flags, id uint64) *posting {
	f := e.fab
	f.mu.Lock()
	path, p := e.path, &f.posting
	side, flags := &path.tx, e.txFlags
	if k == receive {
		side, flags = &path.rx, e.rxFlags
	}
	if own != nil {
		flags = *own
	} else if k == inject {
		flags = flags&FlagMulticast | FlagInject
	}
	p.ep, p.op, p.kind, p.flags, p.size, p.context, p.fn = e, op, k, flags, 0, 0, e.function(op)
	var s *slot
	switch {
	case p.fn == 0:
		p.err = e.missing(op)
	case path.info.Caps&op.needs == 0:
		p.refuse(errNoSys, "the endpoint was opened without the capability")
	case !side.usable:
		p.refuse(errNoSys, "this endpoint or context does not work in that direction")
	case !path.enabled:
		p.refuse(ErrBadState, "the endpoint is not enabled")
	case flags&flagTrigger != 0:
		p.refuse(errNoSys, "triggered operations")
	case (k != receive || peer != AddrAny) && !e.knows(peer, k, flags):
		p.refuse(ErrInvalid, "address %d is not one of the endpoint's peers", peer)
	case k == inject:
	case k == receive && flags&(FlagClaim|FlagPeek) == FlagClaim:
		if s = path.claimed[id]; s == nil {
			p.refuse(ErrInvalid, "no message has been claimed under id %d", id)
		}
	default:
		if s = f.slots.take(); s == nil {
			p.err = ErrAgain
		}
	}
	if s != nil {
		p.slot, s.op, s.id, s.flags = s, op, id, flags
		if side.reports && (!side.selective || flags&FlagCompletion != 0) {
			p.context = s.context
		} else if k == receive && flags&FlagClaim != 0 {
			p.refuse(ErrInvalid, "a claim must write a completion")
		}
	}
	return p
}

func (e *Endpoint) knows(peer Addr, k kind, flags Flags) bool {
	switch {
	case flags&FlagMulticast != 0 && k != receive:
		return slices.Contains(e.groups, peer)
	case e.av == nil, k == receive && (peer == AddrAny || e.info.Caps&CapDirectedRecv == 0):
		return true // the provider ignores it
	}
	return e.av.has(peer)
}

func (p *posting) refuse(cause Errno, format string, args ...any) {
	if p.err == nil {
		p.err = p.ep.fail(p.op, cause, format, args...)
	}
}

// buffer keeps buf in place for as long as the provider may touch it, and returns
// its address and descriptor.
func (p *posting) buffer(buf []byte, access Access) (addr, desc uintptr) {
	if p.err != nil || len(buf) == 0 {
		return 0, 0
	}
	p.size += len(buf)
	e, s := p.ep, p.slot
	copied := p.flags&FlagInject != 0 && access&(AccessSend|AccessWrite) != 0
	switch {
	case p.kind == inject:
		p.keep = buf
	case e.mrLocal, p.context == 0 && !copied:
		// With no completion to end a pin, only a region can hold the buffer.
		r := e.domain.find(buf, access, e.root)
		if r == nil {
			p.refuse(ErrInvalid, "the buffer is in no region with that access, which MRLocal and operations without a completion need")
			return 0, 0
		}
		r.users++
		s.regions, desc = append(s.regions, r), r.desc
	default:
		s.pins = append(s.pins, &buf[0])
	}
	return baseOf(buf), desc
}

// only is buffer for an operation that has no other.
func (p *posting) only(buf []byte, access Access) (addr, size, desc uintptr) {
	addr, desc = p.buffer(buf, access)
	if p.err == nil && access == AccessRecv {
		p.slot.buf = buf
	}
	return addr, uintptr(len(buf)), desc
}

// vectors returns the operation's C arrays, or nil after an error.
func (p *posting) vectors() *vectors {
	if p.err != nil {
		return nil
	}
	if p.slot.vectors == nil {
		p.slot.vectors = dl.At[vectors](dl.Alloc(uintptr(sizeOf[vectors]() + growth)))
	}
	return p.slot.vectors
}

// vector is buffer for a vector, which it writes to the operation's array number
// which. Lengths count elements.
func vector[T Number](p *posting, which int, bufs [][]T, access Access) (iov, desc, count uintptr) {
	limit := p.ep.info.Tx.IOVLimit
	if p.kind == receive {
		limit = p.ep.info.Rx.IOVLimit
	}
	if limit = min(max(limit, 1), MaxVector); len(bufs) > limit {
		p.refuse(ErrInvalid, "%d buffers, where %d are allowed", len(bufs), limit)
	}
	v := p.vectors()
	if v == nil {
		return 0, 0, 0
	}
	local := &v.local[which]
	local.iov[0], local.desc[0] = cIovec{}, 0 // providers look at the first even of none
	for i, buf := range bufs {
		local.iov[i].base, local.desc[i] = p.buffer(Bytes(buf), access)
		local.iov[i].len = len(buf)
	}
	if len(bufs) == 1 && access == AccessRecv {
		p.slot.buf = Bytes(bufs[0])
	}
	return addressOf(&local.iov), addressOf(&local.desc), uintptr(len(bufs))
}

// spans writes the remote array, which must cover as many elements as are local.
func (p *posting) spans(spans []Span, elements int) (iov uintptr) {
	if limit := min(max(p.ep.info.Tx.RMAIOVLimit, 1), MaxVector); len(spans) == 0 || len(spans) > limit {
		p.refuse(ErrInvalid, "%d remote spans, where 1 to %d are allowed", len(spans), limit)
	}
	v := p.vectors()
	if v == nil {
		return 0
	}
	left := elements
	for i, s := range spans {
		if s.Len < 0 || s.Len > left {
			left = -1
			break
		}
		v.remote[i] = cRMAIovec{addr: s.Addr, len: s.Len, key: s.Key}
		left -= s.Len
	}
	if left != 0 {
		p.refuse(ErrInvalid, "the remote spans do not add up to the local length of %d", elements)
	}
	return addressOf(&v.remote)
}

// data checks remote completion data.
func (p *posting) data(data uint64) uintptr {
	if p.err == nil {
		p.err = p.ep.checkData(p.op, data)
	}
	return uintptr(data)
}

func (e *Endpoint) checkData(op *op, data uint64) error {
	switch size := e.info.Domain.CQDataSize; {
	case size == 0:
		return e.fail(op, errNoSys, "remote completion data")
	case size < 8 && data>>(8*size) != 0:
		return e.fail(op, ErrInvalid, "completion data %#x does not fit %d bytes", data, size)
	}
	return nil
}

// optionalData is data for the forms in which a flag says whether there is any.
func (p *posting) optionalData(data uint64) uint64 {
	if p.flags&FlagRemoteCQData != 0 && p.kind == transmit {
		p.data(data)
	}
	return data
}

// post calls the provider with args, of which the first is the endpoint's fid, and ends the
// posting.
func (p *posting) post(args ...uintptr) error {
	e, s := p.ep, p.slot
	if p.kind != receive {
		limit := int(e.info.Endpoint.MaxMsgSize)
		if p.flags&FlagInject != 0 {
			limit = e.info.Tx.InjectSize
		}
		if p.size > limit {
			p.refuse(ErrMsgSize, "%d bytes, where %d are allowed", p.size, limit)
		}
	}
	err := p.err
	if err == nil {
		if result := p.fn.Hot(e.fab.brief, args...); result != 0 {
			_, err = e.status(p.op, result)
		}
	}
	switch {
	case s == nil:
		p.keep = nil
	case err == nil && p.context != 0:
		if s.state == claimed {
			delete(e.claimed, s.id)
		}
		s.path, s.state = e.path, posted
	case s.state == claimed:
		s.letGo()
	default:
		e.fab.slots.release(s)
	}
	p.slot, p.err = nil, nil
	e.unlock()
	return err
}
