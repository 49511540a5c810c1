package faults_test

import (
	"context"
	"flag"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gomca/gomca/mpi"
	"github.com/gomca/gomca/mpi/mpitest"
	"github.com/gomca/gomca/test/faults/traffic"
)

var trafficTime = flag.Duration("traffic", 0, "how long each job of the traffic tests runs, at least")

// tunings are settings that make rare paths common, on any transport and on each.
var tunings = map[string][]string{
	"": {
		"", "--bind-to core", "--mca btl_base_spin_time 0s", "--mca btl_base_yield_when_idle false",
		"--mca btl_base_unmatched_limit 0", "--mca btl_base_unmatched_limit 64k", "env GOGC=1", "env GOMAXPROCS=1", "env GOMAXPROCS=8",
	},
	"sm": {
		"--mca btl_base_large_copy ring", "--mca btl_base_large_copy single", "--mca btl_sm_single_copy_mechanism none",
		"--mca btl_sm_eager_limit 0", "--mca coll tuned", "--mca coll_sm_long_copy direct", "--mca shmem sysv",
	},
	"tcp": {"", "--mca btl_tcp_eager_limit 1k", "--mca btl_tcp_sndbuf 64k --mca btl_tcp_rcvbuf 64k"},
	"ofi": {"", "--mca btl_ofi_rdma false", "--mca btl_ofi_eager_limit 1k"},
}

func TestTrafficArrivesIntact(t *testing.T) {
	onOwnHost(t, "", func() {
		r := rand.New(rand.NewPCG(*seed, 0))
		run := func(ranks int, tr transport, tuning string, rounds int) {
			j := newJob(t, "mcarun -n %d %s %s stress -seed %d -rounds %d -time %v", ranks, tr.options(t), tuning, r.Uint32(), rounds, *trafficTime)
			assert.Contains(t, j.start().passes(*trafficTime), "started over "+tr.btl)
			t.Log(strings.Join(strings.Fields(j.String()), " "))
		}
		for _, tr := range transports {
			run(2, tr, "", 16)
			run(3+r.IntN(3), tr, pick(r, tunings[tr.btl]...)+" "+pick(r, tunings[""]...), 6)
		}
		run(23, sm, "", 2) // Too many for a ring each.
	})
}

// Here the race detector sees both ends.
func TestTrafficWithinOneProcess(t *testing.T) {
	for _, btl := range []string{"sm", "tcp"} {
		t.Run(btl, func(t *testing.T) {
			mpitest.Run(t, 3, func(ctx context.Context, world *mpi.Comm) error {
				_, err := traffic.Run(ctx, world, traffic.Config{Seed: *seed, Rounds: 6, Time: *trafficTime, Longest: 128 << 10})
				return err
			}, mpi.Set("btl", "self,"+btl))
		})
	}
}
