package mad

import (
	"errors"
	"structs"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

const simBatch = 16

// simPacket is one datagram of ibsim's data socket.
type simPacket [simMAD + Size]byte

// simSocket moves datagrams in batches, outside Go's poller. ibsim has a single
// thread and sets the pace of a scan, and waking us, or being woken, at each
// packet would take it as long as the packet does.
type simSocket struct {
	fd     int
	closed atomic.Bool

	receiving sync.Mutex // held by receive, for its use of fd
	in        batch
	next      int // in.packets[next:in.count] are still to be returned

	sending sync.Mutex
	out     batch
	holding bool // receive has a batch under way, and flushes out at its end
}

// batch is the argument of recvmmsg and sendmmsg.
type batch struct {
	count   int
	packets [simBatch]simPacket
	vectors [simBatch]unix.Iovec
	headers [simBatch]struct {
		_ structs.HostLayout
		unix.Msghdr
		length uint32
	}
}

func (b *batch) init() {
	for i := range b.headers {
		b.vectors[i].Base = &b.packets[i][0]
		b.vectors[i].SetLen(len(b.packets[i]))
		b.headers[i].Iov = &b.vectors[i]
		b.headers[i].SetIovlen(1)
	}
}

// try moves up to n packets. It cannot block, so the scheduler need not know.
func (b *batch) try(trap uintptr, fd, n int) (int, unix.Errno) {
	moved, _, errno := unix.RawSyscall6(trap, uintptr(fd), uintptr(unsafe.Pointer(&b.headers)), uintptr(n), unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL, 0, 0)
	return int(moved), errno
}

func bindSimSocket(name string) (*simSocket, error) {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	s := &simSocket{fd: fd}
	s.in.init()
	s.out.init()
	return s, errors.Join(unix.Bind(fd, &unix.SockaddrUnix{Name: name}), unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_SNDBUF, 1<<20))
}

func (s *simSocket) connect(name string) error {
	return unix.Connect(s.fd, &unix.SockaddrUnix{Name: name})
}

func (s *simSocket) send(p *simPacket) error {
	s.sending.Lock()
	defer s.sending.Unlock()
	s.out.packets[s.out.count] = *p
	if s.out.count++; s.holding && s.out.count < simBatch {
		return nil
	}
	return s.flush()
}

// flush never waits, since ibsim may itself be waiting for us to read. A full
// socket loses packets, as a full switch would.
func (s *simSocket) flush() error {
	n := s.out.count
	if s.out.count = 0; s.closed.Load() {
		return ErrClosed
	}
	if n > 0 {
		if _, errno := s.out.try(unix.SYS_SENDMMSG, s.fd, n); errno != 0 && errno != unix.EAGAIN {
			return errno
		}
	}
	return nil
}

func (s *simSocket) hold(on bool) error {
	s.sending.Lock()
	defer s.sending.Unlock()
	s.holding = on
	return s.flush()
}

// receive returns a packet that is valid until the next call.
func (s *simSocket) receive() (*simPacket, error) {
	for {
		for s.next < s.in.count {
			if s.next++; int(s.in.headers[s.next-1].length) == len(simPacket{}) {
				return &s.in.packets[s.next-1], nil
			}
		}
		if err := s.hold(false); err != nil {
			return nil, err
		}
		if err := s.fill(); err != nil {
			return nil, err
		}
		if err := s.hold(true); err != nil {
			return nil, err
		}
	}
}

func (s *simSocket) fill() error {
	s.receiving.Lock()
	defer s.receiving.Unlock()
	for !s.closed.Load() {
		n, errno := s.in.try(unix.SYS_RECVMMSG, s.fd, simBatch)
		switch {
		case errno == 0:
			s.next, s.in.count = 0, n
			return nil
		case errno != unix.EAGAIN:
			return errno
		}
		if _, err := unix.Poll([]unix.PollFd{{Fd: int32(s.fd), Events: unix.POLLIN}}, -1); err != nil && !errors.Is(err, unix.EINTR) {
			return err
		}
	}
	return ErrClosed
}

func (s *simSocket) close() error {
	s.sending.Lock()
	defer s.sending.Unlock()
	s.closed.Store(true)
	_ = unix.Shutdown(s.fd, unix.SHUT_RD) // This only wakes fill.
	s.receiving.Lock()
	defer s.receiving.Unlock()
	return unix.Close(s.fd)
}
