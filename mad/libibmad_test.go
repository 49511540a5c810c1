package mad

import (
	"errors"
	"fmt"
	"os"
	"structs"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/internal/dl"
	"github.com/gomca/gomca/internal/simtest"
	"github.com/gomca/gomca/internal/testenv"
)

func cFunction(t *testing.T, library, name string) dl.Func {
	lib, err := dl.Open(library)
	if err != nil {
		testenv.Missing(t, "%s: %v", library, err)
	}
	f, err := lib.Func(name)
	require.NoError(t, err)
	return f
}

// cRPC is ib_rpc_cc_t.
type cRPC struct {
	_                                     structs.HostLayout
	class, method, attr, modifier, status uint32
	dataOffset, dataSize                  uint32
	key, tid, mask                        uint64
	recordSize, timeout, oui, err         uint32
	ccKey                                 uint64
}

// cPortID is ib_portid_t.
type cPortID struct {
	_              structs.HostLayout
	lid, hops      uint32
	path           [64]uint8
	drSLID, drDLID uint16
	hasGRH         uint32
	gid            GID
	qp, qkey       uint32
	sl             uint8
	pkeyIndex      uint32
}

func TestPacketsAndAddressesEqualLibibmads(t *testing.T) {
	build, describe := cFunction(t, "libibmad.so.5", "mad_build_pkt"), cFunction(t, "libibmad.so.5", "portid2str")
	cHeader := cFunction(t, "libibmad.so.5", "umad_size").Call()
	const key, qkey = 0x1122334455667788, 0x80010000
	gid := NewGID(0xfec0<<48, 0x2c903000a1b2c)
	byLID, general := cPortID{lid: 300}, cPortID{lid: 300, qp: 1, qkey: qkey}
	for name, c := range map[string]struct {
		to     Addr
		packet Packet
		port   cPortID
		rpc    cRPC
	}{
		"subnet": {Addr{LID: 300}, Packet{Class: ClassSubnet}, byLID, cRPC{class: 1, dataOffset: 64, key: key}},
		"directed": {
			Addr{Route: NewRoute(1, 36)}, Packet{Class: ClassSubnet},
			cPortID{hops: 2, path: [64]uint8{0, 1, 36}, drSLID: 0xffff, drDLID: 0xffff}, cRPC{class: 0x81, dataOffset: 64, key: key},
		},
		"combined": {
			Addr{LID: 300, Route: NewRoute(4), ReturnLID: 2}, Packet{Class: ClassSubnet},
			cPortID{lid: 300, hops: 1, path: [64]uint8{0, 4}, drSLID: 2, drDLID: 0xffff}, cRPC{class: 0x81, dataOffset: 64, key: key},
		},
		"administration": {Addr{LID: 300}, Packet{Class: ClassSA, Mask: 0x100c}, general, cRPC{class: 3, dataOffset: 56, mask: 0x100c}},
		"performance beyond a router": {
			Addr{LID: 300, GID: gid, SL: 5}, Packet{Class: ClassPerformance},
			cPortID{lid: 300, qp: 1, qkey: qkey, sl: 5, hasGRH: 1, gid: gid}, cRPC{class: 4, dataOffset: 64},
		},
		"baseboard":       {Addr{LID: 300}, Packet{Class: ClassBaseboard}, general, cRPC{class: 5, dataOffset: 64, key: key + 2}},
		"congestion":      {Addr{LID: 300}, Packet{Class: ClassCongestion}, general, cRPC{class: 0x21, dataOffset: 64, ccKey: key + 1}},
		"vendor, range 1": {Addr{LID: 300}, Packet{Class: 0x0a}, general, cRPC{class: 0x0a, dataOffset: 24}},
		"vendor, range 2": {Addr{LID: 300}, Packet{Class: ClassPing, OUI: OUIOpenIB}, general, cRPC{class: 0x32, dataOffset: 40, oui: OUIOpenIB}},
	} {
		t.Run(name, func(t *testing.T) {
			data := []byte("the attribute")
			c.packet.Method, c.packet.Attr, c.packet.Modifier, c.packet.TID, c.packet.Data = MethodSet, 0x14, 0x01020304, 99, data
			c.rpc.method, c.rpc.attr, c.rpc.modifier, c.rpc.tid, c.rpc.dataSize = 2, 0x14, 0x01020304, 99, uint32(len(data))
			theirs := make([]byte, 1024)
			n := build.Call(uintptr(unsafe.Pointer(&theirs[0])), uintptr(unsafe.Pointer(&c.rpc)), uintptr(unsafe.Pointer(&c.port)), 0, uintptr(unsafe.Pointer(&data[0])))
			require.Positive(t, int32(n))

			p, kernel := openFakeKernel(t, Options{MKey: key, CCKey: key + 1, BKey: key + 2}, nil)
			require.NoError(t, p.Send(c.to, c.packet))
			ours := kernel.written[0]
			assert.Equal(t, theirs[cHeader:][:Size], ours[umadHeader:])
			assert.Equal(t, theirs[:umadPKeyIndex], ours[:umadPKeyIndex], "the kernel's header")
			assert.Equal(t, dl.GoString(describe.Call(uintptr(unsafe.Pointer(&c.port)))), c.to.String())
		})
	}
}

