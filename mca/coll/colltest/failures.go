package colltest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gomca/gomca/mpi"
	"github.com/gomca/gomca/mpi/mpitest"
)

type rule func(t *testing.T, opts []mpi.Option)

// call is a collective with its arguments.
type call func(ctx context.Context, c *mpi.Comm) error

func failureRules() map[string]rule {
	return map[string]rule{
		"ranks that disagree are told both sides":     disagreementsAreReported,
		"a rank that disagrees spoils no data":        dissentSpoilsNothing,
		"a barrier waits for the last rank":           barrierWaits,
		"a rank that withdraws fails the others":      withdrawalsAreReported,
		"a dead rank fails the others":                deathsAreReported,
		"a root may run far ahead of the other ranks": rootRunsAhead,
	}
}

const long = 100_000

func bcast[T any](n, root int) call {
	return func(ctx context.Context, c *mpi.Comm) error { return mpi.Bcast(ctx, c, make([]T, n), root) }
}

func allreduce[T mpi.Number](n int) call {
	return func(ctx context.Context, c *mpi.Comm) error {
		return mpi.Allreduce(ctx, c, make([]T, n), make([]T, n), mpi.Sum)
	}
}

func gather(root int) call {
	return func(ctx context.Context, c *mpi.Comm) error {
		return mpi.Gather(ctx, c, make([]int32, c.Size()), []int32{1}, root)
	}
}

func alltoall(n int) call {
	return func(ctx context.Context, c *mpi.Comm) error {
		return mpi.Alltoall(ctx, c, make([]int32, n*c.Size()), make([]int32, n*c.Size()))
	}
}

// allgatherv has one element, from the given rank.
func allgatherv(from int) call {
	return func(ctx context.Context, c *mpi.Comm) error {
		counts := make([]int, c.Size())
		counts[from] = 1
		return mpi.Allgatherv(ctx, c, make([]int32, 1), counts, make([]int32, counts[c.Rank()]))
	}
}

func gatherv(n int) call {
	return func(ctx context.Context, c *mpi.Comm) error {
		return mpi.Gatherv(ctx, c, make([]int32, 2*c.Size()), slices.Repeat([]int{2}, c.Size()), make([]int32, n), 0)
	}
}

// disagreements has what rank 1 calls, what the others do, and words for both.
var disagreements = []struct {
	odd, rest call
	sides     [2]string
}{
	{mpi.Barrier, bcast[int32](1, 0), [2]string{"Barrier", "Bcast of 1 int32 with root 0"}},
	{mpi.Barrier, allreduce[int32](0), [2]string{"Barrier", "Allreduce of 0 int32"}},
	{bcast[int32](3, 1), bcast[int32](3, 0), [2]string{"with root 1", "with root 0"}},
	{bcast[int32](3, 0), bcast[int32](3, 1), [2]string{"with root 0", "with root 1"}},
	{bcast[int32](long, 1), bcast[int32](long, 0), [2]string{"with root 1", "with root 0"}},
	{bcast[int32](4, 0), bcast[int32](3, 0), [2]string{"Bcast of 4 int32", "Bcast of 3 int32"}},
	{gather(0), gather(1), [2]string{"Gather of 1 int32 with root 0", "Gather of 1 int32 with root 1"}},
	{allreduce[int32](long), allreduce[int32](1), [2]string{"Allreduce of 100000 int32", "Allreduce of 1 int32"}},
	{allreduce[int64](2), allreduce[float64](2), [2]string{"Allreduce of 2 int64", "Allreduce of 2 float64"}},
	{allreduce[int32](2), allreduce[int64](1), [2]string{"Allreduce of 2 int32", "Allreduce of 1 int64"}},
	{alltoall(long + 1), alltoall(long), [2]string{"Alltoall of 100001 int32", "Alltoall of 100000 int32"}},
	{allgatherv(0), allgatherv(1), [2]string{"Allgatherv of 1 int32", "with counts"}},
	{gatherv(1), gatherv(2), [2]string{"to send it 1", "to receive 2"}},
	{gatherv(3), gatherv(2), [2]string{"to send it 3", "to receive 2"}},
	{bcast[int32](1, -1), allreduce[int32](1), [2]string{"bad arguments", "Allreduce of 1 int32"}},
}

