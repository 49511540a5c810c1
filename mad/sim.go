package mad

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net"
	"time"

	"golang.org/x/sys/unix"
)

// Sim says how to attach to a subnet simulated by ibsim.
type Sim struct {
	// Socket is the simulator's IBSIM_SOCKNAME. The default is ibsim's: "sim".
	Socket string
	// Node is the node to attach to. The default is the first in its file.
	Node string
	// Server makes this the client that gets the node's requests, as
	// [Port.Listen] needs. A node has one, and opensm is its own node's.
	Server bool
}

// DialSim opens a port on a simulated subnet. Close it, since ibsim has ten
// places for clients and does not notice one that dies.
func DialSim(ctx context.Context, sim Sim, opts Options) (*Port, error) {
	sim.Socket = cmp.Or(sim.Socket, "sim")
	t := &simTransport{Sim: sim}
	if err := t.connect(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("ibsim %q: %w", sim.Socket, err), t.Close())
	}
	return NewPort(Segmented(t), opts), nil
}

// simControl is a message on the control socket, in host byte order. The
// members after Length are the data of a request to connect.
type simControl struct {
	Magic, Slot, Type, Length uint32
	ID, QP, IsSM              uint32
	Node                      [32]byte
	_                         [20]byte
}

const (
	simMagic                            = 0xdeadbeef
	simRefusal, simConnect, simGoodbye  = 0, 1, 2
	simConnectLength                    = 44
	simConnectTimeout, simGoodbyeWindow = 30 * time.Second, 2 * time.Second

	// Offsets of the big-endian values before a MAD on the data socket.
	simDLID, simSLID, simDQP, simSQP, simStatus, simLength, simMAD = 0, 4, 8, 12, 16, 24, 32
)

type simTransport struct {
	Sim
	control  *net.UnixConn
	data     *simSocket
	slot     uint32
	attached bool
}

// address returns one of the simulator's abstract names, whose final NUL counts.
func (t *simTransport) address(format string, args ...any) *net.UnixAddr {
	return &net.UnixAddr{Net: "unixgram", Name: "@" + t.Socket + ":" + fmt.Sprintf(format, args...) + "\x00"}
}

func (t *simTransport) connect(ctx context.Context) (err error) {
	hello := simControl{Type: simConnect, Length: simConnectLength}
	if len(t.Node) >= len(hello.Node) {
		return fmt.Errorf("node name %q is longer than %d bytes", t.Node, len(hello.Node)-1)
	}
	copy(hello.Node[:], t.Node)
	if t.Server {
		hello.IsSM = 1
	}
	const maxPID = 1 << 22 // C clients name their sockets by process id.
	hello.ID = maxPID + rand.Uint32N(math.MaxInt32-maxPID)
	if t.control, err = net.DialUnix("unixgram", t.address("ctl%d", hello.ID), t.address("ctl")); errors.Is(err, unix.ECONNREFUSED) {
		return errors.New("no simulator is running with this socket name")
	} else if err != nil {
		return err
	}
	// ibsim exits if this socket is missing when it is asked to connect.
	if t.data, err = bindSimSocket(t.address("in%d", hello.ID).Name); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	reply, err := t.ask(ctx, hello, simConnectTimeout)
	if err != nil {
		return err
	}
	if reply.Type == simRefusal {
		return fmt.Errorf("refused: it has no node %q, or that node already has a server, or all ten client slots are taken", t.Node)
	}
	t.slot, t.attached = reply.ID, true
	return t.data.connect(t.address("out%d", t.slot).Name)
}

func (t *simTransport) ask(ctx context.Context, m simControl, timeout time.Duration) (reply simControl, err error) {
	m.Magic, m.Slot = simMagic, t.slot
	if err := t.control.SetDeadline(time.Now().Add(timeout)); err != nil {
		return reply, err
	}
	defer context.AfterFunc(ctx, func() { _ = t.control.SetDeadline(time.Now()) })()
	if err = binary.Write(t.control, binary.NativeEndian, &m); err == nil {
		err = binary.Read(t.control, binary.NativeEndian, &reply)
	}
	return reply, err
}

func (t *simTransport) Send(d Datagram) error {
	var out simPacket
	be := binary.BigEndian
	be.PutUint16(out[simDLID:], uint16(d.Addr.LID))
	if d.Addr.LID == PermissiveLID { // Otherwise ibsim fills it in.
		be.PutUint16(out[simSLID:], uint16(PermissiveLID))
	}
	be.PutUint32(out[simDQP:], d.Addr.QP)
	be.PutUint32(out[simSQP:], min(d.Addr.QP, 1))
	be.PutUint64(out[simLength:], uint64(copy(out[simMAD:], d.MAD)))
	if err := t.data.send(&out); err != nil {
		return fmt.Errorf("ibsim %q: %w", t.Socket, err)
	}
	return nil
}

func (t *simTransport) Receive() (d Datagram, err error) {
	in, err := t.data.receive()
	if err != nil {
		return d, fmt.Errorf("ibsim %q: %w", t.Socket, err)
	}
	be := binary.BigEndian
	d.Addr = Addr{LID: LID(be.Uint16(in[simSLID:])), QP: be.Uint32(in[simSQP:])}
	d.MAD = in[simMAD:]
	// Only a multi-packet message is shorter than a packet; ibsim leaves the
	// length of its own traps unset.
	if _, multi := multiPacket(d.MAD); multi {
		d.MAD = d.MAD[:min(be.Uint64(in[simLength:]), Size)]
	}
	if be.Uint32(in[simStatus:]) == uint32(unix.ETIMEDOUT) { // It returns a dropped packet at once.
		d.Err = ErrTimeout
	}
	return d, nil
}

func (t *simTransport) Listen(Service) (func() error, error) {
	if !t.Server {
		return nil, errors.New("ibsim passes requests only to a client dialled with Sim.Server")
	}
	return func() error { return nil }, nil
}

func (t *simTransport) Close() (err error) {
	if t.attached {
		_ = t.data.hold(false) // A last response may still be held.
		// The simulator may be gone, which frees the slot as well.
		_, _ = t.ask(context.Background(), simControl{Type: simGoodbye}, simGoodbyeWindow)
	}
	if t.control != nil {
		err = t.control.Close()
	}
	if t.data != nil {
		err = errors.Join(err, t.data.close())
	}
	return err
}
