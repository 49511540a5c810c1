package btl

import (
	"slices"

	"github.com/gomca/gomca/internal/memcopy"
)

// Peer is a rank as this one sees it.
type Peer struct {
	express  Express
	out      Express // the same, or noLink while frames wait
	borrower Borrower
	credit   int // bytes that the peer will still hold unmatched for us
	owed     int // bytes that we have let go of and not yet said so, less a batch
	polls    int // for Expect
	turns    int // for ExpectLater
	// allowance is how many more messages may be as long as limits.Stretch. The
	// next goes as an offer, which the peer times.
	allowance int
	limits    Limits
	link      Link
	frames    list[Frame, *Frame] // wait for room, and go before any later frame
	e         *Endpoint
	rank      int

	port    *port
	host    int
	err     error // why it is gone
	cause   error // reported, and yet to be acted on
	busy    bool  // it is in e.busy
	watched bool
	tasks   list[task, *task] // parts of large transfers
	waiting list[queuedOp, *queuedOp]
	seated  Completion // of the frame that is arriving in the place from an usher
	lent    loan
	copier  Copier
	leaver  Leaver
	peeker  Peeker
	rdma    RDMA
	chooser chooser
	writer  memcopy.Writer // for its memory from Alloc

	leads     bool      // the peer likes the start of a message to follow its offer
	latest    uint64    // its last offer, unless a piece of that one's lead was dropped
	following *transfer // takes its lead

	mapped             []mapping // its segments, by address
	mapsSent, mapsSeen uint64
}

// Frame is a frame that can wait for room. The caller owns it, and must leave
// it and its body alone from [Peer.Post] until Done is called.
type Frame struct {
	Header Header
	Body   []byte
	// Done is called when the body has been copied, or the peer has failed.
	Done Completion

	links[Frame]
	queued bool
}

// Rank returns the peer's number.
func (p *Peer) Rank() int { return p.rank }

// Host returns the lowest rank on the peer's host.
func (p *Peer) Host() int { return p.host }

// Transport returns the name of the component that reaches the peer.
func (p *Peer) Transport() string { return p.port.name }

// Limits describes the link to the peer.
func (p *Peer) Limits() *Limits { return &p.limits }

// Err returns nil while the peer can be reached, and then a *PeerError or
// [ErrClosed]. Locked.
func (p *Peer) Err() error { return p.err }

// Try sends a frame now. It returns false if earlier frames are waiting, there is
// no room, or the peer is gone; Post deals with all three.
//
// More is for a sender that will not wait for an answer at once. The transport
// may then collect the frames that follow the first, or all if bursts are the rule,
// until the next poll or for a few milliseconds.
func (p *Peer) Try(h Header, body []byte, more bool) bool { return p.out.Put(h, body, more) }

// Expect is a shortcut past polling and handlers, for a caller that knows which
// frame the peer should send next. If that comes within a microsecond or so and
// fits dst, Expect copies the body and returns its length, and otherwise -1. It
// is allowed while [Endpoint.Calm]. Last says that no more are expected for now.
//
// After -1, a dst of [ShortestLoan] bytes or more must stay ready for that frame until
// the peer's next is handled, the peer is gone or [Peer.Retract] succeeds.
func (p *Peer) Expect(h Header, dst []byte, last bool) int {
	return p.express.Expect(h, dst, p.polls, last)
}

// ExpectLater follows an Expect that has failed. On a crowded host it lets the other ranks have
// a few turns, and is Expect after each. That touches far less memory than a wait does, all of
// which those turns have made cold. After -1, other frames may have been handled.
func (p *Peer) ExpectLater(h Header, dst []byte, last bool) int {
	for range p.turns {
		if _, n := p.Peek(); n >= 0 || !p.e.passTurn() {
			break
		}
		if n := p.Expect(h, dst, last); n >= 0 {
			return n
		}
	}
	return -1
}

