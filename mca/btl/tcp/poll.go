package tcp

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/mca/btl"
)

const (
	// maxHeld is how many links may hold frames back, and so a buffer, at a time.
	maxHeld = 8
	// fairEvery is how many polls may go to one busy link before the rest get one.
	fairEvery = 8
	// After favourAfter good guesses in a row, a link leaves the epoll set until the
	// next sleep. That spares each of its packets a wake-up that nobody needs.
	favourAfter = 16
	// bellKey stands in an epoll event for the connector, as a rank does for a link.
	bellKey = -1
)

// hold reports whether the link may hold frames back until the next poll.
func (m *module) hold(l *link) bool {
	if !l.held && len(m.held) < maxHeld {
		l.held, m.held = true, append(m.held, l)
	}
	return l.held
}

func (m *module) flushHeld() (events int) {
	for _, l := range m.held {
		if l.held = false; l.push() {
			events++
		}
	}
	m.held = m.held[:0]
	return events
}

func (m *module) Poll() (events int) {
	if len(m.held) > 0 {
		events = m.flushHeld()
	}
	if m.connector.rung.Load() {
		events += m.adopt()
	}
	if l := m.unfinished; l != nil {
		l.deliver()
		return events + 1
	}
	// Reading on a guess saves the call that would say where to read.
	m.polls++
	othersFirst := m.polls%fairEvery == 0 && m.connections > 1
	if !othersFirst && m.readLatest() {
		return events + 1
	}
	if m.connections > 1 || m.connections == 1 && (m.latest == nil || m.latest.state == blocked) {
		events += m.pollAll()
	}
	if othersFirst && events == 0 && m.readLatest() {
		events++
	}
	return events
}

// readLatest reports whether the link that last brought bytes has brought more.
func (m *module) readLatest() bool {
	l := m.latest
	if l == nil || l.state == blocked || !l.read() {
		return false
	}
	if m.latest == l && l.state != blocked {
		if m.streak++; m.streak == favourAfter {
			_ = unix.EpollCtl(m.epoll, unix.EPOLL_CTL_DEL, l.fd, nil) // It was added, so this cannot fail.
		}
	}
	return true
}

// unfavour ends the link's streak, if it has one, and has epoll watch it again.
func (m *module) unfavour(l *link) {
	if l == nil || l != m.latest {
		return
	}
	if m.streak >= favourAfter {
		if err := m.listenTo(l.fd, l.rank); err != nil {
			m.job.Sink.Fail(l.rank, err)
		}
	}
	m.streak = 0
}

func (m *module) pollAll() (events int) {
	for _, event := range ready(m.epoll, m.events) {
		if event.Fd == bellKey {
			continue
		}
		l := &m.links[event.Fd]
		if l.state == blocked && event.Events&^unix.EPOLLIN != 0 {
			l.flush(false)
		}
		if m.unfinished == nil && l.connected() && event.Events&^unix.EPOLLOUT != 0 {
			if l != m.latest {
				m.unfavour(m.latest)
				m.latest = l
			}
			l.read()
		}
		events++
	}
	return events
}

func (m *module) Descriptor() int { return m.epoll }

func (m *module) Arm() time.Duration {
	m.flushHeld()
	m.unfavour(m.latest)
	if m.unfinished != nil {
		return 0
	}
	return btl.Forever
}

func (*module) Disarm(bool) {}
