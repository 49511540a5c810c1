package mad

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
)

// LID is a local identifier: a port's address within its subnet.
type LID uint16

const (
	// MaxUnicastLID is the highest LID that a port can have.
	MaxUnicastLID LID = 0xbfff
	// PermissiveLID is accepted by any port. Directed routes use it.
	PermissiveLID LID = 0xffff
)

// IsUnicast reports whether a port can have this LID.
func (l LID) IsUnicast() bool { return l >= 1 && l <= MaxUnicastLID }

// ParseLID parses a unicast LID, in decimal or in hexadecimal after 0x. It
// refuses leading zeros, which C tools read as octal.
func ParseLID(s string) (LID, error) {
	if len(s) > 1 && s[0] == '0' && s[1] != 'x' && s[1] != 'X' {
		return 0, fmt.Errorf("LID %q is ambiguous: drop the leading zero, or write 0x", s)
	}
	n, err := strconv.ParseUint(s, 0, 16)
	if err != nil || !LID(n).IsUnicast() {
		return 0, fmt.Errorf("LID %q is not a number from 1 to %d", s, MaxUnicastLID)
	}
	return LID(n), nil
}

// GUID is the globally unique identifier of a node, a port or a system.
type GUID uint64

// ParseGUID parses 0x0002c903000a1b2c, with or without its leading zeros, or
// all 16 digits without 0x, or sysfs's 0002:c903:000a:1b2c.
func ParseGUID(s string) (GUID, error) {
	digits, prefixed := strings.CutPrefix(strings.ToLower(s), "0x")
	if len(s) == 19 && s[4] == ':' && s[9] == ':' && s[14] == ':' {
		digits = strings.ReplaceAll(digits, ":", "")
	}
	n, err := strconv.ParseUint(digits, 16, 64)
	if err != nil || !prefixed && len(digits) != 16 {
		return 0, fmt.Errorf("GUID %q is not of the form 0x0002c903000a1b2c", s)
	}
	return GUID(n), nil
}

// String returns 0x and 16 digits.
func (g GUID) String() string { return fmt.Sprintf("0x%016x", uint64(g)) }

// MarshalText returns [GUID.String], since JSON's numbers lose low bits.
func (g GUID) MarshalText() ([]byte, error) { return []byte(g.String()), nil }

// UnmarshalText accepts what [ParseGUID] does.
func (g *GUID) UnmarshalText(text []byte) (err error) {
	*g, err = ParseGUID(string(text))
	return err
}

// GID is a global identifier: a subnet prefix and a port's GUID.
type GID [16]byte

// DefaultPrefix is the prefix of a subnet that has not been given one.
const DefaultPrefix = 0xfe80 << 48

// NewGID joins a subnet prefix and a port GUID.
func NewGID(prefix uint64, port GUID) (g GID) {
	binary.BigEndian.PutUint64(g[:], prefix)
	binary.BigEndian.PutUint64(g[8:], uint64(port))
	return g
}

// ParseGID parses a GID, which is written as an IPv6 address.
func ParseGID(s string) (GID, error) {
	ip, err := netip.ParseAddr(s)
	if err != nil || !ip.Is6() || ip.Zone() != "" {
		return GID{}, fmt.Errorf("GID %q is not of the form fe80::2:c903:a:1b2c", s)
	}
	return ip.As16(), nil
}

// Prefix returns the upper half.
func (g GID) Prefix() uint64 { return binary.BigEndian.Uint64(g[:]) }

// GUID returns the lower half.
func (g GID) GUID() GUID { return GUID(binary.BigEndian.Uint64(g[8:])) }

// String returns the GID as an IPv6 address.
func (g GID) String() string { return netip.AddrFrom16(g).String() }

// MarshalText returns [GID.String].
func (g GID) MarshalText() ([]byte, error) { return []byte(g.String()), nil }

// UnmarshalText accepts what [ParseGID] does.
func (g *GID) UnmarshalText(text []byte) (err error) {
	*g, err = ParseGID(string(text))
	return err
}
