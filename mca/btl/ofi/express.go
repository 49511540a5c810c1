package ofi

import (
	"github.com/gomca/gomca/internal/memcopy"
	"github.com/gomca/gomca/mca/btl"
)

// Put holds back no frame that is the first since the queue was read: it may well
// be the only one.
func (l *link) Put(h btl.Header, body []byte, more bool) bool {
	m := l.m
	if len(body) >= btl.ShortestLoan {
		l.noteLong()
	}
	more, l.burst = more && l.burst == m.reads+1, m.reads+1
	if !more && len(l.waiting) == 0 && l.putAlone(h, body) {
		return true
	}
	room, ok := l.Claim(len(body))
	if ok {
		memcopy.Copy(room, body)
		l.Commit(h, more)
	}
	return ok
}

// putAlone sends a frame as a packet of its own, past the line.
func (l *link) putAlone(h btl.Header, body []byte) bool {
	m, n := l.m, overhead+padded(len(body))
	if !l.hasPacket() || !l.hasSlot() {
		return false
	}
	p := m.free[len(m.free)-1]
	bytes := p.bytes[:n]
	l.head(l.seq).put(bytes)
	putFrame(bytes[headSize:], frameUser, h, len(body))
	memcopy.Copy(bytes[overhead:], body)
	taken, kept := l.transmit(bytes, p.id)
	if !taken {
		return false
	}
	if kept {
		l.takePacket().used = n
	}
	l.noteSaid(h, len(body))
	l.sentAlone(len(body))
	return true
}

// Expect reads the queue until a packet comes. It leaves to Poll whatever would
// call into the framework.
func (l *link) Expect(want btl.Header, dst []byte, polls int, _ bool) int {
	m := l.m
	if l.lane != nil && m.from == nil && len(m.unread) == 0 {
		l.lane.book(want, dst)
	}
	for m.from == nil {
		if len(m.pending)+len(m.ailing) > 0 {
			return -1
		}
		if len(m.unread) == 0 && (!m.mayRead() || !m.took(m.cq.Spin(m.completions[:], polls))) {
			return -1
		}
		switch c := &m.unread[0]; {
		case c.ID>>classShift == classSend:
			m.packets[c.ID&indexMask].complete(c)
		case c.ID>>classShift == classRecv && !notifies(c):
			m.receive(c)
		case c.ID>>classShift != classBooking:
			return -1
		case !m.lanes[c.ID&indexMask].holds(c):
		case m.lanes[c.ID&indexMask] == l.lane && l.lane.booking.header == want:
			m.unread = m.unread[1:]
			if body := l.lane.arrive(c); body != nil {
				return len(body)
			}
			return -1
		default:
			return -1
		}
		m.unread = m.unread[1:]
	}
	kind, h, body, rest := readFrame(m.frames)
	if m.from != l || body == nil || kind != frameUser || h != want || len(body) > len(dst) {
		return -1
	}
	n := memcopy.Copy(dst, body)
	l.noteHeard(h, n)
	m.pass(rest)
	return n
}
