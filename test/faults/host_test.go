package faults_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/mpi"
	"github.com/gomca/gomca/mpi/mpitest"
)

// quiet is all that a job prints if it has kept to shared memory with no complaint.
const quiet = `^started over sm\npassed \d+ rounds\n$`

func smallJob(t *testing.T) *job { return newJob(t, "mcarun -n 3 stress -seed %d -rounds 4", *seed) }

func TestSixtyFourRanksFitASmallDevShm(t *testing.T) {
	onOwnHost(t, "size=64m", func() {
		assert.Regexp(t, quiet, newJob(t, "mcarun -n 64 stress -seed %d -longest 16384", *seed).start().passes(0))
	})
}

func TestAFullDevShm(t *testing.T) {
	onOwnHost(t, "size=1m", func() {
		const ballast = "/dev/shm/ballast"
		defer os.Remove(ballast)
		require.NoError(t, os.WriteFile(ballast, make([]byte, 1<<20), 0o600))
		assert.Regexp(t, quiet, smallJob(t).start().passes(0))

		// The probe fits, and a rank's segment does not.
		require.NoError(t, os.Truncate(ballast, 1000<<10))
		output := smallJob(t).start().passes(0)
		assert.Contains(t, output, "started over sm")
		assert.Equal(t, 1, strings.Count(output, "--shm-size"), output)

		insisting := newJob(t, "mcarun -n 2 --mca shmem mmap %s stress", sm.options(t)).start()
		require.Error(t, insisting.finish(0))
		assert.Regexp(t, `/dev/shm has \d+ bytes free, and \d+ are needed.*--shm-size`, insisting.text())
	})
}

func TestAReadOnlyDevShm(t *testing.T) {
	onOwnHost(t, "ro", func() { assert.Regexp(t, quiet, smallJob(t).start().passes(0)) })
}

func TestNoDevShm(t *testing.T) {
	onOwnHost(t, "", func() {
		require.NoError(t, unix.Mount("tmpfs", "/dev", "tmpfs", 0, ""))
		require.NoError(t, unix.Mknod("/dev/null", unix.S_IFCHR|0o666, int(unix.Mkdev(1, 3))))
		assert.Regexp(t, quiet, smallJob(t).start().passes(0))
	})
}

// denySingleCopy does to this process and its children what a container's seccomp
// profile does.
func denySingleCopy(t *testing.T) {
	const load, equal, answer = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, unix.BPF_RET | unix.BPF_K
	filter := []unix.SockFilter{
		{Code: load}, // the number of the call
		{Code: equal, K: unix.SYS_PROCESS_VM_READV, Jt: 2},
		{Code: equal, K: unix.SYS_PROCESS_VM_WRITEV, Jt: 1},
		{Code: answer, K: unix.SECCOMP_RET_ALLOW},
		{Code: answer, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&program)))
	require.Zero(t, errno)
	_, err := unix.ProcessVMReadv(os.Getpid(), nil, nil, 0)
	require.ErrorIs(t, err, unix.EPERM)
}

func TestSingleCopyDenied(t *testing.T) {
	onOwnHost(t, "", func() {
		denySingleCopy(t)
		j := newJob(t, "mcarun -n 3 --mca btl_base_large_copy single stress -seed %d -rounds 8", *seed)
		assert.Regexp(t, quiet, j.start().passes(0))
	})
}

// Each rank is process 1, and so can reach neither the memory nor the descriptors
// of another by its number.
func TestRanksInPIDNamespacesOfTheirOwn(t *testing.T) {
	onOwnHost(t, "", func() {
		j := newJob(t, "mcarun -n 3 --mca btl_base_large_copy single %s --pid --fork --mount-proc stress -seed %d -rounds 8",
			testenv.Program(t, "unshare"), *seed)
		assert.Regexp(t, `^started over sm\npassed \d+ rounds\ngomca: collectives go by messages.*PID namespace\)\n$`, j.start().passes(0))
	})
}

func TestALowDescriptorLimitWorksOrIsNamed(t *testing.T) {
	onOwnHost(t, "", func() {
		const (
			launcherAndRanks = "%s --nofile=%d mcarun -n 3 %s stress"
			ranksOnly        = "mcarun -n 3 --mca btl_base_peer_timeout 2s %[3]s %[1]s --nofile=%[2]d stress"
		)
		prlimit := testenv.Program(t, "prlimit")
		for _, line := range []string{launcherAndRanks, ranksOnly} {
			for _, tr := range []transport{sm, tcp} {
				for _, limit := range []int{12, 13, 14, 15, 16, 18, 20, 24, 32} {
					j := newJob(t, line+" -seed %[4]d -rounds 2 -longest 65536", prlimit, limit, tr.options(t), *seed).start()
					if j.finish(0) != nil {
						assert.Regexp(t, "raise ulimit -H?n", j.String())
					}
				}
				newJob(t, line+" -seed %[4]d -rounds 4", prlimit, 256, tr.options(t), *seed).start().passes(0)
			}
		}
	})
}

