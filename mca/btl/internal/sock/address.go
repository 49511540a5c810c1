package sock

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/mca/msgbuf"
)

// local is an address of this host, with its subnet.
type local struct {
	netip.Prefix
	device string
	bridge bool
}

func localAddresses() ([]local, error) {
	devices, err := net.Interfaces()
	if err != nil {
		return nil, fmt.Errorf("list network interfaces: %w", err)
	}
	var all []local
	for _, device := range devices {
		if device.Flags&net.FlagUp == 0 {
			continue
		}
		addresses, err := device.Addrs()
		if err != nil {
			return nil, fmt.Errorf("list the addresses of %s: %w", device.Name, err)
		}
		for _, address := range addresses {
			// A link-local IPv6 address needs a zone, which means nothing elsewhere.
			p, err := netip.ParsePrefix(address.String())
			if err == nil && (p.Addr().Is4() || !p.Addr().IsLinkLocalUnicast()) {
				all = append(all, local{p, device.Name, isBridge(device.Name)})
			}
		}
	}
	return all, nil
}

// isBridge asks the driver, since /sys may show another network namespace.
func isBridge(device string) bool {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	info, err := unix.IoctlGetEthtoolDrvinfo(fd, device)
	return err == nil && unix.ByteSliceToString(info.Driver[:]) == "bridge"
}

// Address lists the places where a rank listens.
type Address []candidate

type candidate struct {
	netip.AddrPort
	bridge bool
}

// Pack appends the address to b, and returns b.
func (a Address) Pack(b *msgbuf.Buffer) *msgbuf.Buffer {
	b.PackInt(len(a))
	for _, c := range a {
		b.PackString(c.String()).PackBool(c.bridge)
	}
	return b
}

// UnpackAddress reads what Pack wrote. An error stays in b.
func UnpackAddress(b *msgbuf.Buffer) (a Address) {
	for range b.UnpackCount() {
		where, err := netip.ParseAddrPort(b.UnpackString())
		if err != nil {
			b.Fail(err)
			return nil
		}
		a = append(a, candidate{where, b.UnpackBool()})
	}
	return a
}

// Route is the way to a rank: those of its addresses that may lead there.
type Route struct {
	rank       int
	candidates []candidate
	skipped    failures
}

var (
	errLoopback = errors.New("is loopback, since that host has no other address or the interface lists leave it none")
	errOurs     = errors.New("is an address of this host too")
	errFamily   = errors.New("this host has no address of that IP version, or the interface lists leave it none")
)

// Route returns the way to a rank, or the reason why each of its addresses is of
// no use. It sends nothing.
func (n *Node) Route(rank int, address Address, sameHost bool) (Route, error) {
	r := Route{rank: rank}
	for _, c := range address {
		var err error
		switch addr := c.Addr(); {
		case sameHost:
		case addr.IsLoopback():
			err = errLoopback
		case slices.ContainsFunc(n.all, func(a local) bool { return a.Addr() == addr }):
			err = errOurs
		case !slices.ContainsFunc(n.chosen, func(a local) bool { return a.Addr().Is4() == addr.Is4() }):
			err = errFamily
		}
		if err == nil {
			r.candidates = append(r.candidates, c)
		} else {
			r.skipped = append(r.skipped, failure{c.AddrPort, err})
		}
	}
	if len(r.candidates) == 0 {
		return r, fmt.Errorf("no usable address: %w", r.skipped)
	}
	return r, nil
}

// order returns the candidates, the likeliest first.
func (n *Node) order(candidates []candidate) []candidate {
	n.mu.Lock()
	defer n.mu.Unlock()
	place := func(c candidate) int {
		switch {
		case n.proven[c.Addr()]:
			return 0
		case c.bridge:
			return 3
		case slices.ContainsFunc(n.chosen, func(a local) bool { return a.Contains(c.Addr()) }):
			return 1
		}
		return 2
	}
	return slices.SortedStableFunc(slices.Values(candidates), func(a, b candidate) int { return cmp.Compare(place(a), place(b)) })
}
