// Package sandbox gives a test a /dev/shm and System V tables of its own.
package sandbox

import (
	"os"
	"os/exec"
	"regexp"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/internal/testenv"
)

const roleVariable = "GOMCA_SHMEM_ROLE"

// Role returns the role that [Again] gave this process, if any.
func Role() string { return os.Getenv(roleVariable) }

// Again returns a command that runs the calling top-level test in a role.
func Again(t *testing.T, role string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.run=^"+regexp.QuoteMeta(t.Name())+"$", "-test.timeout=2m")
	cmd.Env = append(os.Environ(), roleVariable+"="+role, "GORACE=atexit_sleep_ms=0")
	return cmd
}

// Run runs test in a process with new mount and IPC namespaces, whose /dev/shm
// is a tmpfs with the given mount options. It must be all that the caller does.
func Run(t *testing.T, shmOptions string, test func()) {
	t.Helper()
	if Role() == "sandbox" {
		require.NoError(t, unix.Mount("tmpfs", "/dev/shm", "tmpfs", 0, shmOptions))
		test()
		return
	}
	testenv.Root(t)
	cmd := Again(t, "sandbox")
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: unix.CLONE_NEWNS | unix.CLONE_NEWIPC}
	output, err := cmd.CombinedOutput()
	if cmd.Process == nil {
		testenv.Missing(t, "mount and IPC namespaces (%v)", err)
	}
	require.NoError(t, err, "%s", output)
}
