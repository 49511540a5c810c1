package fabric

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/dl"
	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/internal/testenv/libfabric"
)

func requireUnsupported(t *testing.T, err error, provider, op string) {
	t.Helper()
	require.ErrorIs(t, err, errors.ErrUnsupported)
	require.ErrorContains(t, err, "provider "+provider+": "+op+":")
}

// patch gives o a copy of one of its tables, until the test ends, and returns it.
func patch(t *testing.T, o Object, tab table) []uintptr {
	t.Helper()
	member := dl.At[uintptr](o.base().fid + tab.offset)
	original := *member
	size := int(*dl.At[uintptr](original))
	*member = dl.CBytes(dl.Slice[byte](original, size))
	copied := *member
	t.Cleanup(func() {
		*member = original
		dl.Free(copied)
	})
	return dl.Slice[uintptr](copied, size/8)
}

func TestWhatAProviderLacksIsUnsupported(t *testing.T) {
	a, _ := pair(t, rxm, CapMsg)
	send := func() error { return a.ep.SendData(nil, 1, a.peer, 1) }

	t.Run("it answers ENOSYS", func(t *testing.T) {
		_, err := a.domain.OpenScalableEndpoint(a.info)
		requireUnsupported(t, err, rxm, "fi_scalable_ep")
		_, err = a.ep.TxSizeLeft()
		requireUnsupported(t, err, rxm, "fi_tx_size_left")
		_, err = a.ep.Option(-12345)
		requireUnsupported(t, err, rxm, "fi_getopt")
	})
	t.Run("the slot is empty", func(t *testing.T) {
		patch(t, a.ep, tabMsg)[opSendData.slot] = 0
		requireUnsupported(t, send(), rxm, "fi_senddata")
	})
	t.Run("the table is short", func(t *testing.T) {
		patch(t, a.ep, tabMsg)[0] = 8 * opSendData.slot
		requireUnsupported(t, send(), rxm, "fi_senddata")
		require.NoError(t, a.ep.Recv(nil, AddrAny, 1))
	})
	t.Run("there is no table", func(t *testing.T) {
		a, _ := pairOf(t, find(t, "udp", EndpointDgram, CapMsg))
		requireUnsupported(t, a.ep.Read(make([]byte, 1), a.peer, Remote{}, 1), "udp", "fi_read")
		requireUnsupported(t, a.ep.TaggedSend(nil, a.peer, 0, 1), "udp", "fi_tsend")
		requireUnsupported(t, Atomic(a.ep, AtomicSum, []int32{1}, a.peer, Remote{}, 1), "udp", "fi_atomic")
		requireUnsupported(t, a.ep.SendData(nil, 1, a.peer, 1), "udp", "fi_senddata")
	})
	t.Run("the capability was not asked for", func(t *testing.T) {
		requireUnsupported(t, Atomic(a.ep, AtomicSum, []int32{1}, a.peer, Remote{}, 1), rxm, "fi_atomic")
	})
}

func TestBadArgumentsNeverReachTheProvider(t *testing.T) {
	a, b := pair(t, "shm", CapMsg|CapRMA)
	buf := make([]byte, 8)
	write := func(spans ...Span) error {
		return a.ep.WriteMsg(&RMAMsg{Bufs: [][]byte{buf}, Peer: a.peer, Remote: spans}, 0)
	}
	for want, err := range map[string]error{
		"not one of the endpoint's peers": a.ep.Send(buf, a.peer+1, 1),
		"bytes, where":                    a.ep.Inject(make([]byte, a.info.Tx.InjectSize+1), a.peer),
		"buffers, where":                  a.ep.SendV(slices.Repeat([][]byte{buf}, a.info.Tx.IOVLimit+1), a.peer, 1),
		"0 remote spans":                  write(),
		"do not add up":                   write(Span{Len: 9}, Span{Len: -1}),
		"another fabric":                  a.ep.Bind(b.cq, FlagRecv),
		"is not enabled":                  must(a.domain.OpenEndpoint(a.info)).Recv(buf, AddrAny, 1),
		"no address vector":               must(a.domain.OpenEndpoint(a.info)).Enable(),
		"still use the *fabric.CQ":        a.cq.Close(),
	} {
		require.ErrorContains(t, err, want)
	}
	assert.Zero(t, a.outstanding())
	exchangeMessages(t, a, b)
}

func TestAnEndpointCanBeClosedAtAnyStage(t *testing.T) {
	each(t, func(t *testing.T, provider string) {
		n := openQueues(t, find(t, provider, EndpointRDM, CapMsg))
		steps := []func() error{
			func() error { return n.ep.Bind(n.cq, FlagTransmit|FlagRecv) },
			func() error { return n.ep.Bind(n.av, 0) },
		}
		for stage := range len(steps) + 1 {
			for _, step := range steps[:stage] {
				require.NoError(t, step())
			}
			require.NoError(t, n.ep.Close())
			n.ep = must(n.domain.OpenEndpoint(n.info))
		}
	}, rxm, "shm", "sockets", tcpRDM(t))
}

