package tcp

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/mca/btl"
	"github.com/gomca/gomca/mca/btl/internal/sock"
)

type state uint8

const (
	unused   state = iota
	dialling       // nothing can be claimed, so frames wait in the framework
	open
	blocked // the socket is full, and only Poll writes to it
	broken  // a write has failed; what the peer sent can still be read
	ended
)

const (
	// gatherBytes is as much as is held back. From there on a write costs little
	// beside the copying, and the peer had better get started.
	gatherBytes = 64 << 10
	// fragment is the length beyond which a body is not worth copying to save a
	// system call.
	fragment = 32 << 10
)

// link is the connection to one rank.
type link struct {
	m     *module
	state state
	fd    int
	rank  int
	route sock.Route

	out        []byte // nil while nothing waits
	sent, used int
	claimed    int
	held       bool // it is in m.held
	corked     bool // the kernel may be holding its last bytes back
	loan       loan
	active     bool // bytes have passed since Flushed last found all acknowledged

	in decoder
}

// loan is a body that goes out from the user's memory, after out[:at].
type loan struct {
	rest []byte
	at   int
	done btl.Completion // nil if there is no loan
}

func (l *link) Limits() btl.Limits {
	return btl.Limits{MaxBody: maxBody, Eager: min(l.m.eagerLimit.Get(), maxBody), Fragment: fragment}
}

func (l *link) Claim(n int) ([]byte, bool) {
	switch l.state {
	case open, blocked:
	case unused:
		l.state = dialling
		l.m.connector.dial(l.rank, l.route)
		fallthrough
	default:
		return nil, false
	}
	if l.out == nil {
		l.out = l.m.buffers.get()
	} else if l.used+frameSize(n) > len(l.out) {
		return nil, false // An open link never holds this much back.
	}
	l.claimed = n
	return l.out[l.used+headerSize:][:n:n], true
}

func (l *link) Commit(h btl.Header, more bool) {
	l.append(h)
	if l.state != open {
		return
	}
	if more = more && l.m.hold(l); !more || l.used >= gatherBytes {
		l.flush(more)
	}
}

// append adds the frame that was claimed to those that wait.
func (l *link) append(h btl.Header) {
	putHeader(l.out[l.used:], h, uint64(l.claimed))
	l.used += frameSize(l.claimed)
}

// Write copies only what the socket does not take at once.
func (l *link) Write(h btl.Header, body []byte) bool {
	room, ok := l.Claim(len(body))
	if !ok {
		return false
	}
	at := l.used + headerSize
	if l.append(h); l.state != open {
		copy(room, body)
		return true
	}
	// A failure comes again in the flush.
	if n, errno := sendParts(l.fd, l.out[:at], body, l.out[at+len(body):l.used]); errno == 0 {
		l.sent = n
	}
	taken := min(max(l.sent-at, 0), len(body))
	copy(room[taken:], body[taken:])
	l.flush(false)
	return true
}

func (l *link) Lend(h btl.Header, body []byte, done btl.Completion) bool {
	if l.loan.done != nil {
		return false
	}
	if _, ok := l.Claim(0); !ok {
		return false
	}
	putHeader(l.out[l.used:], h, uint64(len(body))|lentFlag)
	l.used += headerSize
	l.loan = loan{body, l.used, done}
	if l.state == open {
		l.flush(false)
	}
	return true
}

// flush writes what the socket takes. A loan that outlasts its Lend blocks the
// link, so its completion comes from Poll and never from inside another's Commit.
//
// With more, which needs the link to be held, the kernel sends full segments only.
func (l *link) flush(more bool) {
	l.active, l.corked = true, more
	var repaid btl.Completion
	errno := unix.Errno(0)
	if l.loan.done != nil {
		if errno = l.writeLoan(); errno == 0 {
			repaid, l.loan = l.loan.done, loan{}
		}
	}
	if errno == 0 && l.sent < l.used {
		var n int
		if n, errno = send(l.fd, l.out[l.sent:l.used], more); errno == 0 {
			if l.sent += n; l.sent < l.used {
				errno = unix.EAGAIN
			}
		}
	}
	switch errno {
	case 0:
		l.discard()
		l.become(open)
	case unix.EAGAIN, unix.ENOBUFS, unix.ENOMEM:
		l.become(blocked)
	default:
		l.discard()
		l.become(broken)
		// A read now ends once the peer's last frames are out, whatever the cause.
		_ = unix.Shutdown(l.fd, unix.SHUT_RDWR)
	}
	if repaid != nil {
		repaid.Complete(nil)
	}
}

