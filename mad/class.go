package mad

import "fmt"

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

// Status is the status word of a reply. Any but zero is an error, which
// [errors.As] finds, and [errors.Is] matches against the constants.
type Status uint16

// The conditions that a status reports. Those of the subnet administrator have
// other meanings in other classes.
const (
	StatusBusy                 Status = 1 << 0
	StatusRedirect             Status = 1 << 1
	StatusBadVersion           Status = 1 << 2
	StatusUnsupportedMethod    Status = 2 << 2
	StatusUnsupportedAttribute Status = 3 << 2
	StatusInvalidValue         Status = 7 << 2

	StatusSANoResources       Status = 1 << 8
	StatusSAInvalidRequest    Status = 2 << 8
	StatusSANoRecords         Status = 3 << 8
	StatusSATooManyRecords    Status = 4 << 8
	StatusSAInvalidGID        Status = 5 << 8
	StatusSATooFewComponents  Status = 6 << 8
	StatusSADenied            Status = 7 << 8
	statusCode, statusOfClass Status = 7 << 2, 0xff << 8
)

var statusParts = [...]Status{StatusBusy, StatusRedirect, statusCode, statusOfClass}

// Is reports whether s includes the condition that target names.
func (s Status) Is(target error) bool {
	t, ok := target.(Status)
	for _, part := range statusParts {
		ok = ok && (t&part == 0 || t&part == s&part)
	}
	return ok && t != 0
}

// Error returns the number, and what it means in every class.
func (s Status) Error() string { return s.describe(0) }

func (s Status) describe(c Class) string {
	text := fmt.Sprintf("MAD status %#04x", uint16(s))
	for _, part := range statusParts {
		if meaning := (s & part).meaning(); meaning != "" && (part != statusOfClass || c == ClassSA) {
			text += ", " + meaning
		}
	}
	return text
}

func (s Status) meaning() string {
	return map[Status]string{
		StatusBusy:                 "busy",
		StatusRedirect:             "redirected",
		StatusBadVersion:           "unsupported class or version",
		StatusUnsupportedMethod:    "unsupported method",
		StatusUnsupportedAttribute: "unsupported attribute",
		StatusInvalidValue:         "invalid value or modifier",
		StatusSANoResources:        "out of resources",
		StatusSAInvalidRequest:     "invalid request",
		StatusSANoRecords:          "no such record",
		StatusSATooManyRecords:     "too many records",
		StatusSAInvalidGID:         "invalid GID",
		StatusSATooFewComponents:   "too few components",
		StatusSADenied:             "request denied",
	}[s]
}
