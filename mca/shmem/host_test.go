package shmem_test

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/internal/testenv/sandbox"
	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/shmem"
)

func files(t *testing.T) []os.DirEntry {
	t.Helper()
	entries, err := os.ReadDir("/dev/shm")
	require.NoError(t, err)
	return entries
}

func sysvSegments() int {
	return strings.Count(string(must(os.ReadFile("/proc/sysvipc/shm"))), "\n") - 1
}

func TestAFullFileSystemIsAnErrorOrAFallback(t *testing.T) {
	sandbox.Run(t, "size=8m", func() {
		only := open(t, registry(t), "mmap")
		untouched := create(t, only, "", 6<<20)
		_, err := only.Create("", 4<<20)
		require.ErrorIs(t, err, unix.ENOSPC)
		require.ErrorContains(t, err, "/dev/shm has 2097152 bytes free, and 4194304 are needed (clear or enlarge it")
		assert.Len(t, files(t), 1)

		r := registry(t)
		m := open(t, r, "")
		for _, size := range []int{4 << 20, 5 << 20} {
			assert.Equal(t, "sysv", create(t, m, "", size).Descriptor().Component)
		}
		notices := r.Notices()
		require.Len(t, notices, 1)
		assert.Regexp(t, "^shmem mmap: .* using sysv instead$", notices[0].Text)
		assert.Equal(t, "mmap", create(t, m, "", 2<<20).Descriptor().Component)
		assert.Equal(t, "sysv", open(t, registry(t), "").Component())

		// The file system is full now, so an unreserved page would raise SIGBUS.
		for i := range untouched.Bytes() {
			untouched.Bytes()[i] = 1
		}
	})
}

func TestAReadOnlyOrAbsentDevShm(t *testing.T) {
	sandbox.Run(t, "ro", func() {
		for _, cause := range []string{"read-only file system", "no such file or directory"} {
			r := registry(t)
			assert.Equal(t, "sysv", create(t, open(t, r, ""), "", 1).Descriptor().Component)
			verdicts, err := r.Explain(t.Context(), "shmem")
			require.NoError(t, err)
			assert.Contains(t, fmt.Sprint(verdicts), "mmap: unavailable: create a file in /dev/shm: "+cause)
			assert.Equal(t, mca.Warning, r.CheckHost(t.Context(), "shmem")[0].Severity)
			assert.Equal(t, mca.Fault, registry(t, "shmem", "posix").CheckHost(t.Context(), "shmem")[0].Severity)
			_, err = shmem.Sweep(t.Context(), r)
			require.NoError(t, err)

			require.NoError(t, unix.Mount("tmpfs", "/dev", "tmpfs", 0, ""))
		}
	})
}

func TestAFileSystemWithoutFallocate(t *testing.T) {
	sandbox.Run(t, "", func() {
		require.NoError(t, unix.Mount("ramfs", "/dev/shm", "ramfs", 0, ""))
		segment := create(t, open(t, registry(t), "mmap"), "", 5<<20)
		assert.Equal(t, make([]byte, 5<<20), segment.Bytes())
	})
}

func TestTheHostCheckReportsRoom(t *testing.T) {
	sandbox.Run(t, "size=64m", func() {
		r := registry(t, "shmem", "^posix")
		assert.Equal(t, []mca.Finding{{Severity: mca.OK, Text: "mmap: /dev/shm has 64 MiB free of 64 MiB"}}, r.CheckHost(t.Context(), "shmem"))
		create(t, open(t, r, ""), "", 60<<20)
		finding := r.CheckHost(t.Context(), "shmem")[0]
		assert.Equal(t, mca.Warning, finding.Severity)
		assert.Contains(t, finding.Text, "4 MiB free of 64 MiB, too little")
	})
}

func TestKernelLimitsAreNamed(t *testing.T) {
	sandbox.Run(t, "", func() {
		require.NoError(t, os.WriteFile("/proc/sys/kernel/shmmni", []byte("2"), 0))
		require.NoError(t, os.WriteFile("/proc/sys/kernel/shmmax", []byte("1000000"), 0))
		m := open(t, registry(t), "sysv")
		for range 100 {
			require.NoError(t, create(t, m, "", 1).Close())
		}
		_, err := m.Create("", 1<<20)
		require.ErrorContains(t, err, "raise kernel.shmmax")
		create(t, m, "", 1)
		create(t, m, "", 1)
		_, err = m.Create("", 1)
		require.ErrorContains(t, err, "raise kernel.shmmni")

		m = open(t, registry(t, "shmem", "mmap,memfd"), "")
		require.NoError(t, unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 32, Max: 32}))
		for err = nil; err == nil; {
			_, err = m.Create("", 1)
		}
		assert.Equal(t, 2, strings.Count(err.Error(), "raise ulimit -n"), err)
	})
}

