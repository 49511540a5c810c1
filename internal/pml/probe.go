package pml

import (
	"context"

	"github.com/gomca/gomca/mca/btl"
)

// Probe waits for a message that a receive would match, and leaves it.
func (c *Comm) Probe(ctx context.Context, source, tag int) (Status, error) {
	c.e.ep.Lock()
	defer c.e.ep.Unlock()
	if h, n := c.peek(source, tag); n >= 0 {
		return c.e.describe(h, n), nil
	}
	return c.e.block(ctx, c.startProbe(source, tag))
}

// peek returns the header and the length of a member's next frame if that is the message
// which a receive would match, and otherwise -1. The message stays in its link, from where a
// receive takes it with no copy in between.
func (c *Comm) peek(source, tag int) (h btl.Header, n int) {
	wanted := keyOf(c.id, source, tag)
	if uint(source) >= uint(len(c.members)) || tag != Any && uint(tag) > MaxTag || c.err != nil || !c.e.calm() || c.e.waiting.holds(wanted) {
		return h, -1
	}
	h, n = c.members[source].Peek()
	if k := envelopeKey(h); h.Kind() != kindEager || k.as(wanted.pattern()) != wanted || c.e.posted.wants(k) {
		return h, -1
	}
	return h, n
}

// Iprobe is Probe without the wait.
func (c *Comm) Iprobe(source, tag int) (status Status, found bool, err error) {
	c.e.ep.Lock()
	defer c.e.ep.Unlock()
	r := c.startProbe(source, tag)
	if r.state == probing {
		c.e.ep.Glance()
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
		c.e.probes.push(&r.node)
		c.probes++
	}
	return r
}

// answerProbes completes those that a new message matches.
func (e *Engine) answerProbes(m *message) {
	for p := range patterns {
		for k := m.key().as(p); e.probes.keys > 0 && *e.probes.link(k) != nil; {
			r := (*e.probes.link(k)).item
			r.endProbe()
			r.report(m)
		}
	}
}

func (r *request) endProbe() {
	r.e.probes.remove(&r.node)
	r.comm.probes--
}

// report completes a probe.
func (r *request) report(m *message) {
	r.status = r.e.describe(m.header, m.length())
	r.finish(nil)
}

func (e *Engine) describe(h btl.Header, n int) Status {
	k := envelopeKey(h)
	return Status{Source: k.source(), Tag: int(k.tag), Count: n / max(e.types[uint32(h.B>>32)].Size, 1)}
}
