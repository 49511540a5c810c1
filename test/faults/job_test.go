// Package faults_test puts whole jobs under stress, kills them, and runs them on
// hosts that lack something. The flags make the runs long:
//
//	go test ./test/faults -timeout 0 -v -run Traffic -seed 2 -traffic 1m
//	go test ./test/faults -timeout 0 -v -run Killed -seed 2 -kills 1000
//	go test ./test/faults -timeout 0 -v -run Soak -soak 10m
package faults_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/internal/testenv/sandbox"
)

var seed = flag.Uint64("seed", 1, "seed of the traffic, the settings and the kills")

// patience is far more than any step takes on a loaded host.
const patience = time.Minute

const binVariable = "GOMCA_TEST_BIN"

func bin(name string) string { return filepath.Join(os.Getenv(binVariable), name) }

// TestMain builds the programs once for all the sandboxes, where any user can run them.
func TestMain(m *testing.M) {
	if flag.Parse(); sandbox.Role() == "" && !testing.Short() {
		dir, err := os.MkdirTemp("", "faults")
		if err != nil {
			log.Fatal(err)
		}
		defer os.RemoveAll(dir)
		build := exec.Command("go", "build", "-ldflags=-s -w", "-o", dir, "../../cmd/mcarun", "./stress", "../../internal/trial/idle")
		build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
		if err := errors.Join(build.Run(), os.Chmod(dir, 0o755), os.Setenv(binVariable, dir)); err != nil {
			log.Panic(err)
		}
	}
	m.Run()
}

// onOwnHost runs a test in a sandbox with an empty TMPDIR, and requires that it
// leaves nothing behind.
func onOwnHost(t *testing.T, shmOptions string, test func()) {
	t.Helper()
	testenv.Jobs(t)
	sandbox.Run(t, shmOptions, func() {
		tmp := bin("tmp")
		require.NoError(t, os.MkdirAll(tmp, 0o755))
		require.NoError(t, unix.Mount("tmpfs", tmp, "tmpfs", 0, ""))
		t.Setenv("TMPDIR", tmp)
		test()
		require.Empty(t, processes())
		require.Empty(t, leftovers())
	})
}

// leftovers lists the files and System V segments on the host.
func leftovers() (found []string) {
	for _, dir := range []string{"/dev/shm", os.TempDir()} {
		files, _ := filepath.Glob(dir + "/*") // The pattern is well formed.
		found = append(found, files...)
	}
	table, _ := os.ReadFile("/proc/sysvipc/shm")
	_, rows, _ := strings.Cut(string(table), "\n")
	return slices.AppendSeq(found, strings.Lines(rows))
}

// processes lists those on the host but the test, which started them all.
func processes() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && pid != os.Getpid() {
			pids = append(pids, pid)
		}
	}
	return pids
}

// eventually polls a condition, and fails the test with what explain then returns.
func eventually(t *testing.T, within time.Duration, condition func() bool, explain func() string) {
	t.Helper()
	for deadline := time.Now().Add(within); !condition(); time.Sleep(200 * time.Microsecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up after %v: %s", within, explain())
		}
	}
}

// transport is a value of btl. For ofi it also says which provider, and whether of
// libfabric 2 or the system's.
type transport struct {
	btl, provider string
	second        bool
}

var (
	sm             = transport{btl: "sm"}
	tcp            = transport{btl: "tcp"}
	ofiShm, ofiTCP = transport{btl: "ofi", provider: "shm"}, transport{btl: "ofi", provider: "tcp"}
	transports     = []transport{sm, tcp, ofiShm, ofiTCP, {"ofi", "shm", true}, {"ofi", "tcp", true}}
)

func (tr transport) options(t *testing.T) string {
	options := "--mca btl self," + tr.btl
	if tr.provider != "" {
		testenv.Program(t, "fi_info") // It comes with libfabric.
		options += " --mca btl_ofi_provider_include " + tr.provider
	}
	if tr.second {
		options += " --mca btl_ofi_library " + testenv.Conda(t, "libfabric", "lib/libfabric.so.1")
	}
	return options
}

// job is an mcarun whose ranks are the stress program.
type job struct {
	*exec.Cmd
	t     *testing.T
	ended chan struct{}
	err   error

	mu     sync.Mutex
	output bytes.Buffer
}

// newJob takes a command line in which "mcarun", "stress" and "idle" stand for the programs.
func newJob(t *testing.T, format string, args ...any) *job {
	words := strings.Fields(fmt.Sprintf(format, args...))
	for i, word := range words {
		if slices.Contains([]string{"mcarun", "stress", "idle"}, word) {
			words[i] = bin(word)
		}
	}
	j := &job{Cmd: exec.CommandContext(t.Context(), words[0], words[1:]...), t: t, ended: make(chan struct{})}
	j.Stdout, j.Stderr, j.Dir = j, j, "/"
	j.Env = []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + os.TempDir(), "GOTRACEBACK=all"}
	return j
}

func (j *job) Write(p []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.output.Write(p)
}

func (j *job) text() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.output.String()
}

func (j *job) String() string { return j.Cmd.String() + "\n" + j.text() }

func (j *job) start() *job {
	j.t.Helper()
	require.NoError(j.t, j.Start())
	go func() {
		j.err = j.Wait()
		close(j.ended)
	}()
	return j
}

func (j *job) running() bool {
	select {
	case <-j.ended:
		return false
	default:
		return true
	}
}

// awaitTraffic returns once the ranks have joined the job.
func (j *job) awaitTraffic() *job {
	j.t.Helper()
	eventually(j.t, patience, func() bool { return strings.Contains(j.text(), "started over") || !j.running() }, j.String)
	require.True(j.t, j.running(), j)
	return j
}

// finish returns the job's error. One that hangs is asked what it waits for.
func (j *job) finish(expected time.Duration) error {
	j.t.Helper()
	select {
	case <-j.ended:
	case <-time.After(expected + patience):
		_ = j.Process.Signal(unix.SIGQUIT)
		time.Sleep(5 * time.Second)
		j.t.Fatalf("the job hangs: %v", j)
	}
	require.NotRegexp(j.t, "broken promise|wrong data|panic|fatal error|goroutine ", j.String())
	return j.err
}

// passes requires that the job succeeds, and returns its output.
func (j *job) passes(expected time.Duration) string {
	j.t.Helper()
	require.NoError(j.t, j.finish(expected), j)
	require.Contains(j.t, j.text(), "passed", j)
	return j.text()
}
