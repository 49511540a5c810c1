// Package singleton is the pmi component for a process that was started alone,
// and so is rank 0 of a job of one.
//
// It declines if a launcher's variables show that the process is one of several,
// since each would otherwise do the whole job by itself.
package singleton

import (
	"context"
	"os"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/pmi"
)

const priority, forcedPriority = 10, 100

func init() { pmi.Framework.Register("singleton", newComponent, mca.DefaultPriority(priority)) }

// signs are the variables that show a launcher, unless their value is 1. Inner
// launchers come first. A batch script has SLURM_NTASKS but is one process, so
// that is no sign.
var signs = []struct {
	variable string
	isSize   bool
	advice   string
}{
	{"PMI_SIZE", true, "the pmi1 component must run"},
	{"PMI_PORT", false, "the pmi1 component must run"},
	{"OMPI_COMM_WORLD_SIZE", true, "the pmix component must run (a build with the tag mcalite lacks it)"},
	{"PMIX_NAMESPACE", false, "the pmix component must run (a build with the tag mcalite lacks it), or srun be given --mpi=pmi2"},
	{"SLURM_STEP_NUM_TASKS", true, "add --mpi=pmi2 or --mpi=pmix to srun"},
}

type component struct{ force *mca.Param[bool] }

func newComponent(p *mca.Params) pmi.Component {
	return &component{force: p.Bool("force", false,
		"Run as a job of one rank even under a launcher, as the tasks of a farm or the child of a rank may want")}
}

func (c *component) RuntimeQuery(context.Context, string) (int, error) {
	if c.force.Get() {
		return forcedPriority, nil
	}
	for _, sign := range signs {
		switch value := os.Getenv(sign.variable); {
		case value == "":
		case sign.isSize && value == "1":
			return priority, nil
		default:
			return 0, mca.Decline("%s=%s shows a parallel job: %s; or set pmi_singleton_force=true to run each process alone",
				sign.variable, value, sign.advice)
		}
	}
	return priority, nil
}

func (c *component) Open(context.Context) (pmi.Module, error) { return pmi.Local(1)[0], nil }
