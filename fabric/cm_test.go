package fabric

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
)

// A connection is a node with a connected kind of endpoint.
type connection struct {
	*node
	eq *EQ
}

func openConnection(t *testing.T, info *Info) *connection {
	t.Helper()
	n := openDomain(t, info)
	n.cq = must(n.domain.OpenCQ(CQAttr{}))
	return &connection{n, must(n.fabric.OpenEQ(EQAttr{Wait: WaitFD}))}
}

func (c *connection) openEndpoint(info *Info) {
	c.ep = must(c.domain.OpenEndpoint(info))
	require.NoError(c.tb, c.ep.Bind(c.eq, 0))
	require.NoError(c.tb, c.ep.Bind(c.cq, FlagTransmit|FlagRecv))
}

// event returns a function that gives the next event. The wait starts at once,
// since waiting is what advances a handshake.
func (c *connection) event() func() *Event {
	ctx, done := watchdog(c.tb), make(chan error, 1)
	var ev *Event
	go func() {
		var err error
		ev, err = c.eq.Wait(ctx)
		done <- err
	}()
	return func() *Event {
		require.NoError(c.tb, <-done)
		return ev
	}
}

func TestConnections(t *testing.T) {
	each(t, func(t *testing.T, provider string) {
		info := find(t, provider, EndpointMsg, CapMsg)
		server := openConnection(t, info)
		listener := must(server.fabric.OpenPassiveEndpoint(info))
		require.ErrorContains(t, listener.Listen(), "no event queue")
		require.NoError(t, listener.Bind(server.eq))
		if err := listener.SetBacklog(4); !errors.Is(err, errors.ErrUnsupported) {
			require.NoError(t, err)
		}
		require.NoError(t, listener.Listen())
		address := must(listener.Name())

		dial := func() (client *connection, request *Event, answer func() *Event) {
			client = openConnection(t, info)
			client.openEndpoint(info)
			require.ErrorIs(t, client.ep.Accept(nil), ErrBadState)
			require.ErrorIs(t, client.ep.Connect(address, make([]byte, must(listener.Option(OptCMDataSize))+1)), ErrMsgSize)
			require.NoError(t, client.ep.Connect(address, []byte("may I")))
			answer, request = client.event(), server.event()()
			require.Equal(t, EventConnRequest, request.Type)
			assert.Same(t, listener, request.Object)
			assert.Equal(t, "may I", string(request.Param))
			return client, request, answer
		}

		_, request, answer := dial()
		require.NoError(t, listener.Reject(request.Info, []byte("no")))
		refusal := answer()
		require.ErrorIs(t, refusal.Err, syscall.ECONNREFUSED)
		assert.Equal(t, "no", string(refusal.Param))
		_, err := server.domain.OpenEndpoint(request.Info)
		require.ErrorIs(t, err, ErrBadState)

		client, request, answer := dial()
		server.openEndpoint(request.Info)
		require.NoError(t, server.ep.Accept([]byte("yes")))
		accepted := server.event()
		connected := answer()
		require.NoError(t, connected.Err)
		assert.Equal(t, EventConnected, connected.Type)
		assert.Equal(t, "yes", string(connected.Param))
		assert.Same(t, server.ep, accepted().Object)
		assert.Equal(t, must(server.ep.Name()), must(client.ep.Peer()))

		client.other, server.other = server.node, client.node
		exchangeMessages(t, client.node, server.node)

		require.NoError(t, client.ep.Shutdown())
		server.until("the shutdown", func() bool {
			ev := must(server.eq.Read())
			return ev != nil && ev.Type == EventShutdown
		})
	}, "tcp", "sockets")
}

func TestSetName(t *testing.T) {
	n := openQueues(t, find(t, "shm", EndpointRDM, CapMsg))
	name := append([]byte("fabric-test-"+must(os.Readlink("/proc/self"))), 0)
	require.NoError(t, n.ep.SetName(name))
	assert.Equal(t, name, must(n.enable(FlagTransmit|FlagRecv).ep.Name()))
}

func TestMulticast(t *testing.T) {
	const inside = "GOMCA_TEST_OWN_NETWORK"
	ip := testenv.Program(t, "ip")
	if os.Getenv(inside) == "" {
		testenv.Root(t)
		cmd := exec.CommandContext(watchdog(t), os.Args[0], "-test.run=^TestMulticast$")
		cmd.Env = append(os.Environ(), inside+"=1")
		cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
		return
	}
	require.Empty(t, up(t), "the network is not this test's own")
	require.NoError(t, exec.CommandContext(t.Context(), ip, "link", "set", "lo", "up", "multicast", "on").Run())
	require.NoError(t, exec.CommandContext(t.Context(), ip, "route", "add", "224.0.0.0/4", "dev", "lo").Run())

	hints := &Info{Caps: CapMsg | CapMulticast, AddrFormat: FormatSockaddrIn}
	hints.Endpoint.Type, hints.Fabric.Provider = EndpointDgram, "udp"
	info := must(library(t).GetInfo("0.0.0.0", "7000", FlagSource, hints))[0]
	n := openQueues(t, info)
	eq := must(n.fabric.OpenEQ(EQAttr{Wait: WaitFD}))
	require.NoError(t, n.ep.Bind(eq, 0))
	n.enable(FlagTransmit | FlagRecv)

	group := must(n.ep.Join(must(n.av.Lookup(must(n.av.InsertService("239.1.2.3", "7000")))), 0))
	joined := must(eq.Wait(watchdog(t)))
	assert.Equal(t, EventJoinComplete, joined.Type)
	assert.Same(t, group, joined.Object)

	msg := &Msg{Bufs: texts("to all"), Peer: group.Addr(), ID: 1}
	require.NoError(t, n.ep.Recv(make([]byte, 16), AddrAny, 2))
	n.do(func() error { return n.ep.SendMsg(msg, FlagMulticast) })
	assert.Equal(t, "to all", string(n.success(2).Buf))

	require.NoError(t, group.Close())
	require.ErrorIs(t, n.ep.SendMsg(msg, FlagMulticast), ErrInvalid)
}

func up(t *testing.T) (names []string) {
	t.Helper()
	for _, i := range must(net.Interfaces()) {
		if i.Flags&net.FlagUp != 0 {
			names = append(names, i.Name)
		}
	}
	return names
}
