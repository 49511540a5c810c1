package main

import (
	"context"
	"fmt"
	"time"

	"github.com/gomca/gomca/mpi"
)

const window = 64

// timed runs rounds after a tenth as many to warm up, and has rank 0 print the
// nanoseconds for each of a round's parts.
func timed(world *mpi.Comm, rounds, parts int, run func(rounds int) error) error {
	if err := run(rounds/10 + 1); err != nil {
		return err
	}
	began := time.Now()
	err := run(rounds)
	if err == nil && world.Rank() == 0 {
		fmt.Println(float64(time.Since(began)) / float64(rounds*parts))
	}
	return err
}

// pingPong prints the one-way time of a message, as fi_pingpong does.
func pingPong(size, count int) {
	mpi.Main(func(ctx context.Context, world *mpi.Comm) error {
		out, in, peer := make([]byte, size), make([]byte, size), 1-world.Rank()
		for i := range out {
			out[i] = 1 // Untouched pages would all be the kernel's one page of zeros.
		}
		return timed(world, count, 2, func(rounds int) (err error) {
			for turn := 0; turn < 2*rounds && err == nil; turn++ {
				if turn%2 == peer {
					_, err = mpi.Recv(ctx, world, in, peer, 0)
				} else {
					err = mpi.Send(ctx, world, out, peer, 0)
				}
			}
			return err
		})
	})
}

// stream prints the time for each message of windows that are answered by one.
func stream(count int) {
	mpi.Main(func(ctx context.Context, world *mpi.Comm) error {
		words, requests := make([]uint64, window), make([]mpi.Request, window)
		round := func() error {
			for i := range requests {
				if world.Rank() == 0 {
					requests[i] = mpi.Isend(world, words[i:i+1], 1, 0)
				} else {
					requests[i] = mpi.Irecv(world, words[i:i+1], 0, 0)
				}
			}
			if err := mpi.WaitAll(ctx, requests...); err != nil {
				return err
			}
			if world.Rank() == 1 {
				return mpi.Send(ctx, world, words[:1], 0, 0)
			}
			_, err := mpi.Recv(ctx, world, words[:1], 1, 0)
			return err
		}
		return timed(world, count/window, window, func(rounds int) (err error) {
			for ; rounds > 0 && err == nil; rounds-- {
				err = round()
			}
			return err
		})
	})
}
