package main

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv/mcarun"
	"github.com/gomca/gomca/internal/trial"
	"github.com/gomca/gomca/mpi"
	"github.com/gomca/gomca/mpi/mpitest"
)

func withRunner(t *testing.T, ranks int, body func(context.Context, *runner) error) {
	t.Helper()
	mpitest.Run(t, ranks, func(ctx context.Context, world *mpi.Comm) error {
		r, err := newRunner(world)
		if err != nil {
			return err
		}
		return body(ctx, r)
	})
}

func TestEveryOperationDeliversItsPayload(t *testing.T) {
	cases := trial.Cases(names(), []trial.Size{0, 5, 70001}, []trial.Buffers{0, trial.Alloc | trial.Unaligned | trial.Rewrite})
	cases = append(cases, trial.Cases(names(), []trial.Size{100}, []trial.Buffers{trial.Cold | trial.Rewrite})...)
	for _, ranks := range []int{2, 3} {
		withRunner(t, ranks, func(ctx context.Context, r *runner) error {
			for seed, c := range cases {
				s, err := r.sample(ctx, trial.Request{Case: c, Iterations: 2, Seed: seed})
				if err != nil {
					return err
				}
				assert.Positive(t, s.Each)
			}
			return nil
		})
	}
}

func TestWrongDataIsNoticed(t *testing.T) {
	withRunner(t, 2, func(ctx context.Context, r *runner) error {
		op, err := find("alltoall")
		if err == nil {
			_, err = r.sample(ctx, trial.Request{Case: trial.Case{Op: op.name, Size: 75, Buffers: trial.Rewrite}, Iterations: 2})
		}
		for i := range r.dst {
			r.dst[i] ^= 1
			require.Error(t, r.verify(op), "a wrong byte at %d", i)
			r.dst[i] ^= 1
		}
		r.turn++
		require.Error(t, r.verify(op), "the data of the iteration before")
		r.turn--
		r.seed++
		require.Error(t, r.verify(op), "the data of the sample before")
		return err
	})
}

func TestCommand(t *testing.T) {
	mcabench := mcarun.Build(t, "cmd/mcabench")
	quick := []string{"pingpong", "barrier", "--sizes", "8,3k", "--samples", "3", "--time", "100us"}

	assert.Regexp(t, `(?s)^2 ranks over sm\n.*pingpong +3 KiB +plain +[0-9.]+ .?s .*barrier`, mcabench.Run(t, 2, quick...))

	var cases []trial.Case
	for line := range strings.Lines(mcabench.With("btl", "tcp,self").Run(t, 3, append(quick, "--json")...)) {
		var r result
		require.NoError(t, json.Unmarshal([]byte(line), &r))
		cases = append(cases, r.Case)
		assert.Equal(t, "tcp", r.Transport)
		assert.True(t, 0 < r.Min && r.Min <= r.Median && r.Median <= r.Max, line)
	}
	assert.Equal(t, []trial.Case{{Op: "pingpong", Size: 8}, {Op: "pingpong", Size: 3072}, {Op: "barrier"}}, cases)

	assert.Contains(t, mcabench.Run(t, 1, "--version"), "mcabench version")
	assert.Contains(t, mcabench.Fail(t, 1), "at least two ranks")
	assert.Contains(t, mcabench.Fail(t, 1, "pinpong"), `"pinpong" is not one of pingpong,`)
	assert.Contains(t, mcabench.Fail(t, 1, "--sizes", "8x"), `"8x" is not a size`)
	assert.Contains(t, mcabench.Fail(t, 1, "--samples", "0"), "must both be positive")
}
