package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/gomca/gomca/internal/trial"
	"github.com/gomca/gomca/mpi"
)

// survey times a list of cases, and has rank 0 print each as it is done.
type survey struct {
	cases   []trial.Case
	samples int
	box     time.Duration
	json    bool
}

// result is one row of the table, and one line of JSON.
type result struct {
	trial.Case
	Ranks     int     `json:"ranks"`
	Transport string  `json:"transport"`
	Samples   int     `json:"samples"`
	Median    float64 `json:"median_ns"`
	Min       float64 `json:"min_ns"`
	Max       float64 `json:"max_ns"`
}

const rowFormat = "%-14s %10v %-14v %9s %9s %9s %9s\n"

func (s *survey) run(ctx context.Context, r *runner) error {
	transport := transports(r.world)
	live := r.rank == 0 && term.IsTerminal(int(os.Stderr.Fd()))
	if r.rank == 0 && !s.json {
		fmt.Printf("%d ranks over %s\n\n"+rowFormat, r.size, transport,
			"operation", "size", "buffers", "median", "fastest", "slowest", "MB/s")
	}
	for i, c := range s.cases {
		if live {
			fmt.Fprintf(os.Stderr, "[%d/%d] %s %v\r", i+1, len(s.cases), c.Op, c.Size)
		}
		times, err := s.time(ctx, r, c)
		if live {
			fmt.Fprint(os.Stderr, "\x1b[K")
		}
		if err == nil && r.rank == 0 {
			err = s.print(result{c, r.size, transport, len(times), trial.Median(times), slices.Min(times), slices.Max(times)})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// time returns the samples of one case. Every rank gets the same figures, and so
// arrives at the same counts of iterations.
func (s *survey) time(ctx context.Context, r *runner, c trial.Case) ([]float64, error) {
	take := func(n int) (trial.Sample, error) {
		own, err := r.sample(ctx, trial.Request{Case: c, Iterations: n, Seed: r.seed + 1})
		if err != nil {
			return own, err
		}
		slowest := []float64{own.Elapsed, own.Each}
		err = mpi.Allreduce(ctx, r.world, slowest, slowest, mpi.Max)
		return trial.Sample{Elapsed: slowest[0], Each: slowest[1]}, err
	}
	var (
		pace  trial.Pace
		times []float64
	)
	for range s.samples {
		sample, err := pace.Take(s.box, take)
		if err != nil {
			return nil, err
		}
		times = append(times, sample.Each)
	}
	return times, nil
}

func (s *survey) print(r result) error {
	if s.json {
		return json.NewEncoder(os.Stdout).Encode(r)
	}
	_, err := fmt.Printf(rowFormat, r.Op, r.Size, r.Buffers, trial.Time(r.Median), trial.Time(r.Min), trial.Time(r.Max),
		fmt.Sprintf("%.0f", float64(r.Size)/r.Median*1e3))
	return err
}

// transports names those that reach the other ranks from this one.
func transports(c *mpi.Comm) string {
	var names []string
	for rank := range c.Size() {
		if name := c.Transport(rank); rank != c.Rank() && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, "+")
}
