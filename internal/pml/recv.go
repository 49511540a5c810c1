package pml

import (
	"context"
	"errors"

	"github.com/gomca/gomca/internal/datatype"
	"github.com/gomca/gomca/internal/memcopy"
	"github.com/gomca/gomca/mca/btl"
)

// Recv returns once a message is in place. If ctx ends while the receive is
// unmatched, no message is lost.
func (c *Comm) Recv(ctx context.Context, op *Op) (Status, error) {
	if err := ctx.Err(); err != nil {
		return Status{}, err
	}
	e := c.e
	e.ep.Lock()
	// If nothing else could match first, it comes straight from the link, with no request.
	if k := keyOf(c.id, op.Rank, op.Tag); c.plain(op) && e.calm() && !e.waiting.holds(k) && !e.posted.wants(k) {
		m := &c.members[op.Rank]
		n := m.Expect(eagerHeader(k, op.Type, op.Signature), op.Data, true)
		if n < 0 {
			n = m.ExpectLater(eagerHeader(k, op.Type, op.Signature), op.Data, true)
		}
		if n >= 0 {
			m.Release(n)
			e.ep.Unlock()
			return Status{op.Rank, op.Tag, op.Type.Count(n)}, nil
		}
	} else if op.Target != nil {
		if status, ok := c.takePeeked(op); ok {
			e.ep.Unlock()
			return status, nil
		}
	}
	status, err := e.block(ctx, c.startRecv(op))
	e.ep.Unlock()
	return status, err
}

// takePeeked is that shortcut for a target, which must first be told the length.
func (c *Comm) takePeeked(op *Op) (status Status, ok bool) {
	h, n := c.peek(op.Rank, op.Tag)
	if n < 0 || op.Type.Err != nil || h != eagerHeader(envelopeKey(h), op.Type, op.Signature) {
		return status, false
	}
	m, room := &c.members[op.Rank], op.Target.Room(n)
	if m.Expect(h, room, true) < 0 {
		return status, false
	}
	m.Release(n)
	op.Target.Filled(room[:n])
	return Status{op.Rank, int(envelopeKey(h).tag), op.Type.Count(n)}, true
}

// calm reports whether messages may be taken straight from their links.
func (e *Engine) calm() bool { return e.ep.Calm() && !e.timed }

// plain reports whether a receive is valid, and names its source, tag and slice.
func (c *Comm) plain(op *Op) bool {
	return uint(op.Rank) < uint(len(c.members)) && uint(op.Tag) <= MaxTag && op.Target == nil && c.err == nil && op.Type.Err == nil
}

func eagerHeader(k key, t *datatype.Type, signature uint64) btl.Header {
	return btl.Header{A: k.place<<8 | uint64(kindEager), B: uint64(t.ID)<<32 | uint64(k.tag), C: signature}
}

// express is the same shortcut for posted receives. It fills them, oldest first,
// until the goal has finished or a message is not the one expected.
func (e *Engine) express(goal *request) {
	q := &e.posted
	for goal.state == posted && e.calm() && len(q.line) > 0 {
		r := q.line[q.head]
		if r.from == nil || q.keys > 0 && q.oldest(r.node.key) != nil {
			return
		}
		n := r.from.Expect(eagerHeader(r.node.key, r.typ, r.signature), r.data, q.head+1 == len(q.line))
		if n < 0 {
			if n = r.from.ExpectLater(eagerHeader(r.node.key, r.typ, r.signature), r.data, q.head+1 == len(q.line)); n < 0 {
				return
			}
		}
		q.advance()
		if r.data, r.state = r.data[:n], filled; r.pins > 0 || r.rare {
			r.status = r.filledStatus()
			r.signal()
		}
		r.from.Release(n)
	}
}

// arriving reports whether one of those shortcuts has let a message start into the
// buffer of a posted receive. If not, none will.
func (r *request) arriving() bool {
	return r.from != nil && r.e.posted.peek(r.node.key) == r && !r.from.Retract(eagerHeader(r.node.key, r.typ, r.signature))
}

// Irecv starts a receive.
func (c *Comm) Irecv(op *Op) Request {
	ep := c.e.ep
	ep.Lock()
	handle := c.startRecv(op).handle()
	ep.Unlock()
	return handle
}

// Sendrecv sends and receives at once. If ctx ends or either peer is lost, whichever
// half is unmatched is withdrawn. The source is Null if no message was taken.
func (c *Comm) Sendrecv(ctx context.Context, send, recv *Op) (Status, error) {
	status, unsent, unreceived := c.sendrecv(ctx, send, recv)
	if unreceived == nil {
		return status, unsent
	}
	if !errors.As(unreceived, new(*TruncatedError)) && !errors.As(unreceived, new(*TypeError)) {
		status = Status{Source: Null, Tag: Any}
	}
	return status, unreceived
}

func (c *Comm) sendrecv(ctx context.Context, send, recv *Op) (status Status, unsent, unreceived error) {
	if err := ctx.Err(); err != nil {
		return Status{}, err, err
	}
	c.e.ep.Lock()
	invalid := c.check(recv, true)
	if invalid == nil && c.sendNow(send, false) {
		c.e.ep.Unlock()
		status, unreceived = c.Recv(ctx, recv)
		return status, nil, unreceived
	}
	defer c.e.ep.Unlock()
	if invalid != nil {
		return Status{}, invalid, invalid
	}
	out := c.startSend(send)
	if out.err != nil {
		_, err := out.collect()
		return Status{}, err, err
	}
	in := c.startRecv(recv)
	in.rare, in.partner = true, out
	in.tellPartner()
	_, unsent = c.e.block(ctx, out)
	if in.partner = nil; unsent != nil {
		in.giveUp(unsent)
	}
	status, unreceived = c.e.block(ctx, in)
	return status, unsent, unreceived
}

