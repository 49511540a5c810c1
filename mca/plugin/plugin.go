// Package plugin lets components live in other executables. A program opts in
// with
//
//	import _ "github.com/gomca/gomca/mca/plugin"
//
// and then the executables named mca_<framework>_<component> in the directories
// of mca_base_plugin_path take part like its own components. Plugins serve
// control calls only: no message passes through one.
//
// This package links the bridges for shmem and pmi. Package bridge is for
// writing one for another framework. See docs/plugins.md.
package plugin

import (
	"github.com/gomca/gomca/mca/plugin/bridge"
	// Each bridge registers itself.
	_ "github.com/gomca/gomca/mca/plugin/pmibridge"
	_ "github.com/gomca/gomca/mca/plugin/shmembridge"
)

// Serve is the whole main function of a plugin. It serves a component that is
// linked into the program to the host that started it, and exits when that
// closes its registry or dies.
func Serve(framework, component string) { bridge.Serve(framework, component) }