// dups returns two communicators for each of n cases. The second has been used
// heavily, so that modules have set themselves up.
func dups(ctx context.Context, world *mpi.Comm, n int) (comms []*mpi.Comm, err error) {
	heavy := make([]byte, 1<<20)
	for i := range 2 * n {
		c, err := world.Dup(ctx)
		if err == nil && i%2 == 1 {
			err = mpi.Bcast(ctx, c, heavy, 0)
		}
		if err != nil {
			return nil, err
		}
		comms = append(comms, c)
	}
	return comms, nil
}

// each runs all the cases at once, and closes their communicators.
func each(comms []*mpi.Comm, body func(i int, c *mpi.Comm) error) error {
	var cases sync.WaitGroup
	errs := make([]error, len(comms))
	for i, c := range comms {
		cases.Go(func() {
			if err := errors.Join(body(i/2, c), c.Close()); err != nil {
				errs[i] = fmt.Errorf("case %d, used before %t: %w", i/2, i%2 == 1, err)
			}
		})
	}
	cases.Wait()
	return errors.Join(errs...)
}

func onDups(ctx context.Context, world *mpi.Comm, n int, body func(i int, c *mpi.Comm) error) error {
	comms, err := dups(ctx, world, n)
	if err != nil {
		return err
	}
	return each(comms, body)
}

// sizes runs a job of two ranks, and beside it one of five.
func sizes(t *testing.T, opts []mpi.Option, body call) {
	var jobs sync.WaitGroup
	for _, n := range []int{2, 5} {
		jobs.Go(func() { t.Run(fmt.Sprint(n, " ranks"), func(t *testing.T) { mpitest.Run(t, n, body, opts...) }) })
	}
	jobs.Wait()
}

func disagreementsAreReported(t *testing.T, opts []mpi.Option) {
	sizes(t, opts, func(ctx context.Context, world *mpi.Comm) error {
		return onDups(ctx, world, len(disagreements), func(i int, c *mpi.Comm) error {
			d := disagreements[i]
			mine := d.rest
			if c.Rank() == 1 {
				mine = d.odd
			}
			// A rank that has no need of the others may finish, and hears at its next call.
			first, next := mine(ctx, c), mpi.Barrier(ctx, c)
			if _, ok := errors.AsType[*mpi.MismatchError](next); !ok {
				return fmt.Errorf("the call gave %v, and the next one %v", first, next) //nolint:errorlint // either may be nil
			}
			if !strings.Contains(next.Error(), d.sides[0]) || !strings.Contains(next.Error(), d.sides[1]) {
				return fmt.Errorf("%q are not both in: %w", d.sides, next)
			}
			return nil
		})
	})
}

// dissentSpoilsNothing has rank 1 broadcast something else while the data of rank 0 is
// on its way to the rest.
func dissentSpoilsNothing(t *testing.T, opts []mpi.Option) {
	lengths := []int{1, 100, 1000, 3000}
	sizes(t, opts, func(ctx context.Context, world *mpi.Comm) error {
		return onDups(ctx, world, len(lengths), func(i int, c *mpi.Comm) error {
			time.Sleep(time.Duration(min(c.Rank(), 2)) * 20 * time.Millisecond)
			buf, root := slices.Repeat([]byte{byte(c.Rank())}, 2000), 0
			if c.Rank() == 1 {
				buf, root = slices.Repeat([]byte{1}, lengths[i]), 1
			}
			if mpi.Bcast(ctx, c, buf, root) == nil && slices.ContainsFunc(buf, func(b byte) bool { return int(b) != root }) {
				return errWrong
			}
			if err := mpi.Barrier(ctx, c); !errors.As(err, new(*mpi.MismatchError)) {
				return fmt.Errorf("the next call gave %v", err) //nolint:errorlint // it may be nil
			}
			return nil
		})
	})
}

