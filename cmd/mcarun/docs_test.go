package main

import (
	"os/exec"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
)

// The test's own rank stands in for each program, and has all the time it needs.
func TestDocumentedCommandsWork(t *testing.T) {
	for _, args := range testenv.Commands(t, "mcarun") {
		cmd := newCommand()
		cmd.InitDefaultVersionFlag()
		require.NoError(t, cmd.ParseFlags(normalize(cmd.Flags(), slices.Clone(args))), args)
		options := args[:len(args)-cmd.Flags().NArg()]
		standIn := []string{"--timeout", watchdog.String(), "rank", "open", "fence", "close"}
		out, err := exec.CommandContext(t.Context(), "mcarun", slices.Concat(options, standIn)...).CombinedOutput()
		assert.NoError(t, err, "%v: %s", args, out)
	}
}
