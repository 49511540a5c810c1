package sm_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gomca/gomca/internal/memcopy"
	"github.com/gomca/gomca/internal/testenv/mcarun"
	"github.com/gomca/gomca/mca/coll/colltest"
	"github.com/gomca/gomca/mpi"
	"github.com/gomca/gomca/mpi/mpitest"
)

func TestConformance(t *testing.T) { colltest.Run(t, "sm,tuned") }

func TestDirect(t *testing.T) {
	colltest.Results(t, mpi.Set("coll", "sm"), mpi.Set("coll_sm_long_copy", "direct"))
}

func TestDirectWithoutSystemCalls(t *testing.T) {
	seeds := 6
	if testing.Short() {
		seeds = 1
	}
	for _, n := range []int{2, 3} {
		mpitest.Run(t, n, func(ctx context.Context, world *mpi.Comm) error {
			// A communicator tries them only once.
			for seed := range seeds {
				c, err := world.Dup(ctx)
				if err != nil {
					return err
				}
				setUp := mpi.Bcast(ctx, c, make([]byte, 1<<20), 0)
				if err := errors.Join(setUp, colltest.Check(ctx, c, uint64(seed), 4), c.Close()); err != nil {
					return err
				}
			}
			return nil
		}, mpi.Set("coll_sm_long_copy", "direct"), mpi.Set("btl_sm_single_copy_mechanism", "none"))
	}
}

// Ranks in one process count as crowded, and then wait for each other in every step.
func TestAPairOfProcessesWithUnevenBlocks(t *testing.T) {
	program := mcarun.Build(t, "mca/coll/sm/testdata/lopsided")
	for _, older := range []string{"none", "0|1", "1"} { // the ranks without AVX-512
		if older != "none" && !memcopy.Quick() {
			break
		}
		disable := "case $PMI_RANK in " + older + ") export GODEBUG=cpu.avx512f=off; esac"
		for _, way := range []string{"measured", "ring", "direct"} {
			assert.Empty(t, program.With("coll_sm_long_copy", way).After(disable).Run(t, 2), "%s, with older ranks %s", way, older)
		}
	}
}
