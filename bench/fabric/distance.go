package main

import (
	"runtime"
	"slices"
	"sync/atomic"
	"time"
)

// far is the round trip of a cache line from which two cores count as far apart.
const far = 220 * time.Nanosecond

// distance passes a cache line between two threads, and says how far apart they are.
func distance() string {
	const batches, trips = 21, 200
	if runtime.GOMAXPROCS(0) < 2 {
		return "near"
	}
	line := new(struct {
		atomic.Int64
		_ [120]byte
	})
	go func() {
		for turn := int64(1); turn < 2*batches*trips; turn += 2 {
			await(&line.Int64, turn)
			line.Add(1)
		}
	}()
	var times []time.Duration
	for range batches {
		began := time.Now()
		for range trips {
			await(&line.Int64, line.Add(1)+1)
		}
		times = append(times, time.Since(began)/trips)
	}
	if slices.Sort(times); times[batches/2] >= far {
		return "far"
	}
	return "near"
}

func await(word *atomic.Int64, value int64) {
	for word.Load() != value { //nolint:revive // it spins
	}
}

// byDistance has the contenders take turns, and returns their medians at each distance.
// A round in which the distance changes is dropped.
func byDistance(contenders ...contender) map[string][]float64 {
	kept := map[string][][]float64{}
	for range *rounds {
		at, steady := distance(), true
		var round []float64
		for _, c := range contenders {
			round = append(round, c())
			steady = steady && distance() == at
		}
		if steady {
			kept[at] = append(kept[at], round)
		}
	}
	result := map[string][]float64{}
	for at, all := range kept {
		result[at] = columnMedians(all)
	}
	return result
}
