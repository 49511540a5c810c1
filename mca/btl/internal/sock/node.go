// Package sock opens TCP connections between the ranks of a job, and to nobody
// else. It chooses the interfaces and ports, finds the address that leads to a
// peer, and has both ends prove that they know the job's secret.
package sock

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/mca"
)

// Service tells apart the listeners of one rank.
type Service uint8

// The services.
const (
	Data Service = iota
	Watch
)

// Config describes a rank.
type Config struct {
	Service    Service
	Rank, Size int
	Secret     [32]byte
	// OneHost restricts listening to loopback.
	OneHost bool
	// Timeout is how long another host may stay silent.
	Timeout time.Duration
}

// Node is one rank's end of a service. It is safe for concurrent use.
type Node struct {
	// Starved, if set before Serve, is called when a connection has waited for the
	// whole timeout and cannot be accepted. That listener is then closed, since a
	// dialler would wait for ever.
	Starved func(cause error)

	config      Config
	all, chosen []local
	listeners   []*net.TCPListener
	address     Address

	life       context.Context
	end        context.CancelFunc
	goroutines sync.WaitGroup

	mu     sync.Mutex
	proven map[netip.Addr]bool // a rank has answered there
}

// Listen returns a node that others can connect to. They get no answer until
// Serve is called.
func Listen(ctx context.Context, r *mca.Registry, config Config) (*Node, error) {
	s, err := Parameters.Get(r)
	if err != nil {
		return nil, err
	}
	n := &Node{config: config, proven: map[netip.Addr]bool{}}
	if !config.OneHost {
		if n.all, err = localAddresses(); err != nil {
			return nil, err
		}
		if n.chosen, err = s.choose(n.all); err != nil {
			return nil, err
		}
	}
	n.life, n.end = context.WithCancel(context.Background())
	offered := slices.Clone(n.chosen)
	if len(offered) == 0 {
		offered = []local{{Prefix: netip.PrefixFrom(s.loopback(), 0)}}
	}
	for _, family := range []struct {
		any   netip.Addr
		ports portRange
	}{{netip.IPv4Unspecified(), s.ports4}, {netip.IPv6Unspecified(), s.ports6}} {
		members := slices.DeleteFunc(slices.Clone(offered), func(a local) bool { return a.Addr().Is4() != family.any.Is4() })
		if len(members) == 0 {
			continue
		}
		addr := family.any
		if len(members) == 1 {
			addr = members[0].Addr()
		}
		l, failure := family.ports.listen(ctx, addr)
		// An IPv6 address may be listed and still be tentative.
		if errors.Is(failure, syscall.EADDRNOTAVAIL) && len(n.listeners) > 0 {
			continue
		} else if failure != nil {
			return nil, errors.Join(failure, n.Close())
		}
		n.listeners = append(n.listeners, l)
		port := l.Addr().(*net.TCPAddr).AddrPort().Port()
		for _, a := range members {
			n.address = append(n.address, candidate{netip.AddrPortFrom(a.Addr(), port), a.bridge})
		}
	}
	return n, nil
}

func (r portRange) listen(ctx context.Context, addr netip.Addr) (*net.TCPListener, error) {
	if !r.first.IsSet() && !r.count.IsSet() {
		return listen(ctx, addr, 0)
	}
	first := r.first.Get()
	count := min(r.count.Get(), portCount-first)
	start := rand.IntN(count) // so that the ranks of a host seldom collide
	for i := range count {
		l, err := listen(ctx, addr, first+(start+i)%count)
		if !errors.Is(err, syscall.EADDRINUSE) {
			return l, err
		}
	}
	return nil, fmt.Errorf("ports %d to %d are all in use; each rank of a host needs two, so raise %s",
		first, first+count-1, r.count.Name())
}

func listen(ctx context.Context, addr netip.Addr, port int) (*net.TCPListener, error) {
	network := "tcp6"
	if addr.Is4() {
		network = "tcp4"
	}
	var config net.ListenConfig
	config.SetMultipathTCP(false)
	l, err := config.Listen(ctx, network, netip.AddrPortFrom(addr, uint16(port)).String())
	if err != nil {
		return nil, err
	}
	return l.(*net.TCPListener), nil
}

// Address returns where the node listens.
func (n *Node) Address() Address { return n.address }

// Close stops listening, closes the connections that handlers hold, and waits
// for the handlers.
func (n *Node) Close() (err error) {
	n.end()
	for _, l := range n.listeners {
		if failure := l.Close(); !errors.Is(failure, net.ErrClosed) {
			err = errors.Join(err, failure)
		}
	}
	n.goroutines.Wait()
	return err
}

// probes is how many keepalive probes fit into the timeout, if it is long enough.
const probes = 10

// guard has the kernel end the connection when the other host has been silent
// for the timeout. The other kernel answers for a process that is stopped.
func (n *Node) guard(conn *net.TCPConn) error {
	interval := max(n.config.Timeout/probes, time.Second).Truncate(time.Second)
	count := max(int(n.config.Timeout/interval)-1, 1)
	if err := conn.SetKeepAliveConfig(net.KeepAliveConfig{Enable: true, Idle: interval, Interval: interval, Count: count}); err != nil {
		return err
	}
	// No probes are sent while data is unacknowledged.
	return control(conn, func(fd int) error { return setUserTimeout(fd, n.config.Timeout) })
}

func setUserTimeout(fd int, d time.Duration) error {
	return unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(d.Milliseconds()))
}

// Detach returns a non-blocking descriptor for the connection, fit for bulk data.
// Once the caller has closed conn, Go's netpoller knows nothing of it.
func Detach(conn *net.TCPConn) (detached int, err error) {
	err = control(conn, func(fd int) (err error) {
		// The user timeout would also end a live peer that is not reading.
		if err = setUserTimeout(fd, 0); err == nil {
			detached, err = unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
		}
		return err
	})
	return detached, err
}

func control(conn *net.TCPConn, f func(fd int) error) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	if closed := raw.Control(func(fd uintptr) { err = f(int(fd)) }); closed != nil {
		return closed
	}
	return err
}
