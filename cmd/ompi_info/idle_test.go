package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/btl"
	"github.com/gomca/gomca/mca/pmi"
)

func printWhetherRankYields(ctx context.Context) error {
	r, err := mca.New()
	if err != nil {
		return err
	}
	job, err := pmi.Open(ctx, r)
	if err != nil {
		return err
	}
	e, err := btl.Open(ctx, r, btl.Config{Rank: job.Rank(), Size: job.Size(), Exchange: job.Allgather})
	if err != nil {
		return err
	}
	fmt.Println(e.Yields())
	return errors.Join(e.Close(ctx), job.Close())
}

// confineToOneCore confines what the calling test starts. Its thread ends with it.
func confineToOneCore(t *testing.T) {
	runtime.LockOSThread()
	var allowed, one unix.CPUSet
	require.NoError(t, unix.SchedGetaffinity(0, &allowed))
	for cpu := 0; one.Count() == 0; cpu++ {
		if allowed.IsSet(cpu) {
			one.Set(cpu)
		}
	}
	require.NoError(t, unix.SchedSetaffinity(0, &one))
}

func TestOversubscriptionChangesOnlyTheDefaultIdlePolicy(t *testing.T) {
	mcarun := testenv.Build(t, "cmd/mcarun")
	confineToOneCore(t)
	for _, c := range []struct{ file, text, want string }{
		{"unread", "", "true"},
		{"mca-params.conf", "btl_base_yield_when_idle = false", "false"},
		{".openmpi/mca-params.conf", "mpi_yield_when_idle = 0", "false"},
		{".gomca/mca-params.yaml", "btl_base: {yield_when_idle: no}", "false"},
	} {
		home := t.TempDir()
		writeFile(t, home+"/"+c.file, c.text)
		stdout, stderr := spawn(t, home, nil, mcarun, "-n", "2", "ompi_info", "yields")
		assert.Equal(t, []string{c.want, c.want}, strings.Fields(stdout), c.file)
		assert.Empty(t, stderr)
	}
}
