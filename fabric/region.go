package fabric

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"runtime"
	"slices"

	"github.com/gomca/gomca/internal/dl"
)

const localAccess = AccessRead | AccessWrite | AccessRecv | AccessSend

// Region is registered memory (struct fid_mr), pinned until it is closed. It
// cannot be closed while an operation of this process uses it; that peers have
// finished with it is for the program to know.
type Region struct {
	object
	domain   *Domain
	bufs     [][]byte
	access   Access
	desc     uintptr
	key      uint64
	endpoint *object // to which it is bound, if any
	pinner   runtime.Pinner
}

// RegionAttr describes memory to register (struct fi_mr_attr).
type RegionAttr struct {
	Bufs    [][]byte
	Access  Access
	Key     uint64 // ignored under MRProvKey
	AuthKey []byte
	Flags   Flags
}

// Remote names a place in a peer's region.
type Remote struct {
	Addr uint64 // a virtual address under MRVirtAddr, and otherwise an offset
	Key  uint64
}

// Add returns the place n bytes further on.
func (r Remote) Add(n int) Remote { return Remote{r.Addr + uint64(n), r.Key} }

// Register registers buf (fi_mr_reg). Its key is random, unless the provider
// chooses keys.
func (d *Domain) Register(buf []byte, access Access) (*Region, error) {
	return d.registerRandom(opReg, RegionAttr{Bufs: [][]byte{buf}, Access: access})
}

// RegisterV registers several buffers as one region (fi_mr_regv), with a key as
// for [Domain.Register].
func (d *Domain) RegisterV(bufs [][]byte, access Access) (*Region, error) {
	return d.registerRandom(opRegV, RegionAttr{Bufs: bufs, Access: access})
}

// RegisterAttr registers memory under a key of the caller's choosing
// (fi_mr_regattr). A key that is in use gives [ErrNoKey].
func (d *Domain) RegisterAttr(attr RegionAttr) (*Region, error) { return d.register(opRegAttr, attr) }

func (d *Domain) registerRandom(op *op, attr RegionAttr) (r *Region, err error) {
	const draws = 16
	for range draws {
		var key [8]byte
		_, _ = rand.Read(key[:min(d.info.Domain.MRKeySize, len(key))]) // never fails
		attr.Key = binary.LittleEndian.Uint64(key[:])
		if r, err = d.register(op, attr); !errors.Is(err, ErrNoKey) {
			break
		}
	}
	return r, err
}

func (d *Domain) register(op *op, attr RegionAttr) (*Region, error) {
	if limit := max(d.info.Domain.MRIOVLimit, 1); len(attr.Bufs) == 0 || len(attr.Bufs) > limit {
		return nil, d.fail(op, ErrInvalid, "%d buffers, where 1 to %d are allowed", len(attr.Bufs), limit)
	}
	r := &Region{domain: d, bufs: slices.Clone(attr.Bufs), access: attr.Access}
	for _, buf := range r.bufs {
		if len(buf) > 0 {
			r.pinner.Pin(&buf[0])
		}
	}
	r.cleanups = append(r.cleanups, r.forget)
	c := r.cAttr(&r.mem)
	c.key, c.authKey, c.authKeySize = attr.Key, r.mem.bytes(attr.AuthKey), len(attr.AuthKey)

	d.lock()
	defer d.unlock()
	var err error
	switch access, key := uintptr(attr.Access), uintptr(attr.Key); op {
	case opReg:
		err = d.open(r, op, baseOf(r.bufs[0]), uintptr(len(r.bufs[0])), access, 0, key, 0)
	case opRegV:
		err = d.open(r, op, c.iov, uintptr(c.iovCount), access, 0, key, 0)
	default:
		_, addr := place(&r.mem, c)
		err = d.open(r, op, addr, uintptr(attr.Flags))
	}
	if err != nil {
		return nil, err
	}
	r.readKeys()
	if r.access&localAccess != 0 {
		d.regions = append(d.regions, r)
	}
	return r, nil
}

func (r *Region) cAttr(mem *arena) cMRAttr {
	addr := mem.alloc(len(r.bufs) * sizeOf[cIovec]())
	for i, buf := range r.bufs {
		dl.Slice[cIovec](addr, len(r.bufs))[i] = cIovec{base: baseOf(buf), len: len(buf)}
	}
	return cMRAttr{iov: addr, iovCount: len(r.bufs), access: r.access}
}

