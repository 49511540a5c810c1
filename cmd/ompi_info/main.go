// Command ompi_info lists gomca's components and MCA parameters, explains which
// components a job would use, and checks the settings and the host.
// docs/ompi_info.md describes it.
package main

//go:generate go test -run TestGeneratedFilesAreCurrent -update

import (
	_ "github.com/gomca/gomca/internal/subnet/settings" // for mcafabric's parameters
	"github.com/gomca/gomca/internal/version"
	"github.com/gomca/gomca/mca"
	_ "github.com/gomca/gomca/mca/all"
	"github.com/gomca/gomca/mca/info"
	_ "github.com/gomca/gomca/mca/plugin"
	_ "github.com/gomca/gomca/mpi" // for its parameters
)

var program = info.Program{Name: "ompi_info", Package: "gomca", Version: mca.ReleaseVersion(), Build: version.String()}

func main() { program.Main() }