func TestACgroupsLimitIsAnErrorNotAKill(t *testing.T) {
	sandbox.Run(t, "", func() {
		// A stand-in for the kernel's files, in both versions.
		require.NoError(t, unix.Mount("tmpfs", "/sys/fs/cgroup", "tmpfs", 0, ""))
		require.NoError(t, os.Mkdir("/sys/fs/cgroup/memory", 0o700))
		for _, name := range []string{"memory.max", "memory/memory.limit_in_bytes", "memory/memory.memsw.limit_in_bytes"} {
			require.NoError(t, os.WriteFile("/sys/fs/cgroup/"+name, []byte("20971520\n"), 0o600))
		}
		require.NoError(t, os.WriteFile("/sys/fs/cgroup/memory.swap.max", []byte("0\n"), 0o600))
		for _, name := range components {
			m := open(t, registry(t), name)
			_, err := m.Create("", 24<<20)
			require.ErrorIs(t, err, unix.ENOMEM, name)
			require.ErrorContains(t, err, "the cgroup / has 20971520 bytes left", name)
			require.NoError(t, create(t, m, "", 17<<20).Close())
		}
		assert.Empty(t, files(t))
		assert.Zero(t, sysvSegments())
	})
}

// startCreator runs the test again in a role, and waits for its first line.
func startCreator(t *testing.T, role string, attr *syscall.SysProcAttr) *exec.Cmd {
	cmd := sandbox.Again(t, role)
	cmd.SysProcAttr = attr
	must(cmd.StdinPipe())
	output := bufio.NewReader(must(cmd.StdoutPipe()))
	require.NoError(t, cmd.Start())
	require.Equal(t, "ready\n", must(output.ReadString('\n')))
	return cmd
}

func kill(t *testing.T, cmd *exec.Cmd) {
	require.NoError(t, cmd.Process.Kill())
	require.ErrorContains(t, cmd.Wait(), "killed")
}

func TestSweepTellsTheLivingFromTheDead(t *testing.T) {
	if sandbox.Role() == "creator" {
		create(t, open(t, registry(t), ""), "", 1)
		fmt.Println("ready")
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	sandbox.Run(t, "", func() {
		elsewhere := startCreator(t, "creator", &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWPID})
		kill(t, startCreator(t, "creator", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}))
		require.NoError(t, os.WriteFile("/dev/shm/gomca-segment.notes", nil, 0o600))
		r := registry(t, "shmem", "memfd")
		assert.Zero(t, must(shmem.Sweep(t.Context(), r)))
		assert.Len(t, files(t), 3)

		kill(t, elsewhere)
		assert.Equal(t, 1, must(shmem.Sweep(t.Context(), r)))
		assert.Len(t, files(t), 2)
	})
}

func TestAKillAtAnyMomentLeavesNothingAfterASweep(t *testing.T) {
	if sandbox.Role() == "churner" {
		r := registry(t)
		fmt.Println("ready")
		for {
			for _, name := range components {
				m := must(shmem.Open(t.Context(), r, name))
				must(m.Attach(create(t, m, "", 1).Descriptor()))
				require.NoError(t, m.Close())
			}
		}
	}
	sandbox.Run(t, "", func() {
		r, random := registry(t), rand.New(rand.NewPCG(1, 2))
		for range 40 {
			cmd := startCreator(t, "churner", nil)
			// Sweeping all the while must not disturb the live process either.
			for end := time.Now().Add(time.Duration(random.IntN(10_000)) * time.Microsecond); time.Now().Before(end); {
				must(shmem.Sweep(t.Context(), r))
			}
			kill(t, cmd)
			must(shmem.Sweep(t.Context(), r))
			require.Empty(t, files(t))
			require.Zero(t, sysvSegments())
		}
	})
}
