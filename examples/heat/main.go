// Heat finds the steady temperature of a square plate with three heaters and cold
// edges, and draws it.
//
//	mcarun -n 4 ./examples/heat
//
// Each rank owns a strip of rows. In every step it trades its outer rows with its
// neighbours, and now and then all ranks agree on whether the plate has settled.
// The result has the same bits for any number of ranks, as its checksum shows.
package main

import (
	"context"
	"encoding/binary"
	"flag"
	"fmt"
	"hash/fnv"
	"math"
	"os"
	"slices"
	"time"

	"golang.org/x/term"

	_ "github.com/gomca/gomca/mca/plugin" // Optional: components in other executables.
	"github.com/gomca/gomca/mpi"
)

var (
	size      = flag.Int("size", 256, "cells along each side of the plate")
	tolerance = flag.Float64("tolerance", 2e-3, "stop when no cell changes by more than this many `degrees` in a step")
	output    = flag.String("o", "heat.png", "`file` for the picture, or empty for none")
)

func main() {
	flag.Parse()
	mpi.Main(run)
}

func run(ctx context.Context, world *mpi.Comm) error {
	if *size < world.Size() || !(*tolerance > 0) {
		return fmt.Errorf("-size must be at least the number of ranks, %d, and -tolerance above 0", world.Size())
	}
	s := newStrip(*size, world.Rank(), world.Size())
	if err := mpi.Barrier(ctx, world); err != nil {
		return err
	}
	start := time.Now()
	steps, talking, err := settle(ctx, world, s)
	if err != nil {
		return err
	}
	elapsed := time.Since(start)

	strips, err := mpi.GatherValue(ctx, world, s.own(), 0)
	if err != nil || world.Rank() != 0 {
		return err
	}
	plate := slices.Concat(strips...)
	checksum := fnv.New64a()
	if err := binary.Write(checksum, binary.LittleEndian, plate); err != nil {
		return err
	}
	fmt.Printf("%d ranks over %s: %dx%[3]d cells settled in %d steps\n", world.Size(), world.Transport(world.Size()-1), *size, steps)
	fmt.Printf("checksum %016x\n", checksum.Sum64())
	fmt.Printf("%.3f s, of which %.6f s in communication\n", elapsed.Seconds(), talking.Seconds())
	if *output == "" {
		return nil
	}
	return draw(*output, plate, *size)
}

// settle takes steps until the plate no longer changes. It returns their number,
// and the time that this rank spent in communication.
func settle(ctx context.Context, world *mpi.Comm, s *strip) (steps int, talking time.Duration, err error) {
	const checkEvery, showEvery = 10, 200
	live := world.Rank() == 0 && term.IsTerminal(int(os.Stderr.Fd()))
	if live {
		defer fmt.Fprint(os.Stderr, "\x1b[K")
	}
	for change := []float64{math.Inf(1)}; change[0] > *tolerance; {
		for range checkEvery {
			start := time.Now()
			if err := exchange(ctx, world, s); err != nil {
				return 0, 0, err
			}
			talking += time.Since(start)
			change[0] = s.step()
			steps++
		}
		start := time.Now()
		if err := mpi.Allreduce(ctx, world, change, change, mpi.Max); err != nil {
			return 0, 0, err
		}
		talking += time.Since(start)
		if live && steps%showEvery == 0 {
			fmt.Fprintf(os.Stderr, "step %d: changing by %.2e, until %.2e\r", steps, change[0], *tolerance)
		}
	}
	return steps, talking, nil
}

// exchange fills the strip's halo with its neighbours' outer rows.
func exchange(ctx context.Context, world *mpi.Comm, s *strip) error {
	const tag = 1
	above, below := world.Rank()-1, world.Rank()+1
	if above < 0 {
		above = mpi.NullRank
	}
	if below == world.Size() {
		below = mpi.NullRank
	}
	return mpi.WaitAll(ctx,
		mpi.Irecv(world, s.row(0), above, tag),
		mpi.Irecv(world, s.row(s.rows+1), below, tag),
		mpi.Isend(world, s.row(1), above, tag),
		mpi.Isend(world, s.row(s.rows), below, tag))
}
