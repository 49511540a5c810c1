// Package all links every component that gomca ships into the program that
// imports it:
//
//	import _ "github.com/gomca/gomca/mca/all"
//
// It leaves out mca/plugin, which a program imports separately. The build tag
// mcalite leaves out the components that load C libraries.
package all

import (
	// Each component adds itself to the catalogue.
	_ "github.com/gomca/gomca/mca/btl/self"
	_ "github.com/gomca/gomca/mca/btl/sm"
	_ "github.com/gomca/gomca/mca/btl/tcp"
	_ "github.com/gomca/gomca/mca/coll/sm"
	_ "github.com/gomca/gomca/mca/coll/tuned"
	_ "github.com/gomca/gomca/mca/pmi/pmi1"
	_ "github.com/gomca/gomca/mca/pmi/pmix"
	_ "github.com/gomca/gomca/mca/pmi/singleton"
	_ "github.com/gomca/gomca/mca/shmem/memfd"
	_ "github.com/gomca/gomca/mca/shmem/mmap"
	_ "github.com/gomca/gomca/mca/shmem/posix"
	_ "github.com/gomca/gomca/mca/shmem/sysv"
)
