package mad

// Size is the length of a MAD on the wire.
const Size = 256

// Class is a management class.
type Class uint8

// The management classes. A call in ClassSubnet to a directed address is sent
// in ClassDirected.
const (
	ClassSubnet      Class = 0x01
	ClassSA          Class = 0x03
	ClassPerformance Class = 0x04
	ClassBaseboard   Class = 0x05
	ClassDevice      Class = 0x06
	ClassCM          Class = 0x07
	ClassSNMP        Class = 0x08
	ClassCongestion  Class = 0x21
	ClassPing        Class = 0x32 // a vendor class of OUIOpenIB
	ClassSysstat     Class = 0x33 // a vendor class of OUIOpenIB
	ClassDirected    Class = 0x81
)

// OUIOpenIB identifies the vendor classes of the diags tools.
const OUIOpenIB = 0x001405

// IsSubnet reports whether c is subnet management, by LID or directed route.
func (c Class) IsSubnet() bool { return c == ClassSubnet || c == ClassDirected }

// HasOUI reports whether c is in the second vendor range, 0x30 to 0x4f.
func (c Class) HasOUI() bool { return c >= 0x30 && c <= 0x4f }

// HasRMPP reports whether a message of the class may span several packets.
func (c Class) HasRMPP() bool { return c == ClassSA || c == ClassDevice || c.HasOUI() }

// version returns the class version in use today.
func (c Class) version() uint8 {
	if c == ClassSA || c == ClassCM || c == ClassCongestion {
		return 2
	}
	return 1
}

// data returns where an attribute lies in a single packet.
func (c Class) data(attr AttrID) (start, end int) {
	switch {
	case c.IsSubnet():
		return 64, 128
	case c == ClassSA:
		return 56, Size
	case c == ClassCongestion && attr == AttrCongestionLog:
		return 32, Size
	case c == ClassPerformance, c == ClassBaseboard, c == ClassDevice, c == ClassSNMP, c == ClassCongestion:
		return 64, Size
	case c.HasOUI():
		return 40, Size
	}
	return headerSize, Size
}

// Method is an operation. Responses have the bit MethodResponse.
type Method uint8

// The methods.
const (
	MethodGet           Method = 0x01
	MethodSet           Method = 0x02
	MethodSend          Method = 0x03
	MethodTrap          Method = 0x05
	MethodReport        Method = 0x06
	MethodTrapRepress   Method = 0x07
	MethodGetTable      Method = 0x12
	MethodGetTraceTable Method = 0x13
	MethodGetMulti      Method = 0x14
	MethodDelete        Method = 0x15
	MethodResponse      Method = 0x80
)

// AttrID is the number of an attribute within its class.
type AttrID uint16

// AttrSwitchPortCongestionSetting is an array of
// field.SwitchPortCongestionElement, and so has no layout of its own.
const AttrSwitchPortCongestionSetting AttrID = 0x15
