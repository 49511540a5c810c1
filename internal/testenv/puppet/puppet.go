// Package puppet runs a real job whose ranks do as a test tells them, so that the
// test can kill or stop a rank, or cut its network, at a chosen point.
//
// The commands are listed in testdata/rank.
package puppet

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/internal/testenv/cluster"
)

// watchdog turns a hang into a failure.
const watchdog = time.Minute

// Programs are the executables that a job needs.
type Programs struct{ mcarun, rank string }

// Build compiles the programs, for the test and its subtests. With -short it skips.
func Build(tb testing.TB) Programs {
	testenv.Jobs(tb)
	return Programs{testenv.Build(tb, "cmd/mcarun"), testenv.Build(tb, "internal/testenv/puppet/testdata/rank")}
}

// Job is a running job, in which the others go on when a rank dies.
type Job struct {
	Ranks  []*Rank
	stderr string
}

// Rank is a process of the job.
type Rank struct {
	// Joined is the outcome of the rank's Init.
	Joined Reply
	Pid    int

	tb      testing.TB
	conn    net.Conn
	replies *json.Decoder
}

// Reply is the outcome of a command.
type Reply struct {
	Text, Err string
	// Lost is the rank that a *PeerError names, or -1.
	Lost int
}

// Start runs a rank on each of the given hosts, which may repeat, or on the test's
// own for nil. The settings are pairs of an MCA parameter's name and value.
func (p Programs) Start(tb testing.TB, hosts []*cluster.Host, settings ...string) *Job {
	tb.Helper()
	dir, err := os.MkdirTemp("", "puppet") //nolint:usetesting // the path of a socket must be short
	require.NoError(tb, err)
	tb.Cleanup(func() { os.RemoveAll(dir) })
	socket := filepath.Join(dir, "strings")
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	require.NoError(tb, err)
	defer listener.Close()

	commands := make([][]string, len(hosts))
	for rank, h := range hosts {
		if commands[rank] = []string{p.rank, "obey", socket}; h != nil {
			commands[rank] = h.Command(tb.Context(), p.rank, "obey", socket).Args
		}
	}
	encoded, err := json.Marshal(commands)
	require.NoError(tb, err)
	args := []string{"-n", strconv.Itoa(len(hosts)), "--keep-going", "--kill-after", "100ms"}
	for i := 0; i < len(settings); i += 2 {
		args = append(args, "--mca", settings[i], settings[i+1])
	}
	j := &Job{Ranks: make([]*Rank, len(hosts)), stderr: filepath.Join(dir, "stderr")}
	j.launch(tb, p.mcarun, append(args, p.rank, "become", string(encoded)))

	require.NoError(tb, listener.SetDeadline(time.Now().Add(watchdog)))
	for range hosts {
		conn, err := listener.Accept()
		require.NoError(tb, err)
		tb.Cleanup(func() { conn.Close() })
		r := &Rank{tb: tb, conn: conn, replies: json.NewDecoder(conn)}
		var rank int
		_, err = fmt.Sscan(r.Wait().Text, &rank, &r.Pid)
		require.NoError(tb, err)
		j.Ranks[rank] = r
	}
	for _, r := range j.Ranks {
		r.Joined = r.Wait()
	}
	return j
}

func (j *Job) launch(tb testing.TB, mcarun string, args []string) {
	stderr, err := os.Create(j.stderr)
	require.NoError(tb, err)
	defer stderr.Close()
	ctx, cancel := context.WithCancel(context.Background())
	cmd := exec.CommandContext(ctx, mcarun, args...)
	cmd.Stderr, cmd.Env = stderr, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Dir(j.stderr)}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	tb.Cleanup(func() {
		cancel()
		_ = cmd.Wait() // It was ended.
		if tb.Failed() {
			tb.Log("the job's standard error:\n" + j.Stderr())
		}
	})
	require.NoError(tb, cmd.Start())
}

// Stderr returns what the job has printed so far.
func (j *Job) Stderr() string {
	text, _ := os.ReadFile(j.stderr) // It was created.
	return string(text)
}

// All has every rank carry out a command, which must succeed, and returns what
// each gives.
func (j *Job) All(command string) (texts []string) {
	for _, r := range j.Ranks {
		r.Begin(command)
	}
	for _, r := range j.Ranks {
		texts = append(texts, r.Succeed())
	}
	return texts
}

// Begin gives the rank a command. Wait or Succeed collects the outcome.
func (r *Rank) Begin(command string) {
	r.tb.Helper()
	require.Empty(r.tb, r.Joined.Err)
	_, err := fmt.Fprintln(r.conn, command)
	require.NoError(r.tb, err)
}

// Wait returns the outcome of the oldest command.
func (r *Rank) Wait() (reply Reply) {
	r.tb.Helper()
	require.NoError(r.tb, r.conn.SetReadDeadline(time.Now().Add(watchdog)))
	require.NoError(r.tb, r.replies.Decode(&reply))
	return reply
}

// Succeed is Wait for a command that must succeed.
func (r *Rank) Succeed() string {
	r.tb.Helper()
	reply := r.Wait()
	require.Empty(r.tb, reply.Err)
	return reply.Text
}

// Do is Begin and Succeed.
func (r *Rank) Do(command string) string {
	r.tb.Helper()
	r.Begin(command)
	return r.Succeed()
}

// Lose is Wait for a command that must fail for the loss of the given rank. It
// returns the error's text.
func (r *Rank) Lose(rank int) string {
	r.tb.Helper()
	reply := r.Wait()
	require.Equal(r.tb, rank, reply.Lost, "%+v", reply)
	return reply.Err
}

// Signal sends the rank a signal. For SIGSTOP it returns when the rank has stopped.
func (r *Rank) Signal(signal syscall.Signal) {
	r.tb.Helper()
	require.NoError(r.tb, syscall.Kill(r.Pid, signal))
	if signal != syscall.SIGSTOP {
		return
	}
	require.Eventually(r.tb, func() bool {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", r.Pid))
		return !slices.ContainsFunc(threads, func(thread string) bool {
			status, _ := os.ReadFile(thread)
			return !bytes.Contains(status, []byte("(stopped)"))
		})
	}, watchdog, time.Millisecond)
}
