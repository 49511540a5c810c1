package plugins_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/mpi"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "rank" {
		mpi.Main(shift)
		return
	}
	m.Run()
}

// shift passes a message round the ring of ranks, and tells how it went.
func shift(ctx context.Context, world *mpi.Comm) error {
	message := func(rank int) []byte { return bytes.Repeat([]byte{byte(rank + 1)}, 3000) }
	next, previous := (world.Rank()+1)%world.Size(), (world.Rank()+world.Size()-1)%world.Size()
	got := make([]byte, 3000)
	if err := mpi.WaitAll(ctx, mpi.Irecv(world, got, previous, 0), mpi.Isend(world, message(world.Rank()), next, 0)); err != nil {
		return err
	}
	if !bytes.Equal(got, message(previous)) {
		return errors.New("the message has changed")
	}
	maps, err := os.ReadFile("/proc/self/maps")
	segments := strings.Count(string(maps), "/gomca-segment.")
	fmt.Printf("rank %d of %d on %s; segments all in the runtime directory: %t\n", world.Rank(), world.Size(), world.Transport(next),
		segments > 0 && segments == strings.Count(string(maps), os.Getenv("XDG_RUNTIME_DIR")+"/gomca-segment."))
	return err
}

// command has the plugins in dir, and a runtime directory that it must leave empty.
func command(t *testing.T, dir, runtimeDir, program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), "GOMCA_MCA_mca_base_plugin_path="+dir, "GOMCA_MCA_mca_base_plugin_timeout=1m",
		"XDG_RUNTIME_DIR="+runtimeDir, "TMPDIR="+runtimeDir, "HOME="+runtimeDir)
	return cmd
}

func requireEmpty(t *testing.T, dir string) {
	t.Helper()
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestAJobsTrafficRunsOverTheShmemPlugin(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	dir := t.TempDir()
	output, err := command(t, build(t, "mca_shmem_rundir"), dir, testenv.Build(t, "cmd/mcarun"), "-n", "3", self, "rank").CombinedOutput()
	require.NoError(t, err, "%s", output)
	var want []string
	for rank := range 3 {
		want = append(want, fmt.Sprintf("rank %d of 3 on sm; segments all in the runtime directory: true", rank))
	}
	assert.ElementsMatch(t, want, strings.Split(strings.TrimSpace(string(output)), "\n"))
	requireEmpty(t, dir)
}

func TestRanksStartedByHandMeetThroughThePmiPlugin(t *testing.T) {
	plugins, dir := build(t, "mca_pmi_shareddir"), t.TempDir()
	var ranks []*exec.Cmd
	for rank := range 3 {
		cmd := command(t, plugins, dir, "/proc/self/exe", "rank")
		cmd.Env = append(cmd.Env, "GOMCA_MCA_pmi_shareddir_path="+dir, "GOMCA_MCA_pmi_shareddir_size=3", fmt.Sprint("GOMCA_MCA_pmi_shareddir_rank=", rank))
		cmd.Stdout = new(strings.Builder)
		cmd.Stderr = cmd.Stdout
		require.NoError(t, cmd.Start())
		ranks = append(ranks, cmd)
	}
	for rank, cmd := range ranks {
		require.NoError(t, cmd.Wait(), "%s", cmd.Stdout)
		assert.Regexp(t, fmt.Sprintf("^rank %d of 3 on sm;.*\n$", rank), cmd.Stdout)
	}
	requireEmpty(t, dir)
}
