package main

import (
	"context"

	"github.com/gomca/gomca/mpi"
)

// The root moves on with each iteration. With a fixed one, a rank that only sends
// would run ahead, and the figure would be a stream's.
var collectives = []*operation{
	{
		name: "barrier", help: "a Barrier",
		loop: repeat(func(ctx context.Context, r *runner) error { return mpi.Barrier(ctx, r.world) }),
	},
	{
		name: "bcast", help: "a Bcast, from each rank in turn",
		loop: repeat(func(ctx context.Context, r *runner) error {
			buf, root := r.dst, r.root()
			if r.rank == root {
				buf = r.out()
			}
			return mpi.Bcast(ctx, r.world, buf, root)
		}),
		want: func(r *runner, k int) pattern { return onlyIf(r.rank != r.root(), r.patternOf(r.root(), k)) },
	},
	{
		name: "allreduce", help: "a sum of float64s", floats: true,
		loop: repeat(func(ctx context.Context, r *runner) error {
			return mpi.Allreduce(ctx, r.world, floats(r.dst), floats(r.out()), mpi.Sum)
		}),
		want: func(r *runner, k int) pattern { return r.sumOf(r.size, k) },
	},
}

func (r *runner) root() int { return r.turn % r.size }

// repeat makes a loop of one call.
func repeat(call func(context.Context, *runner) error) func(context.Context, *runner, int) error {
	return func(ctx context.Context, r *runner, n int) (err error) {
		for ; n > 0 && err == nil; n-- {
			r.next()
			err = call(ctx, r)
		}
		return err
	}
}
