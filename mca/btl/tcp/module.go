package tcp

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/mca/btl"
	"github.com/gomca/gomca/mca/btl/internal/sock"
	"github.com/gomca/gomca/mca/msgbuf"
)

type module struct {
	*component
	job       *btl.Job
	node      *sock.Node // nil in a job of one rank
	connector *connector
	links     []link // by rank

	epoll       int
	events      []unix.EpollEvent
	connections int
	polls       uint
	latest      *link   // the last to bring bytes, and the likeliest to bring more
	streak      int     // how often it has
	unfinished  *link   // has whole frames in its buffer
	held        []*link // hold frames back
	buffers     pool
	flushing    time.Time // when Flushed first said no
}

func (m *module) Address() *msgbuf.Buffer {
	if m.node == nil {
		return msgbuf.New()
	}
	return m.node.Address().Pack(msgbuf.New())
}

func (m *module) Link(rank int, b *msgbuf.Buffer) (btl.Link, error) {
	if rank == m.job.Rank {
		return nil, fmt.Errorf("%w: a rank needs no socket to reach itself", btl.ErrOutOfScope)
	}
	address := sock.UnpackAddress(b)
	if err := b.End(); err != nil {
		return nil, err
	}
	route, err := m.node.Route(rank, address, m.sameHost(rank))
	if err != nil {
		return nil, err
	}
	m.links[rank] = link{m: m, rank: rank, route: route}
	return &m.links[rank], nil
}

func (m *module) sameHost(rank int) bool {
	_, found := slices.BinarySearch(m.job.Local, rank)
	return found
}

func (m *module) Start(ranks []int) (err error) {
	if limit := m.eagerLimit.Get(); limit > maxBody {
		m.params.Warnf("%s is %d, but no more than %d can be used", m.eagerLimit.Name(), limit, maxBody)
	}
	if m.epoll, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
		return fmt.Errorf("create epoll descriptor: %w", err)
	}
	m.events = make([]unix.EpollEvent, min(len(ranks)+1, 64))
	if m.connector, err = newConnector(m.node, m.job, ranks, m.params.Logger()); err != nil {
		return err
	}
	return m.listenTo(m.connector.bell, bellKey)
}

func (m *module) listenTo(fd, key int) error {
	if err := unix.EpollCtl(m.epoll, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(key)}); err != nil {
		return fmt.Errorf("add to epoll descriptor: %w", err)
	}
	return nil
}

// adopt takes over what the connector has achieved.
func (m *module) adopt() (events int) {
	for _, news := range m.connector.collect() {
		events++
		l := &m.links[news.rank]
		if news.err == nil && l.state != ended {
			if news.err = errors.Join(m.tune(news.fd, news.rank), m.listenTo(news.fd, news.rank)); news.err == nil {
				l.fd, l.state = news.fd, open
				m.connections++
				continue
			}
		}
		news.release()
		if l.state != ended {
			l.fail(news.err)
		}
	}
	return events
}

func (m *module) tune(fd, rank int) (err error) {
	// Inside a host nothing is congested, and an algorithm that paces, such as BBR,
	// only delays. Reno is always there.
	if m.sameHost(rank) {
		_ = unix.SetsockoptString(fd, unix.IPPROTO_TCP, unix.TCP_CONGESTION, "reno")
	}
	for option, bytes := range map[int]int{unix.SO_SNDBUF: m.sendBuffer.Get(), unix.SO_RCVBUF: m.recvBuffer.Get()} {
		if bytes > 0 {
			err = errors.Join(err, unix.SetsockoptInt(fd, unix.SOL_SOCKET, option, bytes))
		}
	}
	return err
}

func (m *module) Flushed() bool {
	flushed := true
	for rank := range m.links {
		if m.links[rank].settled() {
			continue
		}
		if flushed = false; m.flushing.IsZero() {
			m.flushing = time.Now()
		} else if time.Since(m.flushing) > btl.AuditInterval {
			m.job.Sink.Watch(rank)
		}
	}
	return flushed
}

func (m *module) Drop(rank int) { m.links[rank].end() }

func (m *module) Close() (err error) {
	if m.node != nil {
		err = m.node.Close()
	}
	if m.connector != nil {
		err = errors.Join(err, m.connector.close())
	}
	for rank := range m.links {
		if l := &m.links[rank]; l.connected() {
			l.end()
		}
	}
	if m.epoll >= 0 {
		err = errors.Join(err, unix.Close(m.epoll))
	}
	return err
}
