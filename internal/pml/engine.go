// Package pml is point-to-point messaging: it matches messages to receives by
// communicator, source and tag, over the frames and transfers of package btl.
//
// A short message goes at once, in one frame, while the receiver has credit to
// hold it. Any other goes as an offer, whose bytes move when it is matched.
// Both travel in one ordered stream, so they match in the order sent.
//
// Every exported function takes the endpoint's lock itself, and every
// unexported one expects it held.
package pml

import (
	"context"
	"fmt"
	"time"

	"github.com/gomca/gomca/internal/datatype"
	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/btl"
)

// The kinds of frame. All but kindRecall and kindType have an envelope as their header.
const (
	kindEager  = btl.FirstKind + iota // the body is the message
	kindOffer                         // the body is a ticket, and perhaps the message
	kindRecall                        // the ticket again: refuse it, if it is unmatched
	kindType                          // B and C are a type's id and size, the body its name
	kindTell                          // the body is for Comm.OnTold

	// FirstKind is the lowest kind of frame that is left for other packages.
	FirstKind
)

// Engine is a rank's state for all its communicators.
type Engine struct {
	ep       *btl.Endpoint
	posted   postedQueue
	waiting  unexpectedQueue
	free     *request
	timed    bool
	waited   time.Duration
	blank    *request // stands for a send that was over at once
	requests []*request
	probes   table[request]
	delayed  delayed
	peers    []peer
	comms    map[uint32]*Comm
	lastID   uint32
	types    map[uint32]datatype.Type // as the peers have described them
	world    *Comm
}

// peer is a rank of the job.
type peer struct {
	*btl.Peer
	sent  Traffic
	knows []bool // by Type.Index, whether it has been told the type's name
}

// Traffic counts messages and their bytes.
type Traffic struct{ Messages, Bytes int64 }

// Open connects the ranks of a job. If timed is set, it keeps count for
// [Engine.Waited].
func Open(ctx context.Context, r *mca.Registry, config btl.Config, timed bool) (*Engine, error) {
	if config.Size > MaxRanks {
		return nil, fmt.Errorf("a job of %d ranks is over the limit of %d", config.Size, MaxRanks)
	}
	e := &Engine{
		timed: timed, peers: make([]peer, config.Size),
		comms: map[uint32]*Comm{}, types: map[uint32]datatype.Type{},
	}
	e.blank = &request{e: e}
	e.posted.init()
	e.probes.init()
	e.waiting.init()
	setup := config.Setup
	config.Setup = func(ep *btl.Endpoint) {
		e.ep = ep
		for rank := range e.peers {
			e.peers[rank].Peer = ep.Peer(rank)
		}
		ep.Handle(kindEager, e.onEager)
		ep.HandleEarly(kindEager, e.seatEager)
		ep.Handle(kindOffer, e.onOffer)
		ep.Handle(kindRecall, e.onRecall)
		ep.Handle(kindType, e.onType)
		ep.Handle(kindTell, e.onTell)
		ep.OnFail(e.onFail)
		ep.OnAudit(e.audit)
		e.world = e.newWorld()
		e.world.Shadow = e.newWorld()
		e.world.Shadow.Shadow = e.newWorld()
		if setup != nil {
			setup(ep)
		}
	}
	if _, err := btl.Open(ctx, r, config); err != nil {
		return nil, err
	}
	return e, nil
}

// newWorld returns a communicator of all ranks, which has the same id on each.
func (e *Engine) newWorld() *Comm {
	c := e.newComm()
	members := make([]Member, len(e.peers))
	for rank := range members {
		members[rank] = Member{Rank: rank, ID: c.id}
	}
	c.bind(e.ep.Rank(), members)
	return c
}

// World returns the communicator of all ranks.
func (e *Engine) World() *Comm { return e.world }

// Endpoint returns the endpoint below the engine. Closing it ends every request.
func (e *Engine) Endpoint() *btl.Endpoint { return e.ep }

// Sent returns what this rank has sent to each rank of the job.
func (e *Engine) Sent() []Traffic {
	e.ep.Lock()
	defer e.ep.Unlock()
	sent := make([]Traffic, len(e.peers))
	for rank := range sent {
		sent[rank] = e.peers[rank].sent
	}
	return sent
}

// Waited returns the time that this rank's calls have spent waiting.
func (e *Engine) Waited() time.Duration {
	e.ep.Lock()
	defer e.ep.Unlock()
	return e.waited
}

func (e *Engine) wait(ctx context.Context, ev *btl.Event) error {
	e.launchDelayed()
	if e.timed {
		defer e.addWait(time.Now())
	}
	return e.ep.Wait(ctx, ev)
}

// WaitLocked is the endpoint's Wait, counted in [Engine.Waited]. It alone of the
// exported functions expects the lock held.
func (e *Engine) WaitLocked(ctx context.Context, ev *btl.Event) error { return e.wait(ctx, ev) }

func (e *Engine) addWait(since time.Time) { e.waited += time.Since(since) }
