package pml

import (
	"errors"
	"slices"

	"github.com/gomca/gomca/mca/btl"
)

// audit ages the requests, and watches the peers of those that have been
// waiting since the last one.
func (e *Engine) audit() {
	for r := range e.active {
		if r.state == deferred { // Only a call that waits finds out about deaths and disagreements.
			r.launch()
		}
		if r.audits++; r.audits == 2 || r.audits%8 == 0 {
			r.watch()
			r.tellStalled()
		}
	}
}

func (r *request) tellStalled() {
	switch {
	case r.state >= deferred || r.state == receiving || r.comm.Stalled == nil:
	case r.state != awaiting:
		r.comm.Stalled(r.rank)
	case !r.ready():
		for _, rank := range r.needs {
			r.comm.Stalled(rank)
		}
	}
}

// watch makes sure that the request cannot wait for a dead peer.
func (r *request) watch() {
	switch {
	case r.state >= deferred || r.state <= finished:
	case r.state == awaiting:
		for _, rank := range r.needs {
			r.comm.members[rank].Watch()
		}
	case r.rank == Any:
		r.comm.watchAll()
	default:
		r.comm.members[r.rank].Watch()
	}
}

func (c *Comm) watchAll() {
	for _, m := range c.members {
		m.Watch()
	}
}

// onFail ends the requests that wait for a peer. The endpoint has ended those
// with a frame or a transfer.
func (e *Engine) onFail(p *btl.Peer, err error) {
	// Its offers are void, and no later message may take the place of one.
	void := map[uint32]bool{}
	e.waiting.discard(func(m *message) bool {
		if m.from == p && m.offered() {
			void[m.key().comm()] = true
		}
		return m.from == p && void[m.key().comm()]
	})
	_, lost := errors.AsType[*btl.PeerError](err)

	// Each communicator tells its oldest receive from Any, or else its next.
	e.posted.spill()
	oldest := map[*Comm]*request{}
	for r := range e.active {
		switch c := r.comm; {
		case r.state == awaiting:
			if i := slices.IndexFunc(r.needs, func(rank int) bool { return c.members[rank].Peer == p }); i >= 0 {
				r.bereave(r.needs[i])
			}
		case r.state != posted && r.state != probing:
		case !lost:
			r.withdraw(err)
		case r.rank != Any:
			if c.members[r.rank].Peer == p {
				r.withdraw(c.lost(r.rank))
			}
		case oldest[c] == nil || r.serial < oldest[c].serial:
			oldest[c] = r
		}
	}
	if !lost {
		return
	}
	for _, c := range e.comms {
		if _, ok := oldest[c]; !ok {
			oldest[c] = nil
		}
	}
	for c, r := range oldest {
		switch rank := slices.IndexFunc(c.members, func(m member) bool { return m.Peer == p }); {
		case rank < 0 || c.mourned == p:
		case r != nil:
			r.withdraw(c.lost(rank))
		default:
			c.deaths = append(c.deaths, rank)
		}
	}
}
