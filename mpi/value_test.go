package mpi_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/mpi"
	"github.com/gomca/gomca/mpi/mpitest"
)

type invoice struct {
	ID     int
	Name   string
	Prices []float64
	Stock  map[string]int
	Next   *invoice
}

type order struct {
	ID     int
	Name   string
	Prices []float64
	Extra  any
}

func TestValueOfAnotherTypeIsConsumed(t *testing.T) {
	mpitest.Run(t, 1, func(ctx context.Context, c *mpi.Comm) error {
		require.NoError(t, cmp.Or(mpi.SendValue(ctx, c, []int64{1}, 0, 0), mpi.SendValue(ctx, c, "8 bytes.", 0, 0),
			mpi.Send(ctx, c, []float64{1}, 0, 0), mpi.SendValue(ctx, c, 1.5, 0, 0), mpi.SendValue(ctx, c, 2.5, 0, 7)))
		_, _, err := mpi.RecvValue[[]float64](ctx, c, 0, 0)
		assert.Equal(t, &mpi.TypeError{Sent: "[]int64", Wanted: "[]float64"}, err)
		_, _, err = mpi.RecvValue[float64](ctx, c, 0, 0)
		assert.Equal(t, &mpi.TypeError{Sent: "string", Wanted: "float64"}, err)
		_, _, err = mpi.RecvValue[float64](ctx, c, 0, 0)
		assert.Equal(t, &mpi.TypeError{Sent: "float64", Wanted: "encoded float64"}, err)
		_, err = mpi.Recv(ctx, c, make([]float64, 1), 0, 0)
		assert.Equal(t, &mpi.TypeError{Sent: "encoded float64", Wanted: "float64"}, err)

		got, status, err := mpi.RecvValue[float64](ctx, c, mpi.AnySource, mpi.AnyTag)
		assert.Equal(t, []any{2.5, mpi.Status{Tag: 7, Count: 1}}, []any{got, status})
		return err
	})
}

func TestValueAndTheNullRank(t *testing.T) {
	mpitest.Run(t, 1, func(ctx context.Context, c *mpi.Comm) error {
		roundTrip(ctx, t, c, 5)
		require.NoError(t, mpi.SendValue(ctx, c, 6, mpi.NullRank, 0))
		got, status, err := mpi.RecvValue[int](ctx, c, mpi.NullRank, 0)
		assert.Zero(t, got)
		assert.Equal(t, mpi.Status{Source: mpi.NullRank, Tag: mpi.AnyTag}, status)
		return err
	})
}

func TestReceivedSlicesAreTheProgramsOwn(t *testing.T) {
	sizes := []int{1, 8, 8, 3000, 3000, 300_000, 300_000}
	pair(t, func(ctx context.Context, c *mpi.Comm) {
		for i, n := range sizes {
			require.NoError(t, cmp.Or(mpi.SendValue(ctx, c, noise(i, n), 1, 0), mpi.SendValue(ctx, c, string(noise(i, n)), 1, 0)))
		}
		require.NoError(t, mpi.SendValue(ctx, c, []byte{}, 1, 0))
	}, func(ctx context.Context, c *mpi.Comm) {
		var got, want []any
		for i, n := range sizes {
			b, _, err1 := mpi.RecvValue[[]byte](ctx, c, 0, 0)
			s, _, err2 := mpi.RecvValue[string](ctx, c, 0, 0)
			require.NoError(t, cmp.Or(err1, err2))
			got, want = append(got, b, s), append(want, noise(i, n), string(noise(i, n)))
		}
		empty, _, err := mpi.RecvValue[[]byte](ctx, c, 0, 0)
		require.NoError(t, err)
		assert.Nil(t, empty)
		assert.Equal(t, want, got)
	})
}

