package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gomca/gomca/internal/trial"
	"github.com/gomca/gomca/mpi"
)

// operation is a loop to time. bench/twin/mcabench.c has the same ones.
type operation struct {
	name, help string
	send, recv blocks
	floats     bool
	loop       loop
	// before and after, if not nil, run outside the timing.
	before step
	after  func(r *runner)
	// messages is how many an iteration counts as. Nil means one.
	messages func(r *runner) int
	// want returns what block k of dst must hold after the last iteration. The
	// zero pattern means that this rank received nothing.
	want func(r *runner, k int) pattern
}

// loop runs n iterations.
type loop func(ctx context.Context, r *runner, n int) error

type step func(ctx context.Context, r *runner) error

// repeat makes a loop of one step.
func repeat(s step) loop {
	return func(ctx context.Context, r *runner, n int) (err error) {
		for ; n > 0 && err == nil; n-- {
			r.next()
			err = s(ctx, r)
		}
		return err
	}
}

func two(*runner) int { return 2 }

// blocks says how many blocks of the case's size a buffer has.
type blocks int

const (
	oneBlock blocks = iota
	perRank
	perBurst
	perGoroutine
	perSide
)

func (b blocks) count(r *runner) int {
	return [...]int{1, r.size, r.burst(), goroutines, 2}[b]
}

// runner takes samples on one rank.
type runner struct {
	world *mpi.Comm
	// Operations between two ranks pair the first with the last, and so on inwards.
	rank, size, peer int
	sides            [2]int // the ranks before and after this one, in a ring
	counts           []int
	value            []float64 // the last that was received
	seed             int
	probe            *probe
	heap, shared     arena
	buffers
	windows
}

func newRunner(world *mpi.Comm) (*runner, error) {
	rank, size := world.Rank(), world.Size()
	if size < 2 {
		return nil, errors.New("it takes at least two ranks: try mcarun -n 2 mcabench")
	}
	return &runner{
		world: world, rank: rank, size: size, peer: size - 1 - rank, sides: [2]int{(rank + size - 1) % size, (rank + 1) % size},
		shared: arena{shared: true},
	}, nil
}

// sample warms up, times the loop, and checks what the last iteration delivered.
func (r *runner) sample(ctx context.Context, req trial.Request) (s trial.Sample, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s of %v (%v buffers): %w", req.Op, req.Size, req.Buffers, err)
		}
	}()
	op, err := find(req.Op)
	if err == nil {
		err = r.lay(req.Case, op)
	}
	if err != nil {
		return s, err
	}
	warmUp := req.Iterations + 2
	r.seed = req.Seed
	r.seek(r.turn + warmUp + req.Iterations)
	for k := range op.send.count(r) {
		r.patternOf(r.rank, k).fill(r.part(r.src, k))
	}
	if op.before != nil {
		if err = op.before(ctx, r); err != nil {
			return s, err
		}
	}

	if err = op.loop(ctx, r, warmUp); err != nil {
		return s, err
	}
	if s.Before, err = r.distance(ctx); err != nil {
		return s, err
	}
	start := time.Now()
	if err = op.loop(ctx, r, req.Iterations); err != nil {
		return s, err
	}
	s.Elapsed = float64(time.Since(start))
	if s.After, err = r.distance(ctx); err != nil {
		return s, err
	}

	s.Each = s.Elapsed / float64(req.Iterations)
	if op.messages != nil {
		s.Each /= float64(op.messages(r))
	}
	if op.after != nil {
		op.after(r)
	}
	return s, r.verify(op)
}

// distance brings the ranks together, and measures how far apart two of them are.
func (r *runner) distance(ctx context.Context) (float64, error) {
	if err := mpi.Barrier(ctx, r.world); err != nil || r.probe == nil {
		return 0, err
	}
	return r.probe.roundTrip(), nil
}

func (r *runner) verify(op *operation) error {
	if op.want == nil {
		return nil
	}
	mark := -1
	if r.rewrite {
		mark = r.turn
	}
	for k := range op.recv.count(r) {
		if want := op.want(r, k); want.terms > 0 {
			if err := want.check(r.part(r.dst, k), mark); err != nil {
				return fmt.Errorf("wrong data in block %d: %w", k, err)
			}
		}
	}
	return nil
}

// onlyIf returns p on the ranks that receive.
func onlyIf(receives bool, p pattern) pattern {
	if !receives {
		return pattern{}
	}
	return p
}
