package plugins_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/mca"
	_ "github.com/gomca/gomca/mca/plugin"
	"github.com/gomca/gomca/mca/pmi"
	"github.com/gomca/gomca/mca/pmi/pmitest"
	"github.com/gomca/gomca/mca/shmem/shmemtest"
)

// build returns a directory that holds the plugin.
func build(t *testing.T, name string) string {
	return filepath.Dir(testenv.Build(t, "examples/plugins/"+name))
}

func TestRundirConformsAsAPlugin(t *testing.T) {
	const pluginDir = "TEST_PLUGIN_DIR" // set in the suite's other processes
	if os.Getenv(pluginDir) == "" {
		t.Setenv(pluginDir, build(t, "mca_shmem_rundir"))
		t.Setenv("XDG_RUNTIME_DIR", t.TempDir())
	}
	shmemtest.Run(t, "rundir",
		shmemtest.WithRegistry(mca.Set("mca_base_plugin_path", os.Getenv(pluginDir)), mca.Set("mca_base_plugin_timeout", "1m")),
		shmemtest.Expect(shmemtest.Lifetime{AfterCreator: true}))
}

func TestShareddirAsAPlugin(t *testing.T) {
	plugins := build(t, "mca_pmi_shareddir")
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	join := func(t *testing.T, dir string, rank, size int) (*pmi.Client, *mca.Registry, error) {
		r, err := mca.New(mca.Isolated(), mca.Set("mca_base_plugin_path", plugins), mca.Set("mca_base_plugin_timeout", "1m"),
			mca.Set("pmi_shareddir_path", dir), mca.Set("pmi_shareddir_rank", strconv.Itoa(rank)), mca.Set("pmi_shareddir_size", strconv.Itoa(size)))
		if err != nil {
			return nil, nil, err
		}
		t.Cleanup(func() { require.NoError(t, r.Close()) })
		c, err := pmi.Open(ctx, r)
		return c, r, err
	}
	mustJoin := func(t *testing.T, dir string, rank, size int) (*pmi.Client, *mca.Registry) {
		c, r, err := join(t, dir, rank, size)
		require.NoError(t, err)
		return c, r
	}

	t.Run("jobs follow each other and leave nothing", func(t *testing.T) {
		dir := t.TempDir()
		var ranks errgroup.Group
		for rank := range 3 {
			ranks.Go(func() (err error) {
				for job := 0; job < 2 && err == nil; job++ {
					var c *pmi.Client
					if c, _, err = join(t, dir, rank, 3); err == nil {
						err = errors.Join(pmitest.Exchange(ctx, c), c.Close())
					}
				}
				return err
			})
		}
		require.NoError(t, ranks.Wait())
		requireEmpty(t, dir)
	})
	t.Run("a rank that vanishes fails the job", func(t *testing.T) {
		dir := t.TempDir()
		waiting, _ := mustJoin(t, dir, 0, 2)
		_, r := mustJoin(t, dir, 1, 2)
		require.NoError(t, r.Close())
		require.ErrorContains(t, waiting.Fence(ctx), "rank 1 aborted with status 1: it ended without closing")
		_, _, err := join(t, dir, 1, 2)
		require.ErrorContains(t, err, "remove "+dir+"/gomca-job to start again")
	})
	t.Run("a fence ends with its context", func(t *testing.T) {
		c, _ := mustJoin(t, t.TempDir(), 0, 2)
		short, cancel := context.WithTimeout(ctx, 20*time.Millisecond)
		defer cancel()
		require.ErrorIs(t, c.Fence(short), context.DeadlineExceeded)
	})
	t.Run("a mistake is an error and not a job of one", func(t *testing.T) {
		dir := t.TempDir()
		first, _ := mustJoin(t, dir, 0, 2)
		_, _, err := join(t, dir, 0, 2)
		require.ErrorContains(t, err, "another process has this rank")
		_, _, err = join(t, dir, 2, 2)
		require.ErrorContains(t, err, "from 0 to 1")
		_, _, err = join(t, dir+"/absent", 1, 2)
		require.ErrorContains(t, err, "no such file or directory")
		mustJoin(t, dir, 1, 3)
		require.ErrorContains(t, first.Fence(ctx), "rank 1 was given the size 3")
	})
}
