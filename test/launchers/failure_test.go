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

// mpirun 5 now and then hangs if a rank exits by itself after it has aborted.
func (s *site) testAbortAwaitsKill(t *testing.T) {
	tellExit := s.WriteFile(t, "tell-exit", "#!/bin/sh\n\"$@\" || [ $? -gt 128 ] || echo exited by itself\n")
	r := launcher{get: s.Mpirun5}.run(t, cluster.Job{Ranks: ranks}, tellExit, s.probe, "fail", "error")
	assert.Equal(t, 1, r.status, "%v", r)
	assert.Empty(t, r.stdout)
}

// A rank that exits before it has joined can tell nobody.
func (s *site) testEarlyExit(t *testing.T) {
	notOnH3 := s.WriteFile(t, "not-on-h3", "#!/bin/sh\n[ $(hostname) = h3 ] && exit 3\nexec \"$@\"\n")
	s.underEach(t, func(t *testing.T, l launcher) {
		r := l.run(t, cluster.Job{Ranks: ranks, Env: []string{"GOMCA_MCA_mpi_join_timeout=1s"}}, notOnH3, s.probe, "start")
		assert.NotZero(t, r.status, "%v", r)
		if l.name == "srun-pmi2" {
			assert.Contains(t, r.stderr, "not every rank has joined the job within 1s")
		}
	})
}

func (s *site) testKilledLauncher(t *testing.T) {
	s.underEach(t, func(t *testing.T, l launcher) {
		ctx, cancel := context.WithTimeout(t.Context(), watchdog)
		defer cancel()
		cmd := l.get(t).Command(ctx, cluster.Job{Ranks: ranks}, s.probe, "stuck", "receive")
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
