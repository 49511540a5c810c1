package mad

import (
	"context"
	"fmt"

	"github.com/gomca/gomca/mad/field"
)

// AllPorts selects the sum over a node's ports, if it has [PerfAllPorts].
const AllPorts = 0xff

// Bits of performance management's [ClassPortInfo].
const (
	// PerfAllPorts, in CapabilityMask, allows [AllPorts].
	PerfAllPorts = 1 << 8
	// PerfExtended, in CapabilityMask, is the two bits of which either means
	// that [PortCountersExt] has the data and packet counts.
	PerfExtended = 3 << 9
	// PerfXmitWait, in CapabilityMask, means that XmitWait counts.
	PerfXmitWait = 1 << 12
	// PerfQP1Dropped, in CapabilityMask, means that QP1Dropped counts.
	PerfQP1Dropped = 1 << 15
	// PerfExtendedErrors, in CapabilityMask2, means that [PortCountersExt] has
	// the error counters too.
	PerfExtendedErrors = 1 << 1
)

// NewCountersGet returns the request for one port's share of a performance
// attribute, such as [AttrPortCounters].
func NewCountersGet(attr AttrID, port uint8) Packet {
	return Packet{Class: ClassPerformance, Method: MethodGet, Attr: attr, Data: []byte{0, port}}
}

// Counters reads a port's error and 32-bit traffic counters.
func (p *Port) Counters(ctx context.Context, to Addr, port uint8) (PortCounters, error) {
	c := PortCounters{PortSelect: port}
	err := p.Get(ctx, to, 0, &c)
	return c, err
}

// CountersExt reads a port's 64-bit counters.
func (p *Port) CountersExt(ctx context.Context, to Addr, port uint8) (PortCountersExt, error) {
	c := PortCountersExt{PortSelect: port}
	err := p.Get(ctx, to, 0, &c)
	return c, err
}

// NewCountersReset returns the request that zeroes counters of a performance
// attribute. The low 16 bits of mask are its CounterSelect, and the rest its
// CounterSelect2; for the extended-speed counters all are CounterSelect.
func NewCountersReset(attr AttrID, port uint8, mask uint64) (Packet, error) {
	c := codec{buf: make([]byte, field.PortCounters.Size()), writing: true}
	low, high := mask&0xffff, mask>>16
	number(&c, field.PortCountersPortSelect, &port)
	switch {
	case attr == AttrPortExtSpeedsCounters:
		number(&c, field.PortExtSpeedsCountersCounterSelect, &mask)
		low = 0
	case attr == AttrPortCounters:
		number(&c, field.PortCountersCounterSelect2, &high)
	case attr == AttrPortCountersExt:
		number(&c, field.PortCountersExtCounterSelect2, &high)
	case high != 0:
		c.check(fmt.Errorf("%s has no CounterSelect2: %w", attrName(ClassPerformance, attr), field.ErrRange))
	}
	number(&c, field.PortCountersCounterSelect, &low)
	return Packet{Class: ClassPerformance, Method: MethodSet, Attr: attr, Data: c.buf}, c.err
}

// ResetCounters sends the request of [NewCountersReset]. This changes the
// fabric: other monitors see the counters drop.
func (p *Port) ResetCounters(ctx context.Context, to Addr, attr AttrID, port uint8, mask uint64) error {
	packet, err := NewCountersReset(attr, port, mask)
	if err == nil {
		_, err = p.Call(ctx, Request{To: to, Packet: packet})
	}
	return err
}
