package mpi

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/gomca/gomca/internal/pml"
	"github.com/gomca/gomca/mca/coll"
)

// communicators keeps a job's communicators until their collectives are over.
type communicators struct {
	stack *coll.Stack

	mu      sync.Mutex
	open    map[*Comm]bool
	parting []*Comm // are closed, and need no goroutine unless that takes long
	overdue *time.Timer
	unheard error // the first failure that came to light after a Close
}

func (j *job) newComm(p2p *pml.Comm, name string, life coll.Life) *Comm {
	p2p.Name, p2p.Shadow.Name = name, name
	c := &Comm{p2p: p2p, shadow: shadow{Comm: p2p.Shadow}, job: j, retired: make(chan struct{})}
	c.coll = j.comms.stack.NewComm(&c.shadow, life)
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
		if c.finish = c.coll.Close(); !c.coll.Parted() {
			c.concludeLater()
			return
		}
		for _, over := range c.job.comms.swap(c) {
			over.conclude()
		}
	})
}

// partingTime is how long a closed communicator may wait for a later Close to conclude it.
const partingTime = 10 * time.Millisecond

// swap adds a communicator to those that are parting, and takes out those that all ranks have closed.
func (s *communicators) swap(c *Comm) (over []*Comm) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.parting = append(s.parting, c)
	for len(s.parting) > 0 && s.parting[0].shadow.succeeded() {
		over, s.parting[0], s.parting = append(over, s.parting[0]), nil, s.parting[1:]
	}
	if len(s.parting) > 0 && s.overdue == nil {
		s.overdue = time.AfterFunc(partingTime, s.hurry)
	}
	return over
}

// hurry gives a goroutine to each communicator that is parting.
func (s *communicators) hurry() {
	s.mu.Lock()
	parting := s.parting
	if s.overdue != nil {
		s.overdue.Stop()
	}
	s.parting, s.overdue = nil, nil
	s.mu.Unlock()
	for _, c := range parting {
		c.concludeLater()
	}
}

func (c *Comm) concludeLater() {
	ep := c.job.engine.Endpoint()
	ep.Lock()
	defer ep.Unlock()
	ep.Go(func() {
		ep.Unlock()
		defer ep.Lock()
		c.conclude()
	})
}

func (c *Comm) conclude() {
	defer close(c.retired)
	c.outcome = c.finish()
	set := &c.job.comms
	set.mu.Lock()
	defer set.mu.Unlock()
	delete(set.open, c)
	if err := c.coll.Unheard(); err != nil && set.unheard == nil {
		if set.unheard = err; c != c.job.world {
			set.unheard = fmt.Errorf("on %s: %w", c.p2p.Name, err)
		}
	}
}

func (s *communicators) list() []*Comm {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.open))
}

func (s *communicators) retireAll(ctx context.Context, comms []*Comm) {
	for _, c := range comms {
		c.retire()
	}
	s.hurry()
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
	j.comms.retireAll(context.Background(), j.comms.list())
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
	s.retireAll(ctx, comms)
}
