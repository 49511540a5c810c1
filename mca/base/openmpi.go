package base

import (
	_ "embed"
	"slices"
	"strings"
)

// openMPINames lists, a line each, the parameters that Open MPI 4.1 and 5.0 have
// under the first words that gomca uses too.
//
//go:embed openmpi-names.txt
var openMPINames string

// isOpenMPIName reports whether Open MPI or one of its launchers knows a name.
// Its frameworks count as a whole, except those for which ours reports true.
func isOpenMPIName(name string, ours func(framework string) bool) bool {
	framework, rest, _ := strings.Cut(name, "_")
	component, _, _ := strings.Cut(rest, "_")
	return OpenMPIOnly(framework, component) ||
		!ours(framework) && slices.Contains(strings.Fields(openMPIFrameworks), framework) ||
		slices.Contains(strings.Fields(launcherNames), name) ||
		strings.Contains(openMPINames, "\n"+name+"\n")
}

//nolint:misspell // scoll is the name of a framework
const openMPIFrameworks = `accelerator allocator atomic backtrace bml common compress crcp crs dl dpm dss errmgr ess
	event fbtl fcoll filem fs grpcomm hook hwloc if installdirs io iof memchecker memcpy memheap memory mpool mtl
	odls oob op orte osc oshmem part patcher plm pml pmix prte pstat ras rcache reachable regx rmaps rml routed rtc rte
	schizo scoll sharedfp smsc snapc spml sshmem state threads timer topo vprotocol`

// launcherNames are set by mpirun for its ranks, and listed by no ompi_info.
const launcherNames = `PREFIXES cpu_type initial_wdir num_procs mpi_oversubscribe shmem_RUNTIME_QUERY_hint`

// OpenMPIOnly reports whether some release of Open MPI has a component that
// gomca does not ship.
func OpenMPIOnly(framework, component string) bool {
	return slices.Contains(openMPIComponents(framework), component)
}

// StandIns names the components that do the job of one that only Open MPI has.
// Without them a site's "self,vader,openib" would reach no other host.
func StandIns(framework, component string) []string {
	if framework == "btl" && slices.Contains([]string{"openib", "portals4", "uct", "ugni", "usnic"}, component) {
		return []string{"ofi", "tcp"}
	}
	return nil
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

// mpirun5Variable is set for the ranks of Open MPI 5's mpirun.
const mpirun5Variable = "PRTE_LAUNCHED"

// dropEchoes removes the variables in which Open MPI 5's mpirun repeats the
// lines of the user's file d. They keep their quotes and comments, and would
// outrank files that d does not.
func (s *Store) dropEchoes(d *document) {
	for _, line := range d.raw {
		name := bareName(line.Name)
		before := len(s.settings[name])
		s.settings[name] = slices.DeleteFunc(s.settings[name], func(r rankedSetting) bool {
			return r.Source.Where == openMPIVariable+line.Name && strings.TrimSpace(r.Text) == line.Text
		})
		if len(s.settings[name]) < before {
			s.echoed[line.Source] = true
		}
	}
}
