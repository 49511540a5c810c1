package traffic

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gomca/gomca/mpi"
)

// half is this rank's side of a message.
type half struct {
	send      bool
	peer, tag int
	payload   []byte
	buf       []byte
	request   mpi.Request
}

// messages goes through a list of messages between random pairs. Each rank starts
// its sends and receives in the order of the list, so the first that is not over
// always has both halves under way.
func (l *lane) messages(ctx context.Context) error {
	halves, pool := l.planMessages(), &buffers{comm: l.comm, whim: l.whim}
	for len(halves) > 0 {
		n := min(pick(l.whim.Rand, 1, 1, 1, 2, 8, 400), len(halves))
		if last := halves[n-1]; last.send && last.peer == l.comm.Rank() {
			n++ // A send to this rank needs its receive.
		}
		for _, h := range halves[:n] {
			if err := l.prepare(h, pool); err != nil {
				return err
			}
		}
		l.whim.dawdle()
		if err := l.exchange(ctx, halves[:n]); err != nil {
			return err
		}
		halves = halves[n:]
	}
	return pool.close()
}

func (l *lane) planMessages() (halves []*half) {
	for range 4 + 2*l.comm.Size() {
		from, to, size := l.plan.IntN(l.comm.Size()), l.plan.IntN(l.comm.Size()), l.noise.size(l.plan)
		// A run of one size fills a ring, uses up credit, and has the ways timed.
		run, answered := min(pick(l.plan, 1, 1, 4, 16, 600), 1+2*l.noise.longest/(size+1)), l.plan.IntN(4) == 0
		for range run {
			tag, payload := l.tag, l.noise.cut(l.plan, size)
			if l.private {
				tag = pick(l.plan, 0, 1, mpi.MaxTag)
			}
			if from == l.comm.Rank() {
				halves = append(halves, &half{send: true, peer: to, tag: tag, payload: payload})
			}
			if to == l.comm.Rank() {
				halves = append(halves, &half{peer: from, tag: tag, payload: payload})
			}
			if answered {
				from, to = to, from
			}
		}
	}
	return halves
}

// prepare gives a receive a buffer that is sometimes too long or too short.
func (l *lane) prepare(h *half, pool *buffers) (err error) {
	n := len(h.payload)
	if !h.send && l.whim.oneIn(16) {
		n = l.whim.IntN(2*n + 1)
	}
	if h.buf, err = pool.get(n); h.send {
		copy(h.buf, h.payload)
	}
	return err
}

// check judges the outcome of a half, and takes its buffer back.
func (h *half) check(status mpi.Status, err error) error {
	cut, truncated := errors.AsType[*mpi.TruncatedError](err)
	if err != nil && !truncated {
		return err // The request may still be under way.
	}
	defer spoil(h.buf)
	n := min(len(h.payload), len(h.buf))
	switch want := (mpi.Status{Source: h.peer, Tag: h.tag, Count: n}); {
	case truncated != (n < len(h.payload)) || truncated && cut.Sent != len(h.payload):
		return fmt.Errorf("wrong data: %d bytes into a buffer of %d gave the error %v", len(h.payload), n, err) //nolint:errorlint // it may be nil
	case !h.send && status != want:
		return fmt.Errorf("wrong data: status %+v in place of %+v", status, want)
	case !spoilt(h.buf[n:]):
		return fmt.Errorf("wrong data: a message of %d bytes changed more than that", n)
	}
	if err := differ(h.buf[:n], h.payload[:n]); err != nil {
		return fmt.Errorf("rank %d, tag %d: %w", h.peer, h.tag, err)
	}
	return nil
}

// wanted is the tag to receive by.
func (l *lane) wanted(h *half) int {
	if l.private && l.whim.oneIn(4) {
		return mpi.AnyTag
	}
	return h.tag
}

