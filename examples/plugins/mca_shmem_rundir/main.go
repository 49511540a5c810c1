// Command mca_shmem_rundir is the shmem component rundir as a plugin.
package main

import (
	_ "github.com/gomca/gomca/examples/plugins/rundir"
	"github.com/gomca/gomca/mca/plugin"
)

func main() { plugin.Serve("shmem", "rundir") }
