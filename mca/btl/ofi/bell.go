package ofi

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/msgbuf"
	"github.com/gomca/gomca/mca/shmem"
)

// A bell lets a rank sleep on the shm provider, which has no descriptor. The rank
// sets a shared flag and then reads its queue once more. A peer posts and then
// looks at the flag, and if it is set clears it and sends a datagram. Each side
// writes before it reads, so at least one sees the other.
type bell struct {
	*doorplate
	segments *shmem.Manager
	segment  *shmem.Segment
	socket   int
	name     string
	armed    bool
}

type peerBell struct {
	*doorplate
	socket  int // ours, to send from
	address unix.SockaddrUnix
}

// A doorplate is what a rank shares with its peers.
type doorplate struct {
	asleep atomic.Uint32
	// state is the rank's to write. It leaves atHome before the program gets back a
	// buffer that a peer may read, and the provider is not called after that.
	state atomic.Uint32
}

const (
	atHome = iota
	closedUp
	gaveUp
)

const plateSize = int(unsafe.Sizeof(doorplate{}))

func plateOf(segment *shmem.Segment) *doorplate {
	return (*doorplate)(unsafe.Pointer((*[plateSize]byte)(segment.Bytes())))
}

func newBell(ctx context.Context, r *mca.Registry) (*bell, error) {
	segments, err := shmem.Open(ctx, r, "")
	if err != nil {
		return nil, fmt.Errorf("make the doorbell: %w", err)
	}
	b := &bell{segments: segments, socket: -1, name: "@gomca-ofi-" + rand.Text()}
	if b.segment, err = segments.Create("", plateSize); err == nil {
		b.doorplate = plateOf(b.segment)
		b.socket, err = unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	}
	if err == nil {
		err = unix.Bind(b.socket, &unix.SockaddrUnix{Name: b.name})
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("make the doorbell: %w", err), b.close())
	}
	return b, nil
}

func (b *bell) pack(address *msgbuf.Buffer) { b.segment.Descriptor().Pack(address).PackString(b.name) }

func (b *bell) attach(address *msgbuf.Buffer) (*peerBell, error) {
	descriptor, name := shmem.UnpackDescriptor(address), address.UnpackString()
	if err := address.Err(); err != nil {
		return nil, err
	} else if descriptor.Size < plateSize {
		return nil, fmt.Errorf("a doorbell of %d bytes", descriptor.Size)
	}
	segment, err := b.segments.Attach(descriptor)
	if err != nil {
		return nil, err
	}
	return &peerBell{doorplate: plateOf(segment), socket: b.socket, address: unix.SockaddrUnix{Name: name}}, nil
}

// arm sets the flag. It returns false if the bell has rung since it last did.
func (b *bell) arm() bool {
	if !b.armed {
		b.armed = true
		b.asleep.Store(1)
		return true
	}
	return b.asleep.Load() != 0
}

func (b *bell) disarm(readable bool) {
	b.armed = false
	b.asleep.Store(0)
	var room [1]byte // A read of nothing would leave the datagram there.
	for n := 0; readable && n < batch; n++ {
		_, err := unix.Read(b.socket, room[:])
		readable = err == nil
	}
}

func (p *peerBell) ring() {
	if p.asleep.Load() != 0 && p.asleep.Swap(0) != 0 {
		_ = unix.Sendto(p.socket, nil, 0, &p.address) // A full socket is readable, and a closed one has no sleeper.
	}
}

// killed reports whether the peer's process has ended without closing. It connects
// the given socket to find out.
func (p *peerBell) killed(socket int) bool {
	address := unix.SockaddrUnix{Name: p.address.Name} // A call writes to it.
	return p.state.Load() == atHome && errors.Is(unix.Connect(socket, &address), unix.ECONNREFUSED) && p.state.Load() == atHome
}

func (b *bell) close() (err error) {
	if b.socket >= 0 {
		err = unix.Close(b.socket)
	}
	return errors.Join(err, b.segments.Close())
}
