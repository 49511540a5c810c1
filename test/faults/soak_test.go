package faults_test

import (
	"encoding/json"
	"flag"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/test/faults/traffic"
)

var soakTime = flag.Duration("soak", 0, "how long the soak runs, at least")

// A leak raises the least that a rank holds between rounds. The most says little,
// since a closed communicator or window is freed only when all ranks have closed it.
func TestSoakIsFlat(t *testing.T) {
	const ranks = 3
	onOwnHost(t, "", func() {
		var jobs []*job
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
