package btl

import (
	"encoding/binary"
	"errors"
	"time"

	"github.com/gomca/gomca/internal/memcopy"
)

// A transfer moves a message that is too long, or too early, to go in a frame.
// The sender makes an offer and passes the ticket in a frame of its own choice.
// When the receiver has a place for the bytes it accepts, and picks the way:
//
//	accept  receiver to sender: deliver this range, as data or by a direct copy
//	data    sender to receiver: a piece of the range
//	pushed  sender to receiver: so many bytes have been copied directly
//	pulled  receiver to sender: I have copied so many myself
//
// Each side is done when the bytes accounted for reach the total. A direct copy
// that fails goes on as data.
type transfer struct {
	links[transfer]
	id      uint64 // generation and index in transfers.all
	peer    *Peer  // nil while it is free
	buf     []byte
	done    Completion
	theirs  uint64 // the other side's id
	total   int    // bytes to move; -1 in an offer that has no answer yet
	left    int
	audited bool

	registration Registration  // of an offer that the peer may read
	way          way           // of an accepted transfer that is being timed
	began        time.Duration // zero if it is not
}

type transfers struct {
	all      []*transfer
	free     list[transfer, *transfer]
	tasks    list[task, *task]
	underWay int // answered, and not finished
}

var errProtocol = errors.New("it sent a frame that fits no transfer")

// TicketSize is the length of an encoded [Ticket].
const TicketSize = 32

// Ticket is what the receiver needs to accept an offer.
type Ticket struct {
	length     int
	id         uint64
	remote     Remote // for RDMA if registered, else the buffer's plain address
	registered bool
}

// Len returns the length of the message on offer.
func (t Ticket) Len() int { return t.length }

// Encode writes the ticket to a body of [TicketSize] bytes.
func (t Ticket) Encode(body []byte) {
	first := uint64(t.length) << 1
	if t.registered {
		first |= 1
	}
	putWords(body, first, t.id, t.remote.Address, t.remote.Key)
}

// DecodeTicket reads what Encode wrote. If the body is anything else, the peer
// that sent it fails.
func (p *Peer) DecodeTicket(body []byte) (Ticket, bool) {
	first, id, address, key, ok := p.words(body)
	return Ticket{int(first >> 1), id, Remote{address, key}, first&1 != 0}, ok
}

func putWords(body []byte, a, b, c, d uint64) {
	le := binary.LittleEndian
	le.PutUint64(body[24:], d)
	le.PutUint64(body[16:], c)
	le.PutUint64(body[8:], b)
	le.PutUint64(body, a)
}

func (p *Peer) words(body []byte) (a, b, c, d uint64, ok bool) {
	if len(body) != TicketSize {
		p.Fail(errProtocol)
		return 0, 0, 0, 0, false
	}
	le := binary.LittleEndian
	return le.Uint64(body), le.Uint64(body[8:]), le.Uint64(body[16:]), le.Uint64(body[24:]), true
}

// Offer holds buf ready for the peer, which must be alive. The caller sends the
// ticket. Done is called when the peer has accepted and got what it wanted, with
// [ErrRefused] if it refuses, or with its failure.
func (p *Peer) Offer(buf []byte, done Completion) Ticket {
	t := p.e.transfers.start(p, buf, done)
	ticket := Ticket{length: len(buf), id: t.id}
	switch {
	case len(buf) < directMin:
	case p.limits.Memory:
		ticket.remote, _ = p.Expose(buf)
	case p.rdma != nil && len(buf) > p.limits.Eager:
		// If the memory cannot be registered, it goes as data.
		if r, err := p.rdma.Register(buf); err == nil {
			t.registration, ticket.remote, ticket.registered = r, r.Remote(), true
		}
	}
	return ticket
}

// Refuse answers an offer without taking it.
func (p *Peer) Refuse(ticket Ticket) {
	p.Send(Header{A: uint64(kindRefuse), B: ticket.id}, nil)
}

// Accept fills dst, which may be shorter than the message or empty, from an
// offer of the peer's, and then calls done.
func (p *Peer) Accept(ticket Ticket, dst []byte, done Completion) {
	if p.err != nil {
		done.Complete(p.err)
		return
	}
	n := min(len(dst), ticket.length)
	t := p.e.transfers.start(p, dst[:n], done)
	t.theirs = ticket.id
	t.begin(n)
	switch {
	case n == 0:
		t.reportPulled(0)
	case p.rank == p.e.job.Rank:
		if offer := p.transfer(ticket.id); offer != nil {
			t.reportPulled(copy(dst, offer.buf))
		}
	case ticket.registered && p.rdma != nil:
		t.addTask(stepRead, 0, n, ticket.remote)
	case p.limits.Memory && n >= directMin:
		t.acceptNearby(ticket.remote)
	default:
		t.ask(stepStream, 0, n, 0)
	}
}

