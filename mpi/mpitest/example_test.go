package mpitest_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gomca/gomca/mpi"
	"github.com/gomca/gomca/mpi/mpitest"
)

func TestSum(t *testing.T) {
	mpitest.Run(t, 4, func(ctx context.Context, c *mpi.Comm) error {
		sum := []int{c.Rank()}
		err := mpi.Allreduce(ctx, c, sum, sum, mpi.Sum)
		assert.Equal(t, 6, sum[0])
		return err
	})
}
