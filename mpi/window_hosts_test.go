package mpi_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/internal/testenv/cluster"
	"github.com/gomca/gomca/internal/testenv/puppet"
)

func TestWindowAmongProcesses(t *testing.T) {
	programs := puppet.Build(t)
	// On two hosts, ranks 0 and 1 map each other's parts and the rest do not.
	for name, start := range map[string]func(*testing.T) *puppet.Job{
		"one host": func(t *testing.T) *puppet.Job { return programs.Start(t, make([]*cluster.Host, 4)) },
		"tcp": func(t *testing.T) *puppet.Job {
			h := cluster.New(t, 2).Hosts
			return programs.Start(t, []*cluster.Host{h[0], h[0], h[1], h[1]})
		},
		"ofi": func(t *testing.T) *puppet.Job {
			testenv.Program(t, "fi_info") // It comes with the library.
			h := cluster.New(t, 2).Hosts
			return programs.Start(t, []*cluster.Host{h[0], h[0], h[1], h[1]}, "btl_ofi_provider_include", "tcp;ofi_rxm")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job := start(t)
			job.All("window 100000")
			assert.Equal(t, slices.Repeat([]string{"[800 400]"}, 4), job.All("count 100"))
			assert.Equal(t, []string{"3", "0", "1", "2"}, job.All("deliver"))
			holderDies(t, job)
		})
	}

	t.Run("the owner is stopped", func(t *testing.T) {
		job := programs.Start(t, make([]*cluster.Host, 2))
		job.All("window 1")
		job.Ranks[1].Signal(syscall.SIGSTOP)
		for _, command := range []string{"lock 1", "add 1", "unlock 1"} {
			job.Ranks[0].Do(command)
		}
		assert.Equal(t, "1", job.Ranks[0].Do("add 1"))
	})

	t.Run("a rank dies inside an accumulate", func(t *testing.T) {
		job := programs.Start(t, make([]*cluster.Host, 2))
		job.Ranks[1].Begin("die 1")
		assert.Equal(t, "1.5", job.Ranks[0].Do("die 1"))
	})

	t.Run("parts that cannot be mapped", func(t *testing.T) {
		h := cluster.New(t, 1).Hosts[0]
		job := programs.Start(t, []*cluster.Host{h, h}, "shmem", "mmap")
		// Rank 0's file is covered up before rank 1 looks for it.
		job.Ranks[0].Begin("window 100000")
		require.Eventually(t, func() bool { return h.Run(t, "ls /dev/shm") != "" }, time.Minute, time.Millisecond)
		h.Run(t, "mount -t tmpfs tmpfs /dev/shm")
		job.Ranks[1].Do("window 100000")
		job.Ranks[0].Succeed()
		assert.Equal(t, []string{"self sm", "sm self"}, job.All("transports"))
		assert.Equal(t, []string{"[400 200]", "[400 200]"}, job.All("count 100"))
		assert.Equal(t, []string{"1", "0"}, job.All("deliver"))
	})

	t.Run("a small /dev/shm", func(t *testing.T) {
		const elements = "window 16777216" // 128 MiB
		h := cluster.New(t, 1).Hosts[0]
		h.Run(t, "mount -o remount,size=64m /dev/shm")
		job := programs.Start(t, []*cluster.Host{h, h})
		job.All(elements)
		assert.Equal(t, []string{"[4 2]", "[4 2]"}, job.All("count 1"))

		job = programs.Start(t, []*cluster.Host{h, h}, "shmem", "mmap")
		job.Ranks[0].Begin("window 1")
		job.Ranks[1].Begin(elements)
		for _, r := range job.Ranks {
			assert.Regexp(t, `/dev/shm has \d+ bytes free, and 134\d{6} are needed.*shmem=memfd`, r.Wait().Err)
		}
		job.All("window 1000")
	})

	t.Run("many windows in turn", func(t *testing.T) {
		h := cluster.New(t, 1).Hosts[0]
		h.Run(t, "echo 16 >/proc/sys/kernel/shmmni")
		for _, component := range []string{"memfd,mmap", "sysv"} {
			job := programs.Start(t, []*cluster.Host{h, h}, "shmem", component)
			job.All("churn 200 20000")
			for _, r := range job.Ranks {
				open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", r.Pid))
				require.NoError(t, err)
				assert.Less(t, len(open), 40)
			}
			if component == "sysv" {
				assert.Contains(t, exhaust(t, job), "kernel.shmmni")
			}
			assert.Empty(t, job.Stderr())
			for _, r := range job.Ranks {
				r.Signal(syscall.SIGKILL)
			}
		}
		require.Eventually(t, func() bool { return strings.Count(h.Run(t, "cat /proc/sysvipc/shm"), "\n") == 1 }, 10*time.Second, 10*time.Millisecond)
	})
}

// exhaust makes windows until that fails, and returns the error.
func exhaust(t *testing.T, job *puppet.Job) string {
	for range 100 {
		job.Ranks[0].Begin("window 20000")
		job.Ranks[1].Begin("window 20000")
		if first, second := job.Ranks[0].Wait(), job.Ranks[1].Wait(); first.Err != "" {
			assert.Contains(t, second.Err, "kernel.shmmni")
			return first.Err
		}
	}
	return ""
}

// holderDies kills rank 1 while it holds rank 0's lock alone, and rank 3's shared.
func holderDies(t *testing.T, job *puppet.Job) {
	owner, victim, other, sharer := job.Ranks[0], job.Ranks[1], job.Ranks[2], job.Ranks[3]
	victim.Do("lock 0")
	victim.Do("share 3")
	sharer.Do("lock 2")
	owner.Begin("poll 1")
	other.Begin("lock 0")
	sharer.Begin("notice")
	victim.Signal(syscall.SIGKILL)
	owner.Lose(1)
	assert.Contains(t, other.Lose(1), "it held the lock of rank 0")
	sharer.Lose(1)
	for _, command := range []string{"lock 0", "share 0", "lock 3", "lock 1", "add 1"} {
		owner.Begin(command)
		owner.Lose(1)
	}

	// What the victim had no part in goes on.
	owner.Do("share 3")
	owner.Begin("lock 2")
	sharer.Do("unlock 2")
	owner.Succeed()
	other.Do("add 0")
	for _, r := range []*puppet.Rank{owner, other, sharer} {
		r.Begin("unwindow")
		r.Wait()
	}
}
