package ofi

import (
	"errors"
	"slices"
	"time"

	"github.com/gomca/gomca/fabric"
	"github.com/gomca/gomca/mca/btl"
)

const (
	// packetsPerLink and opsPerLink keep a slow peer from taking all that there is.
	packetsPerLink = 8
	opsPerLink     = 64
	// gatherLimit is the size at which a packet goes although more frames follow,
	// so that the receiver works on one while the next is filled.
	gatherLimit = 32 << 10
)

// link is the path to one peer.
type link struct {
	m          *module
	rank       int
	addr       fabric.Addr
	cookie     uint32
	packetSize int
	bell       *peerBell
	lane       *lane
	onLane     bool // packets go by it
	longFrames int

	waiting  []*packet    // not posted yet; the last takes more frames
	ops      []*operation // those whose next step is not posted yet
	held     int          // packets, waiting or posted
	opsHeld  int
	inFlight int  // transmits that the provider has yet to complete
	claimed  int  // the length of the claimed body
	burst    uint // one more than m.reads at the last Put
	pending  bool // it is in m.pending
	blocked  bool // the provider had no room, so only Poll tries again
	stuck    time.Time
	err      error

	seq      uint32 // of the next packet to be opened
	needed   uint32 // the ack that covers all but our own asking
	asked    uint32 // the value of needed when we last asked
	acked    uint32
	unacked  int               // bytes posted since the peer was last known to have all
	expected uint32            // the seq of the peer's next packet
	told     uint32            // the last ack that we posted
	owes     bool              // an ack must go even if no frames do
	acks     int               // packets held that only acknowledge
	early    map[uint32][]byte // frames that came before their turn, by seq
}

// packet is memory to send from.
type packet struct {
	id    uint64
	bytes []byte
	used  int
	seq   uint32
	link  *link // nil while it is free
}

func (l *link) Limits() btl.Limits {
	body := l.packetSize - overhead
	return btl.Limits{MaxBody: body, Eager: min(body, l.m.eagerLimit), Fragment: body}
}

func (l *link) Claim(n int) ([]byte, bool) {
	var p *packet
	if last := len(l.waiting) - 1; last >= 0 {
		p = l.waiting[last]
	}
	if p == nil || p.used == headSize || p.used+frameSize+padded(n) > l.packetSize {
		if p != nil && !l.blocked {
			l.flushPackets()
		}
		if p = l.openPacket(); p == nil {
			return nil, false
		}
		p.seq = l.seq
		l.seq++
	}
	l.claimed = n
	return p.bytes[p.used+frameSize:][:n:n], true
}

func (l *link) openPacket() *packet {
	if !l.hasPacket() {
		return nil
	}
	p := l.takePacket()
	l.waiting = append(l.waiting, p)
	return p
}

func (l *link) hasPacket() bool { return len(l.m.free) > 0 && l.held < packetsPerLink }

// takePacket takes the last of the free packets.
func (l *link) takePacket() *packet {
	last := len(l.m.free) - 1
	p := l.m.free[last]
	l.m.free = l.m.free[:last]
	p.link, p.used = l, headSize
	l.held++
	return p
}

func (l *link) Commit(h btl.Header, more bool) { l.commit(frameUser, h, more) }

func (l *link) commit(kind frameKind, h btl.Header, more bool) {
	p := l.waiting[len(l.waiting)-1]
	putFrame(p.bytes[p.used:], kind, h, l.claimed)
	p.used += frameSize + padded(l.claimed)
	l.noteSaid(h, l.claimed)
	if kind < frameAsk {
		l.needed = l.seq
	}
	if !l.blocked && (!more || p.used >= gatherLimit) {
		l.flushPackets()
	}
	if len(l.waiting) > 0 {
		l.schedule()
	}
}

// control sends a frame of the module's own, if there is room.
func (l *link) control(kind frameKind, h btl.Header, body []byte) bool {
	room, ok := l.Claim(len(body))
	if ok {
		copy(room, body)
		l.commit(kind, h, false)
	}
	return ok
}

func (l *link) hasWork() bool { return l.err == nil && (len(l.waiting)+len(l.ops) > 0 || l.owes) }

func (l *link) schedule() {
	if !l.pending {
		l.pending = true
		l.m.pending = append(l.m.pending, l)
	}
}

func (l *link) flushOrDefer() {
	if l.flushPackets(); l.hasWork() {
		l.schedule()
	}
}

