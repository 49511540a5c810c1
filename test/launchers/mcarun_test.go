package launchers_test

import (
	"bufio"
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
)

// TestMcarun tries the launcher and the runtime together. It needs no root.
func TestMcarun(t *testing.T) {
	mcarun, probe := testenv.Build(t, "cmd/mcarun"), testenv.Build(t, "test/launchers/probe")
	job := func(t *testing.T, args ...string) result {
		return run(t, func(ctx context.Context) *exec.Cmd { return exec.CommandContext(ctx, mcarun, args...) })
	}

	t.Run("256 ranks", func(t *testing.T) {
		if testing.Short() {
			t.Skip("it takes seconds")
		}
		out := job(t, "-n", "256", probe, "scale").ok(t)
		var descriptors int
		_, err := fmt.Sscanf(out, "256 ranks, each with %d descriptors", &descriptors)
		require.NoError(t, err, out)
		assert.Less(t, descriptors, 64, "a rank needs none for each peer")
	})

	t.Run("the first cause is named", func(t *testing.T) {
		for how, want := range map[string]result{
			"error": {status: 1, stderr: "aborted the job with status 1"},
			"panic": {status: 2, stderr: "aborted the job with status 2"},
			"kill":  {status: 137, stderr: "was killed by SIGKILL"},
			"exit3": {status: 3, stderr: "exited with status 3"},
			"exit0": {status: 1, stderr: "exited with status 0 without finalizing"},
		} {
			for _, btl := range []string{"self,sm", "self,tcp"} {
				r := job(t, "-n", "4", "--mca", "btl", btl, probe, "fail", how)
				assert.Equal(t, want.status, r.status, "%v", r)
				assert.Regexp(t, `mcarun: rank 3 \(pid \d+\) `+want.stderr+`.*\n$`, r.stderr)
			}
		}
	})

	for call, want := range map[string]string{
		"receive": "to receive from rank 0 with tag 42 on the world communicator",
		"send":    "to send to rank 0 with tag 42 on the world communicator",
		"barrier": `for rank 0 in Barrier \(collective \d+\) on the world communicator`,
		"lock":    "for the lock of rank 0 in a window on the world communicator",
		"close":   `.*rank 0 in Close .* on the world communicator`,
	} {
		t.Run("SIGQUIT in "+call, func(t *testing.T) {
			text := quit(t, mcarun, probe, "stuck", call)
			assert.Contains(t, text, "gomca: rank 0 is not waiting")
			assert.Regexp(t, "gomca: rank 1 has waited [0-9.]+m?s "+want, text)
			assert.Contains(t, text, "gomca: rank 2 has waited")
			if call == "send" {
				assert.Regexp(t, `rank 0 holds unmatched messages \(2\), the oldest from rank . with tag 42`, text)
			}
		})
	}

	// The limit grows until the ranks have got far enough on a busy machine.
	timeOut := func(t *testing.T, want string, program ...string) {
		for limit := 300 * time.Millisecond; ; limit *= 3 {
			r := job(t, append([]string{"-n", "2", "--timeout", limit.String()}, program...)...)
			require.Equal(t, 124, r.status, "%v", r)
			require.Contains(t, r.stderr, "mcarun: the job did not end within "+limit.String())
			if regexp.MustCompile(want).MatchString(r.stderr) {
				return
			}
			require.Less(t, limit, 20*time.Second, "%v", r)
		}
	}
	t.Run("timeout", func(t *testing.T) {
		timeOut(t, `rank 1 has waited [1-9][0-9.]*m?s to receive from rank 0`, probe, "stuck", "receive")
	})
	t.Run("timeout while joining", func(t *testing.T) {
		timeOut(t, `rank 1 has waited \S+ for the other ranks to join`,
			"sh", "-c", `[ $PMI_RANK = 0 ] && exec sleep 60; exec "$0" start`, probe)
	})

	t.Run("report", func(t *testing.T) {
		r := job(t, "-n", "2", "--report", "--mca", "btl", "tcp,self", probe, "ring")
		r.ok(t)
		assert.Regexp(t, `from +to +transport +messages +bytes\n +0 +1 +tcp +1\d +100000\n +1 +0 +tcp +1\d +100000\n`, r.stderr)
		assert.Regexp(t, `rank +host +CPUs +GOMAXPROCS +waited\n +0 .*\n +1 +\S+ +\d+ +\d+ +[1-9][0-9.]*.?s\n`, r.stderr)
	})

	t.Run("ranks are not bound unless asked", func(t *testing.T) {
		t.Setenv("GOMAXPROCS", "")
		assert.Regexp(t, fmt.Sprintf(`^(%d \d+\n){2}$`, runtime.NumCPU()), job(t, "-n", "2", probe, "cpus").ok(t))
		assert.Equal(t, "1 2\n1 2\n", job(t, "-n", "2", "--bind-to", "hwthread", probe, "cpus").ok(t))
	})

	t.Run("a bound rank does without its second thread while goroutines take turns", func(t *testing.T) {
		t.Setenv("GOMAXPROCS", "")
		job(t, "-n", "2", "--bind-to", "hwthread", probe, "chatter").ok(t)
	})
}

// quit starts three ranks, sends mcarun SIGQUIT once each has printed a line, and
// returns what they then say.
func quit(t *testing.T, mcarun string, program ...string) string {
	ctx, cancel := context.WithTimeout(t.Context(), watchdog)
	defer cancel()
	cmd := exec.CommandContext(ctx, mcarun, append([]string{"-n", "3", "--kill-after", watchdog.String()}, program...)...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	lines := bufio.NewScanner(stdout)
	for range 3 {
		require.True(t, lines.Scan())
	}
	require.NoError(t, cmd.Process.Signal(syscall.SIGQUIT))
	require.EqualError(t, cmd.Wait(), "exit status 131")
	return stderr.String()
}
