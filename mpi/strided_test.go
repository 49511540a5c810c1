package mpi_test

import (
	"cmp"
	"context"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/mpi"
	"github.com/gomca/gomca/mpi/mpitest"
)

// stridedReceives are the blocking and the non-blocking way.
var stridedReceives = []func(context.Context, *mpi.Comm, mpi.Strided[int32], int) (mpi.Status, error){
	func(ctx context.Context, c *mpi.Comm, s mpi.Strided[int32], source int) (mpi.Status, error) {
		return s.Recv(ctx, c, source, 0)
	},
	func(ctx context.Context, c *mpi.Comm, s mpi.Strided[int32], source int) (mpi.Status, error) {
		return s.Irecv(c, source, 0).Wait(ctx)
	},
}

func TestStridedTakesTheStartOfAnyMessage(t *testing.T) {
	mpitest.Run(t, 1, func(ctx context.Context, c *mpi.Comm) error {
		rapid.Check(t, func(t *rapid.T) {
			s := mpi.Strided[int32]{Count: rapid.IntRange(0, 1000).Draw(t, "count"), Block: rapid.IntRange(1, 20).Draw(t, "block")}
			s.Stride = s.Block + rapid.IntRange(0, 3).Draw(t, "gap")
			s.Data = make([]int32, s.Count*s.Stride)
			room, want := s.Count*s.Block, slices.Clone(s.Data)
			plain := make([]int32, rapid.IntRange(0, 2*room+1).Draw(t, "length"))
			for i := range min(len(plain), room) {
				plain[i] = int32(i + 1)
				want[i/s.Block*s.Stride+i%s.Block] = plain[i]
			}
			sent := mpi.Isend(c, plain, 0, 0)
			status, err := rapid.SampledFrom(stridedReceives).Draw(t, "way")(ctx, c, s, 0)
			require.NoError(t, mpi.WaitAll(ctx, sent))
			if len(plain) > room {
				require.Equal(t, &mpi.TruncatedError{Sent: len(plain), Room: room}, err)
			} else {
				require.NoError(t, err)
			}
			require.Equal(t, min(len(plain), room), status.Count)
			require.Equal(t, want, s.Data)
		})
		return nil
	})
}

func TestStridedIsLeftAloneWithoutAFittingMessage(t *testing.T) {
	mpitest.Run(t, 1, func(ctx context.Context, c *mpi.Comm) error {
		matrix := []int32{1, 2, 3, 4}
		for _, receive := range stridedReceives {
			require.NoError(t, mpi.Column([]float32{5, 6, 7, 8}, 2, 0).Send(ctx, c, 0, 0))
			status, err := mpi.Probe(ctx, c, 0, 0)
			require.NoError(t, err)
			assert.Equal(t, 2, status.Count)
			_, err = receive(ctx, c, mpi.Column(matrix, 2, 1), 0)
			assert.Equal(t, &mpi.TypeError{Sent: "float32", Wanted: "int32"}, err)

			status, err = receive(ctx, c, mpi.Column(matrix, 2, 1), mpi.NullRank)
			require.NoError(t, err)
			assert.Equal(t, mpi.Status{Source: mpi.NullRank, Tag: mpi.AnyTag}, status)
			_, err = receive(ctx, c, mpi.Strided[int32]{Data: matrix, Count: 5, Block: 1, Stride: math.MaxInt/2 + 1}, 0)
			require.ErrorContains(t, err, "within 4 elements")
		}
		assert.Equal(t, []int32{1, 2, 3, 4}, matrix)

		empty := mpi.Column(make([]struct{}, 6), 2, 1)
		require.NoError(t, empty.Send(ctx, c, 0, 0))
		status, err := empty.Recv(ctx, c, 0, 0)
		assert.Equal(t, 3, status.Count)
		return err
	})
}

