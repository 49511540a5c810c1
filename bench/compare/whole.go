package main

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/gomca/gomca/internal/trial"
)

var (
	checksumLine = regexp.MustCompile(`checksum \w+`)
	timeLine     = regexp.MustCompile(`([0-9.]+) s in communication`)
)

// whole is a sampler that runs a job from start to exit for each sample.
type whole struct {
	contender
	workshop  *workshop
	ranks     int
	bind      string
	checksums map[string]string // the first that each program printed, for any contender
}

func (w *whole) take(ctx context.Context, c trial.Case) (trial.Sample, error) {
	program := map[string][]string{
		"start": {"idle"},
		"idle":  {"idle", "10"},
		"heat":  {"heat", "-o", ""},
		"sort":  {"sort"},
	}[c.Op]
	if program == nil {
		return trial.Sample{}, fmt.Errorf("%q is not one of start, idle, heat, sort", c.Op)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	argv, env := w.command(w.workshop, w.ranks, w.bind, program[0], program[1:]...)
	start := time.Now()
	out, err := output(launch(ctx, argv, env))
	if err != nil || c.Op == "start" {
		return trial.Sample{Each: float64(time.Since(start))}, err
	}

	checksum := checksumLine.FindString(out)
	if first, seen := w.checksums[c.Op]; seen && checksum != first {
		return trial.Sample{}, fmt.Errorf("it printed %q, and an earlier run %q", checksum, first)
	}
	w.checksums[c.Op] = checksum
	match := timeLine.FindStringSubmatch(out)
	if match == nil {
		return trial.Sample{}, fmt.Errorf("it printed no time: %q", out)
	}
	seconds, err := strconv.ParseFloat(match[1], 64)
	return trial.Sample{Each: seconds * 1e9}, err
}

func (*whole) close() error { return nil }