func TestValuesFromManySendersToManyGoroutines(t *testing.T) {
	const ranks, each = 3, 100
	type note struct{ Text string }
	gob.Register(note{})
	orderOf := func(rank, i int) order {
		extras := []any{nil, i, note{fmt.Sprint(rank)}, []string{"x"}}
		return order{i, fmt.Sprint(rank), slices.Repeat([]float64{float64(i)}, 1+i*i), extras[i%len(extras)]}
	}
	mpitest.Run(t, ranks, func(ctx context.Context, c *mpi.Comm) error {
		var (
			group errgroup.Group
			seen  sync.Map
		)
		for i := range ranks * each {
			group.Go(func() error {
				if mpi.SendValue(ctx, c, order{Extra: struct{ Unregistered int }{}}, i%ranks, 0) == nil {
					t.Error("an unregistered type was sent")
				}
				return mpi.SendValue(ctx, c, orderOf(c.Rank(), i/ranks), i%ranks, i/ranks)
			})
			group.Go(func() error {
				got, status, err := mpi.RecvValue[order](ctx, c, mpi.AnySource, mpi.AnyTag)
				_, twice := seen.LoadOrStore(status, true)
				assert.False(t, twice)
				assert.Equal(t, orderOf(status.Source, status.Tag), got)
				return err
			})
		}
		return group.Wait()
	})
}

func TestGatheredSlicesDoNotOverlap(t *testing.T) {
	onEachStack(t, 4, func(ctx context.Context, t *testing.T, c *mpi.Comm) {
		want := [][]int64{{1}, nil, {2, 3, 4}, {5}}
		all, err := mpi.AllgatherValue(ctx, c, want[c.Rank()])
		require.NoError(t, err)
		one, err := mpi.BcastValue(ctx, c, want[c.Rank()], 2)
		require.NoError(t, err)
		for _, part := range all {
			clear(part[len(part):cap(part)])
		}
		assert.Equal(t, want, all)
		assert.Equal(t, want[2], one)

		_, err = mpi.BcastValue(ctx, c, "", 1)
		require.NoError(t, err)
		if c.Rank() == 0 {
			_, err = mpi.BcastValue(ctx, c, []uint64{1}, 0)
			require.NoError(t, err)
		} else {
			_, err = mpi.BcastValue(ctx, c, one, 0)
			assert.Equal(t, &mpi.TypeError{Sent: "[]uint64", Wanted: "[]int64"}, err)
		}
	})
}

func echo[T any](ctx context.Context, t *testing.T, c *mpi.Comm, value T) func() {
	return func() {
		unsent := mpi.SendValue(ctx, c, value, 0, 0)
		if _, _, err := mpi.RecvValue[T](ctx, c, 0, 0); unsent != nil || err != nil {
			t.Error(unsent, err)
		}
	}
}

func TestValueCostsOnlyItsOwnAllocations(t *testing.T) {
	if testenv.Race {
		t.Skip("the race detector empties pools")
	}
	mpitest.Run(t, 1, func(ctx context.Context, c *mpi.Comm) error {
		assert.Zero(t, testing.AllocsPerRun(100, echo(ctx, t, c, [3]int{1, 2, 3})))
		assert.Equal(t, 1, int(testing.AllocsPerRun(100, echo(ctx, t, c, make([]float64, 100)))))
		assert.Equal(t, 1, int(testing.AllocsPerRun(100, echo(ctx, t, c, "text"))))
		// A new gob encoder and decoder make about 200.
		assert.Less(t, testing.AllocsPerRun(100, echo(ctx, t, c, invoice{ID: 1, Name: "name", Prices: []float64{1, 2}})), 10.0)
		return nil
	})
}

