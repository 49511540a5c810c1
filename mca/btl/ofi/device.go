package ofi

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/fabric"
	"github.com/gomca/gomca/mca/btl"
	"github.com/gomca/gomca/mca/shmem"
)

const (
	// txPackets and maxOps bound what a rank has under way, and so its memory.
	txPackets = 128
	maxOps    = 256
	// shortBody is what a packet holds where a longer message is cheap to ask for.
	shortBody = 16 << 10
	// Each operation has a share of the slab, for an operand, a comparand and a
	// result. Short gets pass through it too, and under MRLocal short puts: to register
	// memory takes far longer than to copy so little.
	scratchSize = 4 << 10
)

// A device is an enabled endpoint, with the memory that it sends from and
// receives into.
type device struct {
	lib    *fabric.Library
	info   *fabric.Info
	traits traits

	fabric *fabric.Fabric
	domain *fabric.Domain
	av     *fabric.AV
	cq     *fabric.CQ
	ep     *fabric.Endpoint
	fd     int // of the queue, or -1
	name   []byte
	file   *shmem.Foreign // the shm provider's

	features   btl.Features
	eagerLimit int
	packetSize int
	rxPackets  int
	depth      int    // the most transmits that may be outstanding
	slab       []byte // packets to receive in, packets to send, then scratch
}

// openDevice opens an offer. A zero eagerLimit leaves the size of packets to it.
func openDevice(lib *fabric.Library, info *fabric.Info, eagerLimit, peers int) (*device, error) {
	d := &device{lib: lib, info: info, traits: traitsOf(info.Fabric.Provider), fd: -1}
	if d.hasLanes() {
		info.Caps |= fabric.CapTagged
		info.Tx.Caps |= fabric.CapTagged
		info.Rx.Caps |= fabric.CapTagged
	}
	d.size(eagerLimit, peers)
	if err := d.open(); err != nil {
		return nil, errors.Join(err, d.close())
	}
	return d, nil
}

func (d *device) provider() string { return d.info.Fabric.Provider }

func (d *device) needs(mode fabric.MRMode) bool { return d.info.Domain.MRMode&mode != 0 }

// hasLanes reports whether an endpoint is only a socket, and cancels a receive at once.
func (d *device) hasLanes() bool { return d.provider() == "tcp" && d.lib.Version().Major() >= 2 }

func (d *device) size(eagerLimit, peers int) {
	// Over TCP, asking for a message costs three system calls of several µs each.
	body, rxPackets := shortBody, 256
	if d.traits.standing != hardware {
		rxPackets = 32
		// Beyond shortBody, rxm would ask for the packet itself.
		if d.provider() != "shm" && !d.traits.rxm {
			body = 256 << 10
		}
	}
	// Receives are used in turn, so the fewer they are the likelier one is in the cache.
	rxPackets = min(rxPackets, 4*max(peers, 1))
	d.eagerLimit = cmp.Or(eagerLimit, body)
	d.packetSize = int(min(uint64(overhead+padded(max(d.eagerLimit, btl.MinBody))), d.info.Endpoint.MaxMsgSize&^7))
	d.rxPackets, d.depth = min(rxPackets, d.info.Rx.Size), min(txPackets+maxOps, d.info.Tx.Size)
}