func TestStridedSendsUnderWayKeepTheirBuffers(t *testing.T) {
	const columns = 8
	both := func(ctx context.Context, c *mpi.Comm) {
		for _, rows := range []int{10, 5000, 200_000, 200_000} {
			out, in, peer := noise(c.Rank(), rows*columns), make([]byte, rows*columns), 1-c.Rank()
			var reqs []mpi.Request
			for j := range columns {
				reqs = append(reqs, mpi.Column(out, columns, j).Isend(c, peer, j))
			}
			for j := range columns {
				reqs = append(reqs, mpi.Column(in, columns, j).Irecv(c, peer, j))
			}
			require.NoError(t, mpi.WaitAll(ctx, reqs...))
			assert.True(t, slices.Equal(noise(peer, rows*columns), in))
		}
	}
	pair(t, both, both)
}

func TestStridedWithinARaisedEagerLimitDoesNotWait(t *testing.T) {
	mpitest.Run(t, 2, func(ctx context.Context, c *mpi.Comm) error {
		s := mpi.Strided[byte]{Data: make([]byte, 100_000), Count: 5000, Block: 10, Stride: 20}
		if err := s.Send(ctx, c, 1-c.Rank(), 0); err != nil {
			return err
		}
		status, err := s.Recv(ctx, c, 1-c.Rank(), 0)
		assert.Equal(t, 50_000, status.Count)
		return err
	}, mpi.Set("btl", "sm,self"), mpi.Set("btl_sm_eager_limit", "60k"))
}

// Long ones are packed and unpacked in pieces, which end within blocks.
func TestLongStridedMatchesPlainOnEitherSide(t *testing.T) {
	const blocks, block, stride = 30_000, 7, 10
	row, spread := noise(1, blocks*block), make([]byte, blocks*stride)
	for i, b := range row {
		spread[i/block*stride+i%block] = b
	}
	onEachStack(t, 2, func(ctx context.Context, t *testing.T, c *mpi.Comm) {
		for round := range 24 {
			stridedSend, stridedRecv, room := round%3 != 0, round%3 != 1, blocks-round%2*1001
			s := mpi.Strided[byte]{Data: spread, Count: blocks, Block: block, Stride: stride}
			if c.Rank() == 0 && stridedSend {
				require.NoError(t, s.Send(ctx, c, 1, 0))
				continue
			} else if c.Rank() == 0 {
				require.NoError(t, mpi.Send(ctx, c, row, 1, 0))
				continue
			}
			var err error
			want := row[:room*block]
			if s.Data, s.Count = make([]byte, len(want)), room; stridedRecv {
				want, s.Data = spread[:room*stride], make([]byte, room*stride)
				_, err = s.Recv(ctx, c, mpi.AnySource, 0)
			} else {
				_, err = mpi.Recv(ctx, c, s.Data, 0, 0)
			}
			if room < blocks {
				require.ErrorAs(t, err, new(*mpi.TruncatedError))
			} else {
				require.NoError(t, err)
			}
			require.True(t, slices.Equal(want, s.Data), "round %d", round)
		}
	})
}

func TestStridedCostsNoAllocation(t *testing.T) {
	if testenv.Race {
		t.Skip("the race detector empties pools")
	}
	mpitest.Run(t, 1, func(ctx context.Context, c *mpi.Comm) error {
		for _, rows := range []int{1, 2, 400, 50_000} {
			matrix := make([]float64, 2*rows)
			out, in := mpi.Column(matrix, 2, 0), mpi.Column(matrix, 2, 1)
			assert.Zero(t, testing.AllocsPerRun(100, func() {
				sent := out.Isend(c, 0, 0)
				_, err := in.Recv(ctx, c, 0, 0)
				received := in.Irecv(c, 0, 0)
				if err = cmp.Or(err, out.Send(ctx, c, 0, 0), mpi.WaitAll(ctx, sent, received)); err != nil {
					t.Error(err)
				}
			}), "%d rows", rows)
		}
		return nil
	})
}
