package launchers_test

import (
	"bufio"
	"context"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"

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

	t.Run("a stuck job explains itself", func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), watchdog)
		defer cancel()
		cmd := exec.CommandContext(ctx, mcarun, "-n", "3", "--kill-after", watchdog.String(), probe, "stuck")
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
		assert.Contains(t, stderr.String(), "rank 0 is not waiting")
		for rank := 1; rank < 3; rank++ {
			assert.Regexp(t, fmt.Sprintf(`rank %d .*rank 0.*42`, rank), stderr.String())
		}
	})

	t.Run("report", func(t *testing.T) {
		r := job(t, "-n", "2", "--report", probe, "scale")
		r.ok(t)
		assert.Regexp(t, `(?s)transport +messages +bytes.*waited`, r.stderr)
	})
}
