// Package testenv finds what tests need from outside the repository.
//
// A test that lacks a program skips and names it. With GOMCA_STRICT=1 it fails
// instead, so that CI cannot pass by skipping.
package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Strict reports whether GOMCA_STRICT=1 is set.
func Strict() bool { return os.Getenv("GOMCA_STRICT") == "1" }

// Missing skips the test for want of the thing described, or fails it in
// strict mode.
func Missing(tb testing.TB, format string, args ...any) {
	tb.Helper()
	what := fmt.Sprintf(format, args...)
	if Strict() {
		tb.Fatalf("GOMCA_STRICT=1 and missing: %s", what)
	}
	tb.Skipf("missing: %s", what)
}

// Program returns the path of a program on PATH.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(tb, "program %s", name)
	}
	return path
}

// Conda returns the path of a file in one of the conda-forge environments that
// .ci/install makes under the user's cache directory: "openmpi", "mpich" or
// "libfabric".
func Conda(tb testing.TB, env, file string) string {
	tb.Helper()
	return Installed(tb, filepath.Join(env, file))
}

// Installed returns the path of what .ci/install puts under the user's cache directory.
func Installed(tb testing.TB, name string) string {
	tb.Helper()
	cache, err := os.UserCacheDir()
	path := filepath.Join(cache, "gomca", name)
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		Missing(tb, "%s from .ci/install (%v)", name, err)
	}
	return path
}

// Root requires that the test runs as root, as making namespaces and mounts does.
func Root(tb testing.TB) {
	tb.Helper()
	if os.Geteuid() != 0 {
		Missing(tb, "root privileges")
	}
}

// Jobs skips, with -short, a test whose work is all in programs from [Build]. The
// race detector would not see into them.
func Jobs(tb testing.TB) {
	tb.Helper()
	if testing.Short() {
		tb.Skip("it runs whole jobs")
	}
}

// Build compiles a main package of this module, such as "cmd/mcarun", without
// cgo, and returns the path of the executable.
func Build(tb testing.TB, pkg string, flags ...string) string {
	tb.Helper()
	exe := filepath.Join(tb.TempDir(), filepath.Base(pkg))
	args := append([]string{"build", "-ldflags=-s -w", "-o", exe}, flags...)
	cmd := exec.CommandContext(tb.Context(), "go", append(args, "github.com/gomca/gomca/"+pkg)...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	out, err := cmd.CombinedOutput()
	require.NoError(tb, err, "go build %s: %s", pkg, out)
	return exe
}
