// Package all links every component that gomca ships into the program that
// imports it:
//
//	import _ "github.com/gomca/gomca/mca/all"
//
// It leaves out mca/plugin, which a program imports separately. The build tag
// mcalite leaves out the components that load C libraries.
package all

import (
	// Each component adds itself to its framework's catalogue.
	_ "github.com/gomca/gomca/mca/pmi/pmi1"
	_ "github.com/gomca/gomca/mca/pmi/pmix"
	_ "github.com/gomca/gomca/mca/pmi/singleton"
)
