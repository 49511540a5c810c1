package btl

import (
	"encoding/binary"
	"slices"
	"sync/atomic"

	"github.com/gomca/gomca/internal/datatype"
)

// An emulated access is two frames, which the peer's progress deals with while its
// program computes:
//
//	access  A: operation, flags and region; B: offset; C: the access's id.
//	        The body is Data, then Compare or the length, then the payload.
//	answer  A: flags; B: the access's id; C: Result. The body is the payload.
//
// A payload that is too long for a frame is replaced by the ticket of a transfer.
const (
	operationShift = 8
	operationMask  = 0xf
	flagNotify     = 1 << 12
	flagTicket     = 1 << 13
	flagRefused    = 1 << 14
	regionShift    = 16

	argumentsSize = 2 * wordSize
)

// MaxOperand returns the longest operand of an [OpApply], which is at least half
// of [MinBody].
func (p *Peer) MaxOperand() int { return p.limits.MaxBody - argumentsSize }

func (p *Peer) fitsFrame(n int) bool {
	return n <= min(p.MaxOperand(), max(p.limits.Eager, fourWords))
}

// emulate sends the access as a frame, with kind and local in the place of its own.
func (a *Access) emulate(kind OpKind, local []byte) {
	p := a.peer
	h := Header{A: uint64(kindAccess) | uint64(kind)<<operationShift | a.Region.ID<<regionShift, B: uint64(a.Offset), C: a.id}
	second, payload := uint64(len(local)), local
	a.parts = 1
	switch {
	case kind.atomic():
		second, payload = a.Compare, nil
	case kind == OpGet:
		payload = nil
	case kind == OpPut && !p.fitsFrame(len(local)):
		a.parts++
		h.A, payload = h.A|flagTicket, p.offerInScratch(local, (*emulatedAccess)(a))
	}
	if a.Notify {
		h.A |= flagNotify
	}
	o, le := &p.e.oneSided, binary.LittleEndian
	o.body = append(le.AppendUint64(le.AppendUint64(o.body[:0], a.Data), second), payload...)
	p.sendLong(h, o.body, h.A&(flagNotify|flagTicket) == 0)
}

func (p *Peer) offerInScratch(buf []byte, done Completion) []byte {
	return p.encode(p.hold(buf, nil, done))
}

// sendLong is Send for a body of any length, whose copy is not kept for reuse.
func (p *Peer) sendLong(h Header, body []byte, more bool) {
	if !p.Try(h, body, more) {
		p.Post(&Frame{Header: h, Body: slices.Clone(body), Done: unheeded{}})
	}
}

// unheeded is the completion of something whose failure the peer's loss reports.
type unheeded struct{}

func (unheeded) Complete(error) {}

// emulatedAccess is an access as its answer and its transfer complete it.
type emulatedAccess Access

func (m *emulatedAccess) Complete(err error) {
	a := (*Access)(m)
	if err != nil {
		a.err = err
	}
	if a.parts--; a.parts == 0 {
		a.finish(a.err)
	}
}

func (p *Peer) onAnswer(h Header, body []byte) {
	a := p.e.oneSided.accesses[h.B]
	if a == nil || a.peer != p || a.parts == 0 {
		p.Fail(errProtocol)
		return
	}
	done := (*emulatedAccess)(a)
	switch {
	case h.A&flagRefused != 0:
		done.Complete(ErrNoAccess)
	case a.Kind != OpGet:
		a.Result = h.C
		done.Complete(nil)
	case h.A&flagTicket == 0:
		copy(a.Local, body)
		done.Complete(nil)
	default:
		if ticket, ok := p.DecodeTicket(body); ok {
			p.Accept(ticket, a.Local, done)
		}
	}
}

// request is an access at its target.
type request struct {
	from         *Peer
	header       Header
	data, second uint64
}

func (p *Peer) onAccess(h Header, body []byte) {
	if len(body) < argumentsSize {
		p.Fail(errProtocol)
		return
	}
	q := request{p, h, binary.LittleEndian.Uint64(body), binary.LittleEndian.Uint64(body[wordSize:])}
	kind, payload := OpKind(h.A>>operationShift&operationMask), body[argumentsSize:]
	r, offset, n := p.e.oneSided.regions[h.A>>regionShift], int(h.B), kind.extent(int(q.second))
	valid := r != nil && inRange(offset, n, len(r.mem))
	switch {
	case h.A&flagTicket != 0:
		if ticket, ok := p.DecodeTicket(payload); ok && valid {
			later := q
			p.Accept(ticket, r.mem[offset:][:n], &later)
		} else if ok {
			p.Refuse(ticket)
			q.answer(flagRefused, 0, nil)
		}
	case !valid:
		q.answer(flagRefused, 0, nil)
	case kind == OpPut:
		copy(r.mem[offset:][:n], payload)
		q.Complete(nil)
	case kind == OpGet && p.fitsFrame(n):
		q.answer(0, 0, r.mem[offset:][:n])
	case kind == OpGet:
		q.answer(flagTicket, 0, p.offerInScratch(r.mem[offset:][:n], unheeded{}))
	case kind.atomic() && datatype.Address(r.mem[offset:])%wordSize == 0:
		q.answer(0, kind.Update(&datatype.Slice[uint64](r.mem[offset:])[0], q.data, q.second), nil)
	case kind == OpApply && r.config.Apply != nil && len(payload) == n && r.config.Apply(q.data, offset, payload):
		q.answer(0, 0, nil)
	default:
		q.answer(flagRefused, 0, nil)
	}
}

// Update has this processor do an atomic operation, and returns the value that it
// found.
func (k OpKind) Update(word *uint64, operand, compare uint64) uint64 {
	switch k {
	case OpFetchAdd:
		return atomic.AddUint64(word, operand) - operand
	case OpSwap:
		return atomic.SwapUint64(word, operand)
	}
	for {
		if found := atomic.LoadUint64(word); found != compare || atomic.CompareAndSwapUint64(word, found, operand) {
			return found
		}
	}
}

// Complete follows the last byte of a put.
func (q *request) Complete(err error) {
	if err != nil {
		return
	}
	q.answer(0, 0, nil)
	if q.header.A&flagNotify != 0 {
		q.from.e.oneSided.notify(q.header.A>>regionShift, q.data)
	}
}

func (q *request) answer(flags, result uint64, payload []byte) {
	q.from.sendLong(Header{A: uint64(kindAnswer) | flags, B: q.header.C, C: result}, payload, true)
}
