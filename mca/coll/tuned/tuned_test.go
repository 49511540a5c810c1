package tuned_test

import (
	"context"
	"testing"

	"github.com/gomca/gomca/mca/coll/colltest"
	"github.com/gomca/gomca/mpi"
	"github.com/gomca/gomca/mpi/mpitest"
)

func TestConformance(t *testing.T) { colltest.Run(t, "tuned") }

// With low limits the algorithms for long data get short and uneven shares too.
func TestLongWaysOverTCP(t *testing.T) {
	colltest.Results(t, mpi.Set("coll", "tuned"), mpi.Set("btl", "tcp,self"),
		mpi.Set("coll_tuned_long_vector", "0"), mpi.Set("coll_tuned_long_block", "0"))
}

// With so many ranks, short blocks are gathered and scattered through a tree.
func TestManyRanks(t *testing.T) {
	seeds := uint64(3)
	if testing.Short() {
		seeds = 1
	}
	mpitest.Run(t, 37, func(ctx context.Context, c *mpi.Comm) error {
		for seed := range seeds {
			if err := colltest.Check(ctx, c, seed, 2); err != nil {
				return err
			}
		}
		return nil
	}, mpi.Set("coll", "tuned"), mpi.Set("coll_tuned_long_block", "4k"))
}