// flush posts all that it can, and returns how much that was.
func (l *link) flush() (events int) {
	events = l.flushPackets()
	for len(l.ops) > 0 && l.err == nil {
		o := l.ops[0]
		l.ops = slices.Delete(l.ops, 0, 1)
		if !o.advance() {
			l.ops = slices.Insert(l.ops, 0, o)
			break
		}
		events++
	}
	return events
}

func (l *link) flushPackets() (posted int) {
	if l.owes && len(l.waiting) == 0 && l.openPacket() != nil {
		l.acks++
	}
	l.blocked = false
	for _, p := range l.waiting {
		if l.blocked = !l.post(p); l.blocked {
			break
		}
		posted++
	}
	l.waiting = l.waiting[:copy(l.waiting, l.waiting[posted:])]
	return posted
}

func (l *link) head(seq uint32) head {
	return head{cookie: l.cookie, rank: uint32(l.m.job.Rank), seq: seq, ack: l.expected}
}

func (l *link) post(p *packet) bool {
	bytes := p.bytes[:p.used]
	l.head(p.seq).put(bytes)
	taken, kept := l.transmit(bytes, p.id)
	if taken {
		if l.posted(len(bytes)); !kept {
			p.release()
		}
	}
	return taken
}

// transmit gives the provider a packet, which it may keep until a completion with the id.
func (l *link) transmit(packet []byte, id uint64) (taken, kept bool) {
	// A bare ack may be the last thing before Close, so it needs a completion.
	if len(packet) > headSize && len(packet) <= l.m.info.Tx.InjectSize {
		return l.err == nil && l.accepted(l.inject(packet)), false
	}
	return l.hasSlot() && l.started(l.send(packet, id)), true
}

// posted accounts for a packet of n bytes that the provider has taken.
func (l *link) posted(n int) {
	l.told, l.owes = l.expected, false
	l.unacked += n
}

// sentAlone is posted for a frame that has gone past the line of packets.
func (l *link) sentAlone(n int) {
	l.seq++
	l.needed = l.seq
	l.posted(overhead + n)
}

// hear takes note of the acknowledgement in a packet's head.
func (l *link) hear(h head) {
	if before(l.acked, h.ack) {
		l.acked = h.ack
	}
	if h.ack == l.seq {
		l.unacked = 0
	}
}

// hasSlot reports whether another transmit may be outstanding.
func (l *link) hasSlot() bool { return l.err == nil && l.m.inFlight < l.m.depth }

// accepted takes the result of posting, and reports whether it was a success.
func (l *link) accepted(err error) bool {
	l.ring()
	if err == nil {
		l.stuck = time.Time{}
	} else if !errors.Is(err, fabric.ErrAgain) {
		l.fail(err)
	}
	return err == nil
}

// started is accepted for an operation that will complete.
func (l *link) started(err error) bool {
	if err == nil {
		l.inFlight++
		l.m.inFlight++
	}
	return l.accepted(err)
}

func (l *link) ended() {
	l.inFlight--
	l.m.inFlight--
	l.stuck = time.Time{}
}

func (p *packet) complete(c *fabric.Completion) {
	if l := p.link; c.ID == p.id {
		l.ended()
		p.release()
		if c.Err != nil {
			l.fail(c.Err)
		}
	}
}

func (p *packet) release() {
	l := p.link
	if l.held--; p.used == headSize {
		l.acks--
	}
	p.id, p.link = renew(p.id), nil
	l.m.free = append(l.m.free, p)
}

func (l *link) ring() {
	if l.bell != nil {
		l.bell.ring()
	}
}

func (l *link) fail(err error) {
	if l.err == nil {
		l.err = err
		l.m.ailing = append(l.m.ailing, l)
	}
}

// suspect has the peer watched if the link has not moved for a while. To a dead
// peer, most providers just have no room, for ever.
func (l *link) suspect() {
	if l.stuck.IsZero() {
		l.stuck = time.Now()
	} else if time.Since(l.stuck) > patience {
		l.m.sink.Watch(l.rank)
	}
}

// settle works towards a close, and reports whether the link is ready for it. The
// peer is told what has arrived, so that it need not ask when we are gone; that is
// a courtesy, and is not waited for once it is late.
func (l *link) settle(late bool) bool {
	delivered := !before(l.acked, l.needed)
	if !delivered && l.asked != l.needed && l.control(frameAsk, btl.Header{}, nil) {
		l.asked = l.needed
	}
	if l.told != l.expected && !l.owes {
		l.owes = true
		l.flushOrDefer()
	}
	if !delivered && late {
		l.m.sink.Watch(l.rank)
	}
	return delivered && (late || !l.owes && l.acks == 0)
}
