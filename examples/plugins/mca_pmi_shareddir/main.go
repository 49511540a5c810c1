// Command mca_pmi_shareddir is the pmi component shareddir as a plugin.
package main

import (
	_ "github.com/gomca/gomca/examples/plugins/shareddir"
	"github.com/gomca/gomca/mca/plugin"
)

func main() { plugin.Serve("pmi", "shareddir") }
