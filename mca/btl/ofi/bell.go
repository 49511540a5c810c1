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
	segments *shmem.Manager
	segment  *shmem.Segment
	asleep   *atomic.Uint32
	socket   int
	name     string
	armed    bool
}

type peerBell struct {
	asleep  *atomic.Uint32
	socket  int // ours, to send from
	address unix.SockaddrUnix
}

const flagSize = 4

func flagOf(segment *shmem.Segment) *atomic.Uint32 {
	return (*atomic.Uint32)(unsafe.Pointer((*[flagSize]byte)(segment.Bytes())))
}

func newBell(ctx context.Context, r *mca.Registry) (*bell, error) {
	segments, err := shmem.Open(ctx, r, "")
	if err != nil {
		return nil, fmt.Errorf("make the doorbell: %w", err)
	}
	b := &bell{segments: segments, socket: -1, name: "@gomca-ofi-" + rand.Text()}
	if b.segment, err = segments.Create("", flagSize); err == nil {
		b.asleep = flagOf(b.segment)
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
	} else if descriptor.Size < flagSize {
		return nil, fmt.Errorf("a doorbell of %d bytes", descriptor.Size)
	}
	segment, err := b.segments.Attach(descriptor)
	if err != nil {
		return nil, err
	}
	return &peerBell{asleep: flagOf(segment), socket: b.socket, address: unix.SockaddrUnix{Name: name}}, nil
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

func (b *bell) close() (err error) {
	if b.socket >= 0 {
		err = unix.Close(b.socket)
	}
	return errors.Join(err, b.segments.Close())
}
