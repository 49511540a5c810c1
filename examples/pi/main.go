// Pi integrates 4/(1+x²) from 0 to 1, with the steps dealt out to the ranks.
//
//	mcarun -n 4 ./examples/pi
package main

import (
	"context"
	"fmt"

	"github.com/gomca/gomca/mpi"
)

func main() {
	mpi.Main(func(ctx context.Context, world *mpi.Comm) error {
		const steps = 1_000_000
		sum := []float64{0}
		for i := world.Rank(); i < steps; i += world.Size() {
			x := (float64(i) + 0.5) / steps
			sum[0] += 4 / (1 + x*x) / steps
		}
		err := mpi.Allreduce(ctx, world, sum, sum, mpi.Sum)
		if err == nil && world.Rank() == 0 {
			fmt.Printf("%.10f\n", sum[0])
		}
		return err
	})
}
