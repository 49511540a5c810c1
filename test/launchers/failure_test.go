package launchers_test

import (
	"bufio"
	"context"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv/cluster"
)

// The rank that fails is alone on its host, so others learn of it by the network
// or from the launcher.
func (s *site) testFailure(t *testing.T) {
	s.underEach(t, func(t *testing.T, l launcher) {
		var wg sync.WaitGroup
		for _, how := range []string{"error", "panic", "kill", "exit3", "exit0"} {
			wg.Go(func() {
				t.Run(how, func(t *testing.T) {
					r := l.run(t, cluster.Job{Ranks: ranks}, s.probe, "fail", how)
					assert.NotZero(t, r.status, "%v", r)
					if how == "error" || how == "panic" {
						assert.Regexp(t, "rank 4: (panic: )?the probe fails as asked", r.stderr)
					}
				})
			})
		}
		wg.Wait()
	})
}

func (s *site) testKilledLauncher(t *testing.T) {
	s.underEach(t, func(t *testing.T, l launcher) {
		ctx, cancel := context.WithTimeout(t.Context(), watchdog)
		defer cancel()
		cmd := l.get(t).Command(ctx, cluster.Job{Ranks: ranks}, s.probe, "stuck")
		stdout, err := cmd.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		var pids []string
		for lines := bufio.NewScanner(stdout); len(pids) < ranks && lines.Scan(); {
			pids = append(pids, lines.Text())
		}
		require.NoError(t, cmd.Process.Kill())
		require.Error(t, cmd.Wait())
		require.Len(t, pids, ranks)
		for rank, pid := range pids {
			require.Eventually(t, func() bool {
				exe, _ := os.Readlink("/proc/" + pid + "/exe")
				return exe != s.probe
			}, watchdog, 10*time.Millisecond, "rank %d lives on", rank)
		}
	})
}
