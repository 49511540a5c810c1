package btl

import (
	"slices"
)

// Region is memory of this rank's that its peers can access without a call on
// this side.
type Region struct {
	e            *Endpoint
	mem          []byte
	config       RegionConfig
	handle       Handle
	registration Registration
	notifier     *Peer // the last to call Notify
}

// RegionConfig says what a region does beside holding bytes. Its functions are
// called with the endpoint locked, and either may be nil.
type RegionConfig struct {
	// Notified gets the data of a notifying put, once the bytes are in place.
	Notified func(data uint64)
	// Apply carries out an [OpApply], whose range has been checked, or returns
	// false to refuse it. It must not keep the operand.
	Apply func(data uint64, offset int, operand []byte) bool
	// DeviceAtomics leaves atomic accesses to the network adapter, if it can do
	// them. They are then atomic only among themselves, so set it only if all who
	// change those words do so through that one transport, which this rank cannot.
	// Without it, only a transport with [CoherentAtomics] does them itself.
	DeviceAtomics bool
}

// Handle names a region for its peers. It holds no pointers, and may travel by
// any means.
type Handle struct {
	// ID differs for each region that an endpoint has had, and is never zero.
	ID uint64
	// Size is the region's length in bytes.
	Size int
	// Native is the region's registration, and Features what that may be used for.
	Native   Remote
	Features Features
}

// oneSided is an endpoint's state for regions and accesses.
type oneSided struct {
	regions    map[uint64]*Region
	accesses   map[uint64]*Access // under way from this rank
	lastRegion uint64
	lastAccess uint64
	body       []byte // for building a frame
}

// Publish opens memory, on the Go heap or mapped, to [Peer.Access]. Where it
// cannot be registered with a transport, accesses are emulated. Locked.
func (e *Endpoint) Publish(mem []byte, config RegionConfig) *Region {
	o := &e.oneSided
	o.lastRegion++
	r := &Region{e: e, mem: mem, config: config, handle: Handle{ID: o.lastRegion, Size: len(mem)}}
	o.regions[r.handle.ID] = r

	// A handle holds one registration, and does not say whose.
	native := slices.DeleteFunc(slices.Clone(e.ports), func(p *port) bool { _, ok := p.Module.(RDMA); return !ok })
	if len(native) != 1 || len(mem) == 0 {
		return r
	}
	rdma := native[0].Module.(RDMA)
	if rdma.Features()&CanPutGet == 0 {
		return r
	}
	if registration, err := rdma.Register(mem); err == nil {
		r.registration, r.handle.Native, r.handle.Features = registration, registration.Remote(), rdma.Features()
	}
	if !config.DeviceAtomics && r.handle.Features&CoherentAtomics == 0 {
		r.handle.Features &^= CanAtomics
	}
	return r
}

// Handle returns what peers need to access the region.
func (r *Region) Handle() Handle { return r.handle }

// Close withdraws the region. Accesses to it must have completed, and later ones
// fail. Locked.
func (r *Region) Close() (err error) {
	delete(r.e.oneSided.regions, r.handle.ID)
	if r.registration != nil {
		err, r.registration = r.registration.Close(), nil
	}
	return err
}

func (o *oneSided) notify(region, data uint64) {
	if r := o.regions[region]; r != nil && r.config.Notified != nil {
		r.config.Notified(data)
	}
}

func (o *oneSided) onFail(p *Peer, err error) {
	for _, a := range o.accesses {
		if a.peer == p {
			a.finish(err)
		}
	}
}

func (o *oneSided) audit() {
	for _, a := range o.accesses {
		a.peer.Watch()
	}
}
