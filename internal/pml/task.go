package pml

import (
	"context"
	"errors"
)

// Task is work that a request stands for, other than a message.
type Task struct {
	// Finish does the work. It is called once.
	Finish func(ctx context.Context) error
	// Ready, if not nil, says that no other rank needs Finish to be called soon. It reports
	// whether Finish would return at once. If patient it may wait a moment for that, and
	// otherwise it may be called with the endpoint locked.
	Ready func(patient bool) bool
}

// Run returns a request for a task, which is finished in a goroutine. Cancel ends its
// context, with [ErrCanceled] as the cause.
//
// A goroutine costs more than a short collective. So a task with Ready gets one only if
// it is not ready when it is asked for, or at the next audit. A communicator has at most
// one such task at a time.
func (c *Comm) Run(t Task) Request {
	c.e.ep.Lock()
	r := c.e.newRequest(deferred)
	r.comm, r.task = c, t
	if t.Ready == nil {
		r.launch()
	} else {
		c.deferred = r
	}
	handle := r.handle()
	c.e.ep.Unlock()
	return handle
}

// Hurry sees to it that the communicator's task, if it has one, is finished or has a
// goroutine. If patient, it waits a moment for the task to be ready.
func (c *Comm) Hurry(patient bool) {
	c.e.ep.Lock()
	defer c.e.ep.Unlock()
	if c.deferred != nil {
		c.deferred.hurry(patient)
	}
}

var errPanic = errors.New("it panicked")

// hurry finishes a deferred request or launches it. Others get the lock in the meantime.
func (r *request) hurry(patient bool) {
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

// launch gives a task its goroutine.
func (r *request) launch() {
	if r.comm.deferred == r {
		r.comm.deferred = nil
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	if r.cause != nil {
		cancel(r.cause)
	}
	finish, over := r.task.Finish, make(chan struct{})
	r.state, r.comm, r.task, r.rare, r.cancel, r.over = running, nil, Task{}, true, cancel, over
	r.e.ep.Go(func() {
		r.e.ep.Unlock()
		err := finish(ctx)
		if errors.Is(err, context.Canceled) {
			err = context.Cause(ctx)
		}
		r.e.ep.Lock()
		r.finish(err)
		close(over)
	})
}

// join waits for a task. It does not poll, which would keep the core from the task's goroutine.
func (r *request) join(ctx context.Context) error {
	if r.state == deferred {
		r.hurry(ctx.Err() == nil)
	}
	if r.state != running {
		return r.e.ep.Wait(ctx, &r.event)
	}
	over := r.over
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
	if r.state == running {
		r.e.ep.MakeWay()
	} else if r.state == deferred && r.task.Ready(false) {
		r.hurry(false)
	}
}
