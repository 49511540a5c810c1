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
//	lead    sender to receiver: the first pieces, on the chance that it is ready
//	accept  receiver to sender: deliver this range, as data or by a direct copy
//	data    sender to receiver: a piece of the range
//	pushed  sender to receiver: so many bytes have been copied directly, in so much time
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
	led     int // bytes sent as the lead
	bare    int // how many bytes at the end of buf may have no pages yet
	audited bool

	gatherer     Gatherer     // has the bytes in place of buf at the sender, if not nil
	gathered     [2]int       // the range of them that is at the start of buf
	scatterer    Scatterer    // takes them in place of buf at the receiver, if not nil
	registration Registration // of an offer that the peer may read
	bet          bet          // of an accepted transfer
}

type transfers struct {
	all      []*transfer
	free     list[transfer, *transfer]
	tasks    list[task, *task]
	underWay int // answered, and not finished
	idle     idleness
}

var errProtocol = errors.New("it sent a frame that fits no transfer")

// fourWords is the length of a ticket, and of an accept's body.
const fourWords = 32

// Ticket is what the receiver needs to accept an offer.
type Ticket struct {
	length     int
	id         uint64
	remote     Remote // for RDMA if registered, else the buffer's plain address, or zero if it has none
	registered bool
}

// Len returns the length of the message on offer.
func (t Ticket) Len() int { return t.length }

// DecodeTicket reads the body of a frame from Offer or SendTicket. If it is
// anything else, the peer fails.
func (p *Peer) DecodeTicket(body []byte) (Ticket, bool) {
	first, id, address, key, ok := p.words(body)
	p.latest = id
	return Ticket{int(first >> 1), id, Remote{address, key}, first&1 != 0}, ok
}

// scratchWords returns a body that lasts until the next call.
func (p *Peer) scratchWords(a, b, c, d uint64) []byte {
	le, body := binary.LittleEndian, p.e.scratch[:]
	le.PutUint64(body[24:], d)
	le.PutUint64(body[16:], c)
	le.PutUint64(body[8:], b)
	le.PutUint64(body, a)
	return body
}

func (p *Peer) words(body []byte) (a, b, c, d uint64, ok bool) {
	if len(body) != fourWords {
		p.Fail(errProtocol)
		return 0, 0, 0, 0, false
	}
	le := binary.LittleEndian
	return le.Uint64(body), le.Uint64(body[8:]), le.Uint64(body[16:]), le.Uint64(body[24:]), true
}

// Offer holds buf ready for the peer, and sends a frame with the given header and
// the ticket as its body. Done is called when the peer has accepted and got what
// it wanted, with [ErrRefused] if it refuses, or with its failure.
func (p *Peer) Offer(h Header, buf []byte, done Completion) Ticket { return p.offer(h, buf, nil, done) }

func (p *Peer) offer(h Header, buf []byte, g Gatherer, done Completion) Ticket {
	if p.err != nil {
		done.Complete(p.err)
		return Ticket{}
	}
	ticket := p.hold(buf, g, done)
	p.SendTicket(h, ticket)
	// Memory that the peer has mapped comes with a key, and is copied directly.
	if (p.leads || g != nil) && len(buf) >= directMin && (ticket.remote.Key == 0 || p.isOnePiece(len(buf))) && p.frames.head == nil {
		t := p.transfer(ticket.id)
		t.led = t.putPieces(Header{A: uint64(kindLead), B: ticket.id}, 0, len(buf))
	}
	return ticket
}

// hold starts the sending side of a transfer.
func (p *Peer) hold(buf []byte, g Gatherer, done Completion) Ticket {
	t := p.e.transfers.start(p, buf, done)
	ticket := Ticket{length: len(buf), id: t.id}
	switch t.gatherer = g; {
	case len(buf) < directMin || g != nil:
	case p.limits.Memory:
		ticket.remote, _ = p.Expose(buf)
		p.NoteUse(buf)
	case p.rdma != nil && len(buf) > p.limits.Eager:
		// If the memory cannot be registered, it goes as data.
		if r, err := p.rdma.Register(buf); err == nil {
			t.registration, ticket.remote, ticket.registered = r, r.Remote(), true
		}
	}
	return ticket
}

