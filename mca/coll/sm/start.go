package sm

import (
	"context"

	"github.com/gomca/gomca/mca/coll"
)

// started is a non-blocking call of one step, in which this rank has posted what it
// has to, and is yet to read.
type started struct {
	missing int // the ranks below it have been seen to post
	step    step
	flow    flow // zero if there is no such call
}

func (t *started) underWay() bool { return t.flow.call != nil }

// Start takes the calls that fit one step, if there is room to post.
func (s *stage) Start(call *coll.Call) bool {
	b, t := s.board, &s.started
	f := &t.flow
	if b == nil || call.Kind.In(uneven) {
		return false
	}
	f.plan(b, call)
	size, lanes := f.piece(b)
	if size < f.longest || f.longest >= long || b.takesShares(f) || f.subtrees || f.posts && !b.couldClaim(size*lanes) {
		*f = flow{}
		return false
	}
	t.missing = f.lo
	if b.begin(&t.step, size*lanes, f.writer); f.posts {
		f.fill(b, &t.step, 0, size)
		b.post(&t.step)
		b.flush()
	}
	if b.crowded && f.mutual && s.complete() {
		bellOf(b.mem).ring()
	}
	return true
}

func (s *stage) complete() bool {
	t := &s.started
	return s.board.havePosted(&t.step, &t.missing, t.flow.hi)
}

// Ready reports whether the posts are there that the started call reads.
func (s *stage) Ready(patient bool) bool {
	switch b := s.board; {
	case s.complete():
		return true
	case b.crowded:
		return patient && b.yieldUntil(s.complete)
	}
	return patient && spin(s.complete)
}

func (t *started) finish(ctx context.Context, b *board) error {
	err := t.flow.drain(ctx, b, &t.step, 0, t.flow.longest)
	t.flow = flow{} // It must not keep the program's buffers alive.
	return err
}
