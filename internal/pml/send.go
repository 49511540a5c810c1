package pml

import (
	"context"

	"github.com/gomca/gomca/internal/datatype"
	"github.com/gomca/gomca/mca/btl"
)

// Op describes a send or a receive.
type Op struct {
	Data []byte
	Type *datatype.Type
	// Rank is the destination or the source.
	Rank, Tag int
	// Signature must be equal on both sides, or the receive takes nothing and
	// fails with a *SignatureError.
	Signature uint64
	// Synchronous makes a send complete only once it has been matched.
	Synchronous bool
	// Urgent keeps the transport from holding an Isend back to gather it with others.
	Urgent bool
	// Target, if not nil, takes the place of a receive's Data. A send only calls its
	// Filled, if it succeeds.
	//
	// A receive's may be a [btl.Scatterer] too. That of a synchronous send to a rank that
	// [Comm.Streams] may be a [btl.Gatherer], and Data is then scratch of the right length.
	Target Target
}

// Target is a destination that is not one slice known in advance. Its methods
// are called with the endpoint locked.
type Target interface {
	// Room returns where to put a message of n bytes. It may be shorter.
	Room(n int) []byte
	// Filled is called with the part of that room which the message took.
	Filled(data []byte)
}

// Streams is [btl.Peer.Streams] for n bytes to what may be a member, unless they are to go eagerly.
func (c *Comm) Streams(rank, n int) bool {
	return uint(rank) < uint(len(c.members)) && c.members[rank].Streams() && n > c.members[rank].Limits().Eager
}

// Send returns once the data may be reused. If ctx ends while the message is
// unmatched, it is never delivered.
func (c *Comm) Send(ctx context.Context, op *Op) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ep := c.e.ep
	ep.Lock()
	var err error
	if !c.sendNow(op, false) {
		_, err = c.e.block(ctx, c.startSend(op))
	}
	ep.Unlock()
	return err
}

// Isend starts a send. It never blocks.
func (c *Comm) Isend(op *Op) Request {
	ep := c.e.ep
	ep.Lock()
	handle := Request{r: c.e.blank}
	if !c.sendNow(op, !op.Urgent) {
		handle = c.startSend(op).handle()
	}
	ep.Unlock()
	return handle
}

// sendNow is the fast path, which gives up if anything at all is unusual.
func (c *Comm) sendNow(op *Op, more bool) bool {
	if uint(op.Rank) >= uint(len(c.members)) || uint(op.Tag) > MaxTag || op.Synchronous || c.err != nil {
		return false
	}
	m, n := &c.members[op.Rank], len(op.Data)
	h := m.envelope(kindEager, op)
	if !m.knowsType(op.Type) || m.Borrows(h, n) || !m.Reserve(n) {
		return false
	}
	if !m.Try(h, op.Data, more) {
		m.Unreserve(n)
		return false
	}
	if m.count(n); op.Target != nil {
		op.Target.Filled(op.Data)
	}
	return true
}

func (m *member) envelope(kind btl.Kind, op *Op) btl.Header {
	return btl.Header{A: m.from | uint64(kind), B: uint64(op.Type.ID)<<32 | uint64(op.Tag), C: op.Signature}
}

func (p *peer) count(n int) {
	p.sent.Messages++
	p.sent.Bytes += int64(n)
}

func (c *Comm) startSend(op *Op) *request {
	r := c.e.newRequest(sending)
	r.describe(c, op)
	r.target = op.Target
	if err := c.check(op, false); err != nil || op.Rank == Null {
		r.finish(err)
		return r
	}
	m := &c.members[op.Rank]
	if m.Err() != nil {
		r.finish(c.lost(op.Rank))
		return r
	}
	m.teach(op.Type)
	m.count(len(op.Data))
	if !op.Synchronous && m.Reserve(len(op.Data)) {
		r.frame.Header, r.frame.Body, r.frame.Done = m.envelope(kindEager, op), op.Data, r
		m.Post(&r.frame)
		return r
	}
	r.state, r.frame.Header = offering, m.envelope(kindOffer, op)
	if g, ok := op.Target.(btl.Gatherer); ok {
		r.ticket = m.OfferGathered(r.frame.Header, op.Data, g, r)
	} else if op.Synchronous {
		r.ticket = m.Enclose(r.frame.Header, op.Data, r)
	} else {
		r.ticket = m.Offer(r.frame.Header, op.Data, r)
	}
	return r
}

// recall asks the receiver to refuse the request's offer.
func (r *request) recall() {
	r.comm.members[r.rank].SendTicket(btl.Header{A: uint64(kindRecall)}, r.ticket)
}

func (e *Engine) onRecall(from *btl.Peer, _ btl.Header, body []byte) {
	if ticket, ok := from.DecodeTicket(body); ok {
		if m := e.waiting.findOffer(offer{from, ticket}); m != nil {
			e.waiting.reject(m)
		}
	}
}

func (p *peer) knowsType(t *datatype.Type) bool {
	return uint(t.Index) < uint(len(p.knows)) && p.knows[t.Index]
}

// teach tells the peer a type's name and size, for its probes and errors.
func (p *peer) teach(t *datatype.Type) {
	if p.knowsType(t) {
		return
	}
	p.knows = append(p.knows, make([]bool, max(0, t.Index+1-len(p.knows)))...)
	p.knows[t.Index] = true
	name := t.Name[:min(len(t.Name), btl.MinBody)]
	p.Send(btl.Header{A: uint64(kindType), B: uint64(t.ID), C: uint64(t.Size)}, []byte(name))
}

func (e *Engine) onType(_ *btl.Peer, h btl.Header, body []byte) {
	e.types[uint32(h.B)] = datatype.Type{Size: int(h.C), Name: string(body)}
}