// SendTicket sends a frame whose body is a ticket, for [Peer.DecodeTicket].
func (p *Peer) SendTicket(h Header, t Ticket) { p.Send(h, p.encode(t)) }

func (p *Peer) encode(t Ticket) []byte {
	first := uint64(t.length) << 1
	if t.registered {
		first |= 1
	}
	return p.scratchWords(first, t.id, t.remote.Address, t.remote.Key)
}

// Refuse answers an offer without taking it.
func (p *Peer) Refuse(ticket Ticket) {
	p.Send(Header{A: uint64(kindRefuse), B: ticket.id}, nil)
}

// Accept fills dst, which may be shorter than the message or empty, from an
// offer of the peer's, and then calls done.
func (p *Peer) Accept(ticket Ticket, dst []byte, done Completion) { p.accept(ticket, dst, nil, done) }

func (p *Peer) accept(ticket Ticket, dst []byte, s Scatterer, done Completion) {
	if p.err != nil {
		done.Complete(p.err)
		return
	}
	n := min(len(dst), ticket.length)
	t := p.e.transfers.start(p, dst[:n], done)
	t.theirs, t.scatterer = ticket.id, s
	t.begin(n)
	if s == nil && memcopy.Fresh(t.buf) {
		t.bare = n
	}
	switch {
	case n == 0:
		t.reportPulled(0)
	case p.rank == p.e.job.Rank:
		if offer := p.transfer(ticket.id); offer != nil {
			t.reportPulled(copy(dst, offer.buf))
		}
	case ticket.registered && p.rdma != nil:
		t.addTask(stepRead, 0, n, ticket.remote)
	case p.limits.Memory && (s != nil || ticket.remote.Address == 0) && n >= directMin:
		t.askForPieces(ticket, 0)
	case p.limits.Memory && n >= directMin:
		t.acceptNearby(ticket)
	default:
		t.ask(stepStream, 0, 0, n, 0)
	}
}

// acceptNearby divides the work with a sender on this host.
func (t *transfer) acceptNearby(ticket Ticket) {
	p, n := t.peer, t.total
	target, exposed := p.Expose(t.buf)
	p.NoteUse(t.buf)
	var share share
	var hints hint
	switch mapped := p.resolve(ticket.remote.Address, n) != nil; {
	case (mapped || exposed) && p.isOnePiece(n) && p.chooser.mode != copySingle:
		share, hints = byRing, ringIsBest
	case p.e.Yields() && p.chooser.mode == copyMeasured && !mapped && n <= p.limits.Lap/2:
		share, hints = byRing, ringIsBest // The sender can write it all in one turn on a core.
	case p.e.Yields() && (mapped || p.copier != nil && p.chooser.mode != copyRing):
		share = byReceiver // The sender may not run for a long time.
	case mapped && exposed:
		share = t.bet.place(&p.chooser, bothShared, n)
	case mapped:
		share = t.bet.place(&p.chooser, sourceShared, n)
	case exposed:
		share = bySender
	case p.copier == nil:
		share, hints = byRing, ringIsBest
	default:
		if share = t.bet.place(&p.chooser, noneShared, n); share == byRing && t.bet.favourite() {
			hints = ringIsBest
		}
	}

	mine := 0
	switch share {
	case byRing:
		t.askForPieces(ticket, hints)
		return
	case byHalves:
		mine = (n / 2) &^ (cacheLine - 1)
	case byReceiver:
		mine = n
	}
	if mine < n {
		t.ask(stepPush, 0, mine, n, target.Address)
	}
	if mine > 0 {
		t.addTask(stepPull, 0, mine, ticket.remote)
	}
}

// isOnePiece reports whether n bytes gain more by going with no offer, as they may while the
// ring is best, than by lying in memory that both ranks map.
func (p *Peer) isOnePiece(n int) bool { return n <= min(p.limits.Fragment, memoryPiece) }

func (t *transfer) askForPieces(ticket Ticket, hints hint) {
	if p := t.peer; p.latest == ticket.id && t.total == ticket.length {
		p.following, hints = t, hints|takesLead
	}
	t.ask(stepStream, hints, 0, t.total, 0)
}

