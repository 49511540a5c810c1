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
	{
		name: "reduce", help: "the same, to each rank in turn", floats: true,
		loop: repeat(func(ctx context.Context, r *runner) error {
			return mpi.Reduce(ctx, r.world, floats(r.dst), floats(r.out()), mpi.Sum, r.root())
		}),
		want: func(r *runner, k int) pattern { return onlyIf(r.rank == r.root(), r.sumOf(r.size, k)) },
	},
	{
		name: "reducescatter", help: "the same, of a block for each rank", floats: true, send: perRank,
		loop: repeat(func(ctx context.Context, r *runner) error {
			return mpi.ReduceScatter(ctx, r.world, floats(r.dst), floats(r.out()), mpi.Sum)
		}),
		want: func(r *runner, _ int) pattern { return r.sumOf(r.size, r.rank) },
	},
	{
		name: "scan", help: "a running sum of float64s over the ranks", floats: true,
		loop: repeat(func(ctx context.Context, r *runner) error {
			return mpi.Scan(ctx, r.world, floats(r.dst), floats(r.out()), mpi.Sum)
		}),
		want: func(r *runner, k int) pattern { return r.sumOf(r.rank+1, k) },
	},
	{
		name: "exscan", help: "the same, without each rank's own", floats: true,
		loop: repeat(func(ctx context.Context, r *runner) error {
			return mpi.Exscan(ctx, r.world, floats(r.dst), floats(r.out()), mpi.Sum)
		}),
		want: func(r *runner, k int) pattern { return r.sumOf(r.rank, k) },
	},
	{
		name: "gather", help: "a Gather, to each rank in turn", recv: perRank,
		loop: repeat(func(ctx context.Context, r *runner) error {
			return mpi.Gather(ctx, r.world, r.dst, r.out(), r.root())
		}),
		want: func(r *runner, k int) pattern { return onlyIf(r.rank == r.root(), r.patternOf(k, 0)) },
	},
	{
		name: "scatter", help: "a Scatter, from each rank in turn", send: perRank,
		loop: repeat(func(ctx context.Context, r *runner) error {
			var src []byte
			if r.rank == r.root() {
				src = r.out()
			}
			return mpi.Scatter(ctx, r.world, r.dst, src, r.root())
		}),
		want: func(r *runner, _ int) pattern { return r.patternOf(r.root(), r.rank) },
	},
	{
		name: "allgather", help: "an Allgather", recv: perRank,
		loop: repeat(func(ctx context.Context, r *runner) error {
			return mpi.Allgather(ctx, r.world, r.dst, r.out())
		}),
		want: func(r *runner, k int) pattern { return r.patternOf(k, 0) },
	},
	{
		name: "alltoall", help: "an Alltoall", send: perRank, recv: perRank,
		loop: repeat(func(ctx context.Context, r *runner) error {
			return mpi.Alltoall(ctx, r.world, r.dst, r.out())
		}),
		want: func(r *runner, k int) pattern { return r.patternOf(k, r.rank) },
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