// preloadDevice reaches the umad device of ibsim's preload, which replaces
// functions of the C library and so cannot see Go's own system calls.
type preloadDevice struct {
	fd                                uintptr
	read, write, poll, control, close dl.Func
	closed                            atomic.Bool
	reading                           sync.Mutex
}

func cResult(r uintptr) (int, error) {
	if int32(r) < 0 {
		return 0, errors.New("the C call failed")
	}
	return int(int32(r)), nil
}

func (d *preloadDevice) Read(b []byte) (int, error) {
	d.reading.Lock()
	defer d.reading.Unlock()
	for !d.closed.Load() {
		fds := &unix.PollFd{Fd: int32(d.fd), Events: unix.POLLIN}
		if int32(d.poll.Call(uintptr(unsafe.Pointer(fds)), 1, 20)) > 0 {
			return cResult(d.read.Call(d.fd, uintptr(unsafe.Pointer(&b[0])), uintptr(len(b))))
		}
	}
	return 0, os.ErrClosed
}

func (d *preloadDevice) Write(b []byte) (int, error) {
	return cResult(d.write.Call(d.fd, uintptr(unsafe.Pointer(&b[0])), uintptr(len(b))))
}

func (d *preloadDevice) ioctl(request uintptr, arg []byte) error {
	_, err := cResult(d.control.Call(d.fd, request, uintptr(unsafe.Pointer(unsafe.SliceData(arg)))))
	return err
}

func (d *preloadDevice) Close() error {
	d.closed.Store(true)
	d.reading.Lock()
	defer d.reading.Unlock()
	_, err := cResult(d.close.Call(d.fd))
	return err
}

// The kernel transport meets an independent implementation of the kernel's
// side: the test runs itself again, under the preload.
func TestKernelTransportUnderThePreload(t *testing.T) {
	preload := os.Getenv("LD_PRELOAD")
	if os.Getenv("MAD_TEST_PRELOADED") == "" {
		cFunction(t, "libibumad.so.3", "umad_open_port")
		sim, _ := simtest.Start(t, simtest.FatTree(2, 1, 2))
		serveSimPing(t, sim, "host3")
		self, err := os.Executable()
		require.NoError(t, err)
		cmd := sim.Command(self, "-test.v", "-test.run=^"+t.Name()+"$", "-test.timeout=2m")
		cmd.Env = append(cmd.Env, "MAD_TEST_PRELOADED=1", "SIM_HOST=host1", "GORACE=atexit_sleep_ms=0")
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
		require.Contains(t, string(out), "--- PASS")
		return
	}
	// The preload keeps an old, shorter header until libibumad has opened a port.
	// It also writes its sysfs then.
	_, err := cResult(cFunction(t, "libibumad.so.3", "umad_open_port").Call(0, 0))
	require.NoError(t, err)
	transport, err := openUmad(os.DirFS(fmt.Sprintf("sys-%d/sys", os.Getpid())), func(path string) (device, error) {
		f := func(name string) dl.Func { return cFunction(t, preload, name) }
		fd, err := cResult(f("open").Call(dl.CString(path), unix.O_RDWR))
		return &preloadDevice{fd: uintptr(fd), read: f("read"), write: f("write"), poll: f("poll"), control: f("ioctl"), close: f("close")}, err
	}, "", 0)
	require.NoError(t, err)
	p := openPort(t, transport, Options{Timeout: time.Minute})
	exerciseFatTree(t, p)
	server, err := p.Listen(Service{Class: ClassSysstat, OUI: OUIOpenIB})
	require.NoError(t, err)
	require.NoError(t, server.Close())
}
