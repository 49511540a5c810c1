package install_test

import (
	"os/exec"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
)

// An emulator runs the code that is compiled for arm64, but with this processor's
// memory ordering. The ring's model covers the weaker one.
func TestArm64UnderAnEmulator(t *testing.T) {
	if testing.Short() || runtime.GOARCH == "arm64" {
		t.Skip("it is slow, and on arm64 needless")
	}
	qemu := testenv.Program(t, "qemu-aarch64")
	t.Setenv("GOARCH", "arm64")
	t.Setenv("CGO_ENABLED", "0")

	// internal/simd does this for itself. The emulator ignores the advice to populate pages.
	tests := exec.CommandContext(t.Context(), "go", "test", "-count=1", "-vet=off", "-exec", qemu, "-skip=^TestModel$|^TestPopulate",
		"../../internal/ring", "../../internal/memcopy", "../../mca/msgbuf")
	out, err := tests.CombinedOutput()
	require.NoError(t, err, "%s", out)

	mcarun, stress := testenv.Build(t, "cmd/mcarun"), testenv.Build(t, "test/faults/stress", "-tags=mcalite")
	for _, btl := range []string{"sm", "tcp"} {
		job := exec.CommandContext(t.Context(), qemu, mcarun, "-n", "2", "--timeout", "3m", "--mca", "btl", "self,"+btl,
			qemu, stress, "-rounds=8", "-longest=131072")
		out, err := job.CombinedOutput()
		require.NoError(t, err, "%s", out)
		assert.Contains(t, string(out), "passed 8 rounds")
	}
}
