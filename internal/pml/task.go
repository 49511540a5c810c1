package pml

import (
	"context"
	"errors"
	"slices"
	"time"
)

// Task is work that a request stands for, other than a message.
type Task struct {
	// Finish does the work. It is called once.
	Finish func(ctx context.Context) error
	// Ready, if not nil, says that no other rank needs Finish to be called soon. It reports
	// whether Finish would return at once. If patient it may wait a moment for that, and
	// otherwise it may be called with the endpoint locked.
	Ready func(patient bool) bool
	// Local says that the work needs only this host's cores.
	Local bool
}

// Run returns a request for a task. Cancel ends its context, with [ErrCanceled] as the cause.
//
// A task is finished in a goroutine, but that costs microseconds, and tens of them on a core
// that is computing. So two kinds are deferred, for whoever waits for them to finish. One with
// Ready gets a goroutine if it is not ready then, or at the next audit. A local one, if there
// is no core to spare, gets it when this rank waits for anything else, or after some [patience].
// A communicator has at most one deferred task at a time.
func (c *Comm) Run(t Task) Request {
	e := c.e
	e.ep.Lock()
	r := e.newRequest(deferred)
	r.comm, r.task = c, t
	switch {
	case t.Ready != nil:
		c.deferred = r
	case t.Local && e.ep.Full():
		c.deferred = r
		e.delay(r)
	default:
		r.launch()
	}
	handle := r.handle()
	e.ep.Unlock()
	return handle
}

// patience is half the longest time for which a delayed task is left.
const patience = 2 * time.Millisecond

// delayed holds the deferred tasks that other ranks may be waiting for.
type delayed struct {
	requests []*request
	timed    bool
}

func (e *Engine) delay(r *request) {
	if e.delayed.requests = append(e.delayed.requests, r); !e.delayed.timed {
		e.timeDelay()
	}
}

// timeDelay launches the delayed tasks later, if the oldest is still among them.
func (e *Engine) timeDelay() {
	d := &e.delayed
	if d.timed = len(d.requests) > 0; !d.timed {
		return
	}
	oldest := d.requests[0].handle()
	time.AfterFunc(patience, func() {
		e.ep.Lock()
		defer e.ep.Unlock()
		if len(d.requests) > 0 && d.requests[0].handle() == oldest {
			e.launchDelayed()
		}
		e.timeDelay()
	})
}

func (e *Engine) launchDelayed() {
	for len(e.delayed.requests) > 0 {
		e.delayed.requests[0].launch()
	}
}

// Hurry sees to it that the communicator's deferred task, if it has one, is finished or has
// a goroutine. Only if patient does it finish the task itself, after a moment's wait.
func (c *Comm) Hurry(patient bool) {
	c.e.ep.Lock()
	defer c.e.ep.Unlock()
	if r := c.deferred; r != nil && patient {
		r.hurry(true)
	} else if r != nil {
		r.launch()
	}
}

var errPanic = errors.New("it panicked")

// hurry finishes a deferred request or launches it. Others get the lock in the meantime.
func (r *request) hurry(patient bool) {
	if r.task.Ready == nil {
		r.launch()
		return
	}
	r.state, r.comm.deferred = hurried, nil
	r.e.ep.Unlock()
	ready, err := false, errPanic
	defer func() {
		if r.e.ep.Lock(); ready {
			r.task = Task{}
			r.finish(err)
		} else {
			r.launch()
		}
	}()
	if ready = r.task.Ready(patient); ready {
		err = r.task.Finish(context.Background())
	}
}

func (r *request) launch() { r.e.ep.Go(r.claim()) }

// claim makes a task a running one, and returns what runs it. That lets go of the lock meanwhile.
func (r *request) claim() (run func()) {
	e := r.e
	if r.comm.deferred == r {
		r.comm.deferred = nil
		e.delayed.requests = slices.DeleteFunc(e.delayed.requests, func(d *request) bool { return d == r })
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	if r.cause != nil {
		cancel(r.cause)
	}
	finish, over := r.task.Finish, make(chan struct{})
	r.state, r.comm, r.task, r.rare, r.cancel, r.over = running, nil, Task{}, true, cancel, over
	return func() {
		e.ep.Unlock()
		err := errPanic
		defer func() {
			e.ep.Lock()
			r.finish(err)
			close(over)
		}()
		if err = finish(ctx); errors.Is(err, context.Canceled) {
			err = context.Cause(ctx)
		}
	}
}

// join waits for a task. It does not poll, which would keep the core from the task's goroutine.
func (r *request) join(ctx context.Context) error {
	switch {
	case r.state != deferred:
	case r.task.Ready == nil && ctx.Done() == nil: // Else the task would have to outlast this call.
		r.claim()()
	default:
		r.hurry(ctx.Err() == nil)
	}
	if r.state != running {
		return r.e.ep.Wait(ctx, &r.event)
	}
	over := r.over
	r.e.launchDelayed()
	r.e.ep.Unlock()
	defer r.e.ep.Lock()
	select {
	case <-over:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// glance gives a task its chance to end, for a caller that will not wait.
func (r *request) glance() {
	if r.state == deferred && (r.task.Ready == nil || r.task.Ready(false)) {
		r.hurry(false)
	}
	if r.state == running {
		r.e.ep.MakeWay()
	}
}
