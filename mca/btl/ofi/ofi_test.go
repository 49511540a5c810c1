package ofi_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/fabric"
	"github.com/gomca/gomca/internal/datatype"
	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/internal/testenv/libfabric"
	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/btl"
	"github.com/gomca/gomca/mca/btl/btltest"
	"github.com/gomca/gomca/mca/btl/ofi"
)

const (
	rxm      = "tcp;ofi_rxm"
	watchdog = time.Minute
)

// using returns the settings that select a provider of the release under test.
func using(tb testing.TB, provider string) []mca.Option {
	tb.Helper()
	if _, err := ofi.Load(libfabric.Path()); err != nil {
		testenv.Missing(tb, "%v", err)
	}
	return []mca.Option{
		mca.Set("btl", "ofi,self"), mca.Set("btl_ofi_library", libfabric.Path()), mca.Set("btl_ofi_provider_include", provider),
	}
}

// eachInProcess runs a test on the providers that can serve ranks in one process.
func eachInProcess(t *testing.T, test func(t *testing.T, opts []mca.Option)) {
	providers := []string{rxm, "shm"}
	if libfabric.Path() != "" {
		providers = []string{"tcp"}
	}
	for _, provider := range providers {
		t.Run(provider, func(t *testing.T) { test(t, using(t, provider)) })
	}
}

// direct returns the provider that works on TCP with no layer on top.
func direct() string {
	if libfabric.Path() != "" {
		return "tcp"
	}
	return "net"
}

func long(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
}

func TestRelease2(t *testing.T) { libfabric.Rerun(t, "^Test") }

func TestConformance(t *testing.T) {
	long(t)
	eachInProcess(t, func(t *testing.T, opts []mca.Option) { btltest.Run(t, "ofi", opts...) })
}

// connect opens ranks in this process, and returns their modules too.
func connect(t *testing.T, n int, opts []mca.Option) ([]*btl.Endpoint, []*ofi.Module) {
	return ofi.Capture(n, func() []*btl.Endpoint { return btltest.Connect(t, n, nil, opts...) })
}

func locked(e *btl.Endpoint, f func()) {
	e.Lock()
	defer e.Unlock()
	f()
}

func publish(t *testing.T, e *btl.Endpoint, mem []byte, config btl.RegionConfig) btl.Handle {
	var r *btl.Region
	locked(e, func() { r = e.Publish(mem, config) })
	t.Cleanup(func() { locked(e, func() { assert.NoError(t, r.Close()) }) })
	return r.Handle()
}

type outcome chan error

func (o outcome) Complete(err error) { o <- err }

// start begins accesses, and returns a function that waits for their errors.
func start(t *testing.T, from *btl.Endpoint, to int, accesses ...*btl.Access) (wait func() []error) {
	done := make(outcome, len(accesses))
	locked(from, func() {
		for _, a := range accesses {
			a.Done = done
			from.Peer(to).Access(a)
		}
	})
	return func() (errs []error) {
		ctx, cancel := context.WithTimeout(t.Context(), watchdog)
		defer cancel()
		for range accesses {
			select {
			case err := <-done:
				if err != nil {
					errs = append(errs, err)
				}
			case <-ctx.Done():
				require.FailNow(t, "an access did not end")
			}
		}
		return errs
	}
}

// The framework's sleeps are bounded, so only the descriptor itself can show that
// no wake-up depends on a timer.
func TestTheDoorbellRings(t *testing.T) {
	eachInProcess(t, func(t *testing.T, opts []mca.Option) {
		ranks, modules := connect(t, 2, opts)
		a, b, sleeper := ranks[0], ranks[1], modules[1]
		region := publish(t, b, make([]byte, 8), btl.RegionConfig{})
		for _, handle := range []btl.Handle{region, {ID: region.ID, Size: region.Size}} { // by RDMA, and as a frame
			put := &btl.Access{Kind: btl.OpPut, Region: handle, Local: []byte{1}, Notify: true}
			require.Empty(t, start(t, a, 1, put)())

			var wait func() []error
			locked(b, func() {
				fds := []unix.PollFd{{Fd: int32(sleeper.Descriptor()), Events: unix.POLLIN}}
				readable := func() bool { n, _ := unix.Poll(fds, 0); return n == 1 }
				require.Eventually(t, func() bool {
					sleeper.Disarm(true)
					b.Poll()
					return sleeper.Arm() == ofi.MaxSleep && !readable()
				}, watchdog, time.Millisecond)
				wait = start(t, a, 1, put)
				require.Eventually(t, readable, watchdog, time.Millisecond)
				sleeper.Disarm(true)
				assert.Positive(t, sleeper.Poll(), "the rank would sleep again at once")
			})
			require.Empty(t, wait())
		}
	})
}

// giveUp has a peer dropped while it has accesses to answer. It is called with the
// peer locked, and returns when they have failed.
func giveUp(t *testing.T, from *btl.Endpoint, peer int, accesses ...*btl.Access) {
	wait := start(t, from, peer, accesses...)
	locked(from, func() {
		from.Peer(peer).Fail(unix.ETIMEDOUT)
		from.Poll()
	})
	require.Len(t, wait(), len(accesses))
}

