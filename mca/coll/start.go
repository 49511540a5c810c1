package coll

import (
	"context"
	"slices"
)

// longestStart bounds the buffers that Start itself works on.
const longestStart = 64 << 10

// Task is the rest of a call that has been started.
type Task struct {
	// Finish waits for the call's turn and runs it. It must be called, once.
	Finish func(ctx context.Context) error
	// Ready, if not nil, is a [Starter]'s. The other ranks have what they need, and Finish can
	// be put off until [Transport.Hurry].
	Ready func(patient bool) bool
	// Local says that it is the call's turn, and that its ranks share a host. Without a
	// core to spare, nothing is gained by calling Finish while the program computes.
	Local bool
}

// Start gives a call its place in the order, and waits for a moment at most. It may change
// the call, but does not keep it.
func (c *Comm) Start(call *Call) Task {
	call.DstCounts, call.SrcCounts = slices.Clone(call.DstCounts), slices.Clone(call.SrcCounts)
	if !c.turns.tryEnter(inBackground) && !c.retry(inBackground) {
		return c.startLater(*call)
	}
	if err := c.admit(context.Background(), call, inBackground); err != nil {
		return Task{Finish: func(context.Context) error { return err }}
	}
	t := Task{Finish: c.resume, Local: c.starter != nil}
	if t.Local && max(len(call.Dst), len(call.Src)) <= longestStart && !c.doomed() {
		if overlap(call.Dst, call.Src) {
			c.all.separate(&c.call)
		}
		if c.starter.Start(&c.call) {
			t.Ready = c.ready
		}
	}
	return t
}

func (c *Comm) startLater(call Call) Task {
	turn, err := c.queue(inBackground)
	return Task{Finish: func(ctx context.Context) error {
		if err == nil {
			err = c.awaitTurn(ctx, turn, inBackground)
		}
		if err == nil {
			err = c.admit(ctx, &call, inBackground)
		}
		if err != nil {
			return err
		}
		return c.resume(ctx)
	}}
}

// Queued reports whether a call waits for its turn. A runtime that has just put a
// [Task.Finish] off must ask, since that call's [Transport.Hurry] may have come too soon.
func (c *Comm) Queued() bool { return c.turns.state.Load()&queued != 0 }
