// Probe is the parallel program that the tests of launchers run.
//
//	probe start      join the job, pass a barrier, and leave
//	probe routes     print each rank's host and transports, and a checksum
//	probe scale      pass an allreduce and an alltoall, and print what a rank costs
//	probe ring       pass ten messages of 10,000 bytes round, rank 0 after a pause
//	probe cpus       print each rank's CPUs and GOMAXPROCS
//	probe chatter    have goroutines pass messages until GOMAXPROCS is 1, and then
//	                 compute until it is 2
//	probe stuck IN   print each rank's process number, and wait for ever for rank 0
//	                 in a receive, send, barrier, lock or close
//	probe fail HOW   have the last rank fail: error, panic, kill, exit3 or exit0
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"runtime"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gomca/gomca/mpi"
)

func main() {
	modes := map[string]func(context.Context, *mpi.Comm) error{
		"start": mpi.Barrier, "routes": routes, "scale": scale, "ring": ring, "cpus": cpus,
		"chatter": chatter, "stuck": stuck, "fail": fail,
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

func ring(ctx context.Context, world *mpi.Comm) (err error) {
	rank, size := world.Rank(), world.Size()
	if rank == 0 {
		time.Sleep(100 * time.Millisecond)
	}
	out, in := make([]byte, 10_000), make([]byte, 10_000)
	for i := 0; i < 10 && err == nil; i++ {
		_, err = mpi.Sendrecv(ctx, world, out, (rank+1)%size, 0, in, (rank+size-1)%size, 0)
	}
	return err
}

func cpus(context.Context, *mpi.Comm) error {
	fmt.Println(runtime.NumCPU(), runtime.GOMAXPROCS(0))
	return nil
}

func chatter(ctx context.Context, world *mpi.Comm) error {
	for fewest := []int{2, 2}; fewest[0]+fewest[1] > 2; {
		var group errgroup.Group
		for tag := range 8 {
			group.Go(func() (err error) {
				for i := 0; i < 100 && err == nil; i++ {
					_, err = mpi.Sendrecv(ctx, world, []int{i}, 1-world.Rank(), tag, []int{0}, 1-world.Rank(), tag)
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		if err := mpi.Allgather(ctx, world, fewest, []int{min(fewest[world.Rank()], runtime.GOMAXPROCS(0))}); err != nil {
			return err
		}
	}
	for runtime.GOMAXPROCS(0) == 1 {
		continue
	}
	return nil
}

func stuck(ctx context.Context, world *mpi.Comm) error {
	window, err := mpi.NewWindow[int64](ctx, world, 1)
	if err == nil && world.Rank() == 0 {
		err = window.Lock(ctx, 0)
	}
	if err = cmp.Or(err, mpi.Barrier(ctx, world)); err != nil {
		return err
	}
	// The pause lets the call below begin first.
	time.AfterFunc(100*time.Millisecond, func() { fmt.Println(os.Getpid()) })
	if world.Rank() == 0 {
		time.Sleep(time.Hour) // nothing in the runtime wakes it
	}
	switch os.Args[2] {
	case "receive":
		_, err = mpi.Recv(ctx, world, []int{0}, 0, 42)
	case "send":
		err = mpi.Send(ctx, world, make([]byte, 1<<20), 0, 42)
	case "barrier":
		err = mpi.Barrier(ctx, world)
	case "lock":
		err = window.Lock(ctx, 0)
	}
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
