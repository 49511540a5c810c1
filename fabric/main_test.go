package fabric

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/internal/testenv/libfabric"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestRelease2(t *testing.T) { libfabric.Rerun(t, "^Test") }

const (
	rxm      = "tcp;ofi_rxm"
	patience = time.Minute
)

func library(tb testing.TB) *Library {
	tb.Helper()
	lib, err := Load(libfabric.Path(), "FI_OFI_RXM_MSG_RX_SIZE=128", "FI_OFI_RXM_CM_PROGRESS_INTERVAL=100")
	if err != nil {
		testenv.Missing(tb, "%v", err)
	}
	if libfabric.Path() != "" {
		require.GreaterOrEqual(tb, lib.Version().Major(), 2)
	}
	return lib
}

// tcpRDM names the provider of unconnected endpoints directly on TCP.
func tcpRDM(tb testing.TB) string {
	tb.Helper()
	if library(tb).Version() == apiVersion {
		return "net"
	}
	return "tcp"
}

func each(t *testing.T, test func(t *testing.T, provider string), providers ...string) {
	t.Helper()
	for _, provider := range providers {
		t.Run(provider, func(t *testing.T) { test(t, provider) })
	}
}

// find returns the provider's offer on loopback.
func find(tb testing.TB, provider string, typ EndpointType, caps Caps, adjust ...func(*Info)) *Info {
	tb.Helper()
	hints := &Info{Caps: caps}
	hints.Endpoint.Type, hints.Fabric.Provider = typ, provider
	hints.Domain.MRMode = MRVirtAddr | MRAllocated | MRProvKey
	for _, f := range adjust {
		f(hints)
	}
	node, flags := "127.0.0.1", FlagSource
	if provider == "shm" {
		node, flags = "", 0
	}
	infos, err := library(tb).GetInfo(node, "", flags, hints)
	require.NoError(tb, err)
	i := slices.IndexFunc(infos, func(info *Info) bool { return info.Fabric.Provider == provider })
	require.GreaterOrEqual(tb, i, 0, "no offer of %s", provider)
	return infos[i]
}

// A node is one side of a test, with a fabric of its own.
type node struct {
	tb     testing.TB
	info   *Info
	fabric *Fabric
	domain *Domain
	av     *AV
	cq     *CQ
	ep     *Endpoint
	other  *node
	peer   Addr
	seen   []Completion
}

// must unwraps a result in the middle of an expression.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func openDomain(tb testing.TB, info *Info) *node {
	tb.Helper()
	n := &node{tb: tb, info: info, fabric: must(library(tb).OpenFabric(info))}
	tb.Cleanup(func() {
		if err := n.fabric.Close(); !errors.Is(err, ErrClosed) {
			require.NoError(tb, err)
		}
	})
	n.domain = must(n.fabric.OpenDomain(info))
	return n
}

// openQueues opens a node as far as its endpoint, with nothing bound.
func openQueues(tb testing.TB, info *Info) *node {
	tb.Helper()
	n := openDomain(tb, info)
	var attr CQAttr
	if info.Fabric.Provider != "shm" {
		attr.Wait = WaitFD
	}
	n.cq, n.av = must(n.domain.OpenCQ(attr)), must(n.domain.OpenAV(AVAttr{}))
	n.ep = must(n.domain.OpenEndpoint(info))
	return n
}

func (n *node) enable(cqFlags Flags) *node {
	n.tb.Helper()
	require.NoError(n.tb, n.ep.Bind(n.av, 0))
	require.NoError(n.tb, n.ep.Bind(n.cq, cqFlags))
	require.NoError(n.tb, n.ep.Enable())
	return n
}

func introduce(a, b *node) (*node, *node) {
	a.other, b.other = b, a
	a.peer, b.peer = must(a.av.Insert(must(b.ep.Name()))), must(b.av.Insert(must(a.ep.Name())))
	return a, b
}

func pairOf(tb testing.TB, info *Info) (a, b *node) {
	tb.Helper()
	const both = FlagTransmit | FlagRecv
	return introduce(openQueues(tb, info).enable(both), openQueues(tb, info).enable(both))
}

func pair(tb testing.TB, provider string, caps Caps) (a, b *node) {
	tb.Helper()
	return pairOf(tb, find(tb, provider, EndpointRDM, caps))
}

// until drives both sides until done is true.
func (n *node) until(what string, done func() bool) {
	n.tb.Helper()
	var out [8]Completion
	for deadline := time.Now().Add(patience); !done(); runtime.Gosched() {
		require.True(n.tb, time.Now().Before(deadline), "waiting for %s", what)
		for _, side := range []*node{n, n.other} {
			if side != nil && side.cq.fid != 0 {
				side.seen = append(side.seen, out[:must(side.cq.ReadFrom(out[:]))]...)
			}
		}
	}
}

// post retries an operation for as long as there is no room for it.
func (n *node) post(op func() error) {
	n.tb.Helper()
	n.until("room to post", func() bool {
		err := op()
		if !errors.Is(err, ErrAgain) {
			require.NoError(n.tb, err)
		}
		return err == nil
	})
}

// outcome waits for the next completion with the id.
func (n *node) outcome(id uint64) Completion {
	n.tb.Helper()
	i := -1
	n.until("a completion", func() bool {
		i = slices.IndexFunc(n.seen, func(c Completion) bool { return c.ID == id })
		return i >= 0
	})
	c := n.seen[i]
	n.seen = slices.Delete(n.seen, i, i+1)
	return c
}

func (n *node) success(id uint64) Completion {
	n.tb.Helper()
	c := n.outcome(id)
	require.NoError(n.tb, c.Err)
	return c
}

// do posts an operation with id 1 and waits for it.
func (n *node) do(op func() error) {
	n.tb.Helper()
	n.post(op)
	n.success(1)
}

// outstanding counts the slots that are in use.
func (n *node) outstanding() int { return len(n.fabric.slots.all) - len(n.fabric.slots.unused) }

func watchdog(tb testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(tb.Context(), patience)
	tb.Cleanup(cancel)
	return ctx
}

func texts(parts ...string) (bufs [][]byte) {
	for _, part := range parts {
		bufs = append(bufs, []byte(part))
	}
	return bufs
}
