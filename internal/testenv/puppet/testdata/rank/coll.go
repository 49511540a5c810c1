package main

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"time"

	"github.com/gomca/gomca/mca/coll/colltest"
	"github.com/gomca/gomca/mpi"
)

func init() {
	maps.Copy(commands, map[string]func(a, b int) (any, error){
		"collectives":  func(seed, rounds int) (any, error) { return "", colltest.Check(ctx, world, uint64(seed), rounds) },
		"cancellation": cancellation,
		"host":         host,
		"allreduces": func(n, _ int) (_ any, err error) {
			for buf := make([]int64, n); err == nil; {
				err = mpi.Allreduce(ctx, world, buf, buf, mpi.Sum)
			}
			return "", err
		},
	})
}

// cancellation adds up, after a random delay, vectors of n terms whose sum depends on
// the order. It returns what all elements come to.
func cancellation(n, _ int) (any, error) {
	terms, sums := []float64{1e16, 1, -1e16, 1, 1}, make([]float64, n)
	for i := range sums {
		sums[i] = terms[world.Rank()%len(terms)]
	}
	time.Sleep(rand.N(time.Millisecond))
	err := mpi.Allreduce(ctx, world, sums, sums, mpi.Sum)
	for i, sum := range sums {
		if sum != sums[0] && err == nil {
			err = fmt.Errorf("element %d is %v, but the first %v", i, sum, sums[0])
		}
	}
	return sums[0], err
}

// host returns the ranks that share this one's host.
func host(int, int) (any, error) {
	c, err := world.SplitByHost(ctx)
	if err != nil {
		return "", err
	}
	ranks, err := mpi.AllgatherValue(ctx, c, world.Rank())
	return ranks, cmp.Or(err, c.Close())
}
