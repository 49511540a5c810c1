package mpi_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"github.com/gomca/gomca/internal/testenv"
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

// pair runs a job of two ranks, each with a function of its own.
func pair(t *testing.T, first, second func(context.Context, *mpi.Comm), opts ...mpi.Option) {
	t.Helper()
	mpitest.Run(t, 2, func(ctx context.Context, c *mpi.Comm) error {
		[]func(context.Context, *mpi.Comm){first, second}[c.Rank()](ctx, c)
		return nil
	}, opts...)
}

const (
	long      = 1 << 20 // bytes that no transport sends before they are matched
	signalTag = 999
)

// cue and awaitCue order the steps of two ranks.
func cue(ctx context.Context, t *testing.T, c *mpi.Comm) {
	require.NoError(t, mpi.Send[byte](ctx, c, nil, 1-c.Rank(), signalTag))
}

func awaitCue(ctx context.Context, t *testing.T, c *mpi.Comm) {
	_, err := mpi.Recv[byte](ctx, c, nil, 1-c.Rank(), signalTag)
	require.NoError(t, err)
}

func TestMatchingFollowsTheOrderOfSendsAndReceives(t *testing.T) {
	type call struct{ Tag, Size int }
	rapid.Check(t, func(rt *rapid.T) {
		sends := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) call {
			return call{rapid.IntRange(0, 2).Draw(t, "tag"), rapid.SampledFrom([]int{0, 1, 40, 5000, 20000}).Draw(t, "size")}
		}), 1, 30).Draw(rt, "sends")
		postFirst := rapid.Bool().Draw(rt, "postFirst")

		// Each receive takes the oldest message that is left with its tag.
		var tags, sources, want []int
		left := make([]int, len(sends))
		for i := range left {
			left[i] = i
		}
		for len(left) > 0 {
			tag := sends[rapid.SampledFrom(left).Draw(rt, "like")].Tag
			if rapid.Bool().Draw(rt, "anyTag") {
				tag = mpi.AnyTag
			}
			i := slices.IndexFunc(left, func(i int) bool { return tag == mpi.AnyTag || sends[i].Tag == tag })
			tags, want = append(tags, tag), append(want, left[i])
			sources = append(sources, rapid.SampledFrom([]int{0, mpi.AnySource}).Draw(rt, "source"))
			left = slices.Delete(left, i, i+1)
		}

		// Below 4 a receive blocks, and at 0 it probes first.
		blocking := rapid.SliceOfN(rapid.IntRange(0, 7), len(want), len(want)).Draw(rt, "blocking")

		ready := make(chan struct{})
		letSend := sync.OnceFunc(func() { close(ready) })
		pair(t, func(ctx context.Context, c *mpi.Comm) {
			if postFirst {
				<-ready
			}
			var reqs []mpi.Request
			for i, s := range sends {
				reqs = append(reqs, mpi.Isend(c, noise(i, s.Size), 1, s.Tag))
			}
			if !postFirst {
				cue(ctx, t, c)
			}
			require.NoError(t, mpi.WaitAll(ctx, reqs...))
		}, func(ctx context.Context, c *mpi.Comm) {
			if !postFirst {
				awaitCue(ctx, t, c)
			}
			reqs, bufs := make([]mpi.Request, len(want)), make([][]byte, len(want))
			check := func(i int, status mpi.Status, err error) {
				require.NoError(t, err)
				require.Equal(t, mpi.Status{Tag: sends[want[i]].Tag, Count: sends[want[i]].Size}, status)
			}
			for i := range want {
				if bufs[i] = make([]byte, 20000); blocking[i] >= 4 {
					reqs[i] = mpi.Irecv(c, bufs[i], sources[i], tags[i])
					continue
				}
				if letSend(); blocking[i] == 0 {
					status, err := mpi.Probe(ctx, c, sources[i], tags[i])
					check(i, status, err)
				}
				status, err := mpi.Recv(ctx, c, bufs[i], sources[i], tags[i])
				check(i, status, err)
			}
			letSend()
			for i, sent := range want {
				if blocking[i] >= 4 {
					status, err := reqs[i].Wait(ctx)
					check(i, status, err)
				}
				require.Equal(t, noise(sent, sends[sent].Size), bufs[i][:sends[sent].Size])
			}
		})
	})
}

