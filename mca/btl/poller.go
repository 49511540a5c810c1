package btl

import (
	"context"
	"fmt"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// poller joins the modules' descriptors into one that Go's netpoller watches.
//
// They are in it only for the time of a sleep. Otherwise every packet would wake
// an idle thread of a rank that is polling anyway.
type poller struct {
	fd     int
	file   *os.File
	conn   syscall.RawConn
	events []unix.EpollEvent
	fired  int
	check  func(fd uintptr) bool // p.ready, bound once
	leave  func(fd uintptr)      // p.empty, likewise
	joined []int

	latest <-chan struct{} // of the last context given to heed
	heeded <-chan struct{} // of the one that interrupts until unheed is called
	unheed func() bool
}

// blindNap bounds a sleep if the kernel has no room to watch a descriptor.
const blindNap = time.Millisecond

func newPoller(ports []*port) (*poller, error) {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("create epoll descriptor: %w", err)
	}
	err = unix.SetNonblock(fd, true)
	p := &poller{fd: fd, file: os.NewFile(uintptr(fd), "btl"), events: make([]unix.EpollEvent, len(ports))}
	p.check, p.leave, p.unheed = p.ready, p.empty, func() bool { return false }
	if err == nil {
		p.conn, err = p.file.SyscallConn()
	}
	if err != nil {
		_ = p.close()
		return nil, fmt.Errorf("watch the transports' descriptors: %w", err)
	}
	return p, nil
}

// prepare sets up the next wait. An interrupt from then on ends it.
func (p *poller) prepare(ports []*port, limit time.Duration) {
	p.joined = p.joined[:0]
	for i, port := range ports {
		fd := port.Descriptor()
		if fd < 0 {
			continue
		}
		if unix.EpollCtl(p.fd, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(i)}) == nil {
			p.joined = append(p.joined, fd)
		} else {
			limit = min(limit, blindNap)
		}
	}
	var deadline time.Time
	if limit != Forever {
		deadline = time.Now().Add(limit)
	}
	_ = p.file.SetReadDeadline(deadline) // Once closed, the wait ends at once.
}

// heed has the end of ctx interrupt the prepared wait. Stop, unless it is nil, must
// be called after the wait.
//
// To arrange that allocates. So a context that comes twice in a row is heeded until
// another does, at the price of one needless wake-up when it ends.
func (p *poller) heed(ctx context.Context) (stop func() bool) {
	switch done := ctx.Done(); done {
	case p.heeded:
	case p.latest:
		p.unheed()
		p.heeded, p.unheed = done, context.AfterFunc(ctx, p.interrupt)
	default:
		p.latest = done
		return context.AfterFunc(ctx, p.interrupt)
	}
	if p.latest = p.heeded; ctx.Err() != nil {
		p.interrupt() // Prepare may have undone the context's own.
	}
	return nil
}

// wait returns an event for each descriptor that is readable, with its port's
// index as Fd.
func (p *poller) wait() []unix.EpollEvent {
	p.fired = 0
	_ = p.conn.Read(p.check) // A deadline and Close are ways of waking too.
	_ = p.conn.Control(p.leave)
	return p.events[:p.fired]
}

func (p *poller) empty(epoll uintptr) {
	for _, fd := range p.joined {
		_ = unix.EpollCtl(int(epoll), unix.EPOLL_CTL_DEL, fd, nil) // One that was closed has left.
	}
}

func (p *poller) ready(fd uintptr) bool {
	n, err := unix.EpollWait(int(fd), p.events, 0)
	p.fired = max(n, 0)
	return n > 0 || err != nil
}

// interrupt ends the wait. Any goroutine may call it at any time.
func (p *poller) interrupt() { _ = p.file.SetReadDeadline(time.Unix(1, 0)) }

func (p *poller) close() error {
	if p == nil {
		return nil
	}
	p.unheed()
	return p.file.Close()
}
