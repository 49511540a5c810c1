package btl

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/gomca/gomca/mca/msgbuf"
)

// Header is the fixed part of a frame. The low byte of A is the frame's [Kind];
// the rest belongs to whoever handles that kind. Modules carry it unchanged.
type Header struct{ A, B, C uint64 }

// Kind selects the handler of a frame.
type Kind uint8

// Kind returns the kind of the frame.
func (h Header) Kind() Kind { return Kind(h.A) }

// Forever is what [Module.Arm] returns if its descriptor tells of all events.
const Forever = time.Duration(math.MaxInt64)

// Module is an open transport. Frames to one peer arrive whole, once, and in
// the order in which they were committed.
//
// The framework never makes two calls at once on a module and its links, and a
// module uses the [Sink] only during such a call. After Start no method may
// block. A module that needs goroutines, to dial for instance, has them make
// its descriptor readable when there is something for Poll to do.
type Module interface {
	// Address says how to reach this rank. It may travel by any means, and is
	// given to the Link method of the same component on the other ranks.
	Address() *msgbuf.Buffer

	// Link prepares to talk to a rank, or says why it cannot. It is called once
	// for each rank that has this transport, this rank included, and whether or
	// not the link will be used, so it should be cheap and send nothing.
	Link(rank int, address *msgbuf.Buffer) (Link, error)

	// Start is called once every rank has made its links, with the ranks, in
	// rising order, that this module will serve. Those ranks reach this one
	// through the same component, and may already be sending. A module that
	// serves nobody is closed instead.
	Start(ranks []int) error

	// Poll sends what was held back, and hands a bounded number of received
	// frames to the sink. It returns zero only if it did nothing. Handlers may
	// use this module's links while it runs.
	Poll() (events int)

	// Descriptor returns the file descriptor that Arm speaks of, or -1.
	Descriptor() int

	// Arm is called before a sleep, and again whenever a link was used during
	// one. From then on the descriptor must turn readable when a frame arrives,
	// when a Claim that failed may succeed, or when Poll has other work. The
	// result is the longest that the framework may sleep: zero if there is work
	// now, or [Forever]. A module with nothing to wait on returns a short time.
	Arm() time.Duration

	// Disarm ends what Arm began. Readable tells whether the descriptor was.
	Disarm(readable bool)

	// Flushed reports whether all that was committed would reach the peers if
	// the module were closed now.
	Flushed() bool

	// Drop gives up a dead rank. The module delivers nothing more from it,
	// discards what waits to go to it, and lets go of the memory lent for it,
	// without calling the completions. The rank's link is not used again.
	Drop(rank int)

	// Close releases everything, without calling completions.
	Close() error
}

// Bulletin is a module that has a word for each rank of Job.Local, in memory that they all share.
type Bulletin interface {
	// Words returns those, or nil. They start as zero, and are the framework's until Close.
	Words() []atomic.Uint32
}

// Link is the sending side of the path to one peer.
type Link interface {
	// Limits describes the link. It does not change.
	Limits() Limits

	// Claim reserves a frame with a body of n bytes, at most Limits.MaxBody. If
	// there is no room it returns false, and nothing is lost: the framework
	// polls and tries again. Otherwise the caller fills the body, and its next
	// call on the module is Commit.
	Claim(n int) (body []byte, ok bool)

	// Commit sends the claimed frame. If more is set, others are likely to
	// follow at once, and the module may hold the frame back until the next
	// Commit without it, Poll or Arm.
	Commit(h Header, more bool)
}

// MinBody is the least that Limits.MaxBody may be.
const MinBody = 1024

// Limits describes a link.
type Limits struct {
	// MaxBody is the longest body of a frame.
	MaxBody int
	// Eager is the longest message that is worth sending before the peer asks
	// for it. It is at most MaxBody.
	Eager int
	// Stretch, if more than Eager, takes its place while frames measure faster
	// than a [Copier]. It is at most MaxBody. Only ranks that share cores go beyond
	// Fragment, since they could not overlap the copying of pieces.
	Stretch int
	// Fragment is the best size for the pieces of a longer message. It is at
	// most MaxBody.
	Fragment int
	// Lap is how many bytes of a long message the link holds, if they pass through memory.
	Lap int
	// Memory is set if frames pass through memory that the two ranks share. To
	// poll the module then costs no system call, and the peer can map what
	// [Endpoint.Alloc] returns.
	Memory bool
}

// Completion is told, with the endpoint locked, that an operation has ended and
// that its memory is no longer used. It may be told before the call that starts
// the operation returns.
type Completion interface{ Complete(err error) }

// Express is a link with shortcuts, for when a call costs as much as a frame.
type Express interface {
	// Put is Claim, copy and Commit.
	Put(h Header, body []byte, more bool) bool
	// Expect looks for the peer's next frame, up to 1+polls times. If that has
	// the given header and fits dst, it copies the body and returns its length.
	// Otherwise it returns -1 and leaves the frame to Poll. Last says that the
	// caller expects no more for now, and may well answer.
	Expect(h Header, dst []byte, polls int, last bool) (n int)
}

