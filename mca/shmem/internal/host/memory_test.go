package host

import (
	"fmt"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

const mib = 1 << 20

// machine has 1000 MiB available, and the files given as pairs of name and text.
func machine(swapMiB int, files ...any) fstest.MapFS {
	root := fstest.MapFS{"proc/meminfo": {Data: fmt.Appendf(nil, "MemAvailable: %d kB\nSwapFree:  %d kB\n", 1000<<10, swapMiB<<10)}}
	for i := 0; i < len(files); i += 2 {
		root[fmt.Sprint(files[i])] = &fstest.MapFile{Data: fmt.Appendln(nil, files[i+1])}
	}
	return root
}

func TestTheTightestLimitDecides(t *testing.T) {
	const own, v1, v2 = "proc/self/cgroup", "sys/fs/cgroup/memory/", "sys/fs/cgroup/"
	stat := fmt.Sprintf("anon %d\nfile %d\nshmem %d\nshmem_thp 0", 30*mib, 70*mib, 10*mib)
	for name, c := range map[string]struct {
		root fstest.MapFS
		room int
		want string
	}{
		"the host":     {machine(24), 1024, "this host has"},
		"no limit":     {machine(0, own, "0::/a", v2+"a/memory.max", "max"), 1000, "this host has"},
		"no limit, v1": {machine(0, own, "4:memory:/", v1+"memory.limit_in_bytes", 9223372036854771712), 1000, "this host has"},
		"a parent's, less all but the cache": {
			machine(0, own, "0::/job/step", v2+"job/step/memory.max", 500*mib, v2+"job/memory.max", 100*mib, v2+"job/memory.stat", stat),
			60, "the cgroup /job has",
		},
		"with the host's swap": {machine(50, own, "0::/", v2+"memory.max", 100*mib, v2+"memory.swap.max", "max"), 150, "the cgroup / has"},
		"with its own swap":    {machine(50, own, "0::/", v2+"memory.max", 100*mib, v2+"memory.swap.max", 5*mib), 105, "the cgroup / has"},
		"a container's, v1": {
			machine(50, own, "4:memory:/docker/1f\n0::/", v1+"memory.limit_in_bytes", 100*mib, v1+"memory.memsw.limit_in_bytes", 120*mib,
				v1+"memory.stat", fmt.Sprintf("rss 1\ntotal_rss %d\ntotal_shmem %d", 30*mib, 10*mib)),
			80, "the cgroup / has",
		},
	} {
		require.NoError(t, checkMemory(c.root, c.room*mib), name)
		err := checkMemory(c.root, c.room*mib+1)
		require.ErrorIs(t, err, unix.ENOMEM, name)
		require.ErrorContains(t, err, c.want, name)
	}
	require.NoError(t, checkMemory(fstest.MapFS{}, 1<<50), "without /proc nothing is known")
}

func TestRanksThatEachFitStopBeforeTheyOverflowTogether(t *testing.T) {
	const limit = 300 * mib
	root, held := machine(0, "sys/fs/cgroup/memory.max", limit), 0
	err := takeMemory(root, 200*mib, func(_, n int) error {
		held += 2 * n // another rank keeps pace
		root["sys/fs/cgroup/memory.stat"] = &fstest.MapFile{Data: fmt.Appendln(nil, "shmem", held)}
		return nil
	})
	require.ErrorIs(t, err, unix.ENOMEM)
	assert.Less(t, held, limit)
}
