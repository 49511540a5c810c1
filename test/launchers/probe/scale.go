package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/gomca/gomca/mpi"
)

// scale has every pair of ranks talk, and then prints the mean cost of a rank.
func scale(ctx context.Context, world *mpi.Comm) error {
	rank, size := world.Rank(), world.Size()
	writes, err := procField("io", "syscw:") // each request to a PMI-1 launcher is one
	if err != nil {
		return err
	}
	sum := []int{rank}
	if err := mpi.Allreduce(ctx, world, sum, sum, mpi.Sum); err != nil {
		return err
	}
	out, in, want := make([]int, size), make([]int, size), make([]int, size)
	for peer := range size {
		out[peer], want[peer] = rank*size+peer, peer*size+rank
	}
	if err := mpi.Alltoall(ctx, world, in, out); err != nil {
		return err
	}
	if sum[0] != size*(size-1)/2 || !slices.Equal(in, want) {
		return fmt.Errorf("wrong results: %v, %v", sum, in)
	}

	cost, err := measure()
	if err == nil {
		cost = append(cost, writes, liveHeap())
		err = mpi.Allreduce(ctx, world, cost, cost, mpi.Sum)
	}
	if err == nil && rank == 0 {
		fmt.Printf("%d ranks, each with %d descriptors, %d threads and %d KiB (%d of live heap), after %d writes to start; "+
			"each host uses %d KiB of /dev/shm\n",
			size, cost[2]/size, cost[3]/size, cost[0]/size, cost[5]/size, cost[4]/size, cost[1]/size)
	}
	return err
}

// liveHeap returns the KiB that survive a collection.
func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc / 1024)
}

func procField(file, field string) (n int, err error) {
	text, err := os.ReadFile("/proc/self/" + file)
	if err == nil {
		_, rest, _ := strings.Cut(string(text), field)
		_, err = fmt.Sscan(rest, &n)
	}
	return n, err
}

// measure returns the KiB of this process's private memory and of its host's
// /dev/shm in use, and the numbers of its descriptors and threads.
func measure() ([]int, error) {
	cost := make([]int, 4)
	for i, field := range map[int]string{0: "RssAnon:", 3: "Threads:"} {
		var err error
		if cost[i], err = procField("status", field); err != nil {
			return nil, err
		}
	}
	var shm syscall.Statfs_t
	if err := syscall.Statfs("/dev/shm", &shm); err != nil {
		return nil, err
	}
	cost[1] = int(shm.Blocks-shm.Bfree) * int(shm.Bsize) / 1024
	descriptors, err := os.ReadDir("/proc/self/fd")
	cost[2] = len(descriptors)
	return cost, err
}
