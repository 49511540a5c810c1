package main

import (
	"context"
	"errors"
	"slices"

	"github.com/gomca/gomca/mpi"
)

// variants are the other forms of the collectives. Every rank has the same count.
var variants = []*operation{
	{
		name: "ibarrier", help: "an Ibarrier and its Wait",
		loop: awaited(func(r *runner) mpi.Request { return mpi.Ibarrier(r.world) }),
	},
	{
		name: "ibcast", help: "the same for Ibcast", want: fromRoot,
		loop: awaited(func(r *runner) mpi.Request { return mpi.Ibcast(r.world, r.broadcast(), r.root()) }),
	},
	{
		name: "iallreduce", help: "the same for Iallreduce", floats: true, want: total,
		loop: awaited(func(r *runner) mpi.Request { return mpi.Iallreduce(r.world, floats(r.dst), floats(r.out()), mpi.Sum) }),
	},
	{
		name: "ialltoall", help: "the same for Ialltoall", send: perRank, recv: perRank, want: transposed,
		loop: awaited(func(r *runner) mpi.Request { return mpi.Ialltoall(r.world, r.dst, r.out()) }),
	},
	{
		name: "gatherv", help: "a Gatherv, to each rank in turn", recv: perRank, before: fillCounts, want: gathered,
		loop: repeat(func(ctx context.Context, r *runner) error {
			return mpi.Gatherv(ctx, r.world, r.dst, r.counts, r.out(), r.root())
		}),
	},
	{
		name: "scatterv", help: "a Scatterv, from each rank in turn", send: perRank, before: fillCounts, want: scattered,
		loop: repeat(func(ctx context.Context, r *runner) error {
			return mpi.Scatterv(ctx, r.world, r.dst, r.dealt(), r.counts, r.root())
		}),
	},
	{
		name: "allgatherv", help: "an Allgatherv", recv: perRank, before: fillCounts, want: fromEach,
		loop: repeat(func(ctx context.Context, r *runner) error {
			return mpi.Allgatherv(ctx, r.world, r.dst, r.counts, r.out())
		}),
	},
	{
		name: "alltoallv", help: "an Alltoallv", send: perRank, recv: perRank, before: fillCounts, want: transposed,
		loop: repeat(func(ctx context.Context, r *runner) error {
			return mpi.Alltoallv(ctx, r.world, r.dst, r.counts, r.out(), r.counts)
		}),
	},
	{
		name: "inplace", help: "an Allreduce with Max, whose dst is its src", floats: true,
		after: func(r *runner) { copy(r.dst, r.src) }, want: greatest,
		loop: repeat(func(ctx context.Context, r *runner) error {
			buf := floats(r.out())
			return mpi.Allreduce(ctx, r.world, buf, buf, mpi.Max)
		}),
	},
	{
		name: "userop", help: "an Allreduce with a function of the program's, a plain loop that adds", floats: true, want: total,
		loop: repeat(func(ctx context.Context, r *runner) error {
			return mpi.Allreduce(ctx, r.world, floats(r.dst), floats(r.out()), add)
		}),
	},
	{
		name: "dup", help: "a Dup, one Barrier on the result, and its Close",
		loop: briefly(func(ctx context.Context, r *runner) (*mpi.Comm, error) { return r.world.Dup(ctx) }),
	},
	{
		name: "split", help: "the same for a Split that turns the order around",
		loop: briefly(func(ctx context.Context, r *runner) (*mpi.Comm, error) { return r.world.Split(ctx, 0, -r.rank) }),
	},
}

func awaited(start func(*runner) mpi.Request) loop {
	return repeat(func(ctx context.Context, r *runner) error {
		_, err := start(r).Wait(ctx)
		return err
	})
}

func briefly(create func(context.Context, *runner) (*mpi.Comm, error)) loop {
	return repeat(func(ctx context.Context, r *runner) error {
		c, err := create(ctx, r)
		if err != nil {
			return err
		}
		return errors.Join(mpi.Barrier(ctx, c), c.Close())
	})
}

func fillCounts(_ context.Context, r *runner) error {
	r.counts = slices.Repeat([]int{r.block}, r.size)
	return nil
}

func add(dst, a, b []float64) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = a[i] + b[i]
	}
}

func greatest(r *runner, k int) (most pattern) {
	for rank := range r.size {
		most = pattern{max(most.base, r.patternOf(rank, k).base), 1}
	}
	return most
}