func (d *device) open() (err error) {
	if d.packetSize < overhead+btl.MinBody || d.rxPackets < 1 || d.depth < 1 {
		return fmt.Errorf("its limits are too low: messages of %d bytes, %d receives, %d transmits",
			d.info.Endpoint.MaxMsgSize, d.info.Rx.Size, d.info.Tx.Size)
	}
	if d.fabric, err = d.lib.OpenFabric(d.info); err != nil {
		return err
	}
	if d.domain, err = d.fabric.OpenDomain(d.info); err != nil {
		return err
	}
	if d.av, err = d.domain.OpenAV(fabric.AVAttr{}); err != nil {
		return err
	}
	if err = d.openQueue(); err != nil {
		return err
	}
	if d.provider() == "shm" {
		err = d.openSweepable()
	} else {
		d.ep, err = d.openEndpoint(nil)
	}
	if err != nil {
		return err
	}
	if d.name, err = d.ep.Name(); err != nil {
		return err
	}
	d.findFeatures()

	d.slab, err = unix.Mmap(-1, 0, (d.rxPackets+txPackets)*d.packetSize+maxOps*scratchSize,
		unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	if err != nil {
		return fmt.Errorf("map memory for packets: %w", err)
	}
	if d.needs(fabric.MRLocal) {
		_, err = d.register(d.ep, d.slab, fabric.AccessSend|fabric.AccessRecv|fabric.AccessRead|fabric.AccessWrite)
	}
	return err
}

// openQueue opens a queue with room for all that can be outstanding, since not
// every provider survives an overrun. It has a descriptor if the provider can, and
// does not have a bell in its place.
func (d *device) openQueue() (err error) {
	attr := fabric.CQAttr{Size: max(2*(d.rxPackets+d.depth), 1024), Wait: fabric.WaitFD}
	if d.provider() != "shm" {
		if d.cq, err = d.domain.OpenCQ(attr); err == nil {
			d.fd, err = d.cq.FD()
			return err
		}
	}
	attr.Wait = fabric.WaitNone
	d.cq, err = d.domain.OpenCQ(attr)
	return err
}

func (d *device) openEndpoint(name []byte) (*fabric.Endpoint, error) {
	ep, err := d.domain.OpenEndpoint(d.info)
	if err != nil {
		return nil, err
	}
	if name != nil {
		err = ep.SetName(name)
	}
	if err = errors.Join(err, ep.Bind(d.av, 0), ep.Bind(d.cq, fabric.FlagTransmit|fabric.FlagRecv)); err == nil {
		err = ep.Enable()
	}
	if err != nil {
		return nil, errors.Join(err, ep.Close())
	}
	return ep, nil
}

func (d *device) findFeatures() {
	if d.info.Caps&fabric.CapRMA == 0 {
		return
	}
	d.features = btl.CanPutGet | btl.CanNotify
	can := func(class fabric.AtomicClass, op fabric.AtomicOp) bool {
		n, err := fabric.AtomicValid[uint64](d.ep, class, op)
		return err == nil && n > 0
	}
	if !d.traits.falseAtomics && can(fabric.ClassFetch, fabric.AtomicSum) &&
		can(fabric.ClassFetch, fabric.AtomicWrite) && can(fabric.ClassCompare, fabric.AtomicCSwap) {
		if d.features |= btl.CanAtomics; d.traits.coherent {
			d.features |= btl.CoherentAtomics
		}
	}
}

// register registers memory for an endpoint, in whatever steps the provider demands.
func (d *device) register(ep *fabric.Endpoint, mem []byte, access fabric.Access) (*fabric.Region, error) {
	r, err := d.domain.Register(mem, access)
	if err != nil {
		if errors.Is(err, unix.ENOMEM) {
			err = fmt.Errorf("%w; see the limit on locked memory, ulimit -l", err)
		}
		return nil, err
	}
	if d.needs(fabric.MREndpoint) {
		if err = r.Bind(ep, 0); err == nil {
			err = r.Enable()
		}
		if err != nil {
			return nil, errors.Join(err, r.Close())
		}
	}
	return r, nil
}

// packetAt returns the memory of a packet. The first rxPackets are for receiving.
func (d *device) packetAt(i int) []byte { return d.slab[i*d.packetSize:][:d.packetSize:d.packetSize] }

func (d *device) scratchAt(i int) []byte {
	return d.slab[(d.rxPackets+txPackets)*d.packetSize+i*scratchSize:][:scratchSize]
}

func (d *device) String() string {
	can := []string{"messages"}
	if d.features&btl.CanPutGet != 0 {
		can = append(can, "RDMA")
	}
	if d.features&btl.CanAtomics != 0 {
		can = append(can, "atomics")
	}
	return fmt.Sprintf("provider %s of libfabric %v (%s)", d.provider(), d.lib.Version(), strings.Join(can, ", "))
}

func (d *device) close() (err error) {
	if d.fabric != nil {
		if err = d.fabric.Close(); err != nil {
			return err // The provider may still write to the slab.
		}
	}
	if d.slab != nil {
		err = unix.Munmap(d.slab)
	}
	if d.file != nil {
		err = errors.Join(err, d.file.Close())
	}
	return err
}
