package mpi_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/mpi"
	"github.com/gomca/gomca/mpi/mpitest"
)

// noise returns n bytes that depend on the seed.
func noise(seed, n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8), byte(seed >> 16)}).Read(b)
	return b
}

func TestEveryRankReachesEveryOther(t *testing.T) {
	for _, n := range []int{1, 2, 5, 24} {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			mpitest.Run(t, n, func(ctx context.Context, c *mpi.Comm) error {
				me := c.Rank()
				assert.Equal(t, "self", c.Transport(me))
				assert.Empty(t, c.Transport(n))
				for _, size := range []int{0, 1, 32, 33, 3001, 8192, 8193, 70001} {
					for shift := range n {
						from, got := (me+n-shift)%n, make([]byte, size)
						status, err := mpi.Sendrecv(ctx, c, noise(me, size), (me+shift)%n, 7, got, from, 7)
						require.NoError(t, err)
						require.Equal(t, mpi.Status{Source: from, Tag: 7, Count: size}, status)
						require.Equal(t, noise(from, size), got)
					}
				}
				return nil
			})
		})
	}
}