// Rank 1 is given up, and answers after all. Rank 2 is just as late, and is waited for.
func TestAFailedGetLeavesItsBufferAlone(t *testing.T) {
	const short, long = ofi.BounceScratch, 32 << 10
	test := func(t *testing.T, opts []mca.Option) {
		ranks, _ := connect(t, 3, opts)
		gets := map[int][]*btl.Access{}
		for _, peer := range []int{1, 2} {
			region := publish(t, ranks[peer], bytes.Repeat([]byte{1}, long), btl.RegionConfig{})
			for _, size := range []int{long, short} {
				gets[peer] = append(gets[peer], &btl.Access{Kind: btl.OpGet, Region: region, Local: make([]byte, size)})
			}
			require.Empty(t, start(t, ranks[0], peer, gets[peer]...)())
			clear(gets[peer][0].Local)
		}
		var others func() []error
		locked(ranks[2], func() {
			others = start(t, ranks[0], 2, gets[2]...)
			locked(ranks[1], func() {
				giveUp(t, ranks[0], 1, gets[1]...)
				clear(gets[1][0].Local)
				clear(gets[1][1].Local)
			})
		})
		if errs := others(); strings.HasSuffix(t.Name(), "/shm") {
			require.Len(t, errs, len(gets[2]))
			require.ErrorContains(t, errs[0], "the loss of rank 1 has left libfabric's shm provider jammed")
		} else {
			require.Empty(t, errs)
			assert.Equal(t, long, bytes.Count(gets[2][0].Local, []byte{1}))
		}
		for i := range 200 {
			locked(ranks[i%2], ranks[i%2].Poll)
		}
		locked(ranks[0], func() {
			for _, get := range gets[1] {
				assert.Equal(t, len(get.Local), bytes.Count(get.Local, []byte{0}))
			}
		})
	}
	for _, provider := range []string{rxm, direct()} {
		t.Run(provider, func(t *testing.T) { test(t, using(t, provider)) })
	}
	// Where it may, shm copies from the peer's process before the post returns.
	t.Run("shm", func(t *testing.T) {
		opts := using(t, "shm")
		if os.Getenv("FI_SHM_DISABLE_CMA") != "" {
			test(t, opts)
		} else if libfabric.Path() == "" && !testing.Short() {
			cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.timeout=2m", "-test.run="+t.Name())
			cmd.Env = append(os.Environ(), "FI_SHM_DISABLE_CMA=1")
			out, err := cmd.CombinedOutput()
			require.NoError(t, err, "%s", out)
		}
	})
	t.Run("with regions bound to the endpoint", func(t *testing.T) {
		test(t, imitating(t, "bound", demands{mrMode: uint64(fabric.MRLocal | fabric.MREndpoint)}))
	})
}

func TestAFailedAtomicOperationNamesItsCause(t *testing.T) {
	ranks, _ := connect(t, 2, using(t, rxm))
	word := make([]uint64, 1)
	region := publish(t, ranks[1], datatype.Bytes(word), btl.RegionConfig{})
	add := func(region btl.Handle) error {
		return errors.Join(start(t, ranks[0], 1, &btl.Access{Kind: btl.OpFetchAdd, Region: region, Data: 1})()...)
	}
	require.NoError(t, add(region))
	stale := region
	stale.Native.Key++
	require.ErrorAs(t, add(stale), new(*fabric.Error))
	stale.ID++
	require.ErrorIs(t, add(stale), btl.ErrNoAccess)
	locked(ranks[1], func() { assert.EqualValues(t, 1, word[0], "a failed operation was repeated") })

	require.NoError(t, ranks[1].Close(t.Context()))
	require.ErrorAs(t, add(region), new(*btl.PeerError))
}

func TestLostPeersDoNotUseUpTheOperations(t *testing.T) {
	const lost = ofi.MaxOps / ofi.OpsPerLink
	ranks, _ := connect(t, lost+2, imitating(t, "silent", demands{descriptor: 1}))
	gets := func(peer int) (all []*btl.Access) {
		region := publish(t, ranks[peer], []byte{1}, btl.RegionConfig{})
		for range ofi.OpsPerLink {
			all = append(all, &btl.Access{Kind: btl.OpGet, Region: region, Local: make([]byte, 1)})
		}
		require.Empty(t, start(t, ranks[0], peer, all...)())
		return all
	}
	for peer := 2; peer < len(ranks); peer++ {
		accesses := gets(peer)
		ranks[peer].Lock()
		defer ranks[peer].Unlock()
		giveUp(t, ranks[0], peer, accesses...)
		_, err := ranks[0].Recv(t.Context())
		require.ErrorIs(t, err, unix.ETIMEDOUT)
	}
	ctx, cancel := context.WithTimeout(t.Context(), watchdog)
	defer cancel()
	message, sent := make([]byte, 1<<20), make(outcome, 1)
	go func() { sent <- ranks[1].Send(ctx, 0, message) }()
	assert.Len(t, must(ranks[0].Recv(ctx)).Data, len(message))
	require.NoError(t, <-sent)
}