// TestUseAfterCloseIsAnError calls every method of every kind of object.
func TestUseAfterCloseIsAnError(t *testing.T) {
	info := find(t, "sockets", EndpointRDM, CapMsg|CapRMA)
	n := openQueues(t, info).enable(FlagTransmit | FlagRecv)
	eq := must(n.fabric.OpenEQ(EQAttr{}))
	objects := []Object{
		n.fabric, n.domain, n.av, n.cq, n.ep, eq,
		must(n.domain.Register(make([]byte, 1), remoteAccess)),
		must(n.domain.OpenCounter(CounterAttr{})), must(n.domain.OpenPollSet()), must(n.fabric.OpenWaitSet()),
		must(n.domain.OpenScalableEndpoint(info)), must(n.domain.OpenSharedTx(info.Tx)), must(n.domain.OpenSharedRx(info.Rx)),
		must(n.fabric.OpenPassiveEndpoint(find(t, "sockets", EndpointMsg, CapMsg))),
	}
	require.NoError(t, n.fabric.Close())

	plausible := []any{
		t.Context(), info, n.av, n.cq, eq, []byte{1}, texts("a"), "1", new(Msg), new(RMAMsg),
		RegionAttr{Bufs: texts("a")}, make([]Completion, 1),
	}
	for _, o := range objects {
		for method, call := range reflect.ValueOf(o).Methods() {
			typ := call.Type()
			if typ.Out(typ.NumOut()-1) != reflect.TypeFor[error]() {
				continue
			}
			var args []reflect.Value
			for in := range typ.Ins() {
				if typ.IsVariadic() {
					in = in.Elem()
				}
				arg := reflect.Zero(in)
				if i := slices.IndexFunc(plausible, func(v any) bool { return reflect.TypeOf(v).AssignableTo(in) }); i >= 0 {
					arg = reflect.ValueOf(plausible[i])
				} else if method.Name == "InsertSymmetric" {
					arg = reflect.ValueOf(1)
				}
				args = append(args, arg)
			}
			err, _ := call.Call(args)[typ.NumOut()-1].Interface().(error)
			assert.ErrorIs(t, err, ErrClosed, "%T.%s", o, method.Name)
		}
	}
}

func TestProviderExtensions(t *testing.T) {
	n := openDomain(t, find(t, "sockets", EndpointRDM, CapMsg))
	_, err := n.domain.OpenOps("test ops", 0)
	requireUnsupported(t, err, "sockets", "fi_open_ops")

	so, table := must(dl.Open(libfabric.Compile(t, "testdata/extension.c"))), patch(t, n.domain, tabFid)
	table[opOpenOps.slot], table[opControl.slot] = uintptr(must(so.Func("test_ops_open"))), uintptr(must(so.Func("test_control")))
	_, err = n.domain.OpenOps("other ops", 0)
	requireUnsupported(t, err, "sockets", "fi_open_ops")

	ext, arg := must(n.domain.OpenOps("test ops", 0)), []byte{1}
	assert.Equal(t, 7, must(ext.Call(0, n.domain, uint64(10), arg)))
	require.NoError(t, n.domain.Control(100, arg))
	assert.Equal(t, []byte{111}, arg)
	_, err = ext.Call(1)
	requireUnsupported(t, err, "sockets", "test ops[1]")
}

func TestGoKeepsItsSignals(t *testing.T) {
	a, b := pair(t, "shm", CapMsg)
	_, name, _ := strings.Cut(strings.TrimRight(string(must(a.ep.Name())), "\x00"), "://")
	require.FileExists(t, "/dev/shm/"+name)

	var nowhere *int
	assert.Panics(t, func() { *nowhere = 1 })
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	require.NoError(t, syscall.Kill(os.Getpid(), syscall.SIGTERM))
	<-ctx.Done()

	// The provider's own handlers would have removed it.
	require.FileExists(t, "/dev/shm/"+name)
	exchangeMessages(t, a, b)
	require.NoError(t, a.fabric.Close())
	assert.NoFileExists(t, "/dev/shm/"+name)
}

func TestDiscovery(t *testing.T) {
	lib := library(t)
	assert.Same(t, lib, library(t))
	assert.NotContains(t, strings.Join(os.Environ(), " "), "FI_OFI_RXM_MSG_RX_SIZE")
	assert.True(t, slices.ContainsFunc(must(lib.Params()), func(p Param) bool { return p.Name == "FI_PROVIDER" && p.Help != "" }))

	var providers []string
	for _, info := range must(lib.GetInfo("", "", 0, nil)) {
		providers = append(providers, info.Fabric.Provider)
	}
	assert.Subset(t, providers, []string{rxm, "shm", "udp"})

	info := find(t, rxm, EndpointRDM, CapTagged, func(hints *Info) { hints.Domain.DataProgress = ProgressManual })
	assert.Equal(t, "lo", info.Domain.Name)
	assert.Equal(t, ProgressManual, info.Domain.DataProgress)
	assert.Equal(t, 8, info.Domain.CQDataSize)
	info.Tx.Size = 4321
	for _, want := range []string{"FI_EP_RDM", "FI_TAGGED", "127.0.0.1", "size: 4321", "prov_name: " + rxm} {
		assert.Contains(t, info.String(), want)
	}

	_, err := lib.GetInfo("", "", 0, &Info{Fabric: FabricAttr{Provider: "nosuch"}})
	require.ErrorIs(t, err, ErrNoData)
	_, err = lib.OpenFabric(new(Info))
	require.ErrorIs(t, err, ErrInvalid)
	_, err = Load("/nowhere/libfabric.so")
	require.ErrorContains(t, err, "/nowhere/libfabric.so")
	_, err = Load("libc.so.6")
	require.ErrorContains(t, err, "no symbol fi_version")
}

func TestTheManualQuotesTheExample(t *testing.T) {
	testenv.Quotes(t, "../docs/fabric.md", "example_test.go")
}
