// Package libfabric runs one test binary against two releases of libfabric: the
// system's, and conda-forge's 2.x. They cannot share a process, since they need
// different releases of the same libraries.
package libfabric

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
)

const pathVar = "GOMCA_TEST_LIBFABRIC"

// Path returns the library that this process is to test, or "" for the system's.
func Path() string { return os.Getenv(pathVar) }

// Rerun runs the tests that match pattern again, in a process that uses 2.x.
func Rerun(t *testing.T, pattern string) {
	t.Helper()
	if Path() != "" {
		return
	}
	if testing.Short() {
		t.Skip("a second run of all takes seconds")
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run="+pattern, "-test.timeout=5m")
	if testing.Verbose() {
		cmd.Args = append(cmd.Args, "-test.v")
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	cmd.Env = append(os.Environ(), pathVar+"="+testenv.Conda(t, "libfabric", "lib/libfabric.so.1"))
	out, err := cmd.CombinedOutput()
	t.Logf("%s", out)
	require.NoError(t, err)
}

// Compile builds a shared library from C that may use libfabric's headers, and
// returns its path.
func Compile(tb testing.TB, args ...string) string {
	tb.Helper()
	if _, err := os.Stat("/usr/include/rdma/fabric.h"); err != nil {
		testenv.Missing(tb, "libfabric's headers (%v)", err)
	}
	path := filepath.Join(tb.TempDir(), "lib.so")
	args = append([]string{"-shared", "-fPIC", "-Wall", "-Werror", "-Wno-deprecated-declarations", "-o", path}, args...)
	out, err := exec.CommandContext(tb.Context(), testenv.Program(tb, "gcc"), args...).CombinedOutput()
	require.NoError(tb, err, "%s", out)
	return path
}
