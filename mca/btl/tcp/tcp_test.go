package tcp_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/btl"
	"github.com/gomca/gomca/mca/btl/btltest"
	_ "github.com/gomca/gomca/mca/btl/tcp"
)

func TestConformance(t *testing.T) { btltest.Run(t, "tcp") }

// Small sockets make nearly every write a partial one.
func TestConformanceWithSmallSocketsOverIPv6(t *testing.T) {
	if _, err := os.Stat("/proc/net/if_inet6"); err != nil {
		testenv.Missing(t, "IPv6")
	}
	btltest.Run(t, "tcp", mca.Set("btl_tcp_sndbuf", "100k"), mca.Set("btl_tcp_eager_limit", "1001"), mca.Set("btl_tcp_disable_family", "4"))
}

func connect(t *testing.T, n int, setup func(*btl.Endpoint)) (context.Context, []*btl.Endpoint) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx, btltest.Connect(t, n, setup, mca.Set("btl", "tcp,self"))
}

// connections returns the state of each of this process's connected TCP sockets.
func connections(t *testing.T) (all []*unix.TCPInfo) {
	entries, err := os.ReadDir("/proc/self/fd")
	require.NoError(t, err)
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		if info, err := unix.GetsockoptTCPInfo(fd, unix.IPPROTO_TCP, unix.TCP_INFO); err == nil && info.State == unix.BPF_TCP_ESTABLISHED {
			all = append(all, info)
		}
	}
	return all
}

func heapInUse() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestRanksThatDialAtOnceShareOneCheapConnection(t *testing.T) {
	const n = 24
	ctx, ranks := connect(t, n, nil)
	require.Empty(t, connections(t), "a connection was made before its first use")
	before := heapInUse()
	var group errgroup.Group
	for _, e := range ranks {
		group.Go(func() (err error) {
			for to := 0; to < n && err == nil; to++ {
				err = e.Send(ctx, to, []byte{byte(e.Rank())})
			}
			for i := 0; i < n && err == nil; i++ {
				var m btl.Message
				if m, err = e.Recv(ctx); err == nil {
					assert.Equal(t, []byte{byte(m.From)}, m.Data)
				}
			}
			return err
		})
	}
	require.NoError(t, group.Wait())
	require.Eventually(t, func() bool { return len(connections(t)) == n*(n-1) }, time.Minute, 10*time.Millisecond)
	assert.Less(t, (heapInUse()-before)/n, 1<<20, "bytes that a rank keeps")
}

func TestFramesInABurstShareWrites(t *testing.T) {
	const burst = 64
	arrived := 0
	ctx, ranks := connect(t, 2, func(e *btl.Endpoint) {
		e.Handle(btl.FirstKind, func(*btl.Peer, btl.Header, []byte) { arrived++ })
	})
	a, b := ranks[0], ranks[1]
	send := func(frames int) (segments int) {
		a.Lock()
		for range frames {
			if h := (btl.Header{A: uint64(btl.FirstKind)}); !a.Peer(1).Try(h, make([]byte, 100), true) {
				a.Peer(1).Send(h, nil)
			}
		}
		a.Unlock()
		b.Lock()
		require.NoError(t, b.WaitUntil(ctx, func() bool { return arrived == frames }))
		arrived = 0
		b.Unlock()
		for _, info := range connections(t) {
			segments += int(info.Data_segs_out - info.Total_retrans)
		}
		return segments
	}
	before := send(1)
	assert.LessOrEqual(t, send(burst)-before, 2)
}

// greet opens the connection between two ranks.
func greet(ctx context.Context, t *testing.T, from, to *btl.Endpoint) {
	require.NoError(t, from.Send(ctx, to.Rank(), nil))
	_, err := to.Recv(ctx)
	require.NoError(t, err)
}

func TestPushLeavesNothingBehind(t *testing.T) {
	arrived := 0
	ctx, ranks := connect(t, 2, func(e *btl.Endpoint) {
		e.Handle(btl.FirstKind, func(*btl.Peer, btl.Header, []byte) { arrived++ })
	})
	a, b := ranks[0], ranks[1]
	greet(ctx, t, a, b)
	for frames := 1; frames < 12; frames++ {
		a.Lock()
		for range frames {
			assert.True(t, a.Peer(1).Try(btl.Header{A: uint64(btl.FirstKind)}, make([]byte, 10_000), true))
		}
		a.Unlock()
		a.Push()
		func() {
			a.Lock() // which keeps background progress out
			defer a.Unlock()
			b.Lock()
			defer b.Unlock()
			require.NoError(t, b.WaitUntil(ctx, func() bool { return arrived == frames }))
			arrived = 0
		}()
	}
}

type outcome chan error

func (o outcome) Complete(err error) { o <- err }

func TestLongFrameArrivesInPlaceOrFailsWithItsSender(t *testing.T) {
	for _, lost := range []bool{false, true} {
		body := bytes.Repeat([]byte("seven b"), 70_001)
		place, seated, done := make([]byte, len(body)), make(chan struct{}), make(outcome, 1)
		ranks := btltest.Connect(t, 2, func(e *btl.Endpoint) {
			e.HandleEarly(btl.FirstKind, func(*btl.Peer, btl.Header, int) ([]byte, btl.Completion) {
				close(seated)
				return place, done
			})
		}, mca.Set("btl", "tcp,self"), mca.Set("btl_tcp_sndbuf", "16k"), mca.Set("btl_tcp_rcvbuf", "64k"))
		a, b := ranks[0], ranks[1]
		greet(t.Context(), t, a, b)
		// The two take turns, or one write might take all as the receiver makes room.
		a.Lock()
		b.Lock()
		assert.True(t, a.Peer(1).Try(btl.Header{A: uint64(btl.FirstKind)}, body, false))
		b.Unlock()
		<-seated
		if b.Lock(); lost {
			a.Peer(1).Fail(errors.New("given up"))
			a.Poll()
		}
		b.Unlock()
		a.Unlock()
		if err := <-done; lost {
			require.ErrorAs(t, err, new(*btl.PeerError))
		} else {
			require.NoError(t, err)
			assert.True(t, bytes.Equal(body, place))
		}
	}
}

func TestMalformedListFailsEveryJob(t *testing.T) {
	r, err := mca.New(mca.Isolated(), mca.Set("btl_tcp_if_exclude", "10.0.0.0/88"))
	require.NoError(t, err)
	_, err = btl.Open(t.Context(), r, btl.Config{Size: 1, Exchange: btltest.Exchange(1)[0]})
	require.ErrorContains(t, err, `"10.0.0.0/88" is neither an interface name nor a range`)
}
