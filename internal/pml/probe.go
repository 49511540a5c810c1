package pml

import (
	"context"
)

// Probe waits for a message that a receive would match, and leaves it.
func (c *Comm) Probe(ctx context.Context, source, tag int) (Status, error) {
	c.e.ep.Lock()
	defer c.e.ep.Unlock()
	return c.e.block(ctx, c.startProbe(source, tag))
}

// Iprobe is Probe without the wait.
func (c *Comm) Iprobe(source, tag int) (status Status, found bool, err error) {
	c.e.ep.Lock()
	defer c.e.ep.Unlock()
	r := c.startProbe(source, tag)
	if r.state == probing {
		c.e.ep.Poll()
	}
	if found = r.state != probing; !found {
		r.giveUp(nil)
	}
	status, err = r.collect()
	return status, found && err == nil, err
}

func (c *Comm) startProbe(source, tag int) *request {
	op := Op{Rank: source, Tag: tag}
	r := c.e.newRequest(probing)
	r.describe(c, &op)
	if !r.admit(&op) {
		return r
	}
	if m := c.e.waiting.find(r.node.key); m != nil {
		r.report(m)
	} else if !r.orphaned() {
		c.e.probes = append(c.e.probes, r)
	}
	return r
}

// report completes a probe.
func (r *request) report(m *message) {
	k := m.key()
	r.status = Status{Source: k.source(), Tag: int(k.tag), Count: m.length() / max(r.e.types[uint32(m.header.B>>32)].Size, 1)}
	r.finish(nil)
}
