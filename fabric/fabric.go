package fabric

import (
	"sync"

	"github.com/gomca/gomca/internal/dl"
)

// Fabric is an open network (struct fid_fabric), and the root of all other
// objects.
type Fabric struct {
	object
	lib      *Library
	provider string
	brief    bool // whether posting and polling never block

	mu      sync.Mutex
	objects map[uintptr]Object // by fid
	slots   slots
	posting posting
}

// openFabrics keeps a fabric that the program has dropped from being collected,
// and with it the buffers that the provider may still write to.
var openFabrics sync.Map

// OpenFabric opens the network that info names (fi_fabric).
func (l *Library) OpenFabric(info *Info) (*Fabric, error) {
	op := &op{name: "fi_fabric"}
	f := &Fabric{lib: l, provider: info.Fabric.Provider, objects: map[uintptr]Object{}}
	f.fab, f.self, f.brief = f, f, neverBlocks(f.provider)
	if info.Fabric.Provider == "" || info.Fabric.Name == "" {
		return nil, f.fail(op, ErrInvalid, "the Info must come from GetInfo")
	}
	if err := f.slots.init(); err != nil {
		return nil, f.fail(op, errNoMemory, "%v", err)
	}
	f.cleanups = append(f.cleanups, f.slots.free, func() { openFabrics.Delete(f) })
	attr := dl.At[cInfo](f.cInfo(l, info)).fabric
	fid, fidAddr := place(&f.mem, uintptr(0))
	var err error
	dl.KeepSignals(func() { _, err = f.status(op, l.fabric.Direct(attr, fidAddr, 0)) })
	if err != nil {
		f.release()
		return nil, err
	}
	f.fid = *fid
	openFabrics.Store(f, nil)
	return f, nil
}

// neverBlocks lists the providers whose data path is known not to wait. By contrast,
// sockets and verbs connect inside a post, and shm spins on locks that its peers take.
func neverBlocks(provider string) bool {
	return provider == "tcp" || provider == "tcp;ofi_rxm" || provider == "net"
}

// Provider returns the name of the fabric's provider.
func (f *Fabric) Provider() string { return f.provider }

// Domain is an open device of a fabric (struct fid_domain).
type Domain struct {
	object
	info    Info
	regions []*Region // that allow local access; the latest used is last
}

// OpenDomain opens the domain that info names (fi_domain).
func (f *Fabric) OpenDomain(info *Info) (*Domain, error) {
	d := &Domain{info: *info}
	f.lock()
	defer f.unlock()
	return opened(d, f.openDevice(d, opDomain, info, 0))
}

// Bind makes eq the event queue of whatever in the domain has none of its own
// (fi_domain_bind).
func (d *Domain) Bind(eq *EQ) error {
	d.lock()
	defer d.unlock()
	return d.bind(eq, 0)
}

// openDevice opens a child that is described by an Info. These are the calls in
// which providers install signal handlers.
func (o *object) openDevice(child Object, op *op, info *Info, handle uintptr) (err error) {
	if info.Fabric.Provider != o.fab.provider || info.Domain.Name == "" {
		return o.fail(op, ErrInvalid, "the Info is for provider %q and domain %q", info.Fabric.Provider, info.Domain.Name)
	}
	addr := child.base().cInfo(o.fab.lib, info)
	dl.At[cInfo](addr).handle = handle
	dl.KeepSignals(func() { err = o.open(child, op, addr) })
	return err
}

// opened returns v, or nil if there is an error.
func opened[T any](v *T, err error) (*T, error) {
	if err != nil {
		return nil, err
	}
	return v, nil
}