// Peeker is a link that can show its next frame.
type Peeker interface {
	// Peek looks for the peer's next frame, up to 1+polls times. It returns its header and
	// the length of its body, or -1, and leaves the frame where it is.
	Peek(polls int) (h Header, n int)
}

// Writer is a link that can often send a frame without copying its body first. It
// gets those whose bodies are longer than Limits.Fragment.
type Writer interface {
	// Write is Claim, copy and Commit, with nothing held back.
	Write(h Header, body []byte) bool
}

// ShortestLoan is the shortest body that a [Borrower] is offered.
const ShortestLoan = 1 << 10

// Borrower is an [Express] link that can at times use the caller's memory for a frame.
//
// Its Expect may keep dst when it returns -1, until it delivers the peer's next frame.
// If that is the one expected, its body is then the start of dst.
type Borrower interface {
	// Borrows reports whether a frame of n bytes is better lent than copied, just now.
	// That is never so while it has another.
	Borrows(h Header, n int) bool
	// Borrow may follow Borrows. It is Put, but keeps body until it calls done, which
	// must not depend on the peer's progress.
	Borrow(h Header, body []byte, done Completion) bool
	// Holds reports whether it has any of the caller's memory.
	Holds() bool
	// Retract takes back what Expect has kept for a frame with this header, if
	// anything. It returns false if that frame has begun to arrive.
	Retract(h Header) bool
}

// Lender is a link that can send a body of any length straight from the
// caller's memory. The receiving module reads it into the slice that
// [Sink.Place] returns, and then delivers that slice as the frame's body.
type Lender interface {
	// Lend queues a frame behind those committed, or returns false as Claim
	// does. It keeps body until it calls done, from this or a later call.
	Lend(h Header, body []byte, done Completion) bool
}

// Copier is a link that may be able to reach into the peer's address space. An
// error is not fatal: the framework sends the bytes as frames, and uses the
// methods no more.
type Copier interface {
	ReadPeer(dst []byte, address uint64) error
	WritePeer(address uint64, src []byte) error
}

// Leaver is a link whose peer may copy this rank's memory unasked. Once Close has
// given the program its buffers back, the peer must neither write to them nor trust
// what it reads.
type Leaver interface {
	// Leave is called before that. It blocks while the peer lives and is between
	// BeginWrite and EndWrite.
	Leave()
	// BeginWrite reports whether this rank may write to the peer's memory, which it
	// may not once the peer has called Leave. EndWrite follows in either case.
	BeginWrite() bool
	EndWrite()
	// Left reports whether the peer has called Leave. If not, all that this rank
	// has read so far dates from before.
	Left() bool
}

// Sink is how a module reports to the framework.
type Sink struct{ e *Endpoint }

// Deliver hands over a frame from a rank. The body is only lent, for the time
// of the call. Once the result is false someone is waiting to act on the frame,
// and Poll should return without looking for another.
func (s *Sink) Deliver(rank int, h Header, body []byte) (more bool) {
	e := s.e
	e.delivered++
	e.handlers[h.Kind()](&e.peers[rank], h, body)
	return !e.urgent
}

// Idle reports whether the poll under way is one of many by a rank that has a core to
// itself, and nothing to do until a frame comes.
func (s *Sink) Idle() bool {
	e := s.e
	return e.driving && !e.chores && e.transfers.underWay == 0 && e.pace.idler == idleSpin
}

// Place returns where to put the n bytes of a frame that was sent by
// [Lender.Lend]. If the frame makes no sense it returns nil, and the rank fails.
func (s *Sink) Place(rank int, h Header, n int) []byte {
	return s.e.peers[rank].place(h, n)
}

// Seat may be asked for the place of a frame's n bytes before they have all
// arrived, to save copying them. If there is one, the module fills it and calls
// Seated in place of Deliver, before it hands over any other frame of that rank.
func (s *Sink) Seat(rank int, h Header, n int) (dst []byte) {
	if usher, p := s.e.ushers[h.Kind()], &s.e.peers[rank]; usher != nil && p.err == nil {
		dst, p.seated = usher(p, h, n)
	}
	return dst
}

// Seated reports that the place from Seat is full. The result is as for Deliver.
func (s *Sink) Seated(rank int) (more bool) {
	s.e.delivered++
	s.e.peers[rank].unseat(nil)
	return !s.e.urgent
}

// Fail reports that a rank is beyond reach, after all that came from it has
// been delivered. The framework calls [Module.Drop] later, never from here.
func (s *Sink) Fail(rank int, err error) { s.e.peers[rank].Fail(err) }

// Watch asks the framework to find out whether a rank is alive, and to call
// [Module.Drop] if it dies.
func (s *Sink) Watch(rank int) { s.e.peers[rank].Watch() }
