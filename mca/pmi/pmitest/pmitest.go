// Package pmitest is the conformance suite for pmi components.
//
// A component can only be tried under its launcher, so the suite starts the test
// binary again as the ranks of real jobs:
//
//	func TestMain(m *testing.M) { pmitest.Main(m) }
//
//	func TestConformance(t *testing.T) {
//		pmitest.Run(t, "mine", 3, func(ctx context.Context, program string) *exec.Cmd {
//			return exec.CommandContext(ctx, "mylauncher", "-n", "3", program)
//		})
//	}
package pmitest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/pmi"
)

// rankFlag marks a command line as that of a rank. Launchers pass arguments on
// to other hosts, which not all do with the environment.
const rankFlag = "pmitest-rank"

// watchdog turns a hang into a failure.
const watchdog = 2 * time.Minute

// Launcher returns a command that starts the ranks of a job, each running the
// program. The suite appends the program's arguments to the command's.
type Launcher func(ctx context.Context, program string) *exec.Cmd

// Run checks the named component in jobs of the given size. The test binary must
// link the component, and call [Main].
func Run(t *testing.T, component string, size int, launch Launcher) {
	program, err := os.Executable()
	require.NoError(t, err)
	job := func(t *testing.T, scenario string) (string, error) {
		ctx, cancel := context.WithTimeout(t.Context(), watchdog)
		defer cancel()
		cmd := launch(ctx, program)
		cmd.Args = append(cmd.Args, rankFlag, scenario, component, strconv.Itoa(size))
		cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
		cmd.WaitDelay = 10 * time.Second
		out, err := cmd.CombinedOutput()
		require.NoError(t, ctx.Err(), "the job hung:\n%s", out)
		return string(out), err
	}

	t.Run("ranks exchange values and close", func(t *testing.T) {
		out, err := job(t, "exchange")
		require.NoError(t, err, out)
		for rank := range size {
			assert.Equal(t, 1, strings.Count(out, fmt.Sprintf("rank %d passed\n", rank)), out)
		}
	})
	t.Run("abort ends ranks that wait and fails the job", func(t *testing.T) {
		out, err := job(t, "abort")
		require.Error(t, err, out)
		assert.Contains(t, out, abortReason)
		assert.NotContains(t, out, "passed")
	})
	if size > 1 {
		t.Run("a fence sleeps until its context ends", func(t *testing.T) {
			out, err := job(t, "cancel")
			require.Error(t, err, out)
			assert.Contains(t, out, abortReason)
		})
	}
}

// Main runs the tests, or plays a rank if [Run] started this process.
func Main(m *testing.M) {
	if len(os.Args) != 5 || os.Args[1] != rankFlag {
		os.Exit(m.Run())
	}
	scenario, component, size := os.Args[2], os.Args[3], os.Args[4]
	ctx := context.Background()
	c, err := open(ctx)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	if c.Component() != component || strconv.Itoa(c.Size()) != size {
		c.Abort(1, fmt.Sprintf("%s gave a job of %d, in place of %s and %s", c.Component(), c.Size(), component, size))
	}
	if err = scenarios[scenario](ctx, c); err == nil {
		err = c.Close()
	}
	if err != nil {
		c.Abort(1, fmt.Sprintf("rank %d: %v", c.Rank(), err))
	}
	fmt.Printf("rank %d passed\n", c.Rank())
}

func open(ctx context.Context) (*pmi.Client, error) {
	r, err := mca.New(mca.Isolated())
	if err != nil {
		return nil, err
	}
	return pmi.Open(ctx, r)
}
