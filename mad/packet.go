package mad

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gomca/gomca/mad/field"
)

const (
	headerSize  = 24
	baseVersion = 1

	// MaxMessage is the length of the longest multi-packet message.
	MaxMessage = 64 << 20
)

// Packet is a MAD, or a message of several, with its headers decoded. Members
// that its class lacks are ignored.
type Packet struct {
	Class    Class
	Version  uint8 // of the class; zero means the current one
	Method   Method
	Status   Status
	TID      uint64 // a Port fills this in for a request
	Attr     AttrID
	Modifier uint32

	// Key is the class's M_Key, SM_Key, B_Key or CC_Key. In a request, zero
	// means the one in the port's [Options].
	Key uint64
	// OUI identifies the vendor in classes 0x30 to 0x4f.
	OUI uint32
	// Mask selects the components of an SA record that a query matches on.
	Mask uint64
	// RecordWords is the stride of an SA table's records, in units of 8 bytes.
	RecordWords uint16

	Directed Directed // a Port fills this in for a request
	RMPP     RMPP

	// Data is the attribute. It is padded with zeros to fill a packet, unless
	// RMPP is active.
	Data []byte
}

// Directed is the header of a directed-route packet.
type Directed struct {
	Path, ReturnPath Route
	SLID, DLID       LID // zero means PermissiveLID
	HopPointer       uint8
	Returning        bool
}

// RMPP is the header of the multi-packet protocol. To send a message of any
// length, set Flags to RMPPActive; the transport does the rest.
type RMPP struct {
	Version, Type, RespTime, Flags, Status uint8
	// Segment counts from 1.
	Segment uint32
	// Length is the payload's length in data, and the last segment of the new
	// window in an acknowledgement.
	Length uint32
}

// The flags of RMPP.
const (
	RMPPActive = 1 << iota
	RMPPFirst
	RMPPLast
)

// IsResponse reports whether the packet answers another.
func (p *Packet) IsResponse() bool {
	return p.Method&MethodResponse != 0 || p.Method == MethodTrapRepress ||
		p.Class == ClassBaseboard && p.Method == MethodSend && p.Modifier&1 != 0
}

func (p *Packet) isMultiPacket() bool { return p.Class.HasRMPP() && p.RMPP.Flags&RMPPActive != 0 }

// visitCommon moves the header that every class has.
func (p *Packet) visitCommon(c *codec) {
	number(c, field.HeaderMgmtClass, &p.Class)
	number(c, field.HeaderClassVersion, &p.Version)
	method, response := p.Method&^MethodResponse, p.Method>>7
	number(c, field.HeaderMethod, &method)
	number(c, field.HeaderIsResponse, &response)
	p.Method = method | response<<7
	number(c, field.HeaderTID, &p.TID)
	number(c, field.HeaderAttr, &p.Attr)
	number(c, field.HeaderModifier, &p.Modifier)
	if p.Class == ClassDirected {
		number(c, field.DirectedStatus, &p.Status)
	} else {
		number(c, field.HeaderStatus, &p.Status)
	}
}

// visitClass moves the header that is particular to the class.
func (p *Packet) visitClass(c *codec) {
	switch {
	case p.Class.IsSubnet(), p.Class == ClassBaseboard, p.Class == ClassCongestion:
		number(c, field.HeaderKey, &p.Key)
	case p.Class == ClassSA:
		number(c, field.SAKey, &p.Key)
		number(c, field.SAAttrOffs, &p.RecordWords)
		number(c, field.SACompMask, &p.Mask)
	case p.Class.HasOUI():
		number(c, field.VendorOUI, &p.OUI)
	}
	if p.Class == ClassDirected {
		p.Directed.visit(c)
	}
	if r := &p.RMPP; p.Class.HasRMPP() {
		number(c, field.RMPPVers, &r.Version)
		number(c, field.RMPPType, &r.Type)
		number(c, field.RMPPResp, &r.RespTime)
		number(c, field.RMPPFlags, &r.Flags)
		number(c, field.RMPPStatus, &r.Status)
		number(c, field.RMPPSegNum, &r.Segment)
		number(c, field.RMPPPayload, &r.Length)
	}
}