// Peek returns the header of the peer's next frame and the length of its body, if that
// comes within a microsecond or so and the link can tell, and otherwise -1. The frame is
// yet to be handled. It is allowed while [Endpoint.Calm].
func (p *Peer) Peek() (h Header, n int) {
	if p.peeker == nil {
		return h, -1
	}
	return p.peeker.Peek(p.polls)
}

// Calm reports whether the endpoint has nothing to do but wait for frames, and
// has polled for all of them lately. Locked.
func (e *Endpoint) Calm() bool { return !e.chores && !e.driving && e.polled.Load() }

// plainLink is the Express of a link that has none.
type plainLink struct {
	Link
	e     *Endpoint
	burst uint // one more than e.passes at the last frame
	run   int  // frames in that pass
}

// longRun is the length of a burst after which the next one is taken to be long
// too, so that its first frame does not go alone.
const longRun = 8

func (l *plainLink) Put(h Header, body []byte, more bool) bool {
	if len(body) > MinBody {
		if w, ok := l.Link.(Writer); ok && len(body) > l.Limits().Fragment {
			return w.Write(h, body)
		}
	}
	room, ok := l.Claim(len(body))
	if ok {
		copy(room, body)
		l.Commit(h, l.mayHold(more))
	}
	return ok
}

// mayHold counts a frame, and reports whether the link may hold it back.
func (l *plainLink) mayHold(more bool) bool {
	if l.burst != l.e.passes+1 {
		more = more && l.run >= longRun
		l.burst, l.run = l.e.passes+1, 0
	}
	if l.run++; more && !l.e.holding.Load() {
		l.e.holding.Store(true)
	}
	return more
}

// Push sends the frames that transports hold back. It is for a caller that has
// come to the end of a burst, and may not poll for a while.
func (e *Endpoint) Push() {
	if e.holding.Load() {
		e.push()
	}
}

func (e *Endpoint) push() {
	e.Lock()
	defer e.Unlock()
	e.holding.Store(false)
	e.Poll()
}

func (*plainLink) Expect(Header, []byte, int, bool) int { return -1 }

// Post sends a frame behind all earlier ones, now or when there is room.
func (p *Peer) Post(f *Frame) {
	if p.Borrows(f.Header, len(f.Body)) && p.lend(f) {
		return
	}
	if p.Try(f.Header, f.Body, false) || p.err != nil {
		f.Done.Complete(p.err)
		return
	}
	p.enqueue(f)
}

// Withdraw takes back a posted frame, unless it has been sent.
func (p *Peer) Withdraw(f *Frame) bool {
	if !f.queued {
		return false
	}
	p.dequeue(f)
	return true
}

// Send is Post for a short frame that nobody waits for. If it cannot go now, it
// is copied. A peer that is gone gets nothing.
func (p *Peer) Send(h Header, body []byte) {
	if p.Try(h, body, false) || p.err != nil {
		return
	}
	f := p.e.spare.take()
	f.Header, f.Body = h, append(f.Body[:0], body...)
	p.enqueue(f)
}

func (p *Peer) enqueue(f *Frame) {
	f.queued, p.out = true, noLink{}
	p.frames.push(f)
	p.markBusy()
}

func (p *Peer) dequeue(f *Frame) {
	f.queued = false
	if p.frames.remove(f); p.frames.head == nil {
		p.out = p.express
	}
}

func (p *Peer) finish(f *Frame, err error) {
	p.dequeue(f)
	if f.Done == nil {
		p.e.spare.push(f)
	} else {
		f.Done.Complete(err)
	}
}

func (p *Peer) markBusy() {
	if !p.busy {
		p.busy = true
		p.e.busy = append(p.e.busy, p)
	}
	p.e.chores = true
}

