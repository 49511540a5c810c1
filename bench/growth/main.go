// Command growth shows whether time and memory grow faster than the work does. It runs each
// load at sizes ten times apart, and prints what one item costs.
//
//	mcarun -n 2 ./growth [LOAD...]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/gomca/gomca/mpi"
)

var most = flag.Int("most", 100_000, "the largest number of items")

const runs = 3

func main() {
	flag.Parse()
	mpi.Main(run)
}

func run(ctx context.Context, world *mpi.Comm) error {
	if world.Size() != 2 || *most < 1000 {
		return errors.New("this needs 2 ranks, and -most of at least 1000")
	}
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, l := range loads {
		if flag.NArg() > 0 && !slices.Contains(flag.Args(), l.name) {
			continue
		}
		row := l.name
		for _, n := range []int{*most / 100, *most / 10, *most} {
			n /= max(l.fewer, 1)
			took, bytes, err := measure(ctx, world, l, n)
			if err != nil {
				return fmt.Errorf("%s of %d: %w", l.name, n, err)
			}
			row += fmt.Sprintf("\t%d:\t%v\t%d B", n, took/time.Duration(n), bytes/uint64(n))
		}
		if world.Rank() == 0 {
			fmt.Fprintln(out, row)
		}
	}
	return out.Flush()
}

// measure returns the time of the best run, and what the first allocates on the two ranks.
func measure(ctx context.Context, world *mpi.Comm, l load, n int) (best time.Duration, bytes uint64, err error) {
	allocated := func() uint64 {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return stats.TotalAlloc
	}
	best = math.MaxInt64
	first := make([]uint64, 1)
	for i := range runs {
		runtime.GC()
		before := allocated()
		if err := mpi.Barrier(ctx, world); err != nil {
			return 0, 0, err
		}
		began := time.Now()
		if err := errors.Join(l.run(ctx, world, n), mpi.Barrier(ctx, world)); err != nil {
			return 0, 0, err
		}
		if best = min(best, time.Since(began)); i == 0 {
			first[0] = allocated() - before
		}
	}
	err = mpi.Allreduce(ctx, world, first, first, mpi.Sum)
	return best, first[0], err
}
