package pml

import (
	"context"
	"errors"

	"github.com/gomca/gomca/internal/datatype"
	"github.com/gomca/gomca/mca/btl"
)

// Status describes a received message.
type Status struct {
	Source, Tag int
	// Count is the number of elements.
	Count int
}

type state uint8

const (
	unused    state = iota
	filled          // it is a receive that a shortcut has finished, changing only the length of data
	finished        // its outcome waits to be collected
	sending         // an eager frame waits for room
	offering        // the receiver has, or will have, a ticket
	posted          // it is in the posted queue
	receiving       // it is matched, and the bytes are on their way
	probing         // it is in the table of probes
	awaiting        // a goroutine is in Comm.Await
	deferred        // its task is left until somebody asks for it
	hurried         // somebody has
	running         // a goroutine works on its task
)

// request is an operation from its start until its outcome is collected.
type request struct {
	event     btl.Event
	node      node[request]
	state     state
	rare      bool // extras is in use
	audits    int32
	pins      int32  // goroutines that wait for it, and keep it from being reused
	gen       uint64 // from 1
	serial    uint64
	e         *Engine
	comm      *Comm
	rank      int
	from      *btl.Peer // of a plain receive
	data      []byte
	typ       *datatype.Type
	signature uint64
	target    Target
	status    Status
	err       error
	nextFree  *request

	frame    btl.Frame
	ticket   btl.Ticket
	watchers []*btl.Event // of calls of WaitAny
	task     Task
	extras
	poll func() bool // r.isReady, bound once
}

// extras is what few requests need.
type extras struct {
	cause   error    // why an offer was recalled, or a task is to end
	partner *request // the send of a Sendrecv
	done    chan struct{}
	over    chan struct{} // closed when the task's goroutine has finished it
	cancel  context.CancelCauseFunc
	needs   []int
	ready   func() bool
}

func (e *Engine) newRequest(s state) *request {
	r := e.free
	if r == nil {
		r = &request{e: e, gen: 1}
		r.node.item = r
		e.requests = append(e.requests, r)
	}
	e.free, r.state = r.nextFree, s
	return r
}

func (r *request) describe(c *Comm, op *Op) {
	r.comm, r.rank, r.data, r.typ, r.signature = c, op.Rank, op.Data, op.Type, op.Signature
}

func (r *request) handle() Request { return Request{r, r.gen} }

// active yields the requests that are not finished.
func (e *Engine) active(yield func(*request) bool) {
	for _, r := range e.requests {
		if r.state > finished && !yield(r) {
			return
		}
	}
}

// Complete ends the request's frame or transfer.
func (r *request) Complete(err error) {
	switch {
	case err != nil:
		r.err = r.explain(err)
	case r.target != nil:
		r.target.Filled(r.data)
	}
	r.signal()
}

func (r *request) explain(err error) error {
	switch {
	case errors.Is(err, btl.ErrRefused) && r.cause != nil:
		return r.cause
	case errors.Is(err, btl.ErrRefused):
		return ErrUnwanted
	case r.comm.members[r.rank].Err() != nil:
		if r.state == receiving && r.node.key.source() == anySource {
			r.comm.mourned = r.comm.members[r.rank].Peer
		}
		return r.comm.lost(r.rank)
	}
	return err
}

func (r *request) finish(err error) {
	r.err = err
	r.signal()
}

func (r *request) signal() {
	r.state = finished
	r.e.ep.Signal(&r.event)
	if r.rare {
		for _, ev := range r.watchers {
			r.e.ep.Signal(ev)
		}
		r.tellPartner()
	}
}

// withdraw ends the request with cause, now or when the receiver has answered,
// unless it has been matched.
func (r *request) withdraw(cause error) {
	switch r.state {
	case sending:
		if m := r.comm.members[r.rank]; m.Withdraw(&r.frame) {
			m.Unreserve(len(r.data))
			r.finish(cause)
		}
	case offering:
		if r.cause == nil {
			r.rare, r.cause = true, cause
			r.recall()
		}
	case posted:
		if !r.arriving() {
			r.e.posted.drop(r)
			r.finish(cause)
		}
	case probing:
		r.endProbe()
		r.finish(cause)
	case awaiting:
		r.finish(cause)
	case deferred, hurried:
		if r.rare, r.cause = true, cause; r.state == deferred {
			r.launch()
		}
	case running:
		r.cancel(cause)
	}
}

// giveUp is withdraw at the program's wish. One that tries again and again may never
// wait long enough for an audit, and must learn of a death all the same.
func (r *request) giveUp(cause error) {
	r.watch()
	r.withdraw(cause)
}

// block is the rest of a blocking call.
func (e *Engine) block(ctx context.Context, r *request) (Status, error) {
	if r.state > finished {
		r.pins++
		if err := e.wait(ctx, &r.event); err != nil {
			r.giveUp(err)
			_ = e.wait(context.Background(), &r.event) // Closing the endpoint ends it too.
		}
		r.pins--
	}
	return r.collect()
}

// collect returns the outcome of a finished request, and retires it.
func (r *request) collect() (Status, error) {
	status, err := r.status, r.err
	if r.state == filled {
		status = r.filledStatus()
	}
	r.retire()
	return status, err
}

func (r *request) filledStatus() Status {
	return Status{r.rank, int(r.node.key.tag), r.typ.Count(len(r.data))}
}

// retire makes the request's handles stale.
func (r *request) retire() {
	r.gen++
	if r.state = unused; r.pins == 0 {
		r.recycle()
	}
}

// retireFilled is retire for one that has been filled.
func (r *request) retireFilled() {
	r.gen++
	r.state, r.audits, r.data = unused, 0, nil
	r.nextFree, r.e.free = r.e.free, r
}

func (r *request) recycle() {
	r.event.Reset()
	r.data, r.frame.Body, r.target, r.err, r.status, r.audits = nil, nil, nil, nil, Status{}, 0
	if r.rare {
		r.rare, r.extras = false, extras{}
	}
	r.nextFree, r.e.free = r.e.free, r
}

func (r *request) unpin() {
	if r.pins--; r.pins == 0 && r.state == unused {
		r.recycle()
	}
}
