package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/term"

	"github.com/gomca/gomca/internal/trial"
)

// race runs the cases of a section, with the contenders taking turns.
type race struct {
	section
	samples int           // wanted of each contender, for each case and distance
	box     time.Duration // for one sample
	limit   time.Duration // for all of them
	both    bool          // whether to wait for both distances

	results  *results
	samplers []sampler // of the contenders
	gauge    *job      // measures the distance for jobs that cannot
	now      distance
}

func (r *race) run(ctx context.Context, w *workshop) (err error) {
	deadline := time.Now().Add(r.limit)
	defer func() { err = errors.Join(err, r.close()) }()
	if err := r.start(ctx, w); err != nil {
		return err
	}
	if r.busy {
		defer occupy(ctx)()
	}
	cases := trial.Cases(r.ops, r.sizes, r.buffers)
	live := term.IsTerminal(int(os.Stderr.Fd()))
	if live {
		defer fmt.Fprint(os.Stderr, "\x1b[K")
	}
	for round := 1; !r.complete(cases); round++ {
		before := len(r.results.records)
		for _, c := range cases {
			if time.Now().After(deadline) {
				return nil
			}
			if live {
				fmt.Fprintf(os.Stderr, "%s, round %d: %s %v, cores %s\x1b[K\r", r.name, round, c.Op, c.Size, r.now)
			}
			if err := r.heat(ctx, c); err != nil {
				return err
			}
		}
		if len(r.results.records) == before { // What is missing is at the other distance.
			if r.now == far {
				shake(50 * time.Millisecond)
			} else {
				time.Sleep(10 * time.Millisecond)
			}
			if _, err := r.measure(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *race) start(ctx context.Context, w *workshop) error {
	r.samplers = make([]sampler, len(r.contenders))
	var group errgroup.Group
	group.Go(func() (err error) {
		r.gauge, err = startJob(ctx, w, gomcaDefault, 2, "core", r.box)
		return err
	})
	checksums := make(map[string]string)
	for i, c := range r.contenders {
		if r.runs > 0 {
			r.samplers[i] = &whole{c, w, r.ranks, r.bind, checksums}
			continue
		}
		group.Go(func() error {
			j, err := startJob(ctx, w, c, r.ranks, r.bind, r.box)
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			r.samplers[i] = j
			return nil
		})
	}
	return group.Wait()
}

func (r *race) close() error {
	var group errgroup.Group
	if r.gauge != nil {
		group.Go(r.gauge.close)
	}
	for _, s := range r.samplers {
		if s != nil {
			group.Go(s.close)
		}
	}
	return group.Wait()
}

// heat gives one turn at a case to each contender that needs it, in random order.
func (r *race) heat(ctx context.Context, c trial.Case) error {
	for _, i := range rand.Perm(len(r.contenders)) {
		who := r.contenders[i]
		if r.now != unclear && !r.needs(cell{c, r.now}, who) {
			continue
		}
		s, err := r.take(ctx, r.samplers[i], c)
		if err != nil {
			return fmt.Errorf("%s, %s of %v: %w", who.name, c.Op, c.Size, err)
		}
		r.results.add(record{c, who.name, who.role, math.Round(s.Each*100) / 100, math.Round(s.Before), math.Round(s.After)})
		r.now = classify(math.Round(s.After))
	}
	return nil
}

// take returns a sample with its distances. Two ranks measure those themselves.
func (r *race) take(ctx context.Context, from sampler, c trial.Case) (trial.Sample, error) {
	if r.anyDistance || r.runs == 0 && r.ranks == 2 {
		return from.take(ctx, c)
	}
	before, err := r.measure()
	if err != nil {
		return trial.Sample{}, err
	}
	s, err := from.take(ctx, c)
	if err != nil {
		return s, err
	}
	s.Before = before
	s.After, err = r.measure()
	return s, err
}

func (r *race) measure() (float64, error) {
	roundTrip, err := r.gauge.distance()
	r.now = classify(roundTrip)
	return roundTrip, err
}

// needs reports whether a contender should take another sample. A peer's mode
// drops out once even its better sample of two is well behind another's median.
func (r *race) needs(at cell, who contender) bool {
	const behind = 1.3
	times := r.results.times[at][who.name]
	if len(times) >= 2 && who.role != ours && slices.Min(times) > behind*r.results.best(at, who.role).time {
		return false
	}
	return len(times) < cmp.Or(r.runs, r.samples)
}

func (r *race) complete(cases []trial.Case) bool {
	for _, c := range cases {
		done := func(d distance) bool {
			return !slices.ContainsFunc(r.contenders, func(who contender) bool { return r.needs(cell{c, d}, who) })
		}
		if isNear, isFar := done(near), done(far); !isNear && !isFar && !done(either) || r.both && isNear != isFar {
			return false
		}
	}
	return true
}

// occupy starts a spinning process for each core, and returns what ends them.
func occupy(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var group errgroup.Group
	for range runtime.NumCPU() {
		group.Go(func() error {
			if err := launch(ctx, []string{"sh", "-c", "while :; do :; done"}, nil).Run(); ctx.Err() == nil {
				log.Printf("a busy process ended early: %v", err)
			}
			return nil
		})
	}
	return func() {
		cancel()
		_ = group.Wait() // They return no errors.
	}
}
