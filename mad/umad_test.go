package mad

import (
	"bytes"
	"encoding/binary"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// sysfs builds /sys from lines of adapter, port, link layer, state and device.
func sysfs(ports ...string) fstest.MapFS {
	sys := fstest.MapFS{}
	put := func(path, text string) { sys[path] = &fstest.MapFile{Data: []byte(text + "\n")} }
	for _, line := range ports {
		w := strings.Fields(line)
		put("class/infiniband/"+w[0]+"/ports/"+w[1]+"/link_layer", w[2])
		put("class/infiniband/"+w[0]+"/ports/"+w[1]+"/state", w[3]+": STATE")
		if len(w) > 4 {
			put("class/infiniband_mad/abi_version", "5")
			put("class/infiniband_mad/"+w[4]+"/ibdev", w[0])
			put("class/infiniband_mad/"+w[4]+"/port", w[1])
		}
	}
	return sys
}

func TestOpenSaysWhatIsInTheWay(t *testing.T) {
	mixed := sysfs("mlx5_0 1 Ethernet 4 umad0", "mlx5_1 1 InfiniBand 1 umad1", "mlx5_1 2 InfiniBand 4 umad2", "mlx5_2 1 InfiniBand 4 umad3")
	denied := func(path string) (device, error) { return nil, &fs.PathError{Op: "open", Path: path, Err: unix.EACCES} }
	for _, c := range []struct {
		sys     fs.FS
		adapter string
		port    int
		is      error
		text    string
	}{
		{sysfs(), "", 0, ErrNoAdapter, "its driver loaded"},
		{mixed, "mlx4_0", 0, ErrNoAdapter, "this host has mlx5_0 port 1, mlx5_1 port 1"},
		{mixed, "mlx5_0", 0, ErrEthernet, "mlx5_0 port 1: link layer is Ethernet"},
		{sysfs("mlx5_0 1 InfiniBand 4"), "", 0, nil, "load the kernel module ib_umad"},
		{mixed, "", 0, fs.ErrPermission, "mlx5_1 port 2: open /dev/infiniband/umad2: permission denied; run as root"},
		{mixed, "mlx5_1", 1, fs.ErrPermission, "umad1"},
	} {
		_, err := openUmad(c.sys, denied, c.adapter, c.port)
		require.ErrorContains(t, err, c.text)
		if c.is != nil {
			require.ErrorIs(t, err, c.is)
		}
	}
}

// A FIFO is no umad device, but takes the same system calls.
func TestDeviceSystemCalls(t *testing.T) {
	path := filepath.Join(t.TempDir(), "fifo")
	require.NoError(t, unix.Mkfifo(path, 0o600))
	dev, err := openDevice(path)
	require.NoError(t, err)
	require.ErrorIs(t, dev.ioctl(ioctlEnablePKey, nil), unix.ENOTTY)
	_, err = dev.Write([]byte("abc"))
	require.NoError(t, err)
	queued := make([]byte, 4)
	require.NoError(t, dev.ioctl(unix.TIOCINQ, queued))
	assert.EqualValues(t, 3, binary.NativeEndian.Uint32(queued))
	_, err = dev.Read(queued)
	require.NoError(t, err)
	go dev.Close()
	_, err = dev.Read(queued)
	require.ErrorIs(t, err, os.ErrClosed)
}

// fakeKernel does what ibsim's preload does not: it times requests out, and
// holds back a long message until the buffer is large enough.
type fakeKernel struct {
	answer  func(written []byte) []byte
	queue   chan []byte
	head    []byte
	agents  []umadRegistration
	written [][]byte
}

func (k *fakeKernel) ioctl(request uintptr, arg []byte) error {
	if request != ioctlRegisterAgent {
		return nil
	}
	var r umadRegistration
	if n, err := binary.Decode(arg, binary.NativeEndian, &r); err != nil || n != ioctlRegisterAgent>>16&0x3fff {
		return unix.EINVAL
	}
	binary.NativeEndian.PutUint32(arg, uint32(len(k.agents)))
	k.agents = append(k.agents, r)
	return nil
}

func (k *fakeKernel) Write(b []byte) (int, error) {
	b = bytes.Clone(b)
	k.written = append(k.written, b)
	if k.answer != nil {
		k.queue <- k.answer(bytes.Clone(b))
	}
	return len(b), nil
}

func (k *fakeKernel) Read(b []byte) (int, error) {
	if k.head == nil {
		if k.head = <-k.queue; k.head == nil {
			return 0, os.ErrClosed
		}
		binary.NativeEndian.PutUint32(k.head[16:], uint32(len(k.head)))
	}
	n := copy(b, k.head)
	if n < len(k.head) {
		return 0, &fs.PathError{Op: "read", Err: unix.ENOSPC}
	}
	k.head = nil
	return n, nil
}

func (k *fakeKernel) Close() error {
	close(k.queue)
	return nil
}

func openFakeKernel(t *testing.T, opts Options, answer func([]byte) []byte) (*Port, *fakeKernel) {
	k := &fakeKernel{answer: answer, queue: make(chan []byte, 16)}
	transport, err := openUmad(sysfs("mlx5_0 1 InfiniBand 4 umad0"), func(string) (device, error) { return k, nil }, "", 0)
	require.NoError(t, err)
	return openPort(t, transport, opts), k
}

func TestKernelTimeoutCountsAsATry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, k := openFakeKernel(t, Options{Timeout: 1500 * time.Microsecond}, func(b []byte) []byte {
			binary.NativeEndian.PutUint32(b[4:], uint32(unix.ETIMEDOUT))
			return b[:64+24]
		})
		start := time.Now()
		_, err := p.Self(t.Context())
		require.ErrorIs(t, err, ErrTimeout)
		assert.Zero(t, time.Since(start))
		require.Len(t, k.written, DefaultTries)
		assert.EqualValues(t, 2, binary.NativeEndian.Uint32(k.written[0][8:]), "milliseconds, rounded up")
		assert.Equal(t, []umadRegistration{{QP: 0, Class: 0x81, Version: 1}}, k.agents)
	})
}

