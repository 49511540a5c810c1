package faults_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/mpi"
	"github.com/gomca/gomca/mpi/mpitest"
	"github.com/gomca/gomca/test/faults/traffic"
)

var soakTime = flag.Duration("soak", 0, "how long the soak runs, at least")

// A leak raises the least that a rank holds between rounds. The most says little,
// since a closed communicator or window is freed only when all ranks have closed it.
func TestSoakIsFlat(t *testing.T) {
	const ranks = 3
	onOwnHost(t, "", func() {
		var jobs []*job
		transports := []transport{sm, tcp, ofiShm, ofiTCP}
		for _, tr := range transports {
			jobs = append(jobs, newJob(t, "mcarun -n %d %s stress -census -longest 131072 -seed %d -rounds 36 -time %v",
				ranks, tr.options(t), *seed, *soakTime).start())
		}
		for i, j := range jobs {
			var counts [ranks][]traffic.Census
			for line := range strings.Lines(j.passes(*soakTime + time.Minute)) {
				if c := (traffic.Census{}); json.Unmarshal([]byte(line), &c) == nil {
					counts[c.Rank] = append(counts[c.Rank], c)
				}
			}
			for rank, all := range counts {
				// The first third warms up: pools fill, and connections are made.
				third := len(all) / 3
				before, after := least(all[third:2*third]), least(all[2*third:])
				t.Logf("%v, %d rounds: from %v to %v", transports[i], len(all), before, after)
				require.Positive(t, min(before.Descriptors, before.Resident))
				// A peer may come to be watched, or a pool to grow to its bound.
				assert.LessOrEqual(t, after.Goroutines, before.Goroutines+ranks, "%v, rank %d", transports[i], rank)
				assert.LessOrEqual(t, after.Descriptors, before.Descriptors+ranks, "%v, rank %d", transports[i], rank)
				assert.LessOrEqual(t, after.Segments, before.Segments+ranks, "%v, rank %d", transports[i], rank)
				assert.LessOrEqual(t, after.Heap, before.Heap+8<<20, "%v, rank %d", transports[i], rank)
				assert.LessOrEqual(t, after.Resident, before.Resident+16<<20, "%v, rank %d", transports[i], rank)
			}
		}
	})
}

func least(all []traffic.Census) traffic.Census {
	low := all[0]
	for _, c := range all {
		low.Heap, low.Resident = min(low.Heap, c.Heap), min(low.Resident, c.Resident)
		low.Goroutines, low.Descriptors, low.Segments = min(low.Goroutines, c.Goroutines), min(low.Descriptors, c.Descriptors), min(low.Segments, c.Segments)
	}
	return low
}

// Both runtimes are in this process, and the writer could run far ahead.
func TestASlowReaderKeepsMemoryFlat(t *testing.T) {
	const limit, batches, batch = 1 << 20, 40, 2000
	if testing.Short() {
		t.Skip("it sends 80,000 messages")
	}
	var heaps []int
	mpitest.Run(t, 2, func(ctx context.Context, world *mpi.Comm) (err error) {
		message := make([]byte, 1025) // Rounding up wastes the most on this length.
		for i := 0; i < batches*batch && err == nil; i++ {
			if world.Rank() == 0 {
				err = mpi.Send(ctx, world, message, 1, 0)
				continue
			}
			if i%batch == 0 {
				time.Sleep(5 * time.Millisecond)
				heaps = append(heaps, traffic.TakeCensus(1).Heap)
			}
			_, err = mpi.Recv(ctx, world, message, 0, 0)
		}
		return err
	}, mpi.Set("btl_base_unmatched_limit", strconv.Itoa(limit)))
	assert.Less(t, slices.Max(heaps)-slices.Min(heaps), 2*limit, heaps)
}

func TestAWaitingRankSleeps(t *testing.T) {
	const seconds = 2
	onOwnHost(t, "", func() {
		var jobs []*job
		for _, tr := range transports {
			jobs = append(jobs, newJob(t, "mcarun -n 2 %s idle %d", tr.options(t), seconds).start())
		}
		for _, j := range jobs {
			require.NoError(t, j.finish(seconds*time.Second), j)
			var used float64
			_, err := fmt.Sscan(j.text(), &used)
			require.NoError(t, err, j)
			t.Log(j)
			assert.Less(t, used, 0.1*seconds, "seconds of CPU time: %v", j)
		}
	})
}
