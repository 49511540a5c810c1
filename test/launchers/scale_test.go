package launchers_test

import (
	"context"
	"flag"
	"os/exec"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv/cluster"
)

var measure = flag.Bool("scale", false, "measure start-up time, memory and descriptors at 16, 64 and 256 ranks")

// TestScale gives the figures in docs/clusters.md.
func TestScale(t *testing.T) {
	if !*measure {
		t.Skip("a measurement, which -scale asks for")
	}
	s := newHosts(t)
	table := func(t *testing.T, job func(t *testing.T, ranks int, mode string) result) {
		for _, ranks := range []int{16, 64, 256} {
			t.Run(strconv.Itoa(ranks), func(t *testing.T) {
				best := watchdog
				for range 2 {
					start := time.Now()
					job(t, ranks, "start").ok(t)
					best = min(best, time.Since(start))
				}
				t.Logf("start to exit in %v; %s", best.Round(time.Millisecond), job(t, ranks, "scale").ok(t))
			})
		}
	}
	t.Run("mcarun", func(t *testing.T) {
		table(t, func(t *testing.T, ranks int, mode string) result {
			return run(t, func(ctx context.Context) *exec.Cmd {
				return s.Hosts[0].Command(ctx, s.mcarun, "-n", strconv.Itoa(ranks), s.probe, mode)
			})
		})
	})
	for _, l := range s.launchers() {
		if l.name != "hydra" && l.name != "mpirun5" {
			continue
		}
		t.Run(l.name, func(t *testing.T) {
			table(t, func(t *testing.T, ranks int, mode string) result {
				return l.run(t, cluster.Job{Ranks: ranks}, s.probe, mode)
			})
		})
	}
}

// Under PMI-1 each request to the launcher is one write.
func (s *site) testManyRanks(t *testing.T) {
	const many = 128
	out := s.launchers()[0].run(t, cluster.Job{Ranks: many}, s.probe, "scale").ok(t)
	match := regexp.MustCompile(`after (\d+) writes`).FindStringSubmatch(out)
	require.NotNil(t, match, out)
	writes, _ := strconv.Atoi(match[1]) // It is digits.
	assert.Less(t, writes, many*3/4, "wire-up must not cost a request for each peer")
}
