// Package mcarun runs one of this module's programs under the real launcher.
package mcarun

import (
	"context"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
)

// Program is a main package that is ready to run.
type Program struct {
	launcher, exe string
	options       []string
}

// Build compiles mcarun and a main package, such as "examples/heat". With -short it skips.
func Build(tb testing.TB, pkg string) Program {
	tb.Helper()
	testenv.Jobs(tb)
	return Program{launcher: testenv.Build(tb, "cmd/mcarun"), exe: testenv.Build(tb, pkg)}
}

// With returns the program with an MCA parameter set.
func (p Program) With(name, value string) Program {
	p.options = slices.Concat(p.options, []string{"--mca", name, value})
	return p
}

// After returns the program with a shell command that each rank runs first. It comes after any With.
func (p Program) After(command string) Program {
	p.options = slices.Concat(p.options, []string{"sh", "-c", command + `; exec "$0" "$@"`})
	return p
}

// Run returns the standard output of a job, which must succeed.
func (p Program) Run(tb testing.TB, ranks int, args ...string) string {
	tb.Helper()
	stdout, stderr, err := p.run(tb, ranks, args)
	require.NoError(tb, err, stderr)
	return stdout
}

// Fail returns the standard error of a job, which must fail.
func (p Program) Fail(tb testing.TB, ranks int, args ...string) string {
	tb.Helper()
	stdout, stderr, err := p.run(tb, ranks, args)
	require.Error(tb, err, stdout)
	return stderr
}

func (p Program) run(tb testing.TB, ranks int, args []string) (stdout, stderr string, err error) {
	ctx, cancel := context.WithTimeout(tb.Context(), 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, p.launcher, slices.Concat([]string{"-n", strconv.Itoa(ranks)}, p.options, []string{p.exe}, args)...)
	var errors strings.Builder
	cmd.Stderr = &errors
	out, err := cmd.Output()
	return string(out), errors.String(), err
}
