// Probe is the parallel program that the tests of launchers run.
//
//	probe start      join the job, pass a barrier, and leave
//	probe routes     print each rank's host and transports, and a checksum
//	probe scale      pass an allreduce and an alltoall, and print what a rank costs
//	probe stuck      print each rank's process number, and wait for ever
//	probe fail HOW   have the last rank fail: error, panic, kill, exit3 or exit0
package main

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/gomca/gomca/mpi"
)

func main() {
	modes := map[string]func(context.Context, *mpi.Comm) error{
		"start": mpi.Barrier, "routes": routes, "scale": scale, "stuck": stuck, "fail": fail,
	}
	mpi.Main(modes[os.Args[1]])
}

// routes sums numbers whose sum depends on the order, in a short and in a long
// reduction, so the checksum shows whether placement changes the bits.
func routes(ctx context.Context, world *mpi.Comm) error {
	checksum := crc32.NewIEEE()
	for _, n := range []int{3, 100_001} {
		values := make([]float64, n)
		for i := range values {
			values[i] = math.Sin(float64(i+world.Rank())) * math.Pow10((i+5*world.Rank())%17)
		}
		if err := mpi.Allreduce(ctx, world, values, values, mpi.Sum); err != nil {
			return err
		}
		for _, v := range values {
			fmt.Fprint(checksum, math.Float64bits(v))
		}
	}
	transports := make([]string, world.Size())
	for rank := range transports {
		transports[rank] = world.Transport(rank)
	}
	host, err := os.Hostname()
	fmt.Printf("rank %d on %s: %s; sum %08x\n", world.Rank(), host, strings.Join(transports, " "), checksum.Sum32())
	return err
}

func stuck(ctx context.Context, world *mpi.Comm) error {
	if err := mpi.Barrier(ctx, world); err != nil {
		return err
	}
	if world.Rank() == 0 {
		fmt.Println(os.Getpid())
		time.Sleep(time.Hour) // nothing in the runtime wakes it
	}
	request := mpi.Irecv(world, []int{0}, 0, 42)
	fmt.Println(os.Getpid())
	_, err := request.Wait(ctx)
	return err
}

func fail(ctx context.Context, world *mpi.Comm) error {
	if err := mpi.Barrier(ctx, world); err != nil {
		return err
	}
	if world.Rank() < world.Size()-1 {
		return mpi.Barrier(ctx, world)
	}
	switch os.Args[2] {
	case "panic":
		panic("the probe fails as asked")
	case "kill":
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL) // it does not return
	case "exit3":
		os.Exit(3)
	case "exit0":
		os.Exit(0)
	}
	return errors.New("the probe fails as asked")
}
