package pml

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gomca/gomca/mca/btl"
)

// pendingLines is how many requests Pending describes one by one.
const pendingLines = 8

// Pending says what the rank is waiting for, a line for each of the oldest
// requests.
func (e *Engine) Pending() []string {
	e.ep.Lock()
	defer e.ep.Unlock()
	requests := slices.DeleteFunc(slices.Collect(e.active), func(r *request) bool { return r.state >= deferred })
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
