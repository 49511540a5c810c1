// Package mpitest runs the ranks of a job inside an ordinary Go test.
//
// The ranks are goroutines of the test's process, so the race detector, coverage
// and debuggers see them all. Each has a runtime of its own, and they talk over
// the real transports. They share the process's global variables.
package mpitest

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"testing"
	"time"

	"github.com/gomca/gomca/mca/pmi"
	"github.com/gomca/gomca/mpi"
)

// deadlineMargin is how long before the test binary's timeout a job that is
// still running is stopped, so that it can say why.
const deadlineMargin = 5 * time.Second

// Run calls body on n ranks, and returns when all have ended.
//
// If a rank returns an error, panics or calls t.FailNow, the test fails with the
// rank's number. The others' context then ends, and calls that need the rank
// return a *mpi.PeerError. The context also ends shortly before the test would
// time out, so a job that is stuck fails with each rank's error.
func Run(tb testing.TB, n int, body func(ctx context.Context, world *mpi.Comm) error, opts ...mpi.Option) {
	tb.Helper()
	if n < 1 {
		tb.Fatalf("mpitest: a job of %d ranks", n)
	}
	ctx := tb.Context()
	if t, ok := tb.(interface{ Deadline() (time.Time, bool) }); ok {
		if deadline, ok := t.Deadline(); ok {
			var stop context.CancelFunc
			ctx, stop = context.WithDeadline(ctx, deadline.Add(-min(deadlineMargin, time.Until(deadline)/4)))
			defer stop()
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	var (
		ranks    sync.WaitGroup
		mu       sync.Mutex
		failures []error
	)
	for rank, client := range pmi.Local(n) {
		fail := func(err error) {
			mu.Lock()
			defer mu.Unlock()
			// What merely follows from another rank's failure would bury it.
			if _, lost := errors.AsType[*mpi.PeerError](err); len(failures) == 0 || !lost && !errors.Is(err, context.Canceled) {
				failures = append(failures, fmt.Errorf("rank %d: %w", rank, err))
			}
			cancel()
		}
		ranks.Go(func() { runRank(ctx, body, append([]mpi.Option{mpi.WithWireUp(client)}, opts...), fail) })
	}
	ranks.Wait()
	if len(failures) > 0 {
		tb.Fatal(errors.Join(failures...))
	}
}

func runRank(ctx context.Context, body func(context.Context, *mpi.Comm) error, opts []mpi.Option, fail func(error)) {
	world, err := mpi.Init(ctx, opts...)
	if err != nil {
		fail(err)
		return
	}
	err = errors.New("stopped, as by t.FailNow")
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n\n%s", cause, debug.Stack())
		}
		if err != nil {
			fail(err)
			world.Leave()
		} else if err := world.Close(); err != nil && !errors.Is(err, mpi.ErrClosed) {
			fail(err)
		}
	}()
	err = body(ctx, world)
}
