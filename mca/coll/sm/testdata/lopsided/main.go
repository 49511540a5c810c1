// Command lopsided has two ranks reduce and gather blocks of very different lengths, again and again.
package main

import (
	"context"
	"fmt"
	"time"

	"github.com/gomca/gomca/mpi"
)

func main() {
	mpi.Main(func(ctx context.Context, world *mpi.Comm) error {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		for _, counts := range [][]int{{100_000, 1}, {1, 10_000}, {20_000, 100_000}, {0, 30_000}, {8000, 3}} {
			if err := repeat(ctx, world, counts); err != nil {
				return fmt.Errorf("counts %v: %w", counts, err)
			}
		}
		return nil
	})
}

func repeat(ctx context.Context, world *mpi.Comm, counts []int) error {
	all, mine := make([]int, counts[0]+counts[1]), make([]int, counts[world.Rank()])
	for round := range 100 {
		for i := range all {
			all[i] = i + round*world.Rank()
		}
		if err := mpi.ReduceScatterv(ctx, world, mine, all, counts, mpi.Sum); err != nil {
			return err
		}
		if err := mpi.Allgatherv(ctx, world, all, counts, mine); err != nil {
			return err
		}
		for i, sum := range all {
			if sum != 2*i+round {
				return fmt.Errorf("round %d has %d at index %d", round, sum, i)
			}
		}
	}
	return nil
}