// acceptNearby divides the work with a sender on this host.
func (t *transfer) acceptNearby(source Remote) {
	p, n := t.peer, t.total
	target, exposed := p.Expose(t.buf)
	mapped := p.resolve(source.Address, n) != nil
	mine := (n / 2) &^ (cacheLine - 1)
	timed := false
	switch {
	case mapped && exposed:
	case mapped:
		mine = n
	case exposed:
		mine = 0
	case p.copier == nil:
		t.way = byRing
	default:
		t.way, timed = p.chooser.pick(n)
	}
	if t.way == byRing {
		var allowance uint64
		if n <= p.limits.Stretch && (!timed || p.chooser.class(n).best == byRing) {
			allowance = stretchAllowance
		}
		t.ask(stepStream, 0, n, allowance)
	} else {
		if mine < n {
			t.ask(stepPush, mine, n, target.Address)
		}
		if mine > 0 {
			t.addTask(stepPull, 0, mine, source)
		}
	}
	if timed {
		t.began = now()
	}
}

// stretchAllowance is how many messages go eagerly between two that are timed.
const stretchAllowance = 63

// ask has the sender deliver a range. The last word is the address to push to, or
// for a stream the sender's new allowance.
func (t *transfer) ask(how step, from, to int, last uint64) {
	body := t.peer.e.scratch[:]
	putWords(body, uint64(t.total), uint64(from), uint64(to), last)
	t.peer.Send(Header{A: uint64(kindAccept) | uint64(how)<<8, B: t.theirs, C: t.id}, body)
}

func (p *Peer) onAccept(h Header, body []byte) {
	total, from, to, last, ok := p.words(body)
	t, how := p.transfer(h.B), step(h.A>>8)
	if !ok || t == nil || !t.answered(total) || from >= to || to > total || how > stepPush {
		p.Fail(errProtocol)
		return
	}
	t.theirs = h.C
	if how == stepStream {
		p.allowance = max(p.allowance, int(last))
	}
	t.addTask(how, int(from), int(to), Remote{Address: last})
}

func (t *transfer) reportPulled(n int) {
	t.peer.Send(Header{A: uint64(kindPulled) | uint64(t.total)<<8, B: t.theirs, C: uint64(n)}, nil)
	t.moved(n)
}

func (p *Peer) onPulled(h Header, _ []byte) {
	if t := p.transfer(h.B); t != nil && t.answered(h.A>>8) {
		t.moved(int(h.C))
	}
}

func (p *Peer) onPushed(h Header, _ []byte) {
	if t := p.transfer(h.B); t != nil {
		t.moved(int(h.C))
	}
}

func (p *Peer) onRefuse(h Header, _ []byte) {
	if t := p.transfer(h.B); t != nil {
		t.finish(ErrRefused)
	}
}

func (p *Peer) onData(h Header, body []byte) {
	if dst := p.place(h, len(body)); dst != nil {
		if &dst[0] != &body[0] {
			memcopy.In(dst, body)
		}
		p.e.transfers.all[uint32(h.B)].moved(len(body))
	}
}

// place returns the part of a receive buffer that a data frame is for.
func (p *Peer) place(h Header, n int) []byte {
	t := p.transfer(h.B)
	if t == nil || h.Kind() != kindData || n <= 0 || n > len(t.buf) || h.C > uint64(len(t.buf)-n) {
		p.Fail(errProtocol)
		return nil
	}
	return t.buf[h.C:][:n]
}

// transfer returns the transfer that a frame from the peer names.
func (p *Peer) transfer(id uint64) *transfer {
	if all := p.e.transfers.all; int(uint32(id)) < len(all) {
		if t := all[uint32(id)]; t.id == id && t.peer == p {
			return t
		}
	}
	p.Fail(errProtocol)
	return nil
}

func (ts *transfers) start(p *Peer, buf []byte, done Completion) *transfer {
	t := ts.free.take()
	if t.id == 0 {
		t.id = uint64(len(ts.all))
		ts.all = append(ts.all, t)
	}
	t.id += 1 << 32
	t.peer, t.buf, t.done, t.total = p, buf, done, -1
	return t
}

func (t *transfer) begin(total int) {
	t.total, t.left = total, total
	t.peer.e.transfers.underWay++
}

// answered notes how much of an offer the receiver wants.
func (t *transfer) answered(total uint64) bool {
	if t.total < 0 && total <= uint64(len(t.buf)) {
		t.begin(int(total))
	}
	if uint64(t.total) != total {
		t.peer.Fail(errProtocol)
		return false
	}
	return true
}

func (t *transfer) moved(n int) {
	if t.left -= n; t.left != 0 {
		return
	}
	if t.began != 0 {
		t.peer.chooser.note(t.way, t.total, t.began)
	}
	t.finish(nil)
}

func (t *transfer) finish(err error) {
	ts, done := &t.peer.e.transfers, t.done
	if t.total >= 0 {
		ts.underWay--
	}
	if t.registration != nil {
		err = errors.Join(err, t.registration.Close())
	}
	*t = transfer{id: t.id}
	ts.free.push(t)
	done.Complete(err)
}

func (ts *transfers) fail(p *Peer, err error) {
	for _, t := range ts.all {
		if t.peer == p {
			t.finish(err)
		}
	}
}

func (ts *transfers) audit() {
	for _, t := range ts.all {
		if t.peer != nil {
			if t.audited {
				t.peer.Watch()
			}
			t.audited = true
		}
	}
}
