package pml

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gomca/gomca/mca/btl"
)

// Wildcards and limits of sources and tags.
const (
	Any = -1
	// Null is a rank that takes every message and sends empty ones.
	Null   = -2
	MaxTag = 1<<31 - 1
	// MaxRanks is how many sources an envelope can name, beside the wildcard.
	MaxRanks = anySource
)

// Comm is a group of ranks and a space of messages.
//
// Each rank picks its own id for a communicator and tells the members, so ranks
// that make several at once need not agree on anything.
type Comm struct {
	e        *Engine
	members  []member
	err      error
	id       uint32
	rank     int
	deaths   []int     // members whose loss no receive from Any has reported
	mourned  *btl.Peer // the last whose loss ended a matched receive from Any
	onTold   func(source int, body []byte)
	told     []toldFrame // came before onTold was set
	deferred *request
	probes   int // how many are waiting

	// Name is what [Engine.Pending] calls the communicator.
	Name string
	// Shadow is a second communicator of the same ranks, for collectives. The
	// world's has one too, for the ranks to meet in at the end if those have failed.
	Shadow *Comm
	// Activity, if not nil, gives [Engine.Pending] the operation that the
	// communicator's requests serve. It is called with the endpoint locked.
	Activity func() string
	// Stalled, if not nil, is called now and then, with the endpoint locked, for
	// each member that keeps an unmatched request or an Await waiting.
	Stalled func(rank int)
}

type member struct {
	*peer
	from uint64 // the envelope's first word, for a message to it
}

type toldFrame struct {
	source int
	body   []byte
}

// Member is a rank of the job, and its id for a communicator.
type Member struct {
	Rank int
	ID   uint32
}

// NewComm returns a communicator that can only hold messages until it is bound.
func (e *Engine) NewComm() *Comm {
	e.ep.Lock()
	defer e.ep.Unlock()
	return e.newComm()
}

func (e *Engine) newComm() *Comm {
	e.lastID++
	for e.comms[e.lastID] != nil {
		e.lastID++
	}
	c := &Comm{e: e, id: e.lastID}
	e.comms[c.id] = c
	return c
}

// ID returns this rank's id for the communicator.
func (c *Comm) ID() uint32 { return c.id }

// Bind gives a new communicator its members, and this rank's place among them.
func (c *Comm) Bind(rank int, members []Member) {
	c.e.ep.Lock()
	defer c.e.ep.Unlock()
	c.bind(rank, members)
}

func (c *Comm) bind(rank int, members []Member) {
	c.rank, c.members = rank, make([]member, len(members))
	for i, m := range members {
		c.members[i] = member{&c.e.peers[m.Rank], keyOf(m.ID, rank, 0).place << 8}
		if c.members[i].Err() != nil {
			c.deaths = append(c.deaths, i)
		}
	}
}

// Engine returns the engine that the communicator belongs to.
func (c *Comm) Engine() *Engine { return c.e }

// Rank returns this rank's place in the communicator.
func (c *Comm) Rank() int { return c.rank }

// Size returns the number of members.
func (c *Comm) Size() int { return len(c.members) }

// Peer returns a member.
func (c *Comm) Peer(rank int) *btl.Peer { return c.members[rank].Peer }

// Free makes later calls fail, and discards unmatched messages, now and as they
// come, so probes fail too. Other requests under way run to their end.
func (c *Comm) Free() error {
	c.e.ep.Lock()
	defer c.e.ep.Unlock()
	err := c.err
	c.retire(btl.ErrClosed)
	return err
}

// Shut is Free with the given error for later calls, and for a task that is deferred.
func (c *Comm) Shut(err error) {
	c.e.ep.Lock()
	defer c.e.ep.Unlock()
	if c.retire(err); c.deferred != nil {
		c.deferred.withdraw(err)
	}
}

// Withdraw ends the requests that are unmatched. It looks at those of all communicators.
func (c *Comm) Withdraw(err error) {
	c.e.ep.Lock()
	defer c.e.ep.Unlock()
	for r := range c.e.active {
		if r.comm == c {
			r.withdraw(err)
		}
	}
}

func (c *Comm) retire(err error) {
	if c.err != nil {
		return
	}
	c.err = err
	c.onTold, c.Activity, c.Stalled = nil, nil, nil // Idle requests still point here, and would keep all that these do.
	delete(c.e.comms, c.id)
	for q, all := &c.e.waiting, keyOf(c.id, Any, Any); q.holds(all); {
		q.reject(q.find(all))
	}
	if c.probes == 0 {
		return
	}
	for r := range c.e.active {
		if r.comm == c && r.state == probing {
			r.withdraw(err)
		}
	}
}

// Tell sends a member a note of at most [btl.MinBody] bytes. It is ordered with
// messages, but needs no receive, and may be sent after Free.
func (c *Comm) Tell(rank int, body []byte) {
	c.e.ep.Lock()
	defer c.e.ep.Unlock()
	m := &c.members[rank]
	m.Send(btl.Header{A: m.from | uint64(kindTell)}, body)
}

// OnTold sets the function that gets the members' notes until Free. It is called
// with the endpoint locked, so it must not call this package or keep the body.
func (c *Comm) OnTold(f func(source int, body []byte)) {
	c.e.ep.Lock()
	defer c.e.ep.Unlock()
	c.onTold = f
	for _, t := range c.told {
		f(t.source, t.body)
	}
	c.told = nil
}

func (e *Engine) onTell(_ *btl.Peer, h btl.Header, body []byte) {
	k := envelopeKey(h)
	switch c := e.comms[k.comm()]; {
	case c == nil:
	case c.onTold == nil:
		c.told = append(c.told, toldFrame{k.source(), slices.Clone(body)})
	default:
		c.onTold(k.source(), body)
	}
}

// check returns what is wrong with a call, if anything.
func (c *Comm) check(op *Op, wildcards bool) error {
	lowest := 0
	if wildcards {
		lowest = Any
	}
	switch {
	case c.err != nil:
		return c.err
	case op.Type != nil && op.Type.Err != nil:
		return op.Type.Err
	case op.Rank != Null && (op.Rank < lowest || op.Rank >= len(c.members)):
		return fmt.Errorf("no rank %d in a communicator of %d", op.Rank, len(c.members))
	case op.Tag < lowest || op.Tag > MaxTag:
		return fmt.Errorf("tag %d is not from 0 to %d", op.Tag, MaxTag)
	}
	return nil
}

// lost returns a peer's error with its rank as the communicator counts.
func (c *Comm) lost(rank int) error {
	err := c.members[rank].Err()
	if lost, ok := errors.AsType[*btl.PeerError](err); ok {
		return &btl.PeerError{Rank: rank, Err: lost.Err}
	}
	return err
}
