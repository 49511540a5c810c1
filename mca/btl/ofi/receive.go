package ofi

import (
	"bytes"
	"errors"

	"github.com/gomca/gomca/fabric"
)

var errDamaged = errors.New("it sent a damaged packet")

// receiver is the state of delivery, which may stop between any two frames.
type receiver struct {
	from   *link  // whose frames are being delivered; nil between packets
	frames []byte // the rest of them
	// spent lists the packets to post again. That happens only before the queue is
	// next read: their frames have been delivered by then, and any reply is out.
	spent []int
}

func (m *module) postReceives() error {
	for len(m.spent) > 0 {
		i := m.spent[len(m.spent)-1]
		switch err := m.ep.Recv(m.packetAt(i), fabric.AddrAny, classRecv<<classShift|uint64(i)); {
		case errors.Is(err, fabric.ErrAgain):
			return nil
		case err != nil:
			return err
		}
		m.spent = m.spent[:len(m.spent)-1]
	}
	return nil
}

// receive acts on a peer's put, or on a packet. If that is the next of its link, its
// frames become the current ones.
func (m *module) receive(c *fabric.Completion) {
	// Under ModeRxCQData a put with data has used up a receive too.
	if c.ID != 0 {
		m.spent = append(m.spent, int(c.ID&indexMask))
	}
	if c.Err != nil {
		return // The sender has died, or learns of it from its own completion.
	}
	if c.Flags&fabric.FlagRemoteCQData != 0 {
		m.sink.Notified(c.Data)
		return
	}
	h, frames, ok := readHead(c.Buf)
	if !ok || h.cookie != m.cookie || int(h.rank) >= len(m.links) || m.links[h.rank] == nil {
		return
	}
	l := m.links[h.rank]
	l.ring() // It may be waiting for this packet's completion.
	if before(l.acked, h.ack) {
		l.acked = h.ack
	}
	switch {
	case len(frames) == 0:
	case h.seq == l.expected:
		l.expected++
		m.from, m.frames = l, frames
	case before(h.seq, l.expected):
		l.fail(errDamaged)
	default:
		// A copy, so that the packets it has overtaken never lack a receive.
		if l.early == nil {
			l.early = map[uint32][]byte{}
		}
		l.early[h.seq] = bytes.Clone(frames)
	}
}

// pass goes on to the rest of the current frames, or to those of a packet that had
// come early.
func (m *module) pass(rest []byte) {
	if l := m.from; len(rest) == 0 && len(l.early) > 0 {
		if rest = l.early[l.expected]; rest != nil {
			delete(l.early, l.expected)
			l.expected++
		}
	}
	if m.frames = rest; len(rest) == 0 {
		m.from = nil
	}
}

// deliver hands over the current frames, and reports whether to go on.
func (m *module) deliver() (more bool) {
	l := m.from
	for more = true; more && m.from != nil; {
		kind, h, body, rest := readFrame(m.frames)
		m.pass(rest)
		switch {
		case body == nil:
			l.fail(errDamaged)
		case kind == frameUser:
			more = m.sink.Deliver(l.rank, h, body)
		case kind == frameNotify:
			m.sink.Notified(h.A)
		default:
			l.owes = true
			l.flushOrDefer()
		}
	}
	return more
}
