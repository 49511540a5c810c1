package mpi_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/mpi"
)

func TestAProbeDescribesWhatTheReceiveThenTakes(t *testing.T) {
	lengths := []int{0, 1, 5, 5, 5, 7, 40, 400, 4000, long / 8}
	pair(t, func(ctx context.Context, c *mpi.Comm) {
		for i := range 4 * len(lengths) {
			if i%4 == 3 { // It is in the way of the next.
				require.NoError(t, mpi.Send(ctx, c, []byte{1}, 1, 9))
			}
			require.NoError(t, mpi.Send(ctx, c, make([]int64, lengths[i/4]), 1, 3))
			awaitCue(ctx, t, c)
		}
	}, func(ctx context.Context, c *mpi.Comm) {
		for i := range 4 * len(lengths) {
			want := mpi.Status{Tag: 3, Count: lengths[i/4]}
			for range 2 {
				status, err := mpi.Probe(ctx, c, 0, []int{mpi.AnyTag, 3}[i%2])
				require.NoError(t, err)
				require.Equal(t, want, status)
			}
			status, err := mpi.Recv(ctx, c, make([]int64, want.Count), 0, 3)
			require.NoError(t, err)
			require.Equal(t, want, status)
			if i%4 == 3 {
				_, err = mpi.Recv(ctx, c, []byte{0}, 0, 9)
				require.NoError(t, err)
			}
			cue(ctx, t, c)
		}
	})
}

func TestAProbeSkipsAMessageThatAnEarlierReceiveTakes(t *testing.T) {
	pair(t, func(ctx context.Context, c *mpi.Comm) {
		awaitCue(ctx, t, c)
		for _, n := range []int{1, 2} {
			require.NoError(t, mpi.Send(ctx, c, make([]byte, n), 1, 3))
		}
	}, func(ctx context.Context, c *mpi.Comm) {
		first := mpi.Irecv(c, make([]byte, 1), 0, 3)
		cue(ctx, t, c)
		status, err := mpi.Probe(ctx, c, 0, 3)
		require.NoError(t, err)
		assert.Equal(t, 2, status.Count)
		require.NoError(t, mpi.WaitAll(ctx, first, mpi.Irecv(c, make([]byte, 2), 0, 3)))
	})
}