// hint is a set of remarks in an accept.
type hint uint8

const (
	// ringIsBest invites leads and, for short messages, stretchAllowance eager ones.
	ringIsBest hint = 1 << iota
	// takesLead says that the receiver was ready in time to take the whole lead.
	takesLead
)

// stretchAllowance is how many messages go eagerly between two that are timed.
const stretchAllowance = 63

// ask has the sender deliver a range. The address is that of the buffer to push to.
func (t *transfer) ask(how step, hints hint, from, to int, address uint64) {
	h := Header{A: uint64(kindAccept) | uint64(how)<<8 | uint64(hints)<<16, B: t.theirs, C: t.id}
	t.peer.Send(h, t.peer.scratchWords(uint64(t.total), uint64(from), uint64(to), address))
}

func (p *Peer) onAccept(h Header, body []byte) {
	total, from, to, address, ok := p.words(body)
	t, how, hints := p.transfer(h.B), step(h.A>>8), hint(h.A>>16)
	if !ok || t == nil || !t.answered(total) || from >= to || to > total || how > stepPush {
		p.Fail(errProtocol)
		return
	}
	t.theirs = h.C
	if p.leads = hints&ringIsBest != 0; p.leads && t.total <= p.limits.Stretch {
		p.allowance = stretchAllowance
	}
	led := 0
	if hints&takesLead != 0 {
		led = t.led
	}
	if start := int(from) + led; start < int(to) {
		t.addTask(how, start, int(to), Remote{Address: address})
	}
	t.moved(led)
}

// onLead takes a piece of the lead if its offer has been accepted. Otherwise it
// is too late for the rest as well, and all will be sent again.
func (p *Peer) onLead(h Header, body []byte) {
	if t := p.following; t != nil && t.theirs == h.B {
		p.onData(Header{A: uint64(kindData), B: t.id, C: h.C}, body)
	} else {
		p.latest = 0
	}
}

func (t *transfer) reportPulled(n int) {
	t.peer.sendPulled(t.theirs, n, t.total)
	t.moved(n)
}

func (p *Peer) sendPulled(id uint64, n, total int) {
	p.Send(Header{A: uint64(kindPulled) | uint64(total)<<8, B: id, C: uint64(n)}, nil)
}

func (p *Peer) onPulled(h Header, _ []byte) {
	if t := p.transfer(h.B); t != nil && t.answered(h.A>>8) {
		t.moved(int(h.C))
	}
}

func (p *Peer) onPushed(h Header, _ []byte) {
	if t := p.transfer(h.B); t != nil {
		t.bet.pushing = time.Duration(h.A >> 8)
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
		t := p.e.transfers.all[uint32(h.B)]
		if t.scatterer != nil {
			t.scatterer.Scatter(body, int(h.C))
		} else if &dst[0] != &body[0] {
			memcopy.Copy(dst, body)
		}
		t.moved(len(body))
	}
}

// place returns the part of a receive buffer that a data frame is for.
func (p *Peer) place(h Header, n int) []byte {
	t := p.transfer(h.B)
	if t == nil || h.Kind() != kindData || n <= 0 || n > len(t.buf) || h.C > uint64(len(t.buf)-n) {
		p.Fail(errProtocol)
		return nil
	}
	t.populate(int(h.C), n)
	return t.buf[h.C:][:n]
}

// populate prepares a fresh receive buffer for n bytes at an offset, a step ahead.
func (t *transfer) populate(at, n int) {
	if t.bare > len(t.buf)-at-n {
		end := min(at+max(n, populateStep), len(t.buf))
		memcopy.Populate(t.buf[at:end])
		t.bare = len(t.buf) - end
	}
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
	t.peer.e.transfers.idle.begin(total)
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
	t.bet.settle(&t.peer.chooser, t.total, t.peer.e.transfers.idle.total)
	t.finish(nil)
}

func (t *transfer) finish(err error) {
	ts, done := &t.peer.e.transfers, t.done
	if t.total >= 0 {
		ts.underWay--
		ts.idle.end(t.total)
	}
	if t.registration != nil {
		err = errors.Join(err, t.registration.Close())
	}
	if t.peer.following == t {
		t.peer.following = nil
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
