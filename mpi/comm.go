package mpi

import (
	"sync"

	"github.com/gomca/gomca/internal/pml"
	"github.com/gomca/gomca/mca/coll"
)

// Comm is a communicator: a group of ranks, with a space of messages of its own.
// It is safe for concurrent use.
type Comm struct {
	p2p  *pml.Comm
	coll *coll.Comm
	job  *job

	shadow shadow // the transport of coll

	retiring sync.Once
	finish   func() error  // of coll's Close
	retired  chan struct{} // closed when its collectives are over and freed
	outcome  error         // of those, from then on
}

// Rank returns this rank's number in the communicator, from 0.
func (c *Comm) Rank() int { return c.p2p.Rank() }

// Size returns the number of ranks in the communicator.
func (c *Comm) Size() int { return c.p2p.Size() }

// Transport returns the name of the component that carries messages to a rank:
// "self", "sm", "tcp" or "ofi". It is empty if there is no such rank.
func (c *Comm) Transport(rank int) string {
	if rank < 0 || rank >= c.Size() {
		return ""
	}
	return c.p2p.Peer(rank).Transport()
}

// Close frees the communicator. It counts as a collective, and reports the failure
// of an earlier one if this rank has not been given that yet.
//
// For the communicator from [Init] it waits until every rank has called it, and
// then leaves the job: requests still under way end with [ErrClosed], on every
// communicator. For any other it returns at once, and requests run to their end;
// a failure that comes to light later is reported when the job's is closed.
func (c *Comm) Close() error {
	if c == c.job.world {
		return c.job.close()
	}
	if err := c.p2p.Free(); err != nil {
		return err
	}
	defer c.retire()
	return c.coll.Unheard()
}

// Leave quits the job at once, without waiting for the other ranks, to which
// this one is then dead. It is the way out for a program that used [Init] and
// has failed. The launcher takes the job for failed when the process ends.
//
// Requests end with [ErrClosed], and their buffers are free. For that Leave does
// wait if a rank on this host is in the middle of copying to one.
func (c *Comm) Leave() {
	if !c.job.closed.Swap(true) {
		_ = c.job.release() // The caller has an error of its own.
	}
}

// Abort prints the reason and ends every rank of the job, with the given status
// where the launcher allows, and never 0.
func (c *Comm) Abort(status int, reason string) { c.job.abort(status, reason) }
