package sock

import (
	"container/list"
	"context"
	"net"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// A connection has helloTime to send its hello, and only the newest
	// maxStrangers get that long. A rank that is turned away dials again.
	helloTime    = 5 * time.Second
	maxStrangers = 64
	// acceptPause follows a failure to accept, as for lack of descriptors.
	acceptPause = 50 * time.Millisecond
)

// Serve calls handle, on a goroutine of its own, for each connection that a rank
// of the job makes. The connection is closed when handle returns.
func (n *Node) Serve(handle func(rank int, conn *net.TCPConn)) {
	s := &server{Node: n, handle: handle}
	s.strangers.seats, s.greeted.seats = maxStrangers, maxStrangers+4*n.config.Size
	for _, l := range n.listeners {
		n.goroutines.Go(func() { s.accept(l) })
	}
}

type server struct {
	*Node
	handle             func(rank int, conn *net.TCPConn)
	strangers, greeted lobby
}

func (s *server) accept(l *net.TCPListener) {
	var starved time.Duration
	for s.life.Err() == nil {
		conn, err := l.AcceptTCP()
		if starved += acceptPause; err == nil || !hasCaller(l) {
			starved = 0
		}
		switch {
		case err == nil:
			leave := s.strangers.enter(conn)
			s.goroutines.Go(func() { s.admit(conn, leave) })
		case s.Starved != nil && starved > s.config.Timeout:
			s.Starved(plain(err))
			_ = l.Close() // Only a second Close could fail.
			return
		default:
			pause(s.life, acceptPause)
		}
	}
}

// hasCaller reports whether a connection waits. For lack of descriptors, accept
// fails even if none does.
func hasCaller(l *net.TCPListener) (waits bool) {
	if raw, err := l.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			n, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
			waits = n != 0 // So it is too if the call was interrupted.
		})
	}
	return waits
}

func (s *server) admit(conn *net.TCPConn, leave func() bool) {
	defer conn.Close()
	defer context.AfterFunc(s.life, func() { _ = conn.Close() })()
	_ = conn.SetDeadline(time.Now().Add(helloTime)) // If it fails, so does the read.
	t, rank, err := s.config.hear(conn)
	if !leave() || err != nil || conn.SetDeadline(time.Time{}) != nil || s.guard(conn) != nil {
		return
	}
	// The dialler may be stopped in a debugger, so from here there is no deadline.
	leave = s.greeted.enter(conn)
	if err := t.challenge(conn); leave() && err == nil {
		s.handle(rank, conn)
	}
}

// lobby bounds the number of connections that are yet to prove themselves.
type lobby struct {
	seats   int
	mu      sync.Mutex
	waiting list.List
}

// enter closes the oldest connection if there is no room for this one. The
// function that it returns gives up the seat, and reports whether it was held.
func (l *lobby) enter(conn *net.TCPConn) (leave func() bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.waiting.Len() == l.seats {
		oldest := l.waiting.Front()
		_ = l.waiting.Remove(oldest).(*net.TCPConn).Close()
		oldest.Value = nil
	}
	seat := l.waiting.PushBack(conn)
	return func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		return l.waiting.Remove(seat) != nil
	}
}

// pause reports whether d passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
