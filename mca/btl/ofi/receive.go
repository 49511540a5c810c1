package ofi

import (
	"bytes"
	"errors"

	"github.com/gomca/gomca/fabric"
)

var errDamaged = errors.New("it sent a damaged packet")

// receiver is the state of delivery, which may stop between any two frames.
type receiver struct {
	from    *link  // whose frames are being delivered; nil between packets
	frames  []byte // the rest of them
	inboxes []inbox
	// spent lists the inboxes to post again. That happens only before the queue is
	// next read: their frames have been delivered by then, and any reply is out.
	spent []int
	// withheld lists the lanes whose inbox for loans is not posted again until the next
	// Poll or Arm. A run of bookings would have to cancel it each time.
	withheld []*lane
}

// An inbox is memory to receive a packet in.
type inbox struct {
	bytes []byte // nil once its lane is closed
	lane  *lane  // nil on the main endpoint
	loans bool   // it takes those, and no packets
}

func inboxID(i int) uint64 { return classRecv<<classShift | uint64(i) }

// addInbox has a new inbox posted soon, and returns its id.
func (m *module) addInbox(in inbox) uint64 {
	i := len(m.inboxes)
	m.inboxes, m.spent = append(m.inboxes, in), append(m.spent, i)
	return inboxID(i)
}

// repost is postInboxes for a module that is in use.
func (m *module) repost() bool {
	err := m.postInboxes()
	if err != nil {
		m.failAll(err)
	}
	return err == nil
}

func (m *module) postInboxes() error {
	for len(m.spent) > 0 {
		var err error
		i := m.spent[len(m.spent)-1]
		switch in := &m.inboxes[i]; {
		case in.bytes == nil:
		case in.lane == nil:
			err = m.ep.Recv(in.bytes, fabric.AddrAny, inboxID(i))
		case in.loans:
			err = in.lane.ep.TaggedRecv(in.bytes[overhead:], fabric.AddrAny, in.lane.mine, anyOfKind, inboxID(i))
		default:
			err = in.lane.ep.TaggedRecv(in.bytes, fabric.AddrAny, in.lane.mine|packetBit, anyOfKind, inboxID(i))
		}
		switch {
		case errors.Is(err, fabric.ErrAgain):
			return nil
		case err != nil:
			return err
		}
		m.spent = m.spent[:len(m.spent)-1]
	}
	return nil
}

// notifies reports whether a completion is that of a peer's put.
func notifies(c *fabric.Completion) bool {
	return c.Flags&(fabric.FlagRemoteCQData|fabric.FlagTagged) == fabric.FlagRemoteCQData
}

// receive acts on a peer's put, or on a packet. If that is the next of its link, its
// frames become the current ones.
func (m *module) receive(c *fabric.Completion) {
	i := int(c.ID & indexMask)
	in := &m.inboxes[i]
	switch {
	case c.ID == 0: // A put with data uses up a receive only under ModeRxCQData.
	case in.loans && c.Err != nil:
		m.withheld = append(m.withheld, in.lane)
	default:
		m.spent = append(m.spent, i)
	}
	packet := c.Buf
	switch {
	case c.Err != nil, in.bytes == nil:
		return // We have given it up, or the sender has died or learns of it from its own completion.
	case notifies(c):
		m.sink.Notified(c.Data)
		return
	case in.loans:
		packet = in.lane.asPacket(c, in.bytes)
	}
	h, frames, ok := readHead(packet)
	if !ok || h.cookie != m.cookie || int(h.rank) >= len(m.links) || m.links[h.rank] == nil {
		return
	}
	l := m.links[h.rank]
	l.ring() // It may be waiting for this packet's completion.
	if l.hear(h); in.lane != nil && !l.onLane {
		in.lane.connect()
	}
	switch {
	case len(frames) == 0:
	case h.seq == l.expected:
		if l.expected++; l.lane != nil && l.lane.booking.dst != nil {
			l.lane.miss()
		}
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
			l.noteHeard(h, len(body))
			more = m.sink.Deliver(l.rank, h, body)
		case kind == frameNotify:
			m.sink.Notified(h.A)
		case kind == frameLane:
			l.joinLane(h.A, body)
		default:
			l.owes = true
			l.flushOrDefer()
		}
	}
	return more
}