func TestKernelDeliversALongTableWhole(t *testing.T) {
	p, k := openFakeKernel(t, Options{Timeout: time.Minute}, func(b []byte) []byte {
		reply, _ := Parse(b[64:])
		reply.Method, reply.RecordWords, reply.Data = reply.Method|MethodResponse, 8, make([]byte, 100*64)
		reply.RMPP = RMPP{Version: 1, Type: rmppData, Flags: RMPPActive | RMPPFirst, Segment: 1}
		b, _ = reply.AppendBinary(b[:64:64])
		return b
	})
	paths, err := Table(t.Context(), p, Addr{LID: 1}, PathRecord{}, 0)
	require.NoError(t, err)
	assert.Len(t, paths, 100)
	assert.Equal(t, []umadRegistration{{QP: 1, Class: 3, Version: 2, RMPPVersion: 1}}, k.agents)
}

func TestKernelServerRespondsThroughItsAgent(t *testing.T) {
	p, k := openFakeKernel(t, Options{}, nil)
	require.NoError(t, p.Send(Addr{LID: 1}, Packet{Class: ClassPing, OUI: OUIOpenIB, Method: MethodSend}))
	server, err := p.Listen(PingService())
	require.NoError(t, err)
	assert.Equal(t, umadRegistration{Methods: [2]uint64{0b110}, QP: 1, Class: 0x32, Version: 1, OUI: [3]byte{0, 0x14, 5}, RMPPVersion: 1}, k.agents[1])
	_, err = p.Listen(PingService())
	require.ErrorContains(t, err, "already")

	header := make([]byte, 64)
	header[23], header[29], header[30], header[56] = 1, 9, 3, 2 // QP, LID, SL and P_Key index
	k.queue <- append(header, wire(t, Packet{Class: ClassPing, OUI: OUIOpenIB, Method: MethodGet, TID: 5 << 40})...)
	req, err := server.Receive(t.Context())
	require.NoError(t, err)
	require.NoError(t, server.Respond(req, 0, nil))
	header[0], header[24], header[25] = 1, 0x80, 1 // the agent, and the Q_Key
	assert.Equal(t, append(header, wire(t, Packet{Class: ClassPing, OUI: OUIOpenIB, Method: 0x81, TID: 5 << 40})...), k.written[1])
}
