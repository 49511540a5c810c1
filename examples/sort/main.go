// Sort orders random keys that are spread over the ranks, by sample sort, and
// checks the result.
//
//	mcarun -n 4 ./examples/sort -keys 10000000
//
// The ranks agree on splitters that cut the keys into ranges of about equal
// weight, and one Alltoallv sends every key to the rank that owns its range.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"time"

	"github.com/gomca/gomca/mpi"
)

var total = flag.Uint64("keys", 4_000_000, "how many keys to sort")

func main() {
	flag.Parse()
	mpi.Main(run)
}

func run(ctx context.Context, world *mpi.Comm) error {
	var keys []uint64
	for i := uint64(world.Rank()); i < *total; i += uint64(world.Size()) {
		keys = append(keys, scramble(i))
	}
	before, err := fingerprint(ctx, world, keys)
	if err != nil {
		return err
	}
	start := time.Now()
	keys, talking, err := sampleSort(ctx, world, keys)
	if err != nil {
		return err
	}
	elapsed := time.Since(start)
	if err := check(ctx, world, keys, before); err != nil {
		return err
	}
	if world.Rank() == 0 {
		fmt.Printf("%d ranks sorted %d keys\nchecksum %016x\n", world.Size(), *total, before)
		fmt.Printf("%.3f s, of which %.6f s in communication\n", elapsed.Seconds(), talking.Seconds())
	}
	return nil
}

// sampleSort returns this rank's part of all ranks' keys in order, and the time
// that it spent in communication.
func sampleSort(ctx context.Context, world *mpi.Comm, keys []uint64) ([]uint64, time.Duration, error) {
	ranks := world.Size()
	slices.Sort(keys)
	own, samples := make([]uint64, ranks), make([]uint64, ranks*ranks)
	for i := 0; i < ranks && len(keys) > 0; i++ {
		own[i] = keys[i*len(keys)/ranks]
	}
	// Only the timing needs this: waiting for a slower rank is not communication.
	if err := mpi.Barrier(ctx, world); err != nil {
		return nil, 0, err
	}
	start := time.Now()
	if err := mpi.Allgather(ctx, world, samples, own); err != nil {
		return nil, 0, err
	}
	slices.Sort(samples)

	sendCounts, recvCounts := make([]int, ranks), make([]int, ranks)
	rest := keys
	for to := range ranks - 1 {
		sendCounts[to], _ = slices.BinarySearch(rest, samples[(to+1)*ranks])
		rest = rest[sendCounts[to]:]
	}
	sendCounts[ranks-1] = len(rest)
	if err := mpi.Alltoall(ctx, world, recvCounts, sendCounts); err != nil {
		return nil, 0, err
	}
	n := 0
	for _, count := range recvCounts {
		n += count
	}
	sorted := make([]uint64, n)
	if err := mpi.Alltoallv(ctx, world, sorted, recvCounts, keys, sendCounts); err != nil {
		return nil, 0, err
	}
	talking := time.Since(start)
	slices.Sort(sorted)
	return sorted, talking, nil
}

// check makes sure that the keys are in order, within ranks and across them, and
// that they are the ones that had the fingerprint.
func check(ctx context.Context, world *mpi.Comm, keys []uint64, want uint64) error {
	highest, below := []uint64{0}, []uint64{0}
	if len(keys) > 0 {
		highest[0] = keys[len(keys)-1]
	}
	if err := mpi.Exscan(ctx, world, below, highest, mpi.Max); err != nil {
		return err
	}
	got, err := fingerprint(ctx, world, keys)
	switch {
	case err != nil:
		return err
	case !slices.IsSorted(keys), len(keys) > 0 && keys[0] < below[0]:
		return errors.New("the keys are out of order")
	case got != want:
		return errors.New("keys were lost or changed")
	}
	return nil
}

// fingerprint returns a hash of all ranks' keys that ignores where they are.
func fingerprint(ctx context.Context, world *mpi.Comm, keys []uint64) (uint64, error) {
	sum := []uint64{0}
	for _, key := range keys {
		sum[0] += scramble(key)
	}
	err := mpi.Allreduce(ctx, world, sum, sum, mpi.Sum)
	return sum[0], err
}

// scramble is the mixing function of the SplitMix64 generator.
func scramble(x uint64) uint64 {
	x = (x + 1) * 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
