package btl

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gomca/gomca/internal/hugepage"
	"github.com/gomca/gomca/mca"
)

// The framework's own kinds of frame.
const (
	kindCredit Kind = iota
	kindAccept
	kindRefuse
	kindLead
	kindData
	kindPushed
	kindPulled
	kindMap
	kindUnmap
	kindMessage
	kindOffer
	kindRecall
	kindAccess
	kindAnswer
	kindNotify

	// FirstKind is the lowest kind that a user of the framework may handle.
	FirstKind Kind = 32
)

// AuditInterval is the time between calls of the functions given to OnAudit.
const AuditInterval = 250 * time.Millisecond

// Handler acts on a frame, with the endpoint locked. It must not block, nor
// keep the body.
type Handler func(from *Peer, h Header, body []byte)

// Usher is offered a long frame whose body is still on its way, with the endpoint
// locked. It returns nil to leave the frame to the [Handler]. Or it takes it, and
// returns a place for all n bytes, and whom to tell when they are there or the
// peer has failed.
type Usher func(from *Peer, h Header, n int) ([]byte, Completion)

// Endpoint is one rank's side of a job.
//
// One lock covers the endpoint, its peers and the state of the protocol on top.
// Methods that say "locked", and all those of [Peer] that change something,
// must be called with it held. The others may be called from any goroutine.
type Endpoint struct {
	lock
	polled    atomic.Bool // a caller has polled every module since the minder last looked
	holding   atomic.Bool // a transport may be holding frames back
	urgent    bool        // the pass under way should end: there is something to act on
	driving   bool        // a goroutine is polling, on behalf of all
	asleep    bool        // a goroutine sleeps on the descriptors
	chores    bool        // a pass has more to do than to poll
	goal      *Event      // what the driver waits for
	delivered int
	passes    uint
	every     []*port // the modules that each pass polls
	seldom    []*port // those too costly for that
	peers     []Peer

	waiting
	sleeping
	pace      pace
	ports     []*port
	busy      []*Peer // those with something queued
	failing   []*Peer // those whose failure is yet to be acted on
	spare     list[Frame, *Frame]
	transfers transfers
	memory    memory
	promoter  *hugepage.Promoter // nil if huge pages are not wanted
	inbox     inbox
	scratch   [fourWords]byte // for building a body that is copied at once
	enclosure []byte          // likewise
	watcher   *watcher
	job       Job
	notices   []string
	onFail    []func(*Peer, error)
	onAudit   []func()
	oneSided  oneSided

	closed     bool
	life       context.Context // ends at Close
	end        context.CancelFunc
	goroutines sync.WaitGroup

	handlers [256]Handler
	ushers   map[Kind]Usher
}

// port is an open module.
type port struct {
	Module
	name     string
	priority int
	readable bool // its descriptor ended the sleep
}

func newEndpoint() *Endpoint {
	e := &Endpoint{}
	e.init()
	e.life, e.end = context.WithCancel(context.Background())
	e.memory.blocks = map[span]*arena{}
	e.ushers = map[Kind]Usher{}
	e.resume = make(chan struct{}, 1)
	for kind := range e.handlers {
		e.handlers[kind] = func(from *Peer, h Header, _ []byte) {
			from.Fail(fmt.Errorf("it sent a frame of unknown kind %d", h.Kind()))
		}
	}
	copy(e.handlers[:], []Handler{
		kindCredit:  (*Peer).onCredit,
		kindAccept:  (*Peer).onAccept,
		kindRefuse:  (*Peer).onRefuse,
		kindLead:    (*Peer).onLead,
		kindData:    (*Peer).onData,
		kindPushed:  (*Peer).onPushed,
		kindPulled:  (*Peer).onPulled,
		kindMap:     (*Peer).onMap,
		kindUnmap:   (*Peer).onUnmap,
		kindMessage: e.inbox.onMessage,
		kindOffer:   e.inbox.onOffer,
		kindRecall:  e.inbox.onRecall,
		kindAccess:  (*Peer).onAccess,
		kindAnswer:  (*Peer).onAnswer,
		kindNotify:  (*Peer).onNotify,
	})
	e.oneSided = oneSided{regions: map[uint64]*Region{}, accesses: map[uint64]*Access{}}
	e.OnFail(e.oneSided.onFail)
	e.OnAudit(e.oneSided.audit)
	e.OnFail(e.inbox.onFail)
	e.OnAudit(func() { e.inbox.audit(e) })
	return e
}