func (r *Region) readKeys() {
	c := dl.At[cMR](r.fid)
	r.desc, r.key = c.desc, c.key
}

func (r *Region) forget() {
	r.pinner.Unpin()
	if i := slices.Index(r.domain.regions, r); i >= 0 {
		r.domain.regions = slices.Delete(r.domain.regions, i, i+1)
	}
}

// find returns a region that holds buf and lets ep use it so, or nil.
func (d *Domain) find(buf []byte, access Access, ep *object) *Region {
	last := len(d.regions) - 1
	for i := last; i >= 0; i-- {
		r := d.regions[i]
		if r.access&access == 0 || r.endpoint != nil && r.endpoint != ep {
			continue
		}
		for _, part := range r.bufs {
			if offset := baseOf(buf) - baseOf(part); offset < uintptr(len(part)) && len(buf) <= len(part)-int(offset) {
				d.regions[i], d.regions[last] = d.regions[last], r
				return r
			}
		}
	}
	return nil
}

// Remote returns what a peer needs to reach the start of the region, whatever
// the registration mode. Under [MREndpoint] it is valid after [Region.Enable].
func (r *Region) Remote() Remote {
	r.lock()
	defer r.unlock()
	if r.domain.info.Domain.MRMode&MRVirtAddr != 0 {
		return Remote{uint64(baseOf(r.bufs[0])), r.key}
	}
	return Remote{0, r.key}
}

// Bind ties the region to an endpoint, as [MREndpoint] demands, or to a counter
// of the remote accesses that flags name (fi_mr_bind). A region that is bound to
// an endpoint is closed with it.
func (r *Region) Bind(to Object, flags Flags) error {
	r.lock()
	defer r.unlock()
	switch to.(type) {
	case *Endpoint, *ScalableEndpoint:
		if err := r.bindOnly(to, flags); err != nil {
			return err
		}
		r.endpoint = to.base()
		r.moveUnder(r.endpoint)
		return nil
	}
	return r.bind(to, flags)
}

// Enable makes a region usable once it is bound (fi_mr_enable).
func (r *Region) Enable() error {
	r.lock()
	defer r.unlock()
	err := r.control("fi_mr_enable", ctlEnable, 0)
	if err == nil {
		r.readKeys()
	}
	return err
}

// Refresh tells the provider that the pages behind the region have changed, as
// [MRMMUNotify] demands (fi_mr_refresh).
func (r *Region) Refresh() error {
	var mem arena
	defer mem.free()
	_, addr := place(&mem, cMRModify{attr: r.cAttr(&mem)})
	r.lock()
	defer r.unlock()
	return r.control("fi_mr_refresh", ctlRefresh, addr)
}

// RawKey returns the region's base address and a key of any length, as [MRRaw]
// demands (fi_mr_raw_attr). A peer passes them to [Domain.MapRawKey].
func (r *Region) RawKey() (base uint64, key []byte, err error) {
	var mem arena
	defer mem.free()
	cBase, baseAddr := place(&mem, uint64(0))
	size, sizeAddr := place(&mem, max(r.domain.info.Domain.MRKeySize, 8))
	c, addr := place(&mem, cMRRawAttr{base: baseAddr, rawKey: mem.alloc(*size), keySize: sizeAddr})
	r.lock()
	defer r.unlock()
	if err := r.control("fi_mr_raw_attr", ctlGetRawMR, addr); err != nil {
		return 0, nil, err
	}
	return *cBase, bytes.Clone(dl.Slice[byte](c.rawKey, *size)), nil
}

// MapRawKey turns a peer's raw key into one that operations take
// (fi_mr_map_raw).
func (d *Domain) MapRawKey(base uint64, key []byte) (Remote, error) {
	var mem arena
	defer mem.free()
	mapped, mappedAddr := place(&mem, uint64(0))
	_, addr := place(&mem, cMRMapRaw{base: base, rawKey: mem.address(key), keySize: len(key), key: mappedAddr})
	d.lock()
	defer d.unlock()
	err := d.control("fi_mr_map_raw", ctlMapRawMR, addr)
	return Remote{base, *mapped}, err
}

// UnmapKey undoes [Domain.MapRawKey] (fi_mr_unmap_key).
func (d *Domain) UnmapKey(key uint64) error {
	var mem arena
	defer mem.free()
	_, addr := place(&mem, key)
	d.lock()
	defer d.unlock()
	return d.control("fi_mr_unmap_key", ctlUnmapKey, addr)
}
