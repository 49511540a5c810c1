package base

import "slices"

// OpenMPIOnly reports whether some release of Open MPI has a component that
// gomca does not ship.
func OpenMPIOnly(framework, component string) bool {
	return slices.Contains(openMPIComponents(framework), component)
}

func openMPIComponents(framework string) []string {
	switch framework {
	case "btl":
		return []string{"openib", "portals4", "scif", "smcuda", "uct", "ugni", "usnic"}
	case "coll":
		return []string{
			"accelerator", "acoll", "adapt", "basic", "cuda", "fca", "ftagree", "han", "hcoll", "hierarch",
			"inter", "libnbc", "ml", "monitoring", "portals4", "self", "sync", "ucc", "xhc",
		}
	}
	return nil
}
