// Package traffic is a seeded mix of messages, collectives and window accesses
// that checks every byte it receives.
//
// It goes in rounds. In each, every rank runs the same few lanes at once. A lane
// draws what the ranks must agree on from one generator that they all share, and
// how this rank goes about its part from another.
package traffic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/gomca/gomca/mpi"
)

// Config describes a run. It must be the same on every rank.
type Config struct {
	Seed uint64
	// The run ends once it has had both so many rounds and so much time.
	Rounds int
	Time   time.Duration
	// Longest is the most bytes in one message or access.
	Longest int
	// Between, if not nil, is called after each round, with nothing under way.
	Between func(round int)
}

// ErrBroken is wrapped by any error of [Run] that a rank's death cannot explain.
var ErrBroken = errors.New("broken promise")

// Run exchanges traffic, and returns the number of rounds.
func Run(ctx context.Context, world *mpi.Comm, config Config) (rounds int, err error) {
	began, noise := time.Now(), newNoise(config.Seed, config.Longest)
	for more := []int{1}; more[0] == 1; rounds++ {
		if err = round(ctx, world, noise, config.Seed, rounds); err == nil {
			if more[0] = 0; rounds+1 < config.Rounds || time.Since(began) < config.Time {
				more[0] = 1
			}
			err = judge(ctx, mpi.Allreduce(ctx, world, more, more, mpi.Max))
		}
		if err != nil {
			return rounds, fmt.Errorf("seed %d, round %d: %w", config.Seed, rounds, err)
		}
		if config.Between != nil {
			config.Between(rounds)
		}
	}
	return rounds, nil
}

var kinds = []struct {
	name    string
	private bool // it needs a communicator of its own
	run     func(*lane, context.Context) error
}{
	{"messages", false, (*lane).messages},
	{"messages", true, (*lane).messages},
	{"crowd", true, (*lane).crowd},
	{"collectives", true, (*lane).collectives},
	{"window", true, (*lane).window},
	{"sums", true, (*lane).sums},
}

func round(ctx context.Context, world *mpi.Comm, noise *noise, seed uint64, number int) error {
	plan := rand.New(rand.NewPCG(seed, uint64(number)))
	var lanes []func(context.Context) error
	// The shortcuts that a rank takes when nothing else is going on need a lane alone.
	for tag := range pick(plan, 1, 1, 2, 4, 8) {
		kind, laneSeed := pick(plan, kinds...), plan.Uint64()
		l := &lane{
			comm: world, tag: tag, private: kind.private, noise: noise,
			plan: rand.New(rand.NewPCG(laneSeed, 0)), whim: whim{rand.New(rand.NewPCG(laneSeed, uint64(1+world.Rank())))},
		}
		if l.private {
			order, colors := plan.Perm(world.Size()), pick(plan, 1, 1, 1, 2)
			var err error
			if l.comm, err = world.Split(ctx, order[world.Rank()]%colors, order[world.Rank()]); err != nil {
				return judge(ctx, err)
			}
		}
		lanes = append(lanes, func(ctx context.Context) error {
			err := kind.run(l, ctx)
			if l.private && err == nil {
				err = l.comm.Close()
			}
			if err != nil {
				return fmt.Errorf("lane %d (%s): %w", tag, kind.name, err)
			}
			return nil
		})
	}
	if world.Size() > 2 {
		return together(ctx, lanes...)
	}
	// No lane can wait for a rank that lives and has given up, so each must end unaided.
	return together(ctx, func(ctx context.Context) error { return each(ctx, func() {}, lanes) })
}

// together runs tasks at once, and ends the context of all when one fails.
func together(ctx context.Context, tasks ...func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return each(ctx, cancel, tasks)
}

func each(ctx context.Context, onFailure func(), tasks []func(context.Context) error) error {
	var running sync.WaitGroup
	errs := make([]error, len(tasks))
	for i, task := range tasks {
		running.Go(func() {
			switch errs[i] = judge(ctx, task(ctx)); {
			case errors.Is(errs[i], ErrBroken): // Other tasks might never end.
				panic(errs[i])
			case errs[i] != nil:
				onFailure()
			}
		})
	}
	running.Wait()
	// The first error that is not the echo of another stands for all.
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil && !errors.Is(err, context.Canceled) }); i >= 0 {
		return errs[i]
	}
	return cmp.Or(errs...)
}

// judge marks an error that does not follow from a rank's death.
func judge(ctx context.Context, err error) error {
	_, lost := errors.AsType[*mpi.PeerError](err)
	_, withdrawn := errors.AsType[*mpi.WithdrawnError](err)
	if err == nil || lost || withdrawn || errors.Is(err, ctx.Err()) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrBroken, err)
}

// lane is one rank's part in one strand of a round.
type lane struct {
	comm    *mpi.Comm
	tag     int  // sets it apart from the others on its communicator
	private bool // there are none
	noise   *noise
	plan    *rand.Rand
	whim    whim
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// whim makes the choices that no other rank knows of.
type whim struct{ *rand.Rand }

func (w whim) fork() whim { return whim{rand.New(rand.NewPCG(w.Uint64(), 0))} }

func (w whim) oneIn(n int) bool { return w.IntN(n) == 0 }

// moment is from nothing to a little longer than a rank polls before it sleeps.
func (w whim) moment() time.Duration { return time.Duration(w.Int64N(1 << w.IntN(21))) }

// dawdle now and then leaves the peers waiting, and the runtime to itself.
func (w whim) dawdle() {
	switch n := w.IntN(1000); {
	case n == 0:
		runtime.GC()
	case n < 30:
		time.Sleep(w.moment())
	case n < 60:
		runtime.Gosched()
	}
}

// persist makes a blocking call, which it sometimes withdraws and makes again.
func (w whim) persist(ctx context.Context, call func(context.Context) error) error {
	for w.oneIn(4) {
		brief, cancel := context.WithTimeout(ctx, w.moment())
		err := call(brief)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			return err
		}
	}
	return call(ctx)
}
