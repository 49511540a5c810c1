// Barriers passes 10,000 barriers, and prints the cores and threads that it had.
package main

import (
	"context"
	"fmt"
	"runtime"

	"github.com/gomca/gomca/mpi"
)

func main() {
	mpi.Main(func(ctx context.Context, world *mpi.Comm) error {
		for range 10_000 {
			if err := mpi.Barrier(ctx, world); err != nil {
				return err
			}
		}
		fmt.Println(runtime.NumCPU(), runtime.GOMAXPROCS(0))
		return nil
	})
}
