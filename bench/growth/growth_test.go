package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
)

func TestEveryLoadRunsAtThreeSizes(t *testing.T) {
	growth := testenv.Build(t, "bench/growth")
	t.Chdir("../..") // The launcher is in the main module.
	out, err := exec.CommandContext(t.Context(), testenv.Build(t, "cmd/mcarun"), "-n", "2", "--timeout", "2m", growth, "-most", "1000").CombinedOutput()
	require.NoError(t, err, "%s", out)
	rows := strings.Split(strings.TrimSpace(string(out)), "\n")
	require.Len(t, rows, len(loads))
	for i, l := range loads {
		assert.Regexp(t, `^`+l.name+`( +\d+: +\S+s +\d+ B){3}$`, rows[i])
	}
}
