package sm

import (
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/internal/memcopy"
	"github.com/gomca/gomca/internal/order"
	"github.com/gomca/gomca/internal/ring"
	"github.com/gomca/gomca/mca/btl"
)

const (
	// moveAfter is how many frames a sender puts in the inbox before it asks for a
	// ring. Those of wire-up and of one all-to-all stay below it.
	moveAfter = 16
	// prefaultAfter is how many make it worth mapping all the inbox's pages at once.
	prefaultAfter = 3
	// fragment keeps the writer and the reader of a long message in their own caches.
	fragment = 32 << 10
	// fullPiece shows that a message has several, which together outgrow the nearest cache.
	fullPiece = fragment * 7 / 8
	// longestAnswer bounds the messages that gain by a lag before the first look.
	longestAnswer = 4 << 10
	// suspectAfter is how many naps one holder of an inbox may outlast unwatched.
	suspectAfter = 100
)

// link writes to a peer's segment.
type link struct {
	out      ring.Producer
	in       *ring.Consumer // the peer's ring in our segment, if it has one
	most     int            // the longest body
	header   *header
	shared   bool // out is the peer's inbox
	dropped  bool
	failed   bool // the last claim did
	listed   bool // it is in m.stuck
	unfenced bool // it is in m.unfenced
	fence    order.Fence
	rank     int
	index    int // among the host's ranks
	lag      order.Lag
	// unprepared is the length of the last body, until room for another is fetched.
	unprepared int

	writer  memcopy.Writer
	m       *module
	segment []byte
	bell    unix.SockaddrUnix
	sent    int // frames put in the inbox
	holder  int // one more than the index of the rank that kept us from it
	naps    int // taken since then

	process process
	probed  bool
	copied  atomic.Uint32 // scratch for Left
	refusal error         // why single copy is off
}

func (l *link) useRing(i int) {
	l.shared, l.out = false, ring.NewProducer(l.m.layout.ring(l.segment, i), l.m.layout.shapeIn(l.header), 0)
}

func (l *link) Limits() btl.Limits {
	eager := l.m.component.eagerLimit
	limits := btl.Limits{MaxBody: l.most, Eager: min(l.most, eager.Get()), Fragment: min(l.most, fragment), Memory: true}
	limits.Lap = l.m.layout.shapeIn(l.header).Lap()
	if !eager.IsSet() {
		limits.Stretch = l.most
	}
	return limits
}

func (l *link) Claim(n int) (body []byte, ok bool) { return l.claim(n, false) }

func (l *link) claim(n int, piece bool) (body []byte, ok bool) {
	switch {
	case l.shared:
		body, ok = l.claimInbox(n)
	case piece:
		body, ok = l.out.ClaimPiece(n)
	default:
		body, ok = l.out.Claim(n)
	}
	if l.failed = !ok; !ok && !l.listed {
		l.listed = true
		l.m.stuck = append(l.m.stuck, l)
	}
	return body, ok
}

func (l *link) claimInbox(n int) ([]byte, bool) {
	if holder, ok := l.out.Acquire(); !ok {
		if l.holder != int(holder)+1 {
			l.holder, l.naps = int(holder)+1, 0
		}
		if int(holder) < len(l.m.links) && l.m.links[holder] != nil && l.m.links[holder].dropped {
			l.out.Evict(holder)
		}
		return nil, false
	}
	l.holder = 0
	if l.sent == moveAfter && l.move() {
		return l.out.Claim(n)
	}
	body, ok := l.out.Claim(n)
	if !ok {
		l.out.Yield()
	}
	return body, ok
}

// move leaves the inbox, whose turn it holds, for a ring of the pool if one is
// left.
func (l *link) move() bool {
	if _, ok := l.out.Claim(0); !ok {
		return false
	}
	i := int(l.header.taken.Add(1)) - 1
	if i >= l.m.layout.rings {
		return false
	}
	l.out.Remark(moving | uint16(l.m.index))
	l.out.Commit(ring.Header{A: uint64(i)})
	l.out.Yield()
	l.useRing(i)
	l.m.layout.prefault(l.segment, i)
	return true
}

// suspectHolder has a rank watched that may have died in its turn at the inbox.
func (l *link) suspectHolder() {
	if l.naps++; l.holder > 0 && l.holder <= len(l.m.links) && l.naps%suspectAfter == 0 {
		l.m.sink.Watch(l.m.job.Local[l.holder-1])
	}
}

