// Package sandbox gives a test a /dev/shm, System V tables, a process table and a
// loopback network of its own.
package sandbox

import (
	"flag"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/internal/testenv"
)

const roleVariable = "GOMCA_SANDBOX_ROLE"

// Role returns the role that [Again] gave this process, if any.
func Role() string { return os.Getenv(roleVariable) }

// Again returns a command that runs the calling top-level test in a role, with
// the same flags.
func Again(t *testing.T, role string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.run=^"+regexp.QuoteMeta(t.Name())+"$")
	flag.Visit(func(f *flag.Flag) {
		if name, ok := strings.CutPrefix(f.Name, "test."); !ok || name == "short" || name == "timeout" {
			cmd.Args = append(cmd.Args, "-"+f.Name+"="+f.Value.String())
		}
	})
	cmd.Env = append(os.Environ(), roleVariable+"="+role, "GORACE=atexit_sleep_ms=0")
	return cmd
}

// Run runs test as process 1 of new namespaces, where /dev/shm is a tmpfs with the
// given mount options. Whatever it starts ends with it. Run must be all that the
// caller does.
func Run(t *testing.T, shmOptions string, test func()) {
	t.Helper()
	if Role() == "sandbox" {
		require.NoError(t, unix.Mount("tmpfs", "/dev/shm", "tmpfs", 0, shmOptions))
		require.NoError(t, unix.Mount("proc", "/proc", "proc", 0, ""))
		raiseLoopback(t)
		test()
		return
	}
	testenv.Root(t)
	cmd := Again(t, "sandbox")
	cmd.Args = append(cmd.Args, "-test.v")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:   unix.CLONE_NEWPID,
		Unshareflags: unix.CLONE_NEWNS | unix.CLONE_NEWIPC | unix.CLONE_NEWNET | unix.CLONE_NEWUTS,
		Pdeathsig:    unix.SIGKILL,
	}
	output, err := cmd.CombinedOutput()
	if cmd.Process == nil {
		testenv.Missing(t, "the right to make namespaces (%v)", err)
	}
	// Go would take the lines of the inner test for this one's.
	t.Logf("in the sandbox:\n%s", strings.NewReplacer("=== ", "", "--- ", "").Replace(string(output)))
	require.NoError(t, err)
	if strings.Contains(string(output), "--- SKIP: "+t.Name()+" ") {
		t.SkipNow()
	}
}

func raiseLoopback(t *testing.T) {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	require.NoError(t, err)
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	require.NoError(t, err)
	request.SetUint16(unix.IFF_UP)
	require.NoError(t, unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
}