// tellPartner withdraws the send of a Sendrecv whose receive has met a loss.
func (r *request) tellPartner() {
	if r.partner != nil && r.err != nil && errors.As(r.err, new(*btl.PeerError)) {
		r.partner.withdraw(r.err)
	}
}

func (c *Comm) startRecv(op *Op) *request {
	e := c.e
	r := e.newRequest(posted)
	r.describe(c, op)
	if c.plain(op) {
		r.from, r.node.key = c.members[op.Rank].Peer, keyOf(c.id, op.Rank, op.Tag)
	} else if r.from, r.target = nil, op.Target; !r.admit(op) {
		return r
	}
	if e.waiting.count > 0 {
		if m := e.waiting.find(r.node.key); m != nil {
			e.waiting.drop(m)
			if m.offered() {
				r.accept(m.from, m.header, m.ticket, nil)
			} else {
				r.fill(m.from, m.header, m.data)
			}
			return r
		}
	}
	if r.from != nil && r.from.Err() == nil || !r.orphaned() {
		e.posted.add(r)
	}
	return r
}

// admit checks a receive or a probe, and ends it if there is nothing to match.
func (r *request) admit(op *Op) bool {
	if err := r.comm.check(op, true); err != nil {
		r.finish(err)
		return false
	}
	if op.Rank == Null {
		r.status = Status{Source: Null, Tag: Any}
		r.finish(nil)
		return false
	}
	r.node.key = keyOf(r.comm.id, op.Rank, op.Tag)
	return true
}

// orphaned ends a receive or a probe that has a loss to report.
func (r *request) orphaned() bool {
	switch c := r.comm; {
	case r.rank != Any && c.members[r.rank].Err() != nil:
		r.finish(c.lost(r.rank))
	case r.rank == Any && c.members[c.rank].Err() != nil:
		r.finish(c.lost(c.rank))
	case r.rank == Any && len(c.deaths) > 0:
		r.finish(c.lost(c.deaths[0]))
		c.deaths = c.deaths[1:]
	default:
		return false
	}
	return true
}

func (e *Engine) onEager(from *btl.Peer, h btl.Header, body []byte) {
	if r := e.posted.take(envelopeKey(h)); r != nil {
		r.fill(from, h, body)
	} else {
		e.hold(e.waiting.add(from, h, body, btl.Ticket{}))
	}
}

// seatEager matches a message whose body is still on its way, if its receive is
// posted and will take all of it.
func (e *Engine) seatEager(from *btl.Peer, h btl.Header, n int) ([]byte, btl.Completion) {
	r := e.posted.peek(envelopeKey(h))
	if r == nil || r.target != nil || n > len(r.data) || h != eagerHeader(envelopeKey(h), r.typ, r.signature) {
		return nil, nil
	}
	e.posted.take(envelopeKey(h))
	r.state = receiving
	from.Release(n)
	return r.match(h, n), r
}

func (e *Engine) onOffer(from *btl.Peer, h btl.Header, body []byte) {
	ticket, enclosed, ok := from.DecodeEnclosed(body)
	if !ok {
		return
	}
	if r := e.posted.take(envelopeKey(h)); r != nil {
		r.accept(from, h, ticket, enclosed)
	} else {
		e.hold(e.waiting.add(from, h, nil, ticket))
	}
}

// hold deals with a message that has joined the unexpected queue.
func (e *Engine) hold(m *message) {
	if e.comms[m.key().comm()] == nil {
		e.waiting.reject(m)
	} else if e.probes.keys > 0 {
		e.answerProbes(m)
	}
}

// fill completes a receive with an eager message.
func (r *request) fill(from *btl.Peer, h btl.Header, data []byte) {
	if dst := r.match(h, len(data)); len(dst) > 0 && &dst[0] != &data[0] {
		memcopy.Copy(dst, data)
	}
	from.Release(len(data))
	r.Complete(nil)
}

func (r *request) accept(from *btl.Peer, h btl.Header, ticket btl.Ticket, enclosed []byte) {
	r.state = receiving
	dst := r.match(h, ticket.Len())
	if s, ok := r.target.(btl.Scatterer); ok && len(enclosed) == 0 {
		from.AcceptScattered(ticket, dst, s, r)
	} else {
		from.AcceptEnclosed(ticket, enclosed, dst, r)
	}
}

// match pairs a receive with a message of n bytes, and returns where they go.
// A message that is too long leaves its start, and one of another kind nothing.
func (r *request) match(h btl.Header, n int) []byte {
	k := envelopeKey(h)
	r.rank = k.source()
	r.status = Status{Source: r.rank, Tag: int(k.tag)}
	if h.C != r.signature || uint32(h.B>>32) != r.typ.ID {
		r.err, r.data = r.mismatch(h), nil
		return nil
	}
	if r.target != nil {
		r.data = r.target.Room(n)
	}
	if n > len(r.data) {
		r.err = &TruncatedError{Source: r.rank, Tag: r.status.Tag, Sent: n / r.typ.Size, Room: len(r.data) / r.typ.Size}
	} else {
		r.data = r.data[:n]
	}
	r.status.Count = len(r.data) / r.typ.Size
	return r.data
}

func (r *request) mismatch(h btl.Header) error {
	sent := r.e.types[uint32(h.B>>32)]
	if h.C|r.signature != 0 {
		return &SignatureError{Source: r.rank, Sent: h.C, Wanted: r.signature, Type: sent}
	}
	return &TypeError{Source: r.rank, Tag: r.status.Tag, Sent: sent.Name, Wanted: r.typ.Name}
}
