package pml

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gomca/gomca/mca/btl"
)

// audit ages the requests, and watches the peers of those that have been
// waiting since the last one.
func (e *Engine) audit() {
	for r := range e.active {
		if r.audits++; r.audits == 2 || r.audits%8 == 0 {
			r.watch()
			r.tellStalled()
		}
	}
}

func (r *request) tellStalled() {
	switch {
	case r.state == running || r.state == receiving || r.comm.Stalled == nil:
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
	case r.state == running || r.state == finished:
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

// pendingLines is how many requests Pending describes one by one.
const pendingLines = 8

// Pending says what the rank is waiting for, a line for each of the oldest
// requests.
func (e *Engine) Pending() []string {
	e.ep.Lock()
	defer e.ep.Unlock()
	requests := slices.DeleteFunc(slices.Collect(e.active), func(r *request) bool { return r.state == running })
	slices.SortStableFunc(requests, func(a, b *request) int { return cmp.Compare(b.audits, a.audits) })
	var lines []string
	for _, r := range requests[:min(len(requests), pendingLines)] {
		lines = append(lines, r.String())
	}
	if more := len(requests) - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("has %d more requests under way", more))
	}
	return lines
}

// Unmatched describes the messages that no receive has taken, in one line or none.
func (e *Engine) Unmatched() []string {
	e.ep.Lock()
	defer e.ep.Unlock()
	if e.waiting.count == 0 {
		return nil
	}
	k := e.waiting.order.next.key()
	line := fmt.Sprintf("holds unmatched messages (%d), the oldest from rank %d", e.waiting.count, k.source())
	if c := e.comms[k.comm()]; c != nil && c.Activity != nil {
		line += " for a collective on " + c.Name
	} else if c != nil {
		line += fmt.Sprintf(" with tag %d on %s", k.tag, c.Name)
	}
	return []string{line}
}

func (r *request) String() string {
	var what string
	tag := named("tag", int(int32(r.node.key.tag)))
	switch r.state {
	case awaiting:
		if what = "for ranks " + strings.Trim(fmt.Sprint(r.needs), "[]"); len(r.needs) == 1 {
			what = "for " + named("rank", r.needs[0])
		}
	case sending, offering:
		what, tag = "to send to "+named("rank", r.rank), named("tag", int(uint32(r.frame.Header.B)))
	case probing:
		what = "for a message from " + named("rank", r.rank)
	default:
		what = "to receive from " + named("rank", r.rank)
	}
	if r.comm.Activity != nil {
		what += " in " + r.comm.Activity()
	} else if r.state != awaiting {
		what += " with " + tag
	}
	return fmt.Sprintf("has waited %v %s on %s", time.Duration(r.audits)*btl.AuditInterval, what, r.comm.Name)
}

func named(noun string, n int) string {
	if n == Any {
		return "any " + noun
	}
	return fmt.Sprint(noun, " ", n)
}