// arrivesAsByGob compares a value's trip with one through a new encoder and decoder.
func arrivesAsByGob[T any](ctx context.Context, t *rapid.T, c *mpi.Comm, values *rapid.Generator[T]) {
	var (
		stream bytes.Buffer
		want   struct{ Value T }
	)
	value := values.Draw(t, "value")
	require.NoError(t, gob.NewEncoder(&stream).Encode(struct{ Value T }{value}))
	require.NoError(t, gob.NewDecoder(&stream).Decode(&want))

	require.NoError(t, mpi.SendValue(ctx, c, value, 0, 0))
	got, _, err := mpi.RecvValue[T](ctx, c, 0, 0)
	require.NoError(t, err)
	require.Equal(t, want.Value, got)
	all, err := mpi.AllgatherValue(ctx, c, value)
	require.NoError(t, err)
	require.Equal(t, []T{want.Value}, all)
}

func TestValuesArriveAsByGob(t *testing.T) {
	type (
		word  string
		point struct {
			X int8
			Y [2]int64
		}
		points []point
		mixed  struct {
			Name   *string
			Points points
			Counts map[word][]uint16
		}
	)
	mpitest.Run(t, 1, func(ctx context.Context, c *mpi.Comm) error {
		rapid.Check(t, func(t *rapid.T) {
			arrivesAsByGob(ctx, t, c, rapid.Make[word]())
			arrivesAsByGob(ctx, t, c, rapid.Make[points]())
			arrivesAsByGob(ctx, t, c, rapid.Make[[][3]byte]())
			arrivesAsByGob(ctx, t, c, rapid.Make[[]struct{}]())
			arrivesAsByGob(ctx, t, c, rapid.Make[[]string]())
			arrivesAsByGob(ctx, t, c, rapid.Make[*mixed]())
			arrivesAsByGob(ctx, t, c, rapid.Map(rapid.Int64(), func(n int64) []time.Time { return []time.Time{time.Unix(0, n).UTC()} }))
		})
		return nil
	})
}

func TestValueOfARecursiveType(t *testing.T) {
	type (
		nest  []nest
		index map[string]index
	)
	mpitest.Run(t, 1, func(ctx context.Context, c *mpi.Comm) error {
		for range 2 {
			roundTrip(ctx, t, c, nest{{nil}, nil})
			roundTrip(ctx, t, c, index{"a": {"b": {}}})
			roundTrip(ctx, t, c, invoice{Next: &invoice{Stock: map[string]int{"a": 1}}})
		}
		return nil
	})
}

// Types of one name have different numbers in gob, as one type has in different processes.
func TestValuesFromSendersWhoseGobTypesDiffer(t *testing.T) {
	const each = 50
	type record struct{ Words []string }
	senders := []func(context.Context, *mpi.Comm, []string) error{
		func(ctx context.Context, c *mpi.Comm, words []string) error {
			return mpi.SendValue(ctx, c, record{words}, 0, 0)
		},
		func(ctx context.Context, c *mpi.Comm, words []string) error {
			type record struct {
				Stock map[string]int
				Words []string
			}
			return mpi.SendValue(ctx, c, record{map[string]int{"a": 1}, words}, 0, 0)
		},
		func(ctx context.Context, c *mpi.Comm, words []string) error {
			type record struct {
				Extra any
				Words []string
			}
			return mpi.SendValue(ctx, c, record{1.5, words}, 0, 0)
		},
	}
	mpitest.Run(t, 1+len(senders), func(ctx context.Context, c *mpi.Comm) error {
		var group errgroup.Group
		for range each {
			group.Go(func() error {
				if c.Rank() > 0 {
					return senders[c.Rank()-1](ctx, c, []string{fmt.Sprint(c.Rank())})
				}
				for i := range senders {
					got, _, err := mpi.RecvValue[record](ctx, c, 1+i, 0)
					if err != nil {
						return err
					}
					assert.Equal(t, record{[]string{fmt.Sprint(1 + i)}}, got)
				}
				return nil
			})
		}
		return group.Wait()
	})
}

