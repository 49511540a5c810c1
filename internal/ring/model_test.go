package ring

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
)

func TestModel(t *testing.T) {
	spin := testenv.Program(t, "spin")
	testenv.Program(t, "gcc")
	model, err := os.ReadFile("ring.pml")
	require.NoError(t, err)
	for variant, verdict := range map[string]string{
		"AS_BUILT":       "errors: 0",
		"PLAIN_PUBLISH":  "errors: 1",
		"PLAIN_OBSERVE":  "pan:1: assertion violated",
		"PLAIN_RELEASE":  "pan:1: assertion violated",
		"PLAIN_ASLEEP":   "pan:1: invalid end state",
		"PLAIN_WANT":     "pan:1: invalid end state",
		"NO_FENCE":       "pan:1: invalid end state",
		"NO_SECOND_LOOK": "pan:1: invalid end state",
	} {
		t.Run(variant, func(t *testing.T) {
			dir := t.TempDir()
			require.NoError(t, os.WriteFile(filepath.Join(dir, "ring.pml"), model, 0o600))
			cmd := exec.CommandContext(t.Context(), spin, "-D"+variant, "-run", "-O0", "-w20", "ring.pml")
			cmd.Dir = dir
			out, err := cmd.CombinedOutput()
			require.NoError(t, err, "%s", out)
			assert.Contains(t, string(out), verdict)
			assert.NotContains(t, string(out), "search depth too small")
		})
	}
}
