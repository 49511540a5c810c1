package launchers_test

import (
	"context"
	"flag"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/gomca/gomca/internal/testenv/cluster"
)

var measure = flag.Bool("scale", false, "measure start-up time, memory and descriptors at 16, 64 and 256 ranks")

// TestScale gives the figures in docs/clusters.md.
func TestScale(t *testing.T) {
	if !*measure {
		t.Skip("a measurement, which -scale asks for")
	}
	s := newSite(t)
	table := func(t *testing.T, job func(ranks int, mode string) result) {
		for _, ranks := range []int{16, 64, 256} {
			best := watchdog
			for range 3 {
				start := time.Now()
				job(ranks, "start").ok(t)
				best = min(best, time.Since(start))
			}
			t.Logf("start to exit in %v; %s", best.Round(time.Millisecond), job(ranks, "scale").ok(t))
		}
	}
	t.Run("mcarun", func(t *testing.T) {
		table(t, func(ranks int, mode string) result {
			return run(t, func(ctx context.Context) *exec.Cmd {
				return s.Hosts[0].Command(ctx, s.mcarun, "-n", strconv.Itoa(ranks), s.probe, mode)
			})
		})
	})
	for _, l := range s.launchers() {
		t.Run(l.name, func(t *testing.T) {
			table(t, func(ranks int, mode string) result { return l.run(t, cluster.Job{Ranks: ranks}, s.probe, mode) })
		})
	}
}