func (d *Directed) visit(c *codec) {
	d.SLID, d.DLID = cmp.Or(d.SLID, PermissiveLID), cmp.Or(d.DLID, PermissiveLID)
	number(c, field.DirectedSLID, &d.SLID)
	number(c, field.DirectedDLID, &d.DLID)
	number(c, field.DirectedHopPtr, &d.HopPointer)
	c.flag(field.DirectedDirection, &d.Returning)
	hops := uint64(d.Path.Len())
	if number(c, field.DirectedHopCnt, &hops); hops > MaxHops {
		c.check(fmt.Errorf("directed route has %d hops, and at most %d fit", hops, MaxHops))
		return
	}
	c.route(field.DirectedPath, &d.Path, hops)
	c.route(field.DirectedRetPath, &d.ReturnPath, hops)
}

// route moves a path, whose entry 0 is unused.
func (c *codec) route(f field.Field, r *Route, hops uint64) {
	path, err := f.Bytes(c.buf)
	switch {
	case err != nil:
		c.check(err)
	case c.writing:
		copy(path[1:1+hops], r.ports)
	default:
		*r = NewRoute(path[1 : 1+hops]...)
	}
}

// AppendBinary appends the packet's wire form to b: [Size] bytes, or, with RMPP
// active, one set of headers and all of Data.
func (p Packet) AppendBinary(b []byte) ([]byte, error) {
	start, end := p.Class.data(p.Attr)
	size := Size
	if p.isMultiPacket() {
		size, end = start+len(p.Data), MaxMessage
	}
	if len(p.Data) > end-start {
		return b, fmt.Errorf("%d bytes of data do not fit the %d of class %#02x", len(p.Data), end-start, uint8(p.Class))
	}
	before := len(b)
	b = append(b, make([]byte, size)...)
	c := codec{buf: b[before:], writing: true}
	c.check(field.HeaderBaseVersion.Set(c.buf, baseVersion))
	p.Version = cmp.Or(p.Version, p.Class.version())
	p.visitCommon(&c)
	if p.visitClass(&c); c.err != nil {
		return b[:before], c.err
	}
	copy(c.buf[start:], p.Data)
	return b, nil
}

// Parse decodes a MAD, or a reassembled message of at most [MaxMessage] bytes.
// The result's Data is part of b. Errors match [ErrMalformed].
func Parse(b []byte) (Packet, error) {
	p, err := parseHeader(b)
	if err != nil {
		return Packet{}, err
	}
	c := codec{buf: b}
	p.visitClass(&c)
	start, end := p.Class.data(p.Attr)
	if p.isMultiPacket() {
		end = MaxMessage
	}
	if len(b) < start || len(b) > max(end, Size) {
		c.check(fmt.Errorf("%d bytes in class %#02x", len(b), uint8(p.Class)))
	}
	if c.err != nil {
		return Packet{}, fmt.Errorf("%w: %w", ErrMalformed, c.err)
	}
	p.Data = slices.Clip(b[start:min(end, len(b))])
	return p, nil
}

// parseHeader decodes the common header alone, which is all that the kernel
// returns of a request that timed out.
func parseHeader(b []byte) (p Packet, err error) {
	if len(b) < headerSize {
		return p, fmt.Errorf("%w: only %d bytes", ErrMalformed, len(b))
	}
	if version, _ := field.HeaderBaseVersion.Get(b); version != baseVersion {
		return p, fmt.Errorf("%w: base version %d", ErrMalformed, version)
	}
	p.visitCommon(&codec{buf: b})
	return p, nil
}

// String summarises the headers on one line.
func (p Packet) String() string {
	s := fmt.Sprintf("%s, method %#02x, modifier %#x, TID %#x", attrName(p.Class, p.Attr), uint8(p.Method), p.Modifier, p.TID)
	if p.Class == ClassDirected {
		s += ", route " + p.Directed.Path.String()
	}
	if p.Status != 0 {
		s += ", " + p.Status.describe(p.Class)
	}
	return s
}