// Commit always publishes at once. What it may hold back is the fence, without
// which it can miss a peer that is falling asleep at that very moment.
func (l *link) Commit(h btl.Header, more bool) {
	l.out.Commit(ring.Header(h))
	if l.shared {
		l.out.Yield()
		if l.sent++; l.sent == prefaultAfter {
			memcopy.Populate(l.m.layout.inbox(l.segment))
		}
	}
	l.announce(more)
}

func (l *link) announce(more bool) {
	if !more {
		l.m.asked = l.index
		l.fence.Do()
	} else if !l.unfenced {
		l.unfenced = true
		l.m.unfenced = append(l.m.unfenced, l)
	}
	if l.header.asleep.Load() != 0 {
		l.Nudge()
	}
}

func (l *link) Put(h btl.Header, body []byte, more bool) bool {
	if !l.shared && l.out.PutShort(ring.Header(h), body, more) {
		if !more || !l.unfenced || l.header.asleep.Load() != 0 {
			l.announce(more)
		}
		return true
	}
	if l.out.HasCell(len(body)) && l.writer.Forgo(len(body)) {
		if room, ok := l.out.ClaimCell(len(body)); ok {
			if len(body) >= fullPiece && h.IsPiece() {
				memcopy.Copy(room, body)
			} else {
				memcopy.ToHeld(room, body)
			}
			l.Commit(h, more)
			return true
		}
	}
	room, ok := l.claim(len(body), h.IsPiece())
	if ok {
		l.writer.Copy(room[:cap(room)], body)
		l.unprepared = len(body)
		if l.Commit(h, more); more && !l.shared {
			l.out.PrepareBurst(len(body))
		}
	}
	return ok
}

func (l *link) Expect(h btl.Header, dst []byte, polls int, last bool) int {
	in := l.in
	if in == nil {
		return -1
	}
	answer := l.m.asked == l.index && polls > 0 && len(dst) <= longestAnswer
	l.m.asked = nobody
	if (l.unprepared > 0 || len(dst) >= memcopy.LeastWarmed) && polls > 0 && (answer || !in.Ready()) {
		l.useWait(dst)
	}
	if answer {
		l.holdBack(ring.Header(h), len(dst))
	}
	body := in.Expect(ring.Header(h), len(dst), polls)
	if body == nil {
		return -1
	}
	if last {
		l.out.PrepareAnswer(len(body))
	}
	var wake bool
	if len(body) == 8 {
		*(*[8]byte)(dst) = [8]byte(body)
		wake = in.Due() && in.Tell()
	} else {
		if last {
			memcopy.ToUse(dst, body)
		} else {
			memcopy.OneOfMany(dst, body)
		}
		wake = in.Release()
	}
	if wake {
		l.Nudge()
	}
	return len(body)
}

func (l *link) Peek(polls int) (btl.Header, int) {
	if l.in == nil {
		return btl.Header{}, -1
	}
	if l.m.asked == l.index && polls > 0 {
		l.m.asked = nobody
		l.holdBack(ring.Header{}, 0)
	}
	h, n := l.in.Peek(polls)
	return btl.Header(h), n
}

// holdBack takes the first look for an answer. By then the peer has read our frame, and
// stays away from the next for a while, so that is the time to fetch its lines.
func (l *link) holdBack(h ring.Header, n int) {
	if l.lag.Wait() || n > ring.OneLine {
		l.in.Fetch(h, n)
		l.out.Prepare(n)
	}
	l.lag.Note(l.in.Ready())
}

// useWait fetches, while there is nothing else to do, the lines of the next frame to be
// sent and those of a short destination, which may well be cold.
func (l *link) useWait(dst []byte) {
	l.out.PrepareLong(l.unprepared)
	l.unprepared = 0
	memcopy.Warm(dst)
}

// Nudge wakes the peer if it sleeps.
func (l *link) Nudge() {
	if l.header.asleep.Load() == 0 || l.header.asleep.Swap(0) == 0 {
		return
	}
	// A datagram counts against its sender until it is read, so a rank that wakes
	// hundreds at once may run out of buffer. A fresh socket has its own.
	err := unix.Sendto(l.m.bell, nil, 0, &l.bell)
	for errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.ENOBUFS) || errors.Is(err, unix.ENOMEM) {
		if err = l.ringFromFreshSocket(); err != nil {
			time.Sleep(inboxNap)
		}
	}
}

// ringFromFreshSocket returns nil also if the peer's queue is full, which wakes
// it just as well.
func (l *link) ringFromFreshSocket() error {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return unix.Sendto(l.m.bell, nil, 0, &l.bell)
	}
	defer unix.Close(fd)
	if err := unix.Sendto(fd, nil, 0, &l.bell); !errors.Is(err, unix.EAGAIN) {
		return err
	}
	return nil
}