func TestHundredThousandAtOnce(t *testing.T) {
	const n = 100_000
	values := make([]int, n)
	for i := range values {
		values[i] = i
	}
	pair(t, func(ctx context.Context, c *mpi.Comm) {
		for round := range 2 {
			if round == 0 {
				awaitCue(ctx, t, c)
			}
			reqs := make([]mpi.Request, n)
			for i := range reqs {
				reqs[i] = mpi.Isend(c, values[i:i+1], 1, signalTag+1+i)
			}
			if round == 1 {
				cue(ctx, t, c)
			}
			require.NoError(t, mpi.WaitAll(ctx, reqs...))
		}
	}, func(ctx context.Context, c *mpi.Comm) {
		for round, source := range []int{0, mpi.AnySource} {
			if round == 1 {
				awaitCue(ctx, t, c)
			}
			got, reqs := make([]int, n), make([]mpi.Request, n)
			for i := n - 1; i >= 0; i-- {
				reqs[i] = mpi.Irecv(c, got[i:i+1], source, signalTag+1+i)
			}
			if round == 0 {
				cue(ctx, t, c)
			}
			require.NoError(t, mpi.WaitAll(ctx, reqs...))
			require.True(t, slices.Equal(values, got))
		}
	})
}

func TestUnsuitableBufferGivesBothSides(t *testing.T) {
	type particle struct{ X, Y float32 }
	for _, n := range []int{10, long} {
		pair(t, func(ctx context.Context, c *mpi.Comm) {
			require.NoError(t, mpi.Send(ctx, c, noise(1, n), 1, 3))
			require.NoError(t, mpi.Send(ctx, c, make([]particle, n), 1, 4))
			cue(ctx, t, c)
		}, func(ctx context.Context, c *mpi.Comm) {
			short := make([]byte, n-3)
			status, err := mpi.Recv(ctx, c, short, 0, mpi.AnyTag)
			assert.Equal(t, &mpi.TruncatedError{Tag: 3, Sent: n, Room: n - 3}, err)
			assert.Equal(t, mpi.Status{Tag: 3, Count: n - 3}, status)
			assert.True(t, bytes.HasPrefix(noise(1, n), short))

			other := slices.Repeat([]float64{5}, n)
			_, err = mpi.Recv(ctx, c, other, 0, 4)
			require.EqualError(t, err,
				"the message from rank 0 with tag 4 has elements of type mpi_test.particle, but the buffer has float64")
			assert.InDelta(t, 5, other[0], 0)
			awaitCue(ctx, t, c)
		})
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	type inner struct{ Name string }
	type record struct {
		ID    int
		Owner [2]inner
	}
	mpitest.Run(t, 1, func(ctx context.Context, c *mpi.Comm) error {
		const pointers = "elements of type mpi_test.record hold pointers: field Owner.Name is of type string"
		require.EqualError(t, mpi.Send(ctx, c, []record{{}}, 0, 0), pointers)
		_, err := mpi.Irecv(c, []record{{}}, 0, 0).Wait(ctx)
		require.EqualError(t, err, pointers)
		_, err = mpi.Alloc[record](c, 1)
		require.EqualError(t, err, pointers)
		require.EqualError(t, mpi.Send(ctx, c, []*int{}, 0, 0), "elements of type *int hold pointers")
		require.EqualError(t, mpi.Send(ctx, c, []int{}, 1, 0), "no rank 1 in a communicator of 1")
		require.EqualError(t, mpi.Send(ctx, c, []int{}, mpi.AnySource, 0), "no rank -1 in a communicator of 1")
		require.EqualError(t, mpi.Send(ctx, c, []int{}, 0, mpi.AnyTag), "tag -1 is not from 0 to 2147483647")
		_, err = mpi.Recv(ctx, c, []int{}, 0, mpi.MaxTag+1)
		require.ErrorContains(t, err, "tag 2147483648")
		_, err = mpi.Alloc[int64](c, 1<<61)
		require.ErrorContains(t, err, "cannot allocate")
		require.ErrorContains(t, mpi.Free(c, make([]int, 4)), "not from Alloc")

		require.NoError(t, c.Close())
		require.ErrorIs(t, mpi.Send(ctx, c, []int{1}, 0, 0), mpi.ErrClosed)
		_, err = mpi.Recv(ctx, c, []int{1}, mpi.AnySource, 0)
		require.ErrorIs(t, err, mpi.ErrClosed)
		return nil
	})
}

func TestNullRankAndEmptyElements(t *testing.T) {
	mpitest.Run(t, 1, func(ctx context.Context, c *mpi.Comm) error {
		got := []int{7}
		status, err := mpi.Sendrecv(ctx, c, []int{1}, mpi.NullRank, 0, got, mpi.NullRank, 0)
		require.NoError(t, err)
		assert.Equal(t, mpi.Status{Source: mpi.NullRank, Tag: mpi.AnyTag}, status)
		assert.Equal(t, []int{7}, got)

		status, err = mpi.Sendrecv(ctx, c, make([]struct{}, 3), 0, 0, make([]struct{}, 5), 0, 0)
		assert.Equal(t, 3, status.Count)
		return err
	})
}

func TestSynchronousSendWaitsForItsReceive(t *testing.T) {
	pair(t, func(ctx context.Context, c *mpi.Comm) {
		req := mpi.Issend(c, []int{5}, 1, 0)
		cue(ctx, t, c)
		awaitCue(ctx, t, c)
		_, done, err := req.Test()
		require.NoError(t, err)
		assert.False(t, done)
		cue(ctx, t, c)
		require.NoError(t, mpi.WaitAll(ctx, req))
		require.NoError(t, mpi.Ssend[int](ctx, c, nil, 1, 0))
	}, func(ctx context.Context, c *mpi.Comm) {
		awaitCue(ctx, t, c)
		cue(ctx, t, c)
		awaitCue(ctx, t, c)
		for _, want := range [][]int{{5}, {}} {
			got, _, err := mpi.RecvSlice[int](ctx, c, 0, 0)
			require.NoError(t, err)
			assert.Equal(t, want, got)
		}
	})
}

func TestProbeCountsInTheSendersElements(t *testing.T) {
	pair(t, func(ctx context.Context, c *mpi.Comm) {
		awaitCue(ctx, t, c)
		require.NoError(t, mpi.Send(ctx, c, make([][3]int32, long), 1, 6))
	}, func(ctx context.Context, c *mpi.Comm) {
		_, found, err := mpi.Iprobe(c, 0, 6)
		require.NoError(t, err)
		assert.False(t, found)
		cue(ctx, t, c)
		want := mpi.Status{Tag: 6, Count: long}
		status, err := mpi.Probe(ctx, c, mpi.AnySource, mpi.AnyTag)
		require.NoError(t, err)
		assert.Equal(t, want, status)
		status, found, _ = mpi.Iprobe(c, 0, 6)
		assert.True(t, found)
		assert.Equal(t, want, status)
		got, _, err := mpi.RecvSlice[[3]int32](ctx, c, 0, 6)
		require.NoError(t, err)
		assert.Len(t, got, long)
	})
}

func TestStridedMatchesPlain(t *testing.T) {
	mpitest.Run(t, 1, func(ctx context.Context, c *mpi.Comm) error {
		rapid.Check(t, func(t *rapid.T) {
			s := mpi.Strided[int16]{Count: rapid.IntRange(0, 3000).Draw(t, "count"), Block: rapid.IntRange(1, 5).Draw(t, "block")}
			s.Stride = s.Block + rapid.IntRange(0, 3).Draw(t, "gap")
			s.Data = make([]int16, max(s.Count*s.Stride-s.Stride+s.Block, 0))
			plain := make([]int16, rapid.IntRange(0, s.Count*s.Block).Draw(t, "length"))
			want := make([]int16, len(s.Data))
			for i := range plain {
				plain[i] = int16(i) | 1
				want[i/s.Block*s.Stride+i%s.Block] = plain[i]
			}
			require.NoError(t, mpi.WaitAll(ctx, s.Irecv(c, 0, 0), mpi.Isend(c, plain, 0, 0)))
			require.Equal(t, want, s.Data)

			back := make([]int16, s.Count*s.Block)
			require.NoError(t, mpi.WaitAll(ctx, s.Isend(c, 0, 0), mpi.Irecv(c, back, 0, 0)))
			require.Equal(t, plain, back[:len(plain)])
		})

		matrix := []int{1, 2, 3, 4, 5, 6}
		require.NoError(t, mpi.Column(matrix, 3, 2).Send(ctx, c, 0, 0))
		_, err := mpi.Column(matrix, 3, 0).Recv(ctx, c, 0, 0)
		assert.Equal(t, []int{3, 2, 3, 6, 5, 6}, matrix)
		require.ErrorContains(t, mpi.Strided[int]{Data: matrix, Count: 3, Block: 1, Stride: 3}.Send(ctx, c, 0, 0), "within 6 elements")
		return err
	})
}

func roundTrip[T any](ctx context.Context, t *testing.T, c *mpi.Comm, value T) {
	t.Helper()
	require.NoError(t, mpi.SendValue(ctx, c, value, 0, 0))
	got, _, err := mpi.RecvValue[T](ctx, c, 0, 0)
	require.NoError(t, err)
	assert.Equal(t, value, got)
}

func TestValuesTravelWholeOrNotAtAll(t *testing.T) {
	type tree struct {
		Name  string
		Kids  []*tree
		Since time.Time
	}
	type plain struct{ hidden int }
	type lossy struct {
		Items []struct{ Name, hidden string }
	}
	mpitest.Run(t, 1, func(ctx context.Context, c *mpi.Comm) error {
		roundTrip(ctx, t, c, "two\nlines")
		roundTrip(ctx, t, c, map[string]int{"a": 1})
		roundTrip(ctx, t, c, &tree{Name: "root", Kids: []*tree{{Name: "leaf"}}, Since: time.Unix(5, 0).UTC()})
		roundTrip(ctx, t, c, (*tree)(nil))
		roundTrip(ctx, t, c, plain{3})
		roundTrip(ctx, t, c, struct{}{})
		roundTrip[any](ctx, t, c, 2.5)
		require.ErrorContains(t, mpi.SendValue(ctx, c, lossy{}, 0, 0), "field hidden of")

		require.NoError(t, mpi.SendValue(ctx, c, []string{"x"}, 0, 2))
		_, _, err := mpi.RecvValue[tree](ctx, c, 0, 2)
		assert.Equal(t, &mpi.TypeError{Tag: 2, Sent: "[]string", Wanted: "mpi_test.tree"}, err)
		return nil
	})
}

func TestThousandGoroutinesWithWildcards(t *testing.T) {
	const workers = 1000
	mpitest.Run(t, 2, func(ctx context.Context, c *mpi.Comm) error {
		threads := pprof.Lookup("threadcreate").Count()
		var seen [workers]atomic.Int32
		var group errgroup.Group
		for i := range workers {
			group.Go(func() error { return mpi.Send(ctx, c, noise(i, i*i%30011), 1-c.Rank(), i) })
			group.Go(func() error {
				got, status, err := mpi.RecvSlice[byte](ctx, c, mpi.AnySource, mpi.AnyTag)
				if err == nil && bytes.Equal(noise(status.Tag, status.Tag*status.Tag%30011), got) {
					seen[status.Tag].Add(1)
				}
				return err
			})
		}
		require.NoError(t, group.Wait())
		for i := range seen {
			require.EqualValues(t, 1, seen[i].Load())
		}
		assert.Less(t, pprof.Lookup("threadcreate").Count()-threads, workers/10)
		return nil
	})
}

func TestMessagesCostNoAllocation(t *testing.T) {
	const runs = 200
	for _, size := range []int{8, 3000, 100_000} {
		exchange := func(ctx context.Context, c *mpi.Comm) func() {
			out, in, peer := make([]byte, size), make([]byte, size), 1-c.Rank()
			return func() {
				_, err := mpi.Sendrecv(ctx, c, out, peer, 0, in, peer, 0)
				if err = cmp.Or(err, mpi.WaitAll(ctx, mpi.Irecv(c, in, peer, 1), mpi.Isend(c, out, peer, 1))); err != nil {
					t.Error(err)
				}
			}
		}
		pair(t, func(ctx context.Context, c *mpi.Comm) {
			assert.Zero(t, testing.AllocsPerRun(runs, exchange(ctx, c)), "%d bytes", size)
		}, func(ctx context.Context, c *mpi.Comm) {
			step := exchange(ctx, c)
			for range runs + 1 {
				step()
			}
		})
	}
}

func TestSleepingCostsNoAllocation(t *testing.T) {
	const runs = 50
	pair(t, func(ctx context.Context, c *mpi.Comm) {
		ctx, cancel := context.WithCancel(ctx)
		assert.Zero(t, testing.AllocsPerRun(runs, func() {
			if _, err := mpi.Sendrecv[byte](ctx, c, nil, 1, signalTag, nil, 1, signalTag); err != nil {
				t.Error(err)
			}
		}))
		time.AfterFunc(5*time.Millisecond, cancel)
		_, err := mpi.Recv[byte](ctx, c, nil, 1, 0)
		require.ErrorIs(t, err, context.Canceled, "the context that is kept still ends a sleep")
		cue(context.WithoutCancel(ctx), t, c)
	}, func(ctx context.Context, c *mpi.Comm) {
		for range runs + 1 {
			time.Sleep(200 * time.Microsecond)
			if _, err := mpi.Sendrecv[byte](ctx, c, nil, 0, signalTag, nil, 0, signalTag); err != nil {
				t.Error(err)
			}
		}
		awaitCue(ctx, t, c) // Closing allocates.
	}, mpi.Set("btl_base_spin_time", "0s"))
}

func TestMessagePastTwoGiB(t *testing.T) {
	if !testenv.Strict() || testenv.Race {
		t.Skip("it needs 4 GiB of memory, so it runs with GOMCA_STRICT=1, and without the race detector")
	}
	const n = 1<<31 + 1
	marks := []int{0, 1 << 30, 1<<31 - 1, n - 1}
	defer debug.FreeOSMemory()
	pair(t, func(ctx context.Context, c *mpi.Comm) {
		data := make([]byte, n)
		for i, at := range marks {
			data[at] = byte(i + 1)
		}
		require.NoError(t, mpi.Send(ctx, c, data, 1, 0))
	}, func(ctx context.Context, c *mpi.Comm) {
		data, _, err := mpi.RecvSlice[byte](ctx, c, 0, 0)
		require.NoError(t, err)
		require.Equal(t, n, len(data)) //nolint:testifylint // Len would print the data
		for i, at := range marks {
			assert.EqualValues(t, i+1, data[at])
		}
	})
}

func TestValueIsCheckedBeyondItsType(t *testing.T) {
	type link struct{ Next, Other *link }
	type lossy struct{ Name, hidden string }
	gob.Register(lossy{})
	gob.Register([]any{})
	mpitest.Run(t, 1, func(ctx context.Context, c *mpi.Comm) error {
		require.ErrorContains(t, mpi.SendValue(ctx, c, map[string]any{"a": []any{1, lossy{"x", "y"}}}, 0, 0), "field hidden of")

		ring, list := &link{}, make([]any, 1)
		ring.Next, list[0] = &link{Next: ring}, list
		require.ErrorContains(t, mpi.SendValue(ctx, c, ring, 0, 0), "contains itself")
		require.ErrorContains(t, mpi.SendValue(ctx, c, list, 0, 0), "contains itself")

		shared := &link{Next: &link{}}
		roundTrip(ctx, t, c, link{shared, shared})
		return nil
	})
}