// advance sends the waiting frames that fit, and takes a step in the oldest
// large transfer.
func (p *Peer) advance() (events int) {
	for f := p.frames.head; f != nil; f = p.frames.head {
		if !p.express.Put(f.Header, f.Body, f.next != nil) {
			break
		}
		p.finish(f, nil)
		events++
	}
	if t := p.tasks.head; t != nil && t.step() {
		events++
	}
	return events + p.postWaiting()
}

// advanceAll advances each busy peer, and forgets those with nothing left.
func (e *Endpoint) advanceAll() (events int) {
	for i := 0; i < len(e.busy); i++ { //nolint:intrange // completions may add peers
		events += e.busy[i].advance()
	}
	e.busy = slices.DeleteFunc(e.busy, func(p *Peer) bool {
		p.busy = p.frames.head != nil || p.tasks.head != nil || p.waiting.head != nil
		return !p.busy
	})
	return events
}

// messageCost is what a receiver is taken to spend on holding a message, beside
// its bytes. It bounds a flood of empty messages too.
const messageCost = 256

// Reserve asks whether the peer will hold a message of n bytes for which it may
// have no use yet. If so, it calls Release when it has let go of them. If not,
// the message must wait here, as an offer.
func (p *Peer) Reserve(n int) bool {
	left := p.credit - n - messageCost
	if left < 0 {
		return false
	}
	if n > p.limits.Eager {
		if n > p.limits.Stretch || p.allowance == 0 {
			return false
		}
		p.allowance--
	}
	p.credit = left
	return true
}

// Unreserve undoes a Reserve whose message was never sent.
func (p *Peer) Unreserve(n int) { p.credit += n + messageCost }

// Release answers the peer's Reserve.
func (p *Peer) Release(n int) {
	if p.owed += n + messageCost; p.owed >= 0 {
		rarely(p.repay)
	}
}

func (p *Peer) repay() {
	p.Send(Header{A: uint64(kindCredit), B: uint64(p.owed + p.e.pace.creditBatch)}, nil)
	p.owed = -p.e.pace.creditBatch
}

func (p *Peer) onCredit(h Header, _ []byte) { p.credit += int(h.B) }

// Fail gives the peer up, as when it breaks the protocol. That takes effect at
// the end of the next poll, so that no caller sees it happen under its feet.
func (p *Peer) Fail(cause error) {
	if p.cause == nil && p.err == nil {
		p.cause = cause
		p.e.failing = append(p.e.failing, p)
		p.e.chores = true
	}
}

func (e *Endpoint) buryFailed() (events int) {
	for ; len(e.failing) > 0; events++ {
		p := e.failing[0]
		e.failing = e.failing[1:]
		if p.err == nil {
			p.port.Drop(p.rank)
			p.end(&PeerError{Rank: p.rank, Err: advise(p.cause)})
		}
	}
	return events
}

// end fails all that involves the peer.
func (p *Peer) end(err error) {
	if p.err != nil {
		return
	}
	p.err, p.link, p.express, p.out, p.copier, p.rdma = err, noLink{}, noLink{}, noLink{}, nil, nil
	p.leaver, p.borrower, p.peeker = nil, nil, nil
	p.lent.Complete(err)
	for p.frames.head != nil {
		p.finish(p.frames.head, err)
	}
	p.tasks, p.waiting = list[task, *task]{}, list[queuedOp, *queuedOp]{}
	p.unseat(err)
	p.e.transfers.fail(p, err)
	for _, f := range p.e.onFail {
		f(p, err)
	}
}

func (p *Peer) unseat(err error) {
	if done := p.seated; done != nil {
		p.seated = nil
		done.Complete(err)
	}
}

// noLink stands in for the link to a peer that is gone, so that the fast path
// need not ask.
type noLink struct{}

func (noLink) Put(Header, []byte, bool) bool        { return false }
func (noLink) Expect(Header, []byte, int, bool) int { return -1 }
func (noLink) Limits() Limits                       { return Limits{} }
func (noLink) Claim(int) ([]byte, bool)             { return nil, false }
func (noLink) Commit(Header, bool)                  {}
