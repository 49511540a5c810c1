package pml

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gomca/gomca/mca/btl"
)

// Request is a handle on an operation under way: a record, which is reused, and its
// generation. The zero value stands for no operation, and generation 0 of the
// engine's blank record for a send that was over at once.
type Request struct {
	r   *request
	gen uint64
}

// Instant reports whether the operation was over when it was started.
func (h Request) Instant() bool { return h.gen == 0 }

// lookup returns nil if the handle is stale.
func (h Request) lookup() *request {
	if h.r.gen == h.gen {
		return h.r
	}
	return nil
}

func (h Request) pending() bool { return h.gen != 0 && h.r.gen == h.gen && h.r.state > finished }

// Succeeded reports whether an uncollected request is over, with no error. Locked.
func (h Request) Succeeded() bool { return !h.pending() && h.r.err == nil }

// settle waits until the request has finished.
func (h Request) settle(ctx context.Context) error {
	if !h.pending() {
		return nil
	}
	r := h.r
	if r.state >= deferred {
		r.pins++
		defer r.unpin()
		return r.join(ctx)
	}
	if r.e.express(r); r.state <= finished {
		return nil
	}
	r.pins++
	err := r.e.wait(ctx, &r.event)
	r.unpin()
	return err
}

func (h Request) collect() (Status, error) {
	if r := h.lookup(); r != nil {
		return r.collect()
	}
	return Status{}, ErrRequestOver
}

// push lets the Isends go that a transport has gathered. The program takes them for
// done, and may now compute. A zero Request has no record.
func (r *request) push() {
	if r != nil {
		r.e.ep.Push()
	}
}

// Wait returns the outcome. If ctx ends first, the request goes on.
func (h Request) Wait(ctx context.Context) (status Status, err error) {
	if h.Instant() {
		h.r.push()
		return Status{}, nil
	}
	h.r.e.ep.Lock()
	defer h.r.e.ep.Unlock()
	if err = h.settle(ctx); err != nil {
		return Status{}, err
	}
	return h.collect()
}

// Test returns the outcome if there is one.
func (h Request) Test() (status Status, done bool, err error) {
	if h.Instant() {
		h.r.push()
		return Status{}, true, nil
	}
	h.r.e.ep.Lock()
	defer h.r.e.ep.Unlock()
	if h.pending() {
		h.r.glance()
	}
	if h.pending() {
		if h.r.e.ep.Glance(); h.pending() {
			return Status{}, false, nil
		}
	}
	status, err = h.collect()
	return status, true, err
}

// Cancel withdraws the request unless it has been matched.
func (h Request) Cancel() {
	if h.Instant() {
		return
	}
	h.r.e.ep.Lock()
	defer h.r.e.ep.Unlock()
	if r := h.lookup(); r != nil {
		r.giveUp(ErrCanceled)
	}
}

var alreadyDone = func() chan struct{} {
	done := make(chan struct{})
	close(done)
	return done
}()

// Done returns a channel that is closed when Wait would return at once.
func (h Request) Done() <-chan struct{} {
	if h.Instant() {
		return alreadyDone
	}
	h.r.e.ep.Lock()
	defer h.r.e.ep.Unlock()
	if !h.pending() {
		return alreadyDone
	}
	r := h.lookup()
	if r.state == deferred {
		r.launch()
	}
	if r.done == nil {
		done := make(chan struct{})
		r.rare, r.done = true, done
		r.pins++
		h.r.e.ep.Go(func() {
			_ = h.r.e.ep.Wait(context.Background(), &r.event) // Closing the endpoint ends it too.
			r.unpin()
			close(done)
		})
	}
	return r.done
}

var errEngines = errors.New("the requests belong to different calls of Init")

// Handle is Request, or a type defined as it.
type Handle interface {
	~struct {
		r   *request
		gen uint64
	}
}