// Rank returns this rank's number.
func (e *Endpoint) Rank() int { return e.job.Rank }

// Size returns the number of ranks.
func (e *Endpoint) Size() int { return e.job.Size }

// Peer returns the given rank, which may be this one.
func (e *Endpoint) Peer(rank int) *Peer { return &e.peers[rank] }

// Notices returns what the user should be told about the choice of transports.
// It is the same on every rank, so one can speak for all.
func (e *Endpoint) Notices() []string { return e.notices }

// Handle sets the handler for a kind of frame, from [FirstKind] up. Like the
// other registrations it belongs in Config.Setup.
func (e *Endpoint) Handle(kind Kind, h Handler) {
	if kind < FirstKind {
		panic(fmt.Sprintf("btl: frame kind %d is the framework's own", kind))
	}
	e.handlers[kind] = h
}

// HandleEarly adds an usher to the handler for a kind of frame.
func (e *Endpoint) HandleEarly(kind Kind, u Usher) { e.ushers[kind] = u }

// OnFail adds a function that is called, with the endpoint locked, once for
// each peer: with a *PeerError when it is lost, or else with [ErrClosed].
func (e *Endpoint) OnFail(f func(p *Peer, err error)) { e.onFail = append(e.onFail, f) }

// OnAudit adds a function that is called four times a second, with the endpoint
// locked. It is the place to [Peer.Watch] those who keep this rank waiting.
func (e *Endpoint) OnAudit(f func()) { e.onAudit = append(e.onAudit, f) }

// audit runs until Close.
func (e *Endpoint) audit() {
	ticker := time.NewTicker(AuditInterval)
	defer ticker.Stop()
	for {
		select {
		case <-e.life.Done():
			return
		case <-ticker.C:
		}
		e.Lock()
		for _, p := range e.busy {
			p.Watch()
		}
		e.transfers.audit()
		for _, f := range e.onAudit {
			f()
		}
		e.Unlock()
	}
}

// Close delivers what has been sent and finishes the transfers under way, for
// as long as ctx allows. It then ends all else with [ErrClosed], once no peer on
// this host is in the middle of a write to this process. To the other ranks a
// closed endpoint is a lost peer.
func (e *Endpoint) Close(ctx context.Context) error {
	e.Lock()
	e.closing = true
	err := e.WaitUntil(ctx, e.flushed)
	if e.closed {
		e.Unlock()
		return ErrClosed
	}
	e.closed = true
	e.pace.seating.rise()
	e.pace.seating = seating{}
	reading := e.transfers.underWay > 0 || len(e.oneSided.accesses) > 0
	for rank := range e.peers {
		p := &e.peers[rank]
		if p.leaver != nil {
			p.leaver.Leave()
		}
		if p.rdma != nil && reading || p.borrower != nil && p.borrower.Holds() {
			p.port.Drop(rank) // It takes back the buffers, which are about to be free.
		}
		p.end(ErrClosed)
	}
	e.interruptAll()
	ports := e.ports
	e.ports, e.every, e.seldom = nil, nil, nil
	e.Unlock()
	return errors.Join(err, e.dismantle(ports))
}

func (e *Endpoint) flushed() bool {
	return len(e.busy) == 0 && e.transfers.underWay == 0 &&
		!slices.ContainsFunc(e.ports, func(p *port) bool { return !p.Flushed() })
}

// dismantle frees whatever Open has got hold of.
func (e *Endpoint) dismantle(ports []*port) error {
	e.end()
	err := errors.Join(e.minderAlarm.close(), mca.CloseAll(ports))
	e.goroutines.Wait()
	e.Lock()
	defer e.Unlock()
	return errors.Join(err, e.watcher.close(), e.poller.close(), e.closeMemory())
}
