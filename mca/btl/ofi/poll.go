package ofi

import (
	"runtime"
	"slices"
	"time"

	"github.com/gomca/gomca/fabric"
)

const (
	// batch bounds the completions that one poll takes.
	batch = 32
	// maxSleep bounds every sleep, since some providers can lose a wake-up.
	maxSleep = 100 * time.Millisecond
	// Where nothing will signal, sleeps double between these.
	minNap, maxNap = 100 * time.Microsecond, 2 * time.Millisecond
	// One read in yieldEvery looks whether yieldAfter has passed.
	yieldEvery, yieldAfter = 64, 7 * time.Millisecond
)

func (m *module) Poll() (events int) {
	if m.guard != nil {
		m.guard.poll()
	}
	// A peer's access that the provider serves leaves no completion. The wake-up is
	// the only sign of it, and more are likely to follow.
	if m.roused {
		m.roused, events = false, 1
	}
	m.release()
	if len(m.pending) > 0 {
		events += m.flushAll()
	}
	if m.from != nil {
		if events++; !m.deliver() {
			return events
		}
	}
	if len(m.unread) == 0 && !m.read() {
		return events + m.reportFailures()
	}
	for more := true; more && len(m.unread) > 0; events++ {
		c := &m.unread[0]
		m.unread = m.unread[1:]
		switch index := int(c.ID & indexMask); c.ID >> classShift {
		case classSend:
			m.packets[index].complete(c)
		case classOp:
			m.ops[index].complete(c)
		case classProbe:
			m.guard.probeReturned()
		case classLoan:
			m.lanes[index].returned(c)
		case classBooking:
			if n := m.lanes[index]; n.holds(c) {
				if body := n.arrive(c); body != nil {
					more = m.sink.Deliver(n.link.rank, n.booking.header, body) && m.deliver()
				}
			}
		default:
			if m.receive(c); m.from != nil {
				more = m.deliver()
			}
		}
	}
	return events
}

// yieldIfDue goes through Go's scheduler before the runtime would force that. When
// it finds a goroutine in C at the end of its 10 ms, it takes the processor away
// and then wakes every 20 µs for a while, which on a full host costs a tenth of all.
func (m *module) yieldIfDue() {
	if now := time.Now(); now.Sub(m.yielded) > yieldAfter {
		m.yielded = now
		runtime.Gosched()
	}
}

// read fills m.unread, and reports whether there was anything.
func (m *module) read() bool { return m.mayRead() && m.took(m.cq.Read(m.completions[:])) }

// mayRead does what must come before a read, and reports whether to go on.
func (m *module) mayRead() bool {
	if m.guard != nil && m.guard.jammed {
		m.spent = m.spent[:0]
		return false
	}
	if m.reads++; m.reads%yieldEvery == 0 {
		m.yieldIfDue()
	}
	return len(m.spent) == 0 || m.repost()
}

// took follows a read into m.completions.
func (m *module) took(n int, err error) bool {
	if m.unread = m.completions[:n]; n > 0 {
		m.nap = minNap
	} else if err != nil {
		m.failAll(err)
	}
	return n > 0
}

// readAhead adds to m.unread, and reports whether there was anything.
func (m *module) readAhead() bool {
	var more [batch]fabric.Completion
	n, err := m.cq.Read(more[:])
	if err != nil {
		m.failAll(err)
	}
	m.unread = append(slices.Clip(m.unread), more[:n]...)
	return n > 0
}

// flushAll posts what links have held back or the provider had no room for.
func (m *module) flushAll() (events int) {
	for i := 0; i < len(m.pending); i++ { //nolint:intrange // completions may add links
		events += m.pending[i].flush()
	}
	m.pending = slices.DeleteFunc(m.pending, func(l *link) bool {
		l.pending = l.hasWork()
		return !l.pending
	})
	return events
}

func (m *module) Descriptor() int {
	if m.bell != nil {
		return m.bell.socket
	}
	return m.fd
}

func (m *module) Arm() time.Duration {
	m.release()
	// A packet that went out may be what a Claim was waiting for.
	if m.flushAll() > 0 || m.from != nil || len(m.unread)+len(m.ailing) > 0 {
		return 0
	}
	if m.bell != nil && !m.bell.arm() {
		return 0
	}
	if m.fd < 0 || len(m.spent) > 0 {
		if m.read() {
			return 0
		}
	}
	if m.fd >= 0 {
		if safe, err := m.fabric.TryWait(m.cq); err != nil {
			return m.nap
		} else if !safe {
			return 0
		}
	}
	// Nothing tells when the provider has room again, or has made a connection.
	waiting := len(m.pending)+len(m.spent) > 0
	for _, l := range m.pending {
		l.suspect()
	}
	if m.bell != nil && m.inFlight > 0 {
		waiting = true
		for _, l := range m.links {
			if l != nil && l.inFlight > 0 {
				l.ring()
				l.suspect()
			}
		}
	}
	if waiting || m.Descriptor() < 0 {
		return m.nap
	}
	return maxSleep
}

func (m *module) Disarm(readable bool) {
	m.nap, m.roused = min(2*m.nap, maxNap), readable
	if m.bell != nil {
		m.bell.disarm(readable)
	}
}
