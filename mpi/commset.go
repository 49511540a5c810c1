package mpi

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/gomca/gomca/internal/pml"
	"github.com/gomca/gomca/mca/coll"
)

// communicators keeps a job's communicators until their collectives are over.
type communicators struct {
	stack *coll.Stack

	mu      sync.Mutex
	open    map[*Comm]bool
	unheard error // the first failure that came to light after a Close
}

func (j *job) newComm(p2p *pml.Comm, name string, life coll.Life) *Comm {
	p2p.Name, p2p.Shadow.Name = name, name
	c := &Comm{p2p: p2p, coll: j.comms.stack.NewComm(&shadow{Comm: p2p.Shadow}, life), job: j, retired: make(chan struct{})}
	j.comms.mu.Lock()
	defer j.comms.mu.Unlock()
	if j.comms.open == nil {
		j.comms.open = map[*Comm]bool{}
	}
	j.comms.open[c] = true
	return c
}

// retire starts the communicator's last collective, which finds out whether the
// ranks have agreed on all. Nobody waits for it but the job's Close, so that a
// deferred Close cannot hang a rank that is on its way out with an error.
func (c *Comm) retire() {
	c.retiring.Do(func() {
		finish, set := c.coll.Close(), &c.job.comms
		ep := c.job.engine.Endpoint()
		ep.Lock()
		defer ep.Unlock()
		ep.Go(func() {
			ep.Unlock()
			defer ep.Lock()
			defer close(c.retired)
			c.outcome = finish()
			set.mu.Lock()
			defer set.mu.Unlock()
			delete(set.open, c)
			if err := c.coll.Unheard(); err != nil && set.unheard == nil {
				if set.unheard = err; c != c.job.world {
					set.unheard = fmt.Errorf("on %s: %w", c.p2p.Name, err)
				}
			}
		})
	})
}

func (s *communicators) list() []*Comm {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.open))
}

func retireAll(ctx context.Context, comms []*Comm) {
	for _, c := range comms {
		c.retire()
	}
	for _, c := range comms {
		select {
		case <-c.retired:
		case <-ctx.Done():
		}
	}
}

// meetToClose returns when every rank has called Close, or one is lost. It also
// reports a failure that the program has not heard of.
func (j *job) meetToClose() error {
	retireAll(context.Background(), j.comms.list())
	var lost error
	if j.world.outcome != nil {
		spare := j.world.p2p.Shadow.Shadow
		spare.Name = j.world.p2p.Name
		lost = j.comms.stack.NewComm(&shadow{Comm: spare}, coll.Brief).Close()()
	}
	j.comms.mu.Lock()
	defer j.comms.mu.Unlock()
	if _, said := errors.AsType[*PeerError](j.comms.unheard); said || lost == nil {
		return j.comms.unheard
	}
	return errors.Join(j.comms.unheard, lost)
}

// stop ends the collectives under way, and waits for that as long as ctx allows.
func (s *communicators) stop(ctx context.Context) {
	comms := s.list()
	for _, c := range comms {
		c.coll.Stop()
	}
	retireAll(ctx, comms)
}
