package fabric

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/gomca/gomca/internal/dl"
)

// Version is a release of libfabric or of a provider.
type Version uint32

// apiVersion is the interface that the package asks for, of every release.
const apiVersion Version = 1<<16 | 17

// Major returns the 1 of 1.17.
func (v Version) Major() int { return int(v >> 16) }

// Minor returns the 17 of 1.17.
func (v Version) Minor() int { return int(v & 0xffff) }

func (v Version) String() string { return fmt.Sprintf("%d.%d", v.Major(), v.Minor()) }

// Library is a loaded libfabric. It stays for the life of the process.
type Library struct {
	path    string
	version Version

	getInfo, dupInfo, freeInfo, fabric, toString, getParams, freeParams dl.Func
}

var loaded struct {
	sync.Mutex
	byPath map[string]*Library
}

// Load loads the libfabric at path, or the system's if path is empty. That can
// take 300 ms; later calls with the same path return the same library at once.
//
// Each of defaults is a NAME=value for the environment, such as
// "FI_OFI_RXM_MSG_RX_SIZE=128". It is set while the library starts, unless the
// user has set that name. By the same means Load turns off the library's cache
// of registrations, which cannot see Go give pages back to the kernel.
func Load(path string, defaults ...string) (*Library, error) {
	path = cmp.Or(path, "libfabric.so.1")
	loaded.Lock()
	defer loaded.Unlock()
	if l := loaded.byPath[path]; l != nil {
		return l, nil
	}
	// The PSM libraries would handle faults while they load, and end the process.
	own := []string{"IPATH_NO_BACKTRACE=1", "HFI_NO_BACKTRACE=1", "FI_MR_CACHE_MAX_COUNT=0"}
	for _, setting := range append(own, defaults...) {
		name, value, _ := strings.Cut(setting, "=")
		if _, set := os.LookupEnv(name); !set {
			if err := os.Setenv(name, value); err != nil {
				return nil, fmt.Errorf("fabric: default %q: %w", setting, err)
			}
			defer os.Unsetenv(name)
		}
	}
	l, err := open(path)
	if err != nil {
		return nil, fmt.Errorf("fabric: loading libfabric: %w", err)
	}
	// The first real call starts the providers, which read the environment.
	if _, err := l.Params(); err != nil {
		return nil, err
	}
	if loaded.byPath == nil {
		loaded.byPath = map[string]*Library{}
	}
	loaded.byPath[path] = l
	return l, nil
}

func open(path string) (*Library, error) {
	so, err := dl.Open(path)
	if err != nil {
		return nil, err
	}
	version, err := so.Func("fi_version")
	if err != nil {
		return nil, err
	}
	l := &Library{path: path, version: Version(version.Call())}
	if l.version < apiVersion {
		return nil, fmt.Errorf("%s is release %v, and %v or later is needed", path, l.version, apiVersion)
	}
	// The default version of a symbol has structures that grow with each release.
	for _, sym := range []struct {
		fn            *dl.Func
		name, version string
	}{
		{&l.getInfo, "fi_getinfo", "FABRIC_1.3"},
		{&l.dupInfo, "fi_dupinfo", "FABRIC_1.3"},
		{&l.freeInfo, "fi_freeinfo", "FABRIC_1.3"},
		{&l.fabric, "fi_fabric", "FABRIC_1.1"},
		{&l.toString, "fi_tostr_r", "FABRIC_1.4"},
		{&l.getParams, "fi_getparams", "FABRIC_1.0"},
		{&l.freeParams, "fi_freeparams", "FABRIC_1.0"},
	} {
		if *sym.fn, err = so.VersionedFunc(sym.name, sym.version); err != nil {
			return nil, err
		}
	}
	return l, nil
}

// Path returns the name under which the library was loaded.
func (l *Library) Path() string { return l.path }

// Version returns the library's release (fi_version).
func (l *Library) Version() Version { return l.version }

// Param is an environment variable that the library or a provider reads.
type Param struct {
	Name, Help string
	Value      string // empty if it is not set
}

// Params lists the variables that the library reads (fi_getparams).
func (l *Library) Params() ([]Param, error) {
	var mem arena
	defer mem.free()
	list, listAddr := place(&mem, uintptr(0))
	count, countAddr := place(&mem, int32(0))
	var status int32
	dl.KeepSignals(func() { status = int32(l.getParams.Direct(listAddr, countAddr)) })
	if status < 0 {
		return nil, &Error{Op: "fi_getparams", Err: Errno(-status)}
	}
	if *list == 0 {
		return nil, nil
	}
	defer l.freeParams.Direct(*list)
	params := make([]Param, *count)
	for i, p := range dl.Slice[cParam](*list, len(params)) {
		params[i] = Param{Name: dl.GoString(p.name), Help: dl.GoString(p.help), Value: dl.GoString(p.value)}
	}
	return params, nil
}
