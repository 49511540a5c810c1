package launch

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// CPUSet lists CPUs by the kernel's numbers, in rising order.
type CPUSet []int

// String returns the set as taskset -c writes it, such as "0-3,8".
func (set CPUSet) String() string {
	var ranges []string
	for i := 0; i < len(set); i++ {
		first := i
		for i+1 < len(set) && set[i+1] == set[i]+1 {
			i++
		}
		text := strconv.Itoa(set[first])
		if i > first {
			text += "-" + strconv.Itoa(set[i])
		}
		ranges = append(ranges, text)
	}
	return strings.Join(ranges, ",")
}

func (set CPUSet) bindThread() error {
	var mask unix.CPUSet
	for _, cpu := range set {
		mask.Set(cpu)
	}
	if err := unix.SchedSetaffinity(0, &mask); err != nil {
		return fmt.Errorf("bind to CPUs %v: %w", set, err)
	}
	return nil
}

// AllowedCPUs returns the CPUs on which this process may run.
func AllowedCPUs() (CPUSet, error) {
	var mask unix.CPUSet
	if err := unix.SchedGetaffinity(0, &mask); err != nil {
		return nil, os.NewSyscallError("sched_getaffinity", err)
	}
	set := make(CPUSet, 0, mask.Count())
	for cpu := 0; len(set) < cap(set); cpu++ {
		if mask.IsSet(cpu) {
			set = append(set, cpu)
		}
	}
	return set, nil
}

// Units lists the parts of a machine to which a rank can be bound.
const Units = "hwthread, core, l3cache, numa, package"

// unitFiles holds, for each unit but hwthread, the file in a CPU's sysfs
// directory that reads the same for all the CPUs of one unit.
var unitFiles = map[string]string{
	"core":    "topology/thread_siblings_list",
	"l3cache": "cache/index3/shared_cpu_list",
	"numa":    "node[0-9]*/cpulist",
	"package": "topology/core_siblings_list",
}

// Bind deals the allowed CPUs out to ranks, count units to each, and starts over
// when they run out. The spec is a unit with an optional count, such as "core"
// or "core:4". topology is /sys/devices/system/cpu.
func Bind(topology fs.FS, allowed CPUSet, spec string, ranks int) ([]CPUSet, error) {
	unit, countText, hasCount := strings.Cut(spec, ":")
	count := 1
	if hasCount {
		var err error
		if count, err = strconv.Atoi(countText); err != nil || count < 1 {
			return nil, fmt.Errorf("the count %q is not a positive integer", countText)
		}
	}
	units, err := group(topology, allowed, unit)
	if err != nil {
		return nil, err
	}
	if count > len(units) {
		return nil, fmt.Errorf("each rank is to have %d, and CPUs %v hold only %d", count, allowed, len(units))
	}
	sets := make([]CPUSet, ranks)
	for rank := range sets {
		for i := range count {
			sets[rank] = append(sets[rank], units[(rank*count+i)%len(units)]...)
		}
		slices.Sort(sets[rank])
	}
	return sets, nil
}

// group sorts CPUs into units, in the order of their lowest CPU.
func group(topology fs.FS, cpus CPUSet, unit string) ([]CPUSet, error) {
	pattern, known := unitFiles[unit]
	if !known && unit != "hwthread" {
		return nil, fmt.Errorf("%q is not one of none, %s", unit, Units)
	}
	var units []CPUSet
	index := make(map[string]int)
	for _, cpu := range cpus {
		id := strconv.Itoa(cpu)
		if known {
			files, _ := fs.Glob(topology, "cpu"+id+"/"+pattern) // the patterns are well formed
			if len(files) == 0 {
				return nil, fmt.Errorf("the kernel does not say which %s holds CPU %d", unit, cpu)
			}
			members, err := fs.ReadFile(topology, files[0])
			if err != nil {
				return nil, err
			}
			id = string(members)
		}
		if _, ok := index[id]; !ok {
			index[id], units = len(units), append(units, nil)
		}
		units[index[id]] = append(units[index[id]], cpu)
	}
	return units, nil
}
