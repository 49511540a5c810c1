package mpi

import (
	"context"

	"github.com/gomca/gomca/internal/pml"
)

// Request is a small handle on an operation under way. The zero value stands for
// no operation, and has completed.
//
// The program must collect each request's outcome once, with Wait, Test,
// [WaitAll] or [WaitAny]. That frees it. Only a receive has a Status.
type Request pml.Request

// Wait returns the outcome of the operation. If ctx ends first the operation
// goes on, and can be waited for again.
func (r Request) Wait(ctx context.Context) (Status, error) {
	status, err := pml.Request(r).Wait(ctx)
	return Status(status), err
}

// Test is Wait that returns at once, with done false if there is no outcome yet.
func (r Request) Test() (status Status, done bool, err error) {
	s, done, err := pml.Request(r).Test()
	return Status(s), done, err
}

// Done returns a channel that is closed when Wait would return at once, for use
// in a select.
func (r Request) Done() <-chan struct{} { return pml.Request(r).Done() }

// Cancel withdraws the operation unless it has been matched. The outcome tells
// which: it is [ErrCanceled] if the message was never delivered or the receive
// took nothing.
func (r Request) Cancel() { pml.Request(r).Cancel() }

// WaitAll waits for all the requests, and joins their errors. If ctx ends first
// it collects none of them.
//
//go:noinline
func WaitAll(ctx context.Context, reqs ...Request) error {
	// Inlined, the generic call would make the caller's slice escape.
	return pml.WaitAll(ctx, reqs)
}

// WaitAny waits for one of the requests, returns its index and outcome, and
// zeroes it in reqs. It skips zero requests. The index is -1 if there are no
// others, or if ctx ends first.
//
//go:noinline
func WaitAny(ctx context.Context, reqs []Request) (int, Status, error) {
	// Inlined, the generic call would make the caller's slice escape.
	i, status, err := pml.WaitAny(ctx, reqs)
	return i, Status(status), err
}
