package pmi1_test

import (
	"context"
	"os/exec"
	"testing"

	"github.com/gomca/gomca/internal/testenv"
	_ "github.com/gomca/gomca/mca/pmi/pmi1"
	"github.com/gomca/gomca/mca/pmi/pmitest"
)

func TestMain(m *testing.M) { pmitest.Main(m) }

// The suite runs under hydra and Slurm in test/launchers.
func TestConformance(t *testing.T) {
	mcarun := testenv.Build(t, "cmd/mcarun")
	pmitest.Run(t, "pmi1", 3, func(ctx context.Context, program string) *exec.Cmd {
		return exec.CommandContext(ctx, mcarun, "-n", "3", program)
	})
}
