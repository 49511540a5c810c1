package main

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
)

func TestBothSidesRunOnLibfabric(t *testing.T) {
	testenv.Program(t, "gcc")
	testenv.Program(t, "fi_pingpong")
	testenv.Root(t)
	out, err := exec.CommandContext(t.Context(), testenv.Build(t, "bench/fabric"), "-rounds", "1", "calls", "stream").CombinedOutput()
	require.NoError(t, err, "%s", out)
	for _, s := range steps {
		assert.Contains(t, string(out), s.calls)
	}
	assert.Regexp(t, `8 B, in windows of 64 +[1-9]\d* +[1-9]\d* `, string(out))
}
