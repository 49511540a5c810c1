package btltest

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/mca/btl"
)

// childVariable names the test whose Run is to act as rank 1.
const childVariable = "GOMCA_BTLTEST_CHILD"

// serveAsChild echoes messages until an empty one halts it, or rank 0 is gone.
func (s suite) serveAsChild(t *testing.T) {
	exchange := btl.PairExchange(1, os.NewFile(3, "from parent"), os.NewFile(4, "to parent"))
	e, err := open(t, btl.Config{Rank: 1, Size: 2, Exchange: exchange}, s.options)
	require.NoError(t, err)
	for err == nil {
		var m btl.Message
		if m, err = e.Recv(t.Context()); err == nil && len(m.Data) == 0 {
			e.Lock()
			require.NoError(t, syscall.Kill(os.Getpid(), syscall.SIGSTOP))
			<-t.Context().Done()
		} else if err == nil {
			err = e.Send(t.Context(), 0, m.Data)
		}
	}
	_ = e.Close(t.Context())
	syscall.Exit(0) // os.Exit would count as a failure in the middle of a test.
}

// withChild returns rank 0 of a job whose rank 1 is another process.
func (s suite) withChild(ctx context.Context, t *testing.T) (*btl.Endpoint, *os.Process) {
	childIn, out, err := os.Pipe()
	require.NoError(t, err)
	defer out.Close()
	in, childOut, err := os.Pipe()
	require.NoError(t, err)
	defer in.Close()

	levels := strings.Split(s.test, "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	cmd := exec.CommandContext(ctx, os.Args[0], "-test.run="+strings.Join(levels, "/"))
	cmd.Env = append(os.Environ(), childVariable+"="+s.test)
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = os.Stderr, os.Stderr, []*os.File{childIn, childOut}
	err = cmd.Start()
	_, _ = childIn.Close(), childOut.Close()
	require.NoError(t, err)
	t.Cleanup(func() { _ = cmd.Wait() }) // The end of ctx kills it.

	e, err := open(t, btl.Config{Size: 2, Exchange: btl.PairExchange(0, in, out)}, s.options)
	require.NoError(t, err)
	require.Equal(t, s.component, e.Peer(1).Transport())
	for _, n := range []int{5, 3 << 20} {
		require.NoError(t, e.Send(ctx, 1, noise(1, n)))
		require.NoError(t, expect(ctx, e, 1, noise(1, n)))
	}
	return e, cmd.Process
}

// halt returns when the child has stopped for good, between two calls of its module. A
// death inside a library such as libfabric can leave a lock that nothing frees.
func halt(ctx context.Context, t *testing.T, e *btl.Endpoint, child *os.Process) {
	require.NoError(t, e.Send(ctx, 1, nil))
	var err error = unix.EINTR
	for errors.Is(err, unix.EINTR) {
		err = unix.Waitid(unix.P_PID, child.Pid, new(unix.Siginfo), unix.WSTOPPED|unix.WEXITED|unix.WNOWAIT, nil)
	}
	require.NoError(t, err)
}

func killedPeer(ctx context.Context, t *testing.T, s suite) {
	e, child := s.withChild(ctx, t)
	halt(ctx, t, e, child)
	sent := make(outcome, 1)
	go func() { sent <- e.Send(ctx, 1, make([]byte, 32<<20)) }()
	time.Sleep(50 * time.Millisecond)
	require.NoError(t, child.Kill())
	requireLost(t, 1, <-sent)
	_, err := e.Recv(ctx)
	requireLost(t, 1, err)
	requireLost(t, 1, e.Send(ctx, 1, nil))
}

func stoppedPeer(ctx context.Context, t *testing.T, s suite) {
	e, child := s.withChild(ctx, t)
	require.NoError(t, child.Signal(syscall.SIGSTOP))
	locked(e, e.WatchAll)
	time.AfterFunc(3*btl.AuditInterval, func() { _ = child.Signal(syscall.SIGCONT) })
	require.NoError(t, e.Send(ctx, 1, noise(2, 1<<20)))
	require.NoError(t, expect(ctx, e, 1, noise(2, 1<<20)))
}
