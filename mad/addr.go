package mad

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// MaxHops is the length of the longest directed route.
const MaxHops = 63

// Route is a directed route: the port by which a packet leaves each node. It
// works before the subnet has LIDs. The zero Route leads to the sender's own
// node. Routes are immutable and comparable.
type Route struct{ ports string }

// NewRoute returns the route that leaves by the given ports in turn.
func NewRoute(ports ...uint8) Route { return Route{string(ports)} }

// ParseRoute parses a route such as "0,1,5", where 0 stands for the sender.
func ParseRoute(s string) (Route, error) {
	words := strings.SplitN(s, ",", MaxHops+2)
	if len(words) > MaxHops+1 {
		return Route{}, fmt.Errorf("directed route has more than %d hops", MaxHops)
	}
	if strings.TrimSpace(words[0]) != "0" {
		return Route{}, fmt.Errorf("directed route %q does not start with 0, as in 0,1,5", s)
	}
	var ports []uint8
	for _, word := range words[1:] {
		port, err := strconv.ParseUint(strings.TrimSpace(word), 10, 8)
		if err != nil {
			return Route{}, fmt.Errorf("directed route %q: %q is not a port number", s, word)
		}
		ports = append(ports, uint8(port))
	}
	return NewRoute(ports...), nil
}

// Then returns the route that goes one hop further, out of the given port.
func (r Route) Then(port uint8) Route { return Route{r.ports + string([]byte{port})} }

// Len returns the number of hops.
func (r Route) Len() int { return len(r.ports) }

// Ports returns the port of each hop.
func (r Route) Ports() []uint8 { return []uint8(r.ports) }

// String returns the form that [ParseRoute] reads.
func (r Route) String() string {
	b := []byte{'0'}
	for i := range len(r.ports) {
		b = strconv.AppendUint(append(b, ','), uint64(r.ports[i]), 10)
	}
	return string(b)
}

// Addr says where a packet goes, or where it came from. Set LID, or Route for
// subnet management. The zero Addr is the local port, by directed route.
type Addr struct {
	LID   LID
	Route Route
	// ReturnLID is the sender's own LID in a combined address, which goes to
	// the switch at LID and follows Route from there.
	ReturnLID LID

	GID       GID    // if set, the packet carries a global route header
	QP        uint32 // zero means the usual one: 0 for subnet management, else 1
	QKey      uint32 // zero means the usual one
	SL        uint8  // service level
	PKeyIndex uint16 // index of the partition in the local port's table
}

// IsDirected reports whether any of the way is by directed route.
func (a Addr) IsDirected() bool {
	return a.LID == 0 || a.LID == PermissiveLID || a.Route.Len() > 0 || a.ReturnLID != 0
}

// String describes the address in the words of the diags tools.
func (a Addr) String() string {
	var parts []string
	if a.LID != 0 {
		parts = append(parts, fmt.Sprint("Lid ", a.LID))
		if a.GID != (GID{}) {
			parts = append(parts, fmt.Sprint("Gid ", a.GID))
		}
	}
	if a.LID == 0 || a.Route.Len() > 0 {
		parts = append(parts, fmt.Sprintf("DR path slid %d; dlid %d; %s", cmp.Or(a.ReturnLID, PermissiveLID), PermissiveLID, a.Route))
	}
	return strings.Join(parts, " ")
}

// Target is an address as a person writes it. [Port.Resolve] turns it into an
// [Addr]. At most one of GUID and GID is set, and then nothing else is.
type Target struct {
	LID   LID
	Route Route
	GUID  GUID // of a port
	GID   GID
}

const maxTargetLen = 512

// ParseTarget tells the forms of an address apart by their spelling:
//
//	17, 0x11                  LID
//	0, 0,1,5                  directed route
//	17/0,1,5                  to LID 17, then by directed route
//	0x0002c903000a1b2c        port GUID, in any form of [ParseGUID] with over 4 digits
//	fe80::2:c903:a:1b2c       GID
//
// It refuses text longer than 512 bytes.
func ParseTarget(s string) (t Target, err error) {
	if len(s) > maxTargetLen {
		return t, fmt.Errorf("address is longer than %d bytes", maxTargetLen)
	}
	s = strings.TrimSpace(s)
	lid, route, combined := strings.Cut(s, "/")
	switch colons := strings.Count(s, ":"); {
	case strings.ContainsFunc(s, notInAddress):
		err = fmt.Errorf("address %q is not of the form of a LID (17), a directed route (0,1,5), a port GUID (0x0002c903000a1b2c) or a GID (fe80::2:c903:a:1b2c)", s)
	case combined:
		if t.LID, err = ParseLID(lid); err == nil {
			t.Route, err = ParseRoute(route)
		}
	case s == "0" || strings.Contains(s, ","):
		t.Route, err = ParseRoute(s)
	case colons > 3 || strings.Contains(s, "::"):
		t.GID, err = ParseGID(s)
	case colons > 0 || len(s) > len("0xffff"):
		t.GUID, err = ParseGUID(s)
	default:
		t.LID, err = ParseLID(s)
		return t, err
	}
	if err == nil && s != "0" && t == (Target{}) {
		err = fmt.Errorf("no port has the address %q", s)
	}
	return t, err
}

func notInAddress(r rune) bool { return !strings.ContainsRune("0123456789abcdefABCDEFxX,/:. \t", r) }
