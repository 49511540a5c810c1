package ofi

import (
	"slices"

	"github.com/gomca/gomca/fabric"
	"github.com/gomca/gomca/mca/btl"
)

const (
	// longestLoan is what the sockets at both ends hold without the peer's help. A send
	// cannot be withdrawn once the provider has it, so it must never wait for the peer.
	longestLoan = 64 << 10
	// Each end remembers 1<<slotBits headers.
	slotBits = 5
)

// loans lets a long frame cross a lane with no copy at either end.
//
// Both ends remember the headers of long frames. One that has such a header again can go
// as a loan, which is a message of nothing but the body. Its tag names the header's slot,
// and its completion data is ack:32 cookie:32.
//
// A receiver that expects this very frame books its buffer under that tag. Any other loan
// lands in an inbox, which must be posted later than the booking.
type loans struct {
	id    uint64
	sent  btl.Completion // of the loan that is on its way out
	said  [1 << slotBits]memo
	heard [1 << slotBits]memo

	booking  booking
	unbooked uint64 // the id of that inbox
}

// A memo is the last long frame of a slot. At the receiver its length is that of the last
// loan, and so the guess for the next. It is zero after a wrong guess.
type memo struct {
	header btl.Header
	length int
}

type booking struct {
	id     uint64
	header btl.Header
	dst    []byte // nil if there is none
}

func slotOf(h btl.Header) uint64 {
	const golden = 0x9e3779b97f4a7c15
	return (h.A + h.B + h.C) * golden >> (64 - slotBits)
}

func loanTag(seq uint32, h btl.Header, n int) uint64 {
	return uint64(seq)<<32 | uint64(n)<<slotBits | slotOf(h)
}

// noteSaid notes a frame that has been put in a packet.
func (l *link) noteSaid(h btl.Header, n int) {
	if n >= btl.ShortestLoan && l.onLane {
		l.lane.said[slotOf(h)] = memo{h, n}
	}
}

// noteHeard notes one that is being delivered.
func (l *link) noteHeard(h btl.Header, n int) {
	if n >= btl.ShortestLoan && l.lane != nil {
		l.lane.heard[slotOf(h)].header = h
	}
}

// Borrows allows a loan only when no long frame is on its way, so the memos agree when it arrives.
func (l *link) Borrows(h btl.Header, n int) bool {
	if !l.onLane || l.unacked >= btl.ShortestLoan || len(l.waiting) > 0 || !l.hasSlot() {
		return false
	}
	said := &l.lane.said[slotOf(h)]
	return said.header == h && said.length > 0 && n <= longestLoan && l.lane.sent == nil
}

func (l *link) Borrow(h btl.Header, body []byte, done btl.Completion) bool {
	n := l.lane
	if !l.started(n.ep.TaggedSendData(body, uint64(l.expected)<<32|uint64(l.cookie), n.dest, n.theirs|loanTag(l.seq, h, len(body)), n.id)) {
		return false
	}
	n.sent = done
	l.sentAlone(len(body))
	m := l.m
	// As a rule the socket has taken it all, and the completion is there.
	if m.bytesLent += len(body); len(m.unread) == 0 && m.from == nil && m.read() && m.unread[0].ID == n.id {
		c := &m.unread[0]
		m.unread = m.unread[1:]
		n.returned(c)
	}
	l.burst = m.reads + 1
	return true
}

func (l *link) Holds() bool {
	return l.lane != nil && (l.lane.sent != nil || l.lane.booking.dst != nil)
}

// returned ends a loan that was sent. One that failed ends with the link.
func (n *lane) returned(c *fabric.Completion) {
	if done := n.sent; done != nil {
		n.sent = nil
		if n.link.ended(); c.Err != nil {
			n.link.fail(c.Err)
		} else {
			done.Complete(nil)
		}
	}
}

func (n *lane) headOf(c *fabric.Completion) head {
	return head{cookie: uint32(c.Data), rank: uint32(n.link.rank), seq: uint32(c.Tag >> 32), ack: uint32(c.Data >> 32)}
}

// asPacket completes a loan that has landed in an inbox, behind room for the rest.
func (n *lane) asPacket(c *fabric.Completion, inbox []byte) []byte {
	n.headOf(c).put(inbox)
	last := &n.heard[c.Tag%uint64(len(n.heard))]
	last.length = len(c.Buf)
	putFrame(inbox[headSize:], frameUser, last.header, last.length)
	return inbox[:overhead+padded(len(c.Buf))]
}

// book offers dst for the peer's next packet, should that be a loan with this header.
func (n *lane) book(h btl.Header, dst []byte) {
	b, last := &n.booking, &n.heard[slotOf(h)]
	switch {
	case b.dst != nil:
		return
	case last.header != h || last.length == 0 || last.length > len(dst):
		n.link.m.release()
		return
	case !slices.Contains(n.link.m.withheld, n) && n.ep.Cancel(n.unbooked) != nil:
		return
	}
	dst, b.id = dst[:last.length], renew(b.id)
	if n.ep.TaggedRecv(dst, fabric.AddrAny, n.mine|loanTag(n.link.expected, h, len(dst)), 0, b.id) == nil {
		b.header, b.dst = h, dst
	}
}

// release has the withheld inboxes posted.
func (m *module) release() {
	for _, n := range m.withheld {
		m.spent = append(m.spent, int(n.unbooked&indexMask))
	}
	m.withheld = m.withheld[:0]
}

// miss ends a booking whose packet has landed elsewhere.
func (n *lane) miss() {
	n.cancel()
	n.booking.dst, n.heard[slotOf(n.booking.header)].length = nil, 0
}

func (n *lane) cancel() {
	if err := n.ep.Cancel(n.booking.id); err != nil {
		n.link.fail(err)
	}
}

// holds reports whether a completion ends the booking, and not one that was given up.
func (n *lane) holds(c *fabric.Completion) bool { return c.ID == n.booking.id && n.booking.dst != nil }

// arrive ends the booking. It returns the body, which is the next to be delivered, or
// nil if the link has failed.
func (n *lane) arrive(c *fabric.Completion) []byte {
	l, h, body := n.link, n.headOf(c), n.booking.dst
	switch n.booking.dst = nil; {
	case c.Err != nil:
		l.fail(c.Err)
	case h.cookie != l.m.cookie || c.Len != len(body):
		l.fail(errDamaged)
	default:
		l.hear(h)
		l.expected++
		l.m.from = l
		l.m.pass(nil)
		l.m.bytesBooked += len(body)
		return body
	}
	return nil
}

// Retract reads the queue to its end, since only a completion tells whether a
// cancellation has come in time.
func (l *link) Retract(h btl.Header) bool {
	m, n := l.m, l.lane
	if n == nil || n.booking.dst == nil || n.booking.header != h {
		return true
	}
	n.cancel()
	for seen := 0; ; {
		if i := slices.IndexFunc(m.unread[seen:], func(c fabric.Completion) bool { return n.holds(&c) }); i >= 0 {
			if m.unread[seen+i].Err == nil {
				return false
			}
			n.booking.dst = nil
			return true
		}
		if seen = len(m.unread); !m.readAhead() {
			return false
		}
	}
}
