package fabric

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAddressVector(t *testing.T) {
	each(t, func(t *testing.T, provider string) {
		av := must(openDomain(t, find(t, provider, EndpointRDM, CapMsg)).domain.OpenAV(AVAttr{Type: AVTable, Count: 8}))
		format := func(a Addr) string { return must(av.Format(must(av.Lookup(a)))) }

		one := must(av.InsertService("127.0.0.1", "5000"))
		assert.Contains(t, format(one), "127.0.0.1:5000")
		grid := must(av.InsertSymmetric("127.0.0.2", 2, "6000", 2))
		require.Len(t, grid, 4)
		if provider == rxm { // sockets takes a numeric host for a name, and counts up its last digits
			for i, want := range []string{"127.0.0.2:6000", "127.0.0.2:6001", "127.0.0.3:6000", "127.0.0.3:6001"} {
				assert.Contains(t, format(grid[i]), want)
			}
		}

		raw := must(av.Lookup(one))
		require.NoError(t, av.Remove(one))
		_, err := av.Lookup(one)
		require.ErrorIs(t, err, ErrInvalid)
		require.ErrorIs(t, av.Remove(one), ErrInvalid)
		assert.Contains(t, format(must(av.Insert(raw))), "127.0.0.1:5000")

		for _, junk := range [][]byte{nil, {0xff}, make([]byte, maxAddrLen+1)} {
			_, err = av.Insert(junk)
			require.ErrorContains(t, err, "fi_av_insert")
		}
		_, err = av.InsertSymmetric("127.0.0.1", 1<<40, "1", 1<<40)
		require.ErrorIs(t, err, ErrInvalid)
	}, rxm, "sockets")
}

func TestScalableEndpoint(t *testing.T) {
	info := find(t, "sockets", EndpointRDM, CapMsg|CapNamedRxCtx, func(hints *Info) {
		hints.Endpoint.TxContexts, hints.Endpoint.RxContexts = 2, 2
	})
	n := openDomain(t, info)
	n.av, n.cq = must(n.domain.OpenAV(AVAttr{RxContextBits: 2})), must(n.domain.OpenCQ(CQAttr{}))
	sep := must(n.domain.OpenScalableEndpoint(info))
	require.NoError(t, sep.Bind(n.av))
	var tx, rx [2]*Endpoint
	for i := range 2 {
		tx[i], rx[i] = must(sep.TxContext(i)), must(sep.RxContext(i))
		require.NoError(t, tx[i].Bind(n.cq, FlagTransmit))
		require.NoError(t, rx[i].Bind(n.cq, FlagRecv))
		require.NoError(t, tx[i].Enable())
		require.NoError(t, rx[i].Enable())
	}
	require.NoError(t, sep.Enable())
	self := must(n.av.Insert(must(sep.Name())))
	for i := range 2 {
		require.NoError(t, rx[i].Recv(make([]byte, 1), AddrAny, uint64(10+i)))
	}
	for from, to := range []int{1, 0} {
		n.do(func() error { return tx[from].Send([]byte{byte(from)}, n.av.RxAddr(self, to), 1) })
		assert.Equal(t, []byte{byte(from)}, n.success(uint64(10+to)).Buf)
	}
	_, err := sep.TxContext(2)
	require.ErrorIs(t, err, ErrInvalid)
	requireUnsupported(t, rx[0].Send(nil, self, 1), "sockets", "fi_send")
}

func TestSharedContexts(t *testing.T) {
	info := find(t, "sockets", EndpointRDM, CapMsg, func(hints *Info) {
		hints.Endpoint.TxContexts, hints.Endpoint.RxContexts = SharedContext, SharedContext
	})
	n := openDomain(t, info)
	n.av, n.cq = must(n.domain.OpenAV(AVAttr{})), must(n.domain.OpenCQ(CQAttr{}))
	tx, rx := must(n.domain.OpenSharedTx(info.Tx)), must(n.domain.OpenSharedRx(info.Rx))
	var eps [2]*Endpoint
	var addrs [2]Addr
	for i := range eps {
		n.ep = must(n.domain.OpenEndpoint(info))
		require.NoError(t, n.ep.Bind(tx, 0))
		require.NoError(t, n.ep.Bind(rx, 0))
		eps[i] = n.enable(FlagTransmit | FlagRecv).ep
		addrs[i] = must(n.av.Insert(must(n.ep.Name())))
	}
	for from, to := range []int{1, 0} {
		require.NoError(t, rx.Recv(make([]byte, 1), AddrAny, 2))
		n.do(func() error { return eps[from].Send([]byte{byte(from)}, addrs[to], 1) })
		assert.Equal(t, []byte{byte(from)}, n.success(2).Buf)
	}
	require.ErrorIs(t, rx.Close(), ErrBusy)
}

func TestSizeLeft(t *testing.T) {
	a, _ := pair(t, "sockets", CapMsg)
	assert.Positive(t, must(a.ep.TxSizeLeft()))
	before := must(a.ep.RxSizeLeft())
	require.NoError(t, a.ep.Recv(make([]byte, 1), AddrAny, 1))
	assert.Equal(t, before-1, must(a.ep.RxSizeLeft()))
}

func TestSelectiveCompletion(t *testing.T) {
	info := find(t, "sockets", EndpointRDM, CapMsg)
	info.Tx.OpFlags &^= FlagCompletion
	a := openQueues(t, info)
	require.NoError(t, a.ep.Bind(a.cq, FlagTransmit|FlagSelectiveCompletion))
	a, b := introduce(a.enable(FlagRecv), openQueues(t, info).enable(FlagTransmit|FlagRecv))
	text := []byte("text")
	send := func(ep *Endpoint) {
		require.NoError(t, b.ep.Recv(make([]byte, 8), AddrAny, 2))
		a.post(func() error { return ep.Send(text, a.peer, 1) })
		assert.Equal(t, text, b.success(2).Buf)
	}

	// Nothing would say when a buffer outside a region can be let go.
	require.ErrorContains(t, a.ep.Send(text, a.peer, 1), "no region")
	must(a.domain.Register(text, AccessSend))
	send(a.ep)
	assert.Zero(t, a.outstanding())

	loud := must(a.ep.Alias(FlagTransmit | FlagCompletion))
	send(loud)
	a.success(1)
	assert.Zero(t, must(a.ep.OpFlags(FlagTransmit))&FlagCompletion)
	require.NoError(t, a.ep.SetOpFlags(FlagTransmit|FlagCompletion))
	assert.NotZero(t, must(a.ep.OpFlags(FlagTransmit))&FlagCompletion)
	send(a.ep)
	a.success(1)
	assert.Empty(t, a.seen)
}
