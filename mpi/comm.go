package mpi

import (
	"context"

	"github.com/gomca/gomca/internal/pml"
)

// Comm is a communicator: a group of ranks, with a space of messages of its own.
// It is safe for concurrent use.
type Comm struct {
	p2p *pml.Comm
	job *job
}

func (j *job) newComm(_ context.Context, p2p *pml.Comm, name string) (*Comm, error) {
	p2p.Name, p2p.Shadow.Name = name, name
	return &Comm{p2p: p2p, job: j}, nil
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

// Close frees the communicator. For the one from [Init] it waits until every
// rank has called it, and then leaves the job: requests still under way end
// with [ErrClosed], on every communicator.
func (c *Comm) Close() error {
	if c == c.job.world {
		return c.job.close()
	}
	return c.p2p.Free()
}

// Leave quits the job at once, without waiting for the other ranks, to which
// this one is then dead. It is the way out for a program that used [Init] and
// has failed. The launcher takes the job for failed when the process ends.
func (c *Comm) Leave() {
	if !c.job.closed.Swap(true) {
		_ = c.job.release() // The caller has an error of its own.
	}
}

// Abort prints the reason and ends every rank of the job, with the given status
// where the launcher allows, and never 0.
func (c *Comm) Abort(status int, reason string) { c.job.abort(status, reason) }

// lastCollective returns when every rank has called Close.
func (c *Comm) lastCollective(ctx context.Context) error {
	shadow := &Comm{p2p: c.p2p.Shadow}
	for step, n := 1, c.Size(); step < n; step *= 2 {
		if _, err := Sendrecv[byte](ctx, shadow, nil, (c.Rank()+step)%n, 0, nil, (c.Rank()+n-step)%n, 0); err != nil {
			return err
		}
	}
	return nil
}

// freeAll frees what the job's communicators hold, once the endpoint is closed.
func (c *Comm) freeAll() error { return nil }
