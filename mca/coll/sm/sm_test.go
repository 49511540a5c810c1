package sm_test

import (
	"testing"

	"github.com/gomca/gomca/mca/coll/colltest"
	"github.com/gomca/gomca/mpi"
)

func TestConformance(t *testing.T) { colltest.Run(t, "sm,tuned") }

func TestDirect(t *testing.T) {
	colltest.Results(t, mpi.Set("coll", "sm"), mpi.Set("coll_sm_long_copy", "direct"))
}