// engineOf returns the engine of the requests that have one, and whether any
// takes more than a look.
func engineOf[H Handle](handles []H) (e *Engine, pending bool, err error) {
	var generations uint64
	for _, h := range handles {
		h := Request(h)
		if generations |= h.gen; h.r != nil && h.r.e != e {
			if e != nil {
				return nil, false, errEngines
			}
			e = h.r.e
		}
	}
	return e, generations != 0, nil
}

// WaitAll collects every request and joins their errors. If ctx ends first, it
// collects none.
func WaitAll[H Handle](ctx context.Context, handles []H) error {
	e, pending, err := engineOf(handles)
	if e == nil {
		return err
	}
	if e.ep.Push(); !pending {
		return nil
	}
	e.ep.Lock()
	defer e.ep.Unlock()
	// The last is likely to finish last, so one wait tends to do for all.
	for i := len(handles) - 1; i >= 0; i-- {
		if h := Request(handles[i]); h.pending() {
			if err := h.settle(ctx); err != nil {
				return err
			}
		}
	}
	for i, h := range handles {
		switch h := Request(h); {
		case h.Instant():
		case h.r.gen == h.gen && h.r.state == filled:
			h.r.retireFilled()
		default:
			return collectAll(handles, i)
		}
	}
	return nil
}

func collectAll[H Handle](handles []H, from int) error {
	var errs []error
	for i := from; i < len(handles); i++ {
		if h := Request(handles[i]); !h.Instant() {
			if _, err := h.collect(); err != nil {
				errs = append(errs, fmt.Errorf("request %d: %w", i, err))
			}
		}
	}
	return errors.Join(errs...)
}

// WaitAny collects one request, zeroes it and returns its index. That is -1 if
// all are zero or ctx ends.
func WaitAny[H Handle](ctx context.Context, handles []H) (int, Status, error) {
	e, _, err := engineOf(handles)
	if e == nil {
		return -1, Status{}, err
	}
	e.ep.Push()
	e.ep.Lock()
	defer e.ep.Unlock()
	i := firstOver(handles)
	if i < 0 {
		i = expedite(e, handles)
	}
	if i < 0 {
		if err := awaitAny(ctx, e, handles); err != nil {
			return -1, Status{}, err
		}
		i = firstOver(handles)
	}
	h := Request(handles[i])
	handles[i] = H{}
	if h.Instant() {
		return i, Status{}, nil
	}
	status, err := h.collect()
	return i, status, err
}

func firstOver[H Handle](handles []H) int {
	for i, h := range handles {
		if h := Request(h); h.r != nil && !h.pending() {
			return i
		}
	}
	return -1
}

// expedite takes the shortcuts of deferred tasks and of the oldest receive, until a request
// is over. It returns that one's index, or -1.
func expedite[H Handle](e *Engine, handles []H) int {
	for i, h := range handles {
		switch h := Request(h); {
		case !h.pending():
		case h.r.state == deferred:
			if h.r.hurry(true); !h.pending() {
				return i
			}
		case h.r == e.posted.first():
			if e.express(h.r); !h.pending() {
				return i
			}
		}
	}
	return firstOver(handles)
}

// awaitAny waits for one of the requests, which are all pending or zero.
func awaitAny[H Handle](ctx context.Context, e *Engine, handles []H) error {
	first := e.newRequest(finished) // It only lends its event.
	for _, h := range handles {
		if h := Request(h); !h.Instant() {
			r := h.lookup()
			r.rare, r.watchers = true, append(r.watchers, &first.event)
			r.pins++
		}
	}
	err := e.wait(ctx, &first.event)
	for _, h := range handles {
		if h := Request(h); !h.Instant() {
			r := h.r
			r.watchers = slices.DeleteFunc(r.watchers, func(ev *btl.Event) bool { return ev == &first.event })
			r.unpin()
		}
	}
	first.retire()
	return err
}

// Failed returns a request that is over, with an error.
func (e *Engine) Failed(err error) Request {
	e.ep.Lock()
	defer e.ep.Unlock()
	r := e.newRequest(finished)
	r.finish(err)
	return r.handle()
}
