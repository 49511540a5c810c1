// Stress is a rank that exchanges the traffic of package traffic.
//
//	mcarun -n 4 ./test/faults/stress -seed 7 -time 1m
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/gomca/gomca/mpi"
	"github.com/gomca/gomca/test/faults/traffic"
)

func main() {
	var config traffic.Config
	flag.Uint64Var(&config.Seed, "seed", 1, "seed of the traffic")
	flag.IntVar(&config.Rounds, "rounds", 1, "least number of rounds")
	flag.DurationVar(&config.Time, "time", 0, "least time to go on for")
	flag.IntVar(&config.Longest, "longest", 2<<20, "most bytes in a message")
	census := flag.Bool("census", false, "print what the rank holds after each round")
	flag.Parse()
	mpi.Main(func(ctx context.Context, world *mpi.Comm) error {
		if *census {
			config.Between = func(int) { fmt.Println(traffic.TakeCensus(world.Rank())) }
		}
		if world.Rank() == 0 {
			fmt.Println("started over", world.Transport(world.Size()-1))
		}
		rounds, err := traffic.Run(ctx, world, config)
		if err != nil && !errors.Is(err, traffic.ErrBroken) {
			// An abort would end the other ranks, which should find out for themselves.
			fmt.Fprintf(os.Stderr, "rank %d gives up: %v\n", world.Rank(), err)
			world.Leave()
			os.Exit(3)
		}
		if err == nil && world.Rank() == 0 {
			fmt.Println("passed", rounds, "rounds")
		}
		return err
	})
}
