package fabric

import (
	"bytes"

	"github.com/gomca/gomca/internal/dl"
)

// maxAddrLen is more than any provider's raw address, or its text, takes.
const maxAddrLen = 1024

// maxSymmetric is the most addresses that one InsertSymmetric takes.
const maxSymmetric = 1 << 24

// AV is an address vector (struct fid_av): the peers of unconnected endpoints.
type AV struct {
	object
	attr AVAttr

	// How often each address is in the vector. Providers follow an address
	// without looking, so the package must know which are there.
	low   []int32
	other map[Addr]int32
}

// AVAttr describes an address vector (struct fi_av_attr).
type AVAttr struct {
	Type             AVType // zero leaves it to the provider
	Count            int    // of the addresses expected
	EndpointsPerNode int
	RxContextBits    int    // for RxAddr
	Name             string // of a vector that the processes of a host share
	Flags            Flags  // FlagRead and FlagSymmetric
}

// OpenAV opens an address vector (fi_av_open). Insertions are synchronous.
func (d *Domain) OpenAV(attr AVAttr) (*AV, error) {
	if attr.Flags&^(FlagRead|FlagSymmetric) != 0 {
		return nil, d.fail(opAVOpen, errBadFlags, "")
	}
	if attr.Count < 0 || attr.RxContextBits < 0 || attr.RxContextBits > 63 {
		return nil, d.fail(opAVOpen, ErrInvalid, "count %d, context bits %d", attr.Count, attr.RxContextBits)
	}
	av := &AV{attr: attr, other: map[Addr]int32{}}
	_, addr := place(&av.mem, cAVAttr{
		typ: attr.Type, rxCtxBits: int32(attr.RxContextBits), count: attr.Count,
		perNode: attr.EndpointsPerNode, name: av.mem.text(attr.Name), flags: attr.Flags,
	})
	d.lock()
	defer d.unlock()
	return opened(av, d.open(av, opAVOpen, addr))
}

// has reports whether a may be passed to the provider.
func (av *AV) has(a Addr) bool {
	a &= AddrAny >> av.attr.RxContextBits
	if a < Addr(len(av.low)) && av.low[a] > 0 {
		return true
	}
	// Other processes add to a named vector.
	return av.other[a] > 0 || av.attr.Name != "" && a < Addr(av.attr.Count)
}

func (av *AV) note(a Addr, change int32) {
	const lowLimit = 1 << 20
	if a >= lowLimit {
		av.other[a] += change
		return
	}
	if grow := int(a) + 1 - len(av.low); grow > 0 {
		av.low = append(av.low, make([]int32, grow)...)
	}
	av.low[a] += change
}

// insert calls op with args and then a place for n addresses.
func (av *AV) insert(op *op, mem *arena, n int, args ...uintptr) ([]Addr, error) {
	result := mem.alloc(n * sizeOf[Addr]())
	addrs := dl.Slice[Addr](result, n)
	for i := range addrs {
		addrs[i] = AddrUnknown
	}
	av.lock()
	defer av.unlock()
	done, err := av.count(op, append(args, result, 0, 0)...)
	if err != nil {
		return nil, err
	}
	for _, a := range addrs {
		if a != AddrUnknown && done > 0 {
			av.note(a, 1)
		}
	}
	if done < n {
		return nil, av.fail(op, errUnavailable, "%d of %d addresses were accepted", done, n)
	}
	return append([]Addr(nil), addrs...), nil
}

func first(addrs []Addr, err error) (Addr, error) {
	if err != nil {
		return AddrUnknown, err
	}
	return addrs[0], nil
}

// Insert adds a peer by what its [Endpoint.Name] returned (fi_av_insert).
func (av *AV) Insert(raw []byte) (Addr, error) {
	if len(raw) == 0 || len(raw) > maxAddrLen {
		return AddrUnknown, av.fail(opAVInsert, ErrInvalid, "an address of %d bytes", len(raw))
	}
	var mem arena
	defer mem.free()
	return first(av.insert(opAVInsert, &mem, 1, mem.address(raw), 1))
}

// InsertService adds a peer by host and service (fi_av_insertsvc).
func (av *AV) InsertService(node, service string) (Addr, error) {
	var mem arena
	defer mem.free()
	return first(av.insert(opAVInsertSvc, &mem, 1, mem.address([]byte(node)), mem.address([]byte(service))))
}

// InsertSymmetric adds consecutive services on consecutive hosts, counting up
// from node and service, and returns them host by host (fi_av_insertsym).
func (av *AV) InsertSymmetric(node string, nodes int, service string, services int) ([]Addr, error) {
	if nodes < 1 || services < 1 || nodes > maxSymmetric/services {
		return nil, av.fail(opAVInsertSym, ErrInvalid, "%d hosts of %d services", nodes, services)
	}
	var mem arena
	defer mem.free()
	return av.insert(opAVInsertSym, &mem, nodes*services,
		mem.address([]byte(node)), uintptr(nodes), mem.address([]byte(service)), uintptr(services))
}

// callAbout is call for an op that follows a.
func (av *AV) callAbout(a Addr, op *op, args ...uintptr) error {
	if av.fid != 0 && !av.has(a) {
		return av.fail(op, ErrInvalid, "address %d is not in the vector", a)
	}
	return av.call(op, args...)
}

// Remove takes a peer out (fi_av_remove). No operation with it may be outstanding.
func (av *AV) Remove(a Addr) error {
	var mem arena
	defer mem.free()
	_, addr := place(&mem, a)
	av.lock()
	defer av.unlock()
	err := av.callAbout(a, opAVRemove, addr, 1, 0)
	if err == nil {
		av.note(a, -1)
	}
	return err
}

// Lookup returns the raw address of a peer (fi_av_lookup).
func (av *AV) Lookup(a Addr) ([]byte, error) {
	return av.readAddress(func(buf, size uintptr) error { return av.callAbout(a, opAVLookup, uintptr(a), buf, size) })
}

// Format prints a raw address, which need not be in the vector (fi_av_straddr).
func (av *AV) Format(raw []byte) (string, error) {
	var mem arena
	defer mem.free()
	_, size := place(&mem, maxAddrLen)
	av.lock()
	defer av.unlock()
	text, err := av.raw(opAVStrAddr, mem.address(raw), mem.alloc(maxAddrLen+1), size)
	if err == nil && text == 0 {
		err = av.fail(opAVStrAddr, ErrInvalid, "not an address of this provider")
	}
	return dl.GoString(text), err
}

// RxAddr addresses one receive context of a scalable endpoint (fi_rx_addr).
func (av *AV) RxAddr(a Addr, index int) Addr { return a | Addr(index)<<(64-av.attr.RxContextBits) }

// readAddress calls get, locked, with a buffer and a pointer to its size.
func (o *object) readAddress(get func(buf, size uintptr) error) ([]byte, error) {
	var mem arena
	defer mem.free()
	buf := mem.alloc(maxAddrLen)
	size, sizeAddr := place(&mem, maxAddrLen)
	o.lock()
	defer o.unlock()
	if err := get(buf, sizeAddr); err != nil {
		return nil, err
	}
	return bytes.Clone(dl.Slice[byte](buf, min(*size, maxAddrLen))), nil
}
