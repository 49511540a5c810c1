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
			return mpi.Bcast(ctx, r.world, r.broadcast(), r.root())
		}),
		want: fromRoot,
	},
	{
		name: "allreduce", help: "a sum of float64s", floats: true,
		loop: repeat(func(ctx context.Context, r *runner) error {
			return mpi.Allreduce(ctx, r.world, floats(r.dst), floats(r.out()), mpi.Sum)
		}),
		want: total,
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
		want: gathered,
	},
	{
		name: "scatter", help: "a Scatter, from each rank in turn", send: perRank,
		loop: repeat(func(ctx context.Context, r *runner) error {
			return mpi.Scatter(ctx, r.world, r.dst, r.dealt(), r.root())
		}),
		want: scattered,
	},
	{
		name: "allgather", help: "an Allgather", recv: perRank,
		loop: repeat(func(ctx context.Context, r *runner) error {
			return mpi.Allgather(ctx, r.world, r.dst, r.out())
		}),
		want: fromEach,
	},
	{
		name: "alltoall", help: "an Alltoall", send: perRank, recv: perRank,
		loop: repeat(func(ctx context.Context, r *runner) error {
			return mpi.Alltoall(ctx, r.world, r.dst, r.out())
		}),
		want: transposed,
	},
}

func (r *runner) root() int { return r.turn % r.size }

// broadcast returns what the root sends, or where another rank receives it.
func (r *runner) broadcast() []byte {
	if r.rank == r.root() {
		return r.out()
	}
	return r.dst
}

// dealt returns what the root scatters, and nil on other ranks.
func (r *runner) dealt() []byte {
	if r.rank == r.root() {
		return r.out()
	}
	return nil
}

func fromRoot(r *runner, k int) pattern   { return onlyIf(r.rank != r.root(), r.patternOf(r.root(), k)) }
func fromEach(r *runner, k int) pattern   { return r.patternOf(k, 0) }
func gathered(r *runner, k int) pattern   { return onlyIf(r.rank == r.root(), fromEach(r, k)) }
func scattered(r *runner, _ int) pattern  { return r.patternOf(r.root(), r.rank) }
func transposed(r *runner, k int) pattern { return r.patternOf(k, r.rank) }
func total(r *runner, k int) pattern      { return r.sumOf(r.size, k) }
