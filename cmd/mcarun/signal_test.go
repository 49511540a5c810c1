package main

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
)

const watchdog = 2 * time.Minute

// running is an mcarun whose ranks have each printed a process number.
type running struct {
	*exec.Cmd
	stdout *bufio.Scanner
	stderr strings.Builder
	pids   []int
}

func start(t *testing.T, ranks int, args ...string) *running {
	ctx, cancel := context.WithTimeout(t.Context(), watchdog)
	t.Cleanup(cancel)
	r := &running{Cmd: exec.CommandContext(ctx, "mcarun", append([]string{"-n", strconv.Itoa(ranks)}, args...)...)}
	stdout, err := r.StdoutPipe()
	require.NoError(t, err)
	r.stdout, r.Stderr = bufio.NewScanner(stdout), &r.stderr
	require.NoError(t, r.Start())
	for range ranks {
		pid, err := strconv.Atoi(r.line(t))
		require.NoError(t, err)
		r.pids = append(r.pids, pid)
	}
	return r
}

func (r *running) line(t *testing.T) string {
	require.True(t, r.stdout.Scan(), "the output ended early")
	return r.stdout.Text()
}

func (r *running) status() int {
	_ = r.Wait() // the status tells all
	return r.ProcessState.ExitCode()
}

// awaitState waits for processes to be in one of the states of proc(5), where
// "X" stands for one that is gone.
func awaitState(t *testing.T, states string, pids ...int) {
	for _, pid := range pids {
		require.Eventually(t, func() bool {
			stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
			state := "X"
			if _, rest, ok := strings.Cut(string(stat), ") "); err == nil && ok {
				state = rest[:1]
			}
			return strings.Contains(states, state)
		}, watchdog, time.Millisecond, "process %d is in none of the states %s", pid, states)
	}
}

func TestSignalsReachEveryRank(t *testing.T) {
	for name, sig := range map[string]syscall.Signal{
		"INT": syscall.SIGINT, "TERM": syscall.SIGTERM, "QUIT": syscall.SIGQUIT,
	} {
		r := start(t, 3, "--kill-after", "2m", "sh", "-c",
			`ulimit -c 0; trap 'echo USR1' USR1; trap 'echo `+name+`; exit 0' `+name+`; echo $$; while :; do sleep 0.02; done`)
		for _, sent := range []struct {
			name string
			sig  syscall.Signal
		}{{"USR1", syscall.SIGUSR1}, {name, sig}} {
			require.NoError(t, r.Process.Signal(sent.sig))
			for range r.pids {
				assert.Equal(t, sent.name, r.line(t))
			}
		}
		assert.Equal(t, 128+int(sig), r.status())
		assert.Contains(t, r.stderr.String(), "mcarun: the job was ended by SIG"+name)
	}
}

func TestASecondInterruptKills(t *testing.T) {
	r := start(t, 1, "--kill-after", "1h", "sh", "-c", `trap 'echo no' INT; echo $$; while :; do sleep 0.02; done`)
	require.NoError(t, r.Process.Signal(syscall.SIGINT))
	assert.Equal(t, "no", r.line(t))
	require.NoError(t, r.Process.Signal(syscall.SIGINT))
	assert.Equal(t, 130, r.status())
}

func TestTheJobStopsAndContinuesAsOne(t *testing.T) {
	r := start(t, 2, "rank", "pid", "hang")
	require.NoError(t, r.Process.Signal(syscall.SIGTSTP))
	awaitState(t, "T", append(r.pids, r.Process.Pid)...)
	require.NoError(t, r.Process.Signal(syscall.SIGCONT))
	awaitState(t, "S", r.pids...)
	require.NoError(t, r.Process.Signal(syscall.SIGTERM))
	assert.Equal(t, 143, r.status())
}

func TestNoProcessOutlivesMcarun(t *testing.T) {
	for name, tc := range map[string]struct {
		sig     syscall.Signal
		program []string
	}{
		"a rank that has not joined": {syscall.SIGKILL, []string{"rank", "pid", "hang"}},
		"a rank under a wrapper":     {syscall.SIGKILL, []string{"sh", "-c", "rank open pid hang; true"}},
		"the child of a rank":        {syscall.SIGTERM, []string{"sh", "-c", "rank ignore=15 pid hang & wait"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := start(t, 3, tc.program...)
			require.NoError(t, r.Process.Signal(tc.sig))
			assert.NotZero(t, r.status())
			awaitState(t, "XZ", r.pids...)
		})
	}
}

// mcarun is stopped while rank 1 dies and rank 0 fails of that, so it learns of
// both at once.
func TestTheFirstCauseIsNamed(t *testing.T) {
	for _, reaction := range []string{"abort=1", "exit=1"} {
		for range 5 {
			fifo := filepath.Join(t.TempDir(), "fifo")
			require.NoError(t, syscall.Mkfifo(fifo, 0o600))
			r := start(t, 2, "rank", "open", "0:watch="+fifo, "1:hold="+fifo, "1:fence", "1:pid", "1:pid", "1:hang", reaction)
			require.NoError(t, r.Process.Signal(syscall.SIGSTOP))
			awaitState(t, "T", r.Process.Pid)
			require.NoError(t, syscall.Kill(r.pids[0], syscall.SIGKILL))
			awaitState(t, "Z", r.pids[0])
			time.Sleep(10 * time.Millisecond) // makes the race likely; the outcome does not depend on it
			require.NoError(t, r.Process.Signal(syscall.SIGCONT))
			assert.Equal(t, 137, r.status())
			assert.Regexp(t, `mcarun: rank 1 .* killed by SIGKILL\n$`, r.stderr.String())
		}
	}
}

// MPICH's own client is an independent check of the server.
func TestACProgramOnMPICHRuns(t *testing.T) {
	t.Parallel()
	prefix := filepath.Dir(filepath.Dir(testenv.Conda(t, "mpich", "include/mpi.h")))
	program := filepath.Join(t.TempDir(), "sum")
	out, err := exec.CommandContext(t.Context(), testenv.Program(t, "gcc"), "-o", program, "testdata/sum.c",
		"-I"+prefix+"/include", "-L"+prefix+"/lib", "-Wl,-rpath,"+prefix+"/lib", "-lmpi").CombinedOutput()
	require.NoError(t, err, "%s", out)
	cmd := exec.CommandContext(t.Context(), "mcarun", "-n", "3", "--timeout", watchdog.String(), program)
	cmd.Env = append(cmd.Environ(), "UCX_TLS=self,sm") // no network
	out, err = cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	assert.Equal(t, 3, strings.Count(string(out), "sum 3\n"), "%s", out)
}
