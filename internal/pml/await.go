package pml

import (
	"context"
	"time"
)

// Await waits, as [btl.Endpoint.WaitUntil] does, for a condition that the given
// members bring about. It fails if one of them is lost first, or if the
// communicator is abandoned.
func (c *Comm) Await(ctx context.Context, needs []int, ready func() bool) error {
	e := c.e
	e.ep.Lock()
	defer e.ep.Unlock()
	e.launchDelayed()
	if e.timed {
		defer e.addWait(time.Now())
	}
	r := e.newRequest(awaiting)
	r.comm, r.rare, r.needs, r.ready = c, true, needs, ready
	if r.poll == nil {
		r.poll = r.isReady
	}
	if c.err != nil {
		r.finish(c.err)
	}
	for _, rank := range needs {
		if c.members[rank].Err() != nil {
			r.bereave(rank)
		}
	}
	if err := e.ep.WaitUntil(ctx, r.poll); err != nil && r.state == awaiting {
		r.finish(err)
	}
	_, err := r.collect()
	return err
}

func (r *request) isReady() bool {
	if r.state == awaiting && r.ready() {
		r.finish(nil)
	}
	return r.state != awaiting
}

// bereave ends an Await that needs a lost member, unless that did its part.
func (r *request) bereave(rank int) {
	if !r.isReady() {
		r.finish(r.comm.lost(rank))
	}
}

// Nudge wakes members that may sleep in Await.
func (c *Comm) Nudge(ranks ...int) {
	c.e.ep.Lock()
	defer c.e.ep.Unlock()
	for _, rank := range ranks {
		c.members[rank].Nudge()
	}
}