func barrierWaits(t *testing.T, opts []mpi.Option) {
	began := time.Now()
	sizes(t, opts, func(ctx context.Context, c *mpi.Comm) error {
		for late := range c.Size() {
			times := make([]time.Duration, 1)
			if c.Rank() == late {
				// Once it is long enough for the others to sleep, and to ask.
				time.Sleep(time.Duration(5+600*(1-min(late, 1))) * time.Millisecond)
				times[0] = time.Since(began)
			}
			if err := mpi.Barrier(ctx, c); err != nil {
				return err
			}
			left := time.Since(began)
			if err := mpi.Bcast(ctx, c, times, late); err != nil {
				return err
			}
			if left < times[0] {
				return fmt.Errorf("left the barrier %v before rank %d entered it", times[0]-left, late)
			}
		}
		return nil
	})
}

// needy has calls that no rank can finish without rank 0.
var needy = []call{mpi.Barrier, allreduce[int64](1), allreduce[int64](long), bcast[byte](1, 0), bcast[int64](long, 0), alltoall(long)}

func withdrawalsAreReported(t *testing.T, opts []mpi.Option) {
	sizes(t, opts, func(ctx context.Context, world *mpi.Comm) error {
		return onDups(ctx, world, len(needy), func(i int, c *mpi.Comm) error {
			if c.Rank() == 1 {
				return withdraw(ctx, c, needy[i])
			}
			var err error
			if c.Rank() == 0 { // It comes only when rank 1 has gone.
				_, err = mpi.Recv[byte](ctx, c, nil, 1, 0)
			}
			if err == nil {
				_ = needy[i](ctx, c) // It may have all that it needs.
				err = mpi.Barrier(ctx, c)
			}
			if e, ok := errors.AsType[*mpi.WithdrawnError](err); ok && e.Rank == 1 || errors.As(err, new(*mpi.MismatchError)) {
				return nil // The second is for a rank so slow that its time was up before the call.
			}
			return fmt.Errorf("the withdrawal of rank 1 gave %v", err) //nolint:errorlint // it may be nil
		})
	})
}

func withdraw(ctx context.Context, c *mpi.Comm, mine call) error {
	brief, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
	defer cancel()
	if err := mine(brief, c); !errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("a call whose context ended gave %v", err) //nolint:errorlint // it may be nil
	}
	if err := mpi.Send[byte](ctx, c, nil, 0, 0); err != nil {
		return err
	}
	if mpi.Barrier(ctx, c) == nil {
		return errors.New("a collective succeeded after a withdrawal")
	}
	return nil
}

func deathsAreReported(t *testing.T, opts []mpi.Option) {
	sizes(t, opts, func(ctx context.Context, world *mpi.Comm) error {
		defer world.Leave()
		comms, err := dups(ctx, world, len(needy))
		if err != nil || world.Rank() == 0 {
			return err
		}
		err = each(comms, func(i int, c *mpi.Comm) error {
			err := needy[i](ctx, c)
			if e, ok := errors.AsType[*mpi.PeerError](err); !ok || e.Rank != 0 {
				return fmt.Errorf("the death of rank 0 gave %v", err) //nolint:errorlint // it may be nil
			}
			return nil
		})
		// The others stay until all have seen the first death.
		for rank := 1; rank < world.Size() && err == nil; rank++ {
			err = mpi.Send[byte](ctx, world, nil, rank, 0)
		}
		for rank := 1; rank < world.Size() && err == nil; rank++ {
			_, err = mpi.Recv[byte](ctx, world, nil, rank, 0)
		}
		return err
	})
}

func rootRunsAhead(t *testing.T, opts []mpi.Option) {
	sizes(t, opts, func(ctx context.Context, c *mpi.Comm) error {
		for i := range 1000 {
			if c.Rank() == c.Size()-1 && i%250 == 1 {
				time.Sleep(20 * time.Millisecond)
			}
			buf := make([]int, 1+i%3*i)
			if c.Rank() == 0 {
				buf[len(buf)-1] = i
			}
			if err := mpi.Bcast(ctx, c, buf, 0); err != nil {
				return err
			}
			if buf[len(buf)-1] != i {
				return fmt.Errorf("broadcast %d brought the data of %d", i, buf[len(buf)-1])
			}
		}
		return nil
	})
}
