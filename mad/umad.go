package mad

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Open opens a port of one of the kernel's adapters, such as "mlx5_0". An empty
// adapter or a zero number matches any, and then an active InfiniBand port is
// preferred. Errors match [ErrNoAdapter], [ErrEthernet] or [fs.ErrPermission]
// where one of those is the cause.
func Open(adapter string, number int, opts Options) (*Port, error) {
	t, err := openUmad(os.DirFS("/sys"), openDevice, adapter, number)
	if err != nil {
		return nil, err
	}
	return NewPort(t, opts), nil
}

// device is an open /dev/infiniband/umadN. Read waits, and Close ends it.
type device interface {
	io.ReadWriteCloser
	ioctl(request uintptr, arg []byte) error
}

type fileDevice struct{ *os.File }

func openDevice(path string) (device, error) {
	f, err := os.OpenFile(path, os.O_RDWR|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	return fileDevice{f}, nil
}

func (f fileDevice) ioctl(request uintptr, arg []byte) error {
	raw, err := f.SyscallConn()
	if err != nil {
		return err
	}
	var errno unix.Errno
	err = raw.Control(func(fd uintptr) {
		_, _, errno = unix.Syscall(unix.SYS_IOCTL, fd, request, uintptr(unsafe.Pointer(unsafe.SliceData(arg))))
	})
	if errno != 0 {
		return errno
	}
	return err
}

// The interface of <rdma/ib_user_mad.h>, the same on amd64 and arm64.
const (
	ioctlRegisterAgent   = 0xc01c1b01
	ioctlUnregisterAgent = 0x40041b02
	ioctlEnablePKey      = 0x1b03

	// Offsets in the header before each MAD. Those up to umadLength and the
	// P_Key index are in host order, and the rest big-endian.
	umadAgent, umadStatus, umadTimeout, umadLength = 0, 4, 8, 16
	umadQP, umadQKey, umadLID, umadSL              = 20, 24, 28, 30
	umadHasGRH, umadHopLimit, umadGID              = 32, 34, 36
	umadPKeyIndex, umadHeader                      = 56, 64
)

// umadRegistration is the argument of ioctlRegisterAgent.
type umadRegistration struct {
	Agent              uint32
	Methods            [2]uint64
	QP, Class, Version uint8
	OUI                [3]byte
	RMPPVersion, _     uint8
}

// umadTransport is the kernel's transport. Each class goes through an agent: a
// client's, registered at first use, or a server's for its responses.
type umadTransport struct {
	dev device
	in  []byte

	mu               sync.Mutex
	clients, servers map[serviceKey]uint32
}

func openUmad(sys fs.FS, open func(string) (device, error), adapter string, number int) (*umadTransport, error) {
	port, err := choosePort(sys, adapter, number)
	if err != nil {
		return nil, err
	}
	dev, err := open(port.Device)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("%s: %w; run as root, or have udev grant access to the device", port, err)
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: %w; a container must be given the device", port, err)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", port, err)
	}
	if err := dev.ioctl(ioctlEnablePKey, nil); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: enable P_Key indexes: %w", port, err), dev.Close())
	}
	return &umadTransport{dev: dev, in: make([]byte, umadHeader+Size), clients: map[serviceKey]uint32{}, servers: map[serviceKey]uint32{}}, nil
}

func (t *umadTransport) register(s Service) (uint32, error) {
	r := umadRegistration{QP: 1, Class: uint8(s.Class), Version: s.Class.version(), OUI: [3]byte{byte(s.OUI >> 16), byte(s.OUI >> 8), byte(s.OUI)}}
	if s.Class.IsSubnet() {
		r.QP = 0
	}
	if s.Class.HasRMPP() {
		r.RMPPVersion = rmppVersion
	}
	for _, m := range s.Methods {
		r.Methods[m/64%2] |= 1 << (m % 64)
	}
	arg, err := binary.Append(nil, binary.NativeEndian, &r)
	if err == nil {
		err = t.dev.ioctl(ioctlRegisterAgent, arg)
	}
	if err != nil {
		return 0, fmt.Errorf("register an agent for class %#02x: %w", r.Class, err)
	}
	return binary.NativeEndian.Uint32(arg), nil
}

func (t *umadTransport) agent(p *Packet) (agent uint32, err error) {
	key := serviceKey{p.Class, p.OUI}
	t.mu.Lock()
	defer t.mu.Unlock()
	agent, ok := t.servers[key]
	if ok && p.IsResponse() {
		return agent, nil
	}
	if agent, ok = t.clients[key]; !ok {
		if agent, err = t.register(Service{Class: p.Class, OUI: p.OUI}); err == nil {
			t.clients[key] = agent
		}
	}
	return agent, err
}

func (t *umadTransport) Listen(s Service) (func() error, error) {
	key := serviceKey{s.Class, s.OUI}
	t.mu.Lock()
	defer t.mu.Unlock()
	agent, err := t.register(s)
	if err != nil {
		return nil, err
	}
	t.servers[key] = agent
	return func() error {
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.servers, key)
		return t.dev.ioctl(ioctlUnregisterAgent, binary.NativeEndian.AppendUint32(nil, agent))
	}, nil
}

func (t *umadTransport) Send(d Datagram) error {
	p, err := Parse(d.MAD)
	if err != nil {
		return err
	}
	agent, err := t.agent(&p)
	if err != nil {
		return err
	}
	b := make([]byte, umadHeader, umadHeader+len(d.MAD))
	host, be := binary.NativeEndian, binary.BigEndian
	host.PutUint32(b[umadAgent:], agent)
	// The kernel passes on a reply only while it waits for one. Its retries
	// stay zero, since the port makes its own.
	host.PutUint32(b[umadTimeout:], uint32(min((d.Timeout+time.Millisecond-1).Milliseconds(), math.MaxInt32)))
	be.PutUint32(b[umadQP:], d.Addr.QP)
	be.PutUint32(b[umadQKey:], d.Addr.QKey)
	be.PutUint16(b[umadLID:], uint16(d.Addr.LID))
	b[umadSL] = d.Addr.SL
	if d.Addr.GID != (GID{}) {
		b[umadHasGRH], b[umadHopLimit] = 1, math.MaxUint8
		copy(b[umadGID:], d.Addr.GID[:])
	}
	host.PutUint16(b[umadPKeyIndex:], d.Addr.PKeyIndex)
	_, err = t.dev.Write(append(b, d.MAD...))
	return err
}

func (t *umadTransport) Receive() (d Datagram, err error) {
	host, be := binary.NativeEndian, binary.BigEndian
	n, err := t.dev.Read(t.in)
	// A long message stays queued, and its header says how much room it needs.
	for errors.Is(err, unix.ENOSPC) && int(host.Uint32(t.in[umadLength:])) > len(t.in) {
		t.in = make([]byte, host.Uint32(t.in[umadLength:]))
		n, err = t.dev.Read(t.in)
	}
	if err != nil || n < umadHeader {
		return d, cmp.Or(err, io.ErrUnexpectedEOF)
	}
	b := t.in[:n]
	d.MAD = b[umadHeader:]
	d.Addr = Addr{LID: LID(be.Uint16(b[umadLID:])), QP: be.Uint32(b[umadQP:]), SL: b[umadSL], PKeyIndex: host.Uint16(b[umadPKeyIndex:])}
	if b[umadHasGRH] != 0 {
		copy(d.Addr.GID[:], b[umadGID:])
	}
	if host.Uint32(b[umadStatus:]) != 0 {
		d.Err = ErrTimeout
	}
	return d, nil
}

func (t *umadTransport) Close() error { return t.dev.Close() }