// The receiver has no descriptor for the connection, which the sender has made.
func TestARankThatCannotAcceptSaysSo(t *testing.T) {
	onOwnHost(t, "", func() {
		var limit unix.Rlimit
		require.NoError(t, unix.Getrlimit(unix.RLIMIT_NOFILE, &limit))
		var joined sync.WaitGroup
		joined.Add(2)
		mpitest.Run(t, 2, func(ctx context.Context, world *mpi.Comm) error {
			defer world.Leave()
			joined.Done()
			if joined.Wait(); world.Rank() == 1 {
				_, err := mpi.Recv(ctx, world, []int{0}, 0, 0)
				assert.ErrorContains(t, err, "raise ulimit -n")
				return nil
			}
			lowestFree, err := unix.Dup(0)
			require.NoError(t, errors.Join(err, unix.Close(lowestFree)))
			require.NoError(t, unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: uint64(lowestFree + 1), Max: limit.Max}))
			require.ErrorAs(t, mpi.Ssend(ctx, world, []int{1}, 1, 0), new(*mpi.PeerError))
			return unix.Setrlimit(unix.RLIMIT_NOFILE, &limit)
		}, mpi.Set("btl", "self,tcp"), mpi.Set("btl_base_peer_timeout", "2s"))
	})
}

func TestOneCPU(t *testing.T) {
	onOwnHost(t, "", func() {
		var allowed unix.CPUSet
		require.NoError(t, unix.SchedGetaffinity(0, &allowed))
		cpu := 0
		for !allowed.IsSet(cpu) {
			cpu++
		}
		for _, threads := range []string{"", "GOMAXPROCS=1"} {
			j := newJob(t, "env %s %s -c %d mcarun -n 3 stress -seed %d -rounds 4", threads, testenv.Program(t, "taskset"), cpu, *seed)
			assert.Regexp(t, quiet, j.start().passes(0))
		}
	})
}

func TestLongNamesWithSpaces(t *testing.T) {
	onOwnHost(t, "", func() {
		tmp := filepath.Join(os.TempDir(), strings.Repeat("a long name ", 20))
		require.NoError(t, os.Mkdir(tmp, 0o700))
		require.NoError(t, unix.Sethostname([]byte(strings.Repeat("h", 64))))
		for _, tr := range []transport{sm, tcp} {
			j := newJob(t, "mcarun -n 2 %s stress -seed %d -rounds 2", tr.options(t), *seed)
			j.Env = append(j.Env, "TMPDIR="+tmp, "GOMCA_MCA_shmem_mmap_backing_file_base_dir="+tmp)
			assert.Regexp(t, `^started over \w+\npassed`, j.start().passes(0))
		}
		require.NoError(t, os.Remove(tmp), "it is not empty")
	})
}

func TestAnOrdinaryUserBesideRoot(t *testing.T) {
	onOwnHost(t, "", func() {
		const nobody, theirs = 65534, "/dev/shm/gomca-segment.0123456789abcdef"
		asNobody := func(j *job) *job {
			j.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
			return j
		}
		require.NoError(t, os.WriteFile(theirs, nil, 0o600))
		require.NoError(t, os.Chown(theirs, nobody, nobody))
		smallJob(t).start().passes(0)
		assert.FileExists(t, theirs, "a user sweeps only their own leftovers")

		for _, j := range []*job{smallJob(t).start(), asNobody(smallJob(t)).start()} {
			assert.Regexp(t, quiet, j.passes(0))
		}
	})
}

// Each job sweeps while the others make their segments.
func TestJobsAtOnce(t *testing.T) {
	onOwnHost(t, "", func() {
		var jobs []*job
		for i, options := range []string{"", "", "--mca shmem sysv", "--mca shmem sysv", tcp.options(t), tcp.options(t), ofiShm.options(t), ofiShm.options(t)} {
			jobs = append(jobs, newJob(t, "mcarun -n 2 %s stress -seed %d -rounds 2", options, *seed+uint64(i)).start())
		}
		for _, j := range jobs {
			assert.Regexp(t, `^started over \w+\npassed`, j.passes(0))
		}
	})
}
