package faults_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/internal/testenv/cluster"
)

// enter puts the even ranks on one host and the odd ones on another. The rank that
// is the VICTIM has LIFE seconds to live.
const enter = `#!/bin/sh
read -r pid <"${0%/*}/h$((PMI_RANK % 2 + 1)).pid"
[ "$PMI_RANK" = "$VICTIM" ] && set -- timeout -s KILL "$LIFE" "$@"
exec nsenter -t "$pid" --net --uts --ipc --mount "$@"
`

// twoHosts returns a way to make jobs in which each rank has neighbours in shared
// memory and others beyond the network.
func twoHosts(t *testing.T) func(ranks int, network transport, options, args string) *job {
	testenv.Jobs(t)
	wrapper := cluster.New(t, 2).WriteFile(t, "enter", enter)
	return func(ranks int, network transport, options, args string) *job {
		return newJob(t, "mcarun -n %d %s %s %s stress %s", ranks, strings.Replace(network.options(t), "self,", "self,sm,", 1), options, wrapper, args)
	}
}

func TestTrafficOnTwoHosts(t *testing.T) {
	spread, r := twoHosts(t), rand.New(rand.NewPCG(*seed, 1))
	for _, network := range []transport{tcp, ofiTCP, {"ofi", "tcp", true}} {
		j := spread(pick(r, 4, 6), network, "", fmt.Sprintf("-seed %d -rounds 8 -time %v", r.Uint32(), *trafficTime))
		assert.Contains(t, j.start().passes(*trafficTime), "started over "+network.btl)
		t.Log(strings.Join(strings.Fields(j.String()), " "))
	}
}

func TestKilledRanksOnTwoHosts(t *testing.T) {
	spread, r := twoHosts(t), rand.New(rand.NewPCG(*seed, 2))
	for range 1 + *kills/20 {
		j := spread(4, pick(r, tcp, tcp, ofiTCP), "--keep-going", fmt.Sprintf("-seed %d -time 1h", r.Uint32()))
		j.Env = append(j.Env, fmt.Sprint("VICTIM=", r.IntN(4)), fmt.Sprintf("LIFE=%.3f", 0.001+0.6*r.Float64()))
		require.Error(t, j.start().finish(0), j)
		assert.Contains(t, j.text(), "was killed by SIGKILL")
	}
}
