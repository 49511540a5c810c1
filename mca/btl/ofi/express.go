package ofi

import (
	"github.com/gomca/gomca/fabric"
	"github.com/gomca/gomca/internal/memcopy"
	"github.com/gomca/gomca/mca/btl"
)

// Put holds back no frame that is the first since the queue was read: it may well
// be the only one.
func (l *link) Put(h btl.Header, body []byte, more bool) bool {
	m := l.m
	more, l.burst = more && l.burst == m.reads+1, m.reads+1
	if !more && len(l.waiting) == 0 && l.inject(h, body) {
		return true
	}
	room, ok := l.Claim(len(body))
	if ok {
		memcopy.Copy(room, body)
		l.Commit(h, more)
	}
	return ok
}

// inject sends a short frame alone, without taking a packet for it.
func (l *link) inject(h btl.Header, body []byte) bool {
	m, n := l.m, overhead+padded(len(body))
	if n > len(m.short) || l.err != nil {
		return false
	}
	bytes := m.short[:n]
	l.head(l.seq).put(bytes)
	putFrame(bytes[headSize:], frameUser, h, len(body))
	copy(bytes[overhead:], body)
	if !l.accepted(m.ep.Inject(bytes, l.addr)) {
		return false
	}
	l.seq++
	l.needed, l.told, l.owes = l.seq, l.expected, false
	return true
}

// Expect reads the queue until a packet comes. It leaves to Poll whatever would
// call into the framework.
func (l *link) Expect(want btl.Header, dst []byte, polls int, _ bool) int {
	m := l.m
	for m.from == nil {
		if len(m.pending)+len(m.ailing) > 0 {
			return -1
		}
		if len(m.unread) == 0 && !m.read() {
			if polls--; polls < 0 {
				return -1
			}
			continue
		}
		switch c := &m.unread[0]; {
		case c.ID>>classShift == classSend:
			m.packets[c.ID&indexMask].complete(c)
		case c.ID>>classShift == classRecv && c.Flags&fabric.FlagRemoteCQData == 0:
			m.receive(c)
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
	m.pass(rest)
	return n
}