func TestValueOfTheSameNameAndAnotherLayoutIsRefused(t *testing.T) {
	type cell struct{ X float64 }
	mpitest.Run(t, 1, func(ctx context.Context, c *mpi.Comm) error {
		require.NoError(t, mpi.SendValue(ctx, c, []cell{{1}}, 0, 0))
		type cell struct{ X int64 }
		_, _, err := mpi.RecvValue[[]cell](ctx, c, 0, 0)
		assert.ErrorAs(t, err, new(*mpi.TypeError))
		return nil
	})
}

// moody encodes itself, arrives doubled, and fails for some of its values.
type moody byte

const (
	failsToEncode moody = 100 + iota
	panicsToEncode
	failsToDecode
	panicsToDecode
)

var errMoody = errors.New("not in the mood")

func (m moody) react(fails, panics moody) error {
	switch m {
	case fails:
		return errMoody
	case panics:
		panic(errMoody)
	}
	return nil
}

func (m moody) GobEncode() ([]byte, error) {
	return []byte{byte(m)}, m.react(failsToEncode, panicsToEncode)
}

func (m *moody) GobDecode(data []byte) error {
	*m = 2 * moody(data[0])
	return moody(data[0]).react(failsToDecode, panicsToDecode)
}

func TestValueThatEncodesItselfMayFail(t *testing.T) {
	type holder struct{ Mood moody }
	mpitest.Run(t, 1, func(ctx context.Context, c *mpi.Comm) error {
		trip := func(m moody) ([]holder, error) {
			if err := mpi.SendValue(ctx, c, []holder{{m}}, 0, 0); err != nil {
				return nil, err
			}
			got, _, err := mpi.RecvValue[[]holder](ctx, c, 0, 0)
			return got, err
		}
		for _, m := range []moody{failsToEncode, failsToDecode, panicsToEncode, panicsToDecode, failsToEncode} {
			if m == panicsToEncode || m == panicsToDecode {
				assert.Panics(t, func() { _, _ = trip(m) })
			} else {
				_, err := trip(m)
				require.ErrorIs(t, err, errMoody)
			}
			got, err := trip(3)
			require.NoError(t, err)
			assert.Equal(t, []holder{{6}}, got)
		}
		return nil
	})
}

func TestValueIsRefusedEveryTime(t *testing.T) {
	type secretive struct{ Name, hidden string }
	type endless **endless
	gob.Register(secretive{})
	mpitest.Run(t, 1, func(ctx context.Context, c *mpi.Comm) error {
		for range 2 {
			require.ErrorContains(t, mpi.SendValue(ctx, c, endless(nil), 0, 0), "endless points to nothing but itself")
			require.ErrorContains(t, mpi.SendValue(ctx, c, []struct{ P *endless }{}, 0, 0), "points to nothing but itself")
			roundTrip[any](ctx, t, c, 1)
			require.ErrorContains(t, mpi.SendValue[any](ctx, c, secretive{hidden: "x"}, 0, 0), "field hidden of")
			require.ErrorContains(t, mpi.SendValue(ctx, c, secretive{}, 0, 0), "field hidden of")
			require.ErrorContains(t, mpi.SendValue(ctx, c, make(chan int), 0, 0), "cannot encode a chan int")
		}
		return nil
	})
}

func TestLongValuesInReadOnlyMemory(t *testing.T) {
	frozen, err := unix.Mmap(-1, 0, 2*long, unix.PROT_READ, unix.MAP_PRIVATE|unix.MAP_ANON)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, unix.Munmap(frozen)) })
	lines := []string{strings.Repeat("x", 2*long)}
	onEachStack(t, 3, func(ctx context.Context, t *testing.T, c *mpi.Comm) {
		for root := range c.Size() {
			one, err1 := mpi.BcastValue(ctx, c, frozen, root)
			all, err2 := mpi.AllgatherValue(ctx, c, frozen)
			text, err3 := mpi.BcastValue(ctx, c, lines, root)
			require.NoError(t, cmp.Or(err1, err2, err3))
			assert.True(t, bytes.Equal(frozen, one) && bytes.Equal(frozen, all[root]) && slices.Equal(lines, text))
		}
	})
}
