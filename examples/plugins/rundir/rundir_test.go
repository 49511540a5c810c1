package rundir

import (
	"testing"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/shmem/shmemtest"
)

func TestConformance(t *testing.T) {
	shmemtest.Run(t, "rundir", shmemtest.WithRegistry(mca.Set("shmem_rundir_path", "/dev/shm")))
}
