package mpi_test

import (
	"bytes"
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/mpi"
)

// Over tcp a long eager message is matched before its body has arrived.
func TestLongEagerMessagesMatchLikeShortOnes(t *testing.T) {
	const n = 300_001
	pair(t, func(ctx context.Context, c *mpi.Comm) {
		awaitCue(ctx, t, c)
		for i, tag := range []int{1, 1, 2, 3, 4, 1} {
			require.NoError(t, mpi.Send(ctx, c, noise(i, n), 1, tag))
		}
	}, func(ctx context.Context, c *mpi.Comm) {
		got := [][]byte{make([]byte, n), make([]byte, n+9), make([]byte, n), make([]byte, n-1), make([]byte, n)}
		wrongType := mpi.Irecv(c, make([]int32, n), 0, 4)
		short := mpi.Irecv(c, got[3], 0, 3)
		fine := []mpi.Request{
			mpi.Irecv(c, got[2], 0, 2), mpi.Irecv(c, got[0], mpi.AnySource, mpi.AnyTag),
			mpi.Irecv(c, got[1], 0, 1), mpi.Irecv(c, got[4], mpi.AnySource, 1),
		}
		cue(ctx, t, c)
		for i, tag := range []int{2, 1, 1, 1} {
			status, err := fine[i].Wait(ctx)
			require.NoError(t, err)
			assert.Equal(t, mpi.Status{Source: 0, Tag: tag, Count: n}, status)
		}
		for i, sent := range []int{0, 1, 2, 3, 5} {
			assert.True(t, bytes.Equal(noise(sent, n)[:n-1], got[i][:n-1]), "buffer %d", i)
		}
		_, err := short.Wait(ctx)
		require.ErrorAs(t, err, new(*mpi.TruncatedError))
		_, err = wrongType.Wait(ctx)
		require.ErrorAs(t, err, new(*mpi.TypeError))
	}, mpi.Set("btl", "tcp,self"))
}
