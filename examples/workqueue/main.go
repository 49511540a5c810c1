// Workqueue counts the primes below a limit, with ranks that share the work by
// one-sided atomics and steal it from each other.
//
//	mcarun -n 4 ./examples/workqueue
//
// The numbers are cut into tasks, and each rank starts with an equal run of them.
// Large numbers take longer, so the low ranks finish early and go on to draw from
// the others' queues. A queue is only a counter in its owner's window: drawing is
// one fetch-and-add, which the owner does not notice. At the end rank 0 checks that
// each task was done exactly once, and compares the count with a sieve's.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"

	"github.com/gomca/gomca/mpi"
)

var (
	limit = flag.Int("limit", 5_000_000, "count the primes below this number")
	tasks = flag.Int("tasks", 1000, "number of tasks")
)

// Every rank's part of the window has the first element, and rank 0's has the rest.
const (
	drawnAt  = iota // tasks drawn from this rank's queue
	primesAt        // primes found by all
	stolenAt        // tasks done by another rank than their owner
	doneAt          // from here on, how often each task was done
)

func main() {
	flag.Parse()
	mpi.Main(run)
}

func run(ctx context.Context, world *mpi.Comm) error {
	if *limit < 0 || *limit > 1<<31 || *tasks < 1 || *tasks > 1<<24 {
		return errors.New("-limit must be from 0 to 2^31, and -tasks from 1 to 2^24")
	}
	length := drawnAt + 1
	if world.Rank() == 0 {
		length = doneAt + *tasks
	}
	w, err := mpi.NewWindow[int](ctx, world, length)
	if err != nil {
		return err
	}
	defer w.Close()
	sum, err := w.Accumulator(ctx, mpi.Sum)
	if err != nil {
		return err
	}

	var primes, stolen int
	for distance := range world.Size() {
		owner := (world.Rank() + distance) % world.Size()
		first, end := share(*tasks, owner, world.Size())
		for {
			drawn, err := mpi.FetchAdd(ctx, w, 1, owner, drawnAt)
			if err != nil {
				return err
			} else if first+drawn >= end {
				break
			}
			primes += countPrimes(share(*limit, first+drawn, *tasks))
			stolen += min(distance, 1)
			if err := sum.Accumulate(ctx, []int{1}, 0, doneAt+first+drawn); err != nil {
				return err
			}
		}
	}
	if err := sum.Accumulate(ctx, []int{primes, stolen}, 0, primesAt); err != nil {
		return err
	}
	if err := w.Fence(ctx); err != nil || world.Rank() != 0 {
		return err
	}
	return report(world, w.Local())
}

// share returns the i-th of the given number of nearly equal parts of [0, n).
func share(n, i, parts int) (first, end int) { return n * i / parts, n * (i + 1) / parts }

func countPrimes(first, end int) (count int) {
next:
	for n := max(first, 2); n < end; n++ {
		for d := 2; d*d <= n; d++ {
			if n%d == 0 {
				continue next
			}
		}
		count++
	}
	return count
}

func report(world *mpi.Comm, results []int) error {
	if task := slices.IndexFunc(results[doneAt:], func(times int) bool { return times != 1 }); task >= 0 {
		return fmt.Errorf("task %d was done %d times", task, results[doneAt+task])
	}
	if want := sieve(*limit); results[primesAt] != want {
		return fmt.Errorf("the ranks found %d primes, and a sieve finds %d", results[primesAt], want)
	}
	fmt.Printf("%d primes below %d, as a sieve confirms\n", results[primesAt], *limit)
	fmt.Printf("%d ranks over %s did each of %d tasks once, and stole %d\n",
		world.Size(), world.Transport(world.Size()-1), *tasks, results[stolenAt])
	return nil
}

func sieve(limit int) (count int) {
	composite := make([]bool, limit)
	for n := 2; n < limit; n++ {
		if composite[n] {
			continue
		}
		count++
		for multiple := n * n; multiple < limit; multiple += n {
			composite[multiple] = true
		}
	}
	return count
}
