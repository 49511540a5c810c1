package singleton_test

import (
	"context"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/pmi"
	"github.com/gomca/gomca/mca/pmi/pmitest"
	_ "github.com/gomca/gomca/mca/pmi/singleton"
)

func TestMain(m *testing.M) { pmitest.Main(m) }

func TestConformance(t *testing.T) {
	pmitest.Run(t, "singleton", 1, func(ctx context.Context, program string) *exec.Cmd {
		return exec.CommandContext(ctx, program)
	})
}

func TestOneOfSeveralProcessesDoesNotRunAlone(t *testing.T) {
	for name, tc := range map[string]struct {
		env    map[string]string
		advice string // empty if the process is alone
	}{
		"plain srun":           {map[string]string{"SLURM_STEP_NUM_TASKS": "4"}, "add --mpi=pmi2 or --mpi=pmix"},
		"srun with one task":   {map[string]string{"SLURM_STEP_NUM_TASKS": "1"}, ""},
		"batch script":         {map[string]string{"SLURM_NTASKS": "4", "SLURM_PROCID": "0"}, ""},
		"mpirun without pmix":  {map[string]string{"OMPI_COMM_WORLD_SIZE": "2", "PMIX_NAMESPACE": "x"}, "mcalite"},
		"mpirun with one rank": {map[string]string{"OMPI_COMM_WORLD_SIZE": "1", "PMIX_NAMESPACE": "x"}, ""},
		"srun without pmix":    {map[string]string{"PMIX_NAMESPACE": "x"}, "--mpi=pmi2"},
		"hydra inside a step":  {map[string]string{"PMI_SIZE": "2", "SLURM_STEP_NUM_TASKS": "1"}, "pmi1"},
	} {
		t.Run(name, func(t *testing.T) {
			for variable, value := range tc.env {
				t.Setenv(variable, value)
			}
			open := func(opts ...mca.Option) error {
				r, err := mca.New(append(opts, mca.Isolated())...)
				require.NoError(t, err)
				_, err = pmi.Open(t.Context(), r)
				return err
			}
			require.NoError(t, open(mca.Set("pmi_singleton_force", "true")))
			if tc.advice == "" {
				assert.NoError(t, open())
			} else {
				require.ErrorContains(t, open(), tc.advice)
				assert.ErrorContains(t, open(mca.Set("pmi", "singleton")), tc.advice)
			}
		})
	}
}
