// Idle is the job that the driver under bench/ times from start to exit. With a
// number of seconds as its argument, rank 1 also waits that long for a message,
// and prints the CPU time that this took.
package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"syscall"
	"time"

	"github.com/gomca/gomca/mpi"
)

func main() {
	mpi.Main(func(ctx context.Context, world *mpi.Comm) error {
		if err := mpi.Barrier(ctx, world); err != nil || len(os.Args) < 2 || world.Rank() > 1 {
			return err
		}
		seconds, err := strconv.Atoi(os.Args[1])
		if err != nil {
			return err
		}
		if world.Rank() == 0 {
			time.Sleep(time.Duration(seconds) * time.Second)
			return mpi.Send[byte](ctx, world, nil, 1, 0)
		}
		before := cpuTime()
		_, err = mpi.Recv[byte](ctx, world, nil, 0, 0)
		fmt.Printf("%.6f s in communication\n", (cpuTime() - before).Seconds())
		return err
	})
}

func cpuTime() time.Duration {
	var used syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &used) // Only bad arguments fail it.
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}
