package mad

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
)

const (
	sysAdapters = "class/infiniband"
	sysDevices  = "class/infiniband_mad"
	umadABI     = "5"
)

// LocalPort is a port of one of this host's RDMA adapters.
type LocalPort struct {
	Adapter  string // such as "mlx5_0"
	Number   int
	Ethernet bool
	State    PortState
	Device   string // such as "/dev/infiniband/umad0"; empty without the ib_umad module
}

func (p LocalPort) String() string { return fmt.Sprintf("%s port %d", p.Adapter, p.Number) }

// LocalPorts lists this host's ports, by adapter and number.
func LocalPorts() ([]LocalPort, error) { return localPorts(os.DirFS("/sys")) }

// attribute returns the text of a sysfs file, or "" if it cannot be read.
func attribute(sys fs.FS, elem ...string) string {
	b, _ := fs.ReadFile(sys, path.Join(elem...))
	return strings.TrimSpace(string(b))
}

func localPorts(sys fs.FS) ([]LocalPort, error) {
	adapters, err := fs.ReadDir(sys, sysAdapters)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	devices := map[[2]string]string{}
	dirs, _ := fs.Glob(sys, sysDevices+"/umad*") // fails only on a bad pattern
	for _, dir := range dirs {
		devices[[2]string{attribute(sys, dir, "ibdev"), attribute(sys, dir, "port")}] = "/dev/infiniband/" + path.Base(dir)
	}
	var ports []LocalPort
	for _, adapter := range adapters {
		dir := path.Join(sysAdapters, adapter.Name(), "ports")
		entries, err := fs.ReadDir(sys, dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			n, err := strconv.Atoi(entry.Name())
			if err != nil {
				continue
			}
			code, _, _ := strings.Cut(attribute(sys, dir, entry.Name(), "state"), ":") // "4: ACTIVE"
			state, _ := strconv.ParseUint(code, 10, 8)
			ports = append(ports, LocalPort{
				Adapter:  adapter.Name(),
				Number:   n,
				Ethernet: attribute(sys, dir, entry.Name(), "link_layer") == "Ethernet",
				State:    PortState(state),
				Device:   devices[[2]string{adapter.Name(), entry.Name()}],
			})
		}
	}
	slices.SortFunc(ports, func(a, b LocalPort) int {
		return cmp.Or(cmp.Compare(a.Adapter, b.Adapter), cmp.Compare(a.Number, b.Number))
	})
	return ports, nil
}

// choosePort picks the matching InfiniBand port that is furthest up, or says
// what is in the way.
func choosePort(sys fs.FS, adapter string, number int) (LocalPort, error) {
	all, err := localPorts(sys)
	if err != nil {
		return LocalPort{}, err
	}
	if len(all) == 0 {
		return LocalPort{}, fmt.Errorf("%w: /sys/%s lists none; is one fitted, and its driver loaded?", ErrNoAdapter, sysAdapters)
	}
	matching := slices.DeleteFunc(slices.Clone(all), func(p LocalPort) bool {
		return adapter != "" && p.Adapter != adapter || number != 0 && p.Number != number
	})
	if len(matching) == 0 {
		return LocalPort{}, fmt.Errorf("%w matches %q port %d; this host has %s", ErrNoAdapter, adapter, number, listPorts(all))
	}
	usable := slices.DeleteFunc(slices.Clone(matching), func(p LocalPort) bool { return p.Ethernet })
	if len(usable) == 0 {
		return LocalPort{}, fmt.Errorf("%s: %w", listPorts(matching), ErrEthernet)
	}
	best := slices.MaxFunc(usable, func(a, b LocalPort) int { return cmp.Compare(a.State, b.State) })
	if best.Device == "" {
		return LocalPort{}, fmt.Errorf("%s has no umad device; load the kernel module ib_umad", best)
	}
	if abi := attribute(sys, sysDevices, "abi_version"); abi != umadABI {
		return LocalPort{}, fmt.Errorf("the kernel's umad interface has version %q, and only %s is supported", abi, umadABI)
	}
	return best, nil
}

func listPorts(ports []LocalPort) string {
	names := make([]string, len(ports))
	for i, p := range ports {
		names[i] = p.String()
	}
	return strings.Join(names, ", ")
}
