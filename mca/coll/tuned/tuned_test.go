package tuned_test

import (
	"testing"

	"github.com/gomca/gomca/mca/coll/colltest"
	"github.com/gomca/gomca/mpi"
)

func TestConformance(t *testing.T) { colltest.Run(t, "tuned") }

// With low limits the algorithms for long data get short and uneven shares too.
func TestLongWaysOverTCP(t *testing.T) {
	colltest.Results(t, mpi.Set("coll", "tuned"), mpi.Set("btl", "tcp,self"),
		mpi.Set("coll_tuned_long_vector", "0"), mpi.Set("coll_tuned_long_block", "0"))
}