func (l *lane) exchange(ctx context.Context, batch []*half) error {
	switch a, b := batch[0], batch[len(batch)-1]; {
	case len(batch) == 1:
		return l.block(ctx, a)
	case len(batch) == 2 && a.send && !b.send && len(b.buf) >= len(b.payload):
		status, err := mpi.Sendrecv(ctx, l.comm, a.buf, a.peer, a.tag, b.buf, b.peer, l.wanted(b))
		return errors.Join(b.check(status, err), a.check(status, err))
	}
	l.start(batch)
	// A withdrawn message that is started again keeps its place only if all later
	// ones were withdrawn too.
	open := len(batch)
	for l.whim.oneIn(2) && open > 0 {
		h := batch[open-1]
		l.whim.dawdle()
		h.request.Cancel()
		status, err := h.request.Wait(ctx)
		if !errors.Is(err, mpi.ErrCanceled) {
			l.start(batch[open:])
			if err := h.check(status, err); err != nil {
				return err
			}
			return l.collect(ctx, slices.Concat(batch[:open-1], batch[open:]))
		}
		open--
	}
	l.start(batch[open:])
	return l.collect(ctx, slices.Clone(batch))
}

func (l *lane) block(ctx context.Context, h *half) error {
	if h.send {
		send := pick(l.whim.Rand, mpi.Send[byte], mpi.Send, mpi.Send, mpi.Ssend)
		return h.check(mpi.Status{}, l.whim.persist(ctx, func(ctx context.Context) error { return send(ctx, l.comm, h.buf, h.peer, h.tag) }))
	}
	var status mpi.Status
	if l.whim.oneIn(8) {
		err := l.whim.persist(ctx, func(ctx context.Context) (err error) {
			status, err = mpi.Probe(ctx, l.comm, h.peer, l.wanted(h))
			return err
		})
		if err != nil {
			return err
		} else if status.Count != len(h.payload) {
			return fmt.Errorf("wrong data: a probe found %d bytes in place of %d", status.Count, len(h.payload))
		}
	}
	err := l.whim.persist(ctx, func(ctx context.Context) (err error) {
		if !spoilt(h.buf) {
			return errors.New("wrong data: a withdrawn receive changed its buffer")
		}
		status, err = mpi.Recv(ctx, l.comm, h.buf, h.peer, l.wanted(h))
		return err
	})
	return h.check(status, err)
}

func (l *lane) start(batch []*half) {
	for _, h := range batch {
		switch {
		case !h.send:
			h.request = mpi.Irecv(l.comm, h.buf, h.peer, l.wanted(h))
		case l.whim.oneIn(16):
			h.request = mpi.Issend(l.comm, h.buf, h.peer, h.tag)
		default:
			h.request = mpi.Isend(l.comm, h.buf, h.peer, h.tag)
		}
	}
}

// collect waits for the halves in one of the ways that there are.
func (l *lane) collect(ctx context.Context, batch []*half) error {
	requests := make([]mpi.Request, len(batch))
	for i, h := range batch {
		requests[i] = h.request
	}
	way := l.whim.IntN(6)
	if way == 0 && !slices.ContainsFunc(batch, func(h *half) bool { return len(h.buf) < len(h.payload) }) {
		err := l.whim.persist(ctx, func(ctx context.Context) error { return mpi.WaitAll(ctx, requests...) })
		for i := 0; i < len(batch) && err == nil; i++ {
			h := batch[i]
			err = h.check(mpi.Status{Source: h.peer, Tag: h.tag, Count: len(h.payload)}, nil)
		}
		return err
	}
	for i, request := range requests {
		var status mpi.Status
		err := l.whim.persist(ctx, func(ctx context.Context) (err error) {
			if way == 1 {
				i, status, err = mpi.WaitAny(ctx, requests)
			} else {
				status, err = await(ctx, request, way)
			}
			return err
		})
		if i >= 0 {
			err = batch[i].check(status, err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func await(ctx context.Context, request mpi.Request, way int) (mpi.Status, error) {
	switch way {
	case 2:
		select {
		case <-request.Done():
		case <-ctx.Done():
		}
	case 3:
		for ; ctx.Err() == nil; time.Sleep(20 * time.Microsecond) {
			if status, done, err := request.Test(); done {
				return status, err
			}
		}
	}
	return request.Wait(ctx)
}
