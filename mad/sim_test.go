package mad

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/gomca/gomca/internal/simtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func dial(t *testing.T, sim *simtest.Sim, node string, server bool) *Port {
	p, err := DialSim(t.Context(), Sim{Socket: sim.Socket, Node: node, Server: server}, Options{Timeout: simtest.Patience})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, p.Close()) })
	return p
}

func serveSimPing(t *testing.T, sim *simtest.Sim, node string) {
	server, err := dial(t, sim, node, true).Listen(PingService())
	require.NoError(t, err)
	go func() { _ = ServePing(t.Context(), server, "pong.example") }()
}

// exerciseFatTree uses every class that ibsim has, from host1 of FatTree(2, 1, 2)
// with a ping server on host3. Both transports must pass it.
func exerciseFatTree(t *testing.T, p *Port) {
	ctx, tree := t.Context(), simtest.FatTree(2, 1, 2)
	self, err := p.Self(ctx)
	require.NoError(t, err)
	assert.Equal(t, LID(2), self.Port.LID)
	assert.Equal(t, NewGID(DefaultPrefix, GUID(tree.Node("host1").GUID+1)), self.GID())

	guid := GUID(tree.Node("host3").GUID + 1)
	for _, address := range []string{"4", "0,1,3,2,2", guid.String(), NewGID(DefaultPrefix, guid).String()} {
		to, err := p.ResolveString(ctx, address)
		require.NoError(t, err)
		var desc NodeDescription
		require.NoError(t, p.Get(ctx, to, 0, &desc))
		assert.Equal(t, "host3", desc.Text, address)
		to, err = p.ByLID(ctx, to)
		require.NoError(t, err)
		assert.Equal(t, LID(4), to.LID)
	}
	combined, err := p.ResolveString(ctx, "5/0,3")
	require.NoError(t, err)
	assert.Equal(t, Addr{LID: 5, Route: NewRoute(3), ReturnLID: 2}, combined)
	_, err = p.ResolveString(ctx, "0x1234567890")
	require.ErrorContains(t, err, "find the port 0x0000001234567890")

	sm, err := p.SM(ctx)
	require.NoError(t, err)
	var smInfo SMInfo
	require.NoError(t, p.Get(ctx, sm, 0, &smInfo))
	assert.Equal(t, SMMaster, smInfo.State)
	node, err := Lookup(ctx, p, sm, NodeRecord{PortGUID: guid}, NodeByPortGUID)
	require.NoError(t, err)
	assert.Equal(t, "host3", node.Description)
	_, err = Lookup(ctx, p, sm, NodeRecord{Description: "nobody"}, NodeByDescription)
	require.ErrorIs(t, err, StatusSANoRecords)
	paths, err := Table(ctx, p, sm, PathRecord{SLID: 2, DLID: 4}, PathBySLID|PathByDLID)
	require.NoError(t, err)
	require.Len(t, paths, 1)
	assert.Equal(t, guid, paths[0].DGID.GUID())
	_, err = Table(ctx, p, sm, NodeRecord{}, 0)
	require.ErrorIs(t, err, ErrTruncated, "ibsim cuts opensm's tables to one packet")

	leaf := Addr{LID: 5}
	var info PortInfo
	require.NoError(t, p.Get(ctx, leaf, 2, &info))
	info.State, info.PhysState, info.HOQLife = 0, 0, 7
	require.NoError(t, p.Set(ctx, leaf, 2, &info))
	assert.Equal(t, PortActive, info.State)
	assert.EqualValues(t, 7, info.HOQLife)
	require.ErrorIs(t, p.Get(ctx, leaf, 99, &info), StatusInvalidValue)
	require.ErrorIs(t, p.Get(ctx, Addr{LID: 999}, 0, &info), ErrTimeout)

	before, err := p.CountersExt(ctx, leaf, 2)
	require.NoError(t, err)
	require.NoError(t, p.ResetCounters(ctx, leaf, AttrPortCountersExt, 2, 0xffff))
	after, err := p.CountersExt(ctx, leaf, 2)
	require.NoError(t, err)
	assert.Less(t, after.XmitData, before.XmitData)

	name, err := p.Ping(ctx, Addr{LID: 4})
	require.NoError(t, err)
	assert.Equal(t, "pong.example", name)
}

func TestSimulatedSubnet(t *testing.T) {
	sim, _ := simtest.Start(t, simtest.FatTree(2, 1, 2))
	serveSimPing(t, sim, "host3")
	client := dial(t, sim, "host1", false)

	t.Run("every class", func(t *testing.T) { exerciseFatTree(t, client) })
	t.Run("our server answers ibping", func(t *testing.T) {
		assert.Contains(t, sim.Run("ibping", "-t", "60000", "-c", "1", "4"), "Pong from pong.example (Lid 4)")
	})
	far := dial(t, sim, "host2", true)
	t.Run("a table of many segments", func(t *testing.T) {
		serveNodeRecords(t, far)
		requireNodeRecords(t, client, Addr{LID: 3}, 300)
	})
	t.Run("baseboard management", func(t *testing.T) {
		server, err := far.Listen(Service{Class: ClassBaseboard, Methods: []Method{MethodGet}})
		require.NoError(t, err)
		go func() {
			if req, err := server.Receive(t.Context()); assert.NoError(t, err) {
				assert.NoError(t, server.Respond(req, 0, []byte{byte(req.Key)}))
			}
		}()
		reply, err := client.Call(t.Context(), Request{To: Addr{LID: 3}, Packet: Packet{Class: ClassBaseboard, Method: MethodGet, Attr: 0x10, Key: 42}})
		require.NoError(t, err)
		assert.EqualValues(t, 42, reply.Data[0])
	})
	t.Run("closing frees the slot", func(t *testing.T) {
		for range 12 {
			require.NoError(t, dial(t, sim, "", false).Close())
		}
	})
	t.Run("refusals", func(t *testing.T) {
		for want, s := range map[string]Sim{
			"no simulator is running": {Socket: sim.Socket + "-absent"},
			`no node "nowhere"`:       {Socket: sim.Socket, Node: "nowhere"},
			"longer than 31":          {Socket: sim.Socket, Node: strings.Repeat("n", 32)},
		} {
			_, err := DialSim(t.Context(), s, Options{})
			require.ErrorContains(t, err, want)
		}
		_, err := client.Listen(PingService())
		require.ErrorContains(t, err, "Sim.Server")
	})
}