// push sends what the link or the kernel holds back, and reports whether there
// may have been any.
func (l *link) push() bool {
	switch {
	case l.state != open:
		return false
	case l.used > 0:
		l.flush(false)
	case l.corked:
		l.corked = false
		_ = unix.SetsockoptInt(l.fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1) // It is on, but setting it pushes.
	default:
		return false
	}
	return true
}

// writeLoan returns 0 once the loan and the bytes before it are written.
func (l *link) writeLoan() unix.Errno {
	before := l.out[l.sent:l.loan.at]
	n, errno := sendParts(l.fd, before, l.loan.rest, nil)
	if errno != 0 {
		return errno
	}
	own := min(n, len(before))
	l.sent, l.loan.rest = l.sent+own, l.loan.rest[n-own:]
	if own < len(before) || len(l.loan.rest) > 0 {
		return unix.EAGAIN
	}
	return 0
}

func (l *link) discard() {
	l.m.buffers.put(&l.out)
	l.sent, l.used, l.loan = 0, 0, loan{}
}

// become changes the state of a connected link, and what epoll watches it for.
func (l *link) become(s state) {
	if (s == blocked) != (l.state == blocked) {
		l.m.unfavour(l)
		event := unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(l.rank)}
		if s == blocked {
			event.Events |= unix.EPOLLOUT
		}
		_ = unix.EpollCtl(l.m.epoll, unix.EPOLL_CTL_MOD, l.fd, &event) // It was added, so this cannot fail.
	}
	l.state = s
}

func (l *link) connected() bool { return l.state >= open && l.state < ended }

var errClosed = errors.New("it closed its connection: its process has ended, or it has left the job")

// read delivers what one system call brings, and reports whether anything came.
func (l *link) read() bool {
	if l.in.buf == nil {
		l.in.buf = l.m.buffers.get()
	}
	n, errno := recv(l.fd, l.in.room())
	switch {
	case errno == unix.EAGAIN:
		l.spareBuffer()
		return false
	case errno == 0 && n == 0, errno == unix.ECONNRESET, errno == unix.EPIPE:
		l.fail(errClosed)
	case errno != 0:
		l.fail(fmt.Errorf("its connection failed: %w", errno))
	default:
		l.active = true
		l.in.filled(n)
		l.deliver()
	}
	return true
}

// deliver hands over frames that have been read. If some are left, the module
// comes back for them before it reads again.
func (l *link) deliver() {
	hungry, err := l.in.decode(l.m.job.Sink, l.rank)
	switch l.m.unfinished = nil; {
	case err != nil:
		l.fail(err)
	case hungry:
		l.spareBuffer()
	default:
		l.m.unfinished = l
	}
}

func (l *link) spareBuffer() {
	if l.in.empty() {
		l.m.buffers.put(&l.in.buf)
		l.in.start, l.in.end = 0, 0
	}
}

func (l *link) fail(err error) {
	l.end()
	l.m.job.Sink.Fail(l.rank, err)
}

// end closes the connection, and lets go of all memory.
func (l *link) end() {
	m := l.m
	if l.connected() {
		// A child between fork and exec would keep a closed socket in the set.
		_ = unix.EpollCtl(m.epoll, unix.EPOLL_CTL_DEL, l.fd, nil)
		_ = unix.Close(l.fd)
		m.connections--
	}
	if m.unfinished == l {
		m.unfinished = nil
	}
	if m.latest == l {
		m.latest, m.streak = nil, 0
	}
	l.discard()
	l.state, l.in = ended, decoder{}
}

// settled reports whether the peer's kernel has all that was committed. Only then
// is it safe to close: bytes that arrive afterwards draw a reset, which discards
// what is unacknowledged.
func (l *link) settled() bool {
	if !l.connected() || !l.active && l.used == 0 {
		return true
	}
	// The peer may be waiting likewise, for an acknowledgement that we delay.
	_ = unix.SetsockoptInt(l.fd, unix.IPPROTO_TCP, unix.TCP_QUICKACK, 1)
	unacknowledged, _ := unix.IoctlGetInt(l.fd, unix.SIOCOUTQ)
	l.active = l.used > 0 || unacknowledged > 0
	return !l.active
}
