package mad

import (
	"context"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These tests run on synctest's clock, so their times are exact and cost nothing.

const deadTime = DefaultTries * DefaultTimeout

func silence(*fakeWire, Datagram) {}

func TestRepliesFindTheirCallsInAnyOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(1, 2))
		p := openPort(t, newWire(func(w *fakeWire, d Datagram) {
			for range random.IntN(4) { // lost, or duplicated; sometimes too late
				w.answer(d, time.Duration(random.IntN(300))*time.Millisecond, func(p *Packet) { p.TID |= 0xabcd << 32 })
			}
		}), Options{Tries: 30})
		var wg sync.WaitGroup
		for i := range 500 {
			wg.Go(func() {
				req := nodeInfoOf(LID(1 + i%40))
				req.Modifier = uint32(i)
				if reply, err := p.Call(t.Context(), req); assert.NoError(t, err) {
					assert.Equal(t, req.Modifier, reply.Modifier)
				}
			})
		}
		wg.Wait()
		assert.Positive(t, p.Stats().Lost)
	})
}

func TestSilenceIsTriedAgainThenTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, start := openPort(t, newWire(silence), Options{}), time.Now()
		_, err := p.Call(t.Context(), nodeInfoOf(7))
		require.ErrorIs(t, err, ErrTimeout)
		require.EqualError(t, err, "NodeInfo at Lid 7: no reply to 4 tries")
		assert.Equal(t, deadTime, time.Since(start))
		assert.Equal(t, Stats{Sent: 4, Lost: 4}, p.Stats())
	})
}

// callAll calls each LID in turn without waiting, and counts the failures.
func callAll(t *testing.T, p *Port, n int, lid func(i int) LID) int {
	var wg sync.WaitGroup
	var failed atomic.Int64
	for i := range n {
		wg.Add(1)
		p.Go(t.Context(), nodeInfoOf(lid(i)), func(_ Message, err error) {
			defer wg.Done()
			if err != nil {
				failed.Add(1)
			}
		})
	}
	wg.Wait()
	return int(failed.Load())
}

func TestDeadNodesTimeOutSideBySide(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, start := openPort(t, newWire(silence), Options{}), time.Now()
		assert.Equal(t, 1000, callAll(t, p, 1000, func(i int) LID { return LID(1 + i) }))
		assert.Less(t, time.Since(start), deadTime*5/4)
	})
}

// busyNodes answers after a millisecond, and drops what exceeds its capacity.
type busyNodes struct {
	capacity             int
	mu                   sync.Mutex
	at                   map[LID]int
	total, peak, peakOne int
}

func (n *busyNodes) far(w *fakeWire, d Datagram) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.total >= n.capacity {
		return
	}
	n.at[d.Addr.LID]++
	n.total++
	n.peak, n.peakOne = max(n.peak, n.total), max(n.peakOne, n.at[d.Addr.LID])
	time.AfterFunc(time.Millisecond, func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.at[d.Addr.LID]--
		n.total--
		w.answer(d, 0, nil)
	})
}

func TestWindowsLimitPacketsInFlight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		nodes := &busyNodes{capacity: 1000, at: map[LID]int{}}
		p := openPort(t, newWire(nodes.far), Options{Window: 10, NodeWindow: 3})
		assert.Zero(t, callAll(t, p, 600, func(i int) LID { return LID(1 + i/30) }))
		assert.Equal(t, 10, nodes.peak)
		assert.Equal(t, 3, nodes.peakOne)
	})
}

func TestLossNarrowsTheWindows(t *testing.T) {
	for name, lid := range map[string]func(int) LID{
		"one weak switch": func(int) LID { return 1 },
		"a weak path":     func(i int) LID { return LID(1 + i) },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				nodes := &busyNodes{capacity: 4, at: map[LID]int{}}
				p := openPort(t, newWire(nodes.far), Options{NodeWindow: 32, Tries: 20})
				assert.Zero(t, callAll(t, p, 20000, lid))
				assert.Less(t, p.Stats().Lost, p.Stats().Sent/5, "unchecked, most would be lost")
			})
		})
	}
}

func TestContextEndsTheWaitAndTheTries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, start := openPort(t, newWire(silence), Options{}), time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		for range 2 {
			_, err := p.Call(ctx, nodeInfoOf(1))
			require.ErrorIs(t, err, context.DeadlineExceeded)
		}
		assert.Equal(t, time.Millisecond, time.Since(start))
		time.Sleep(deadTime)
		assert.EqualValues(t, 1, p.Stats().Sent)
	})
}

func TestCloseEndsCallsAndServers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := openPort(t, newWire(silence), Options{Window: 3})
		server, err := p.Listen(PingService())
		require.NoError(t, err)
		var wg sync.WaitGroup
		for i := range 20 {
			wg.Go(func() {
				_, err := p.Call(t.Context(), nodeInfoOf(LID(1+i%4)))
				assert.ErrorIs(t, err, ErrClosed)
			})
		}
		wg.Go(func() { assert.ErrorIs(t, ServePing(t.Context(), server, ""), ErrClosed) })
		synctest.Wait()
		require.NoError(t, p.Close())
		wg.Wait()
		_, err = p.Call(t.Context(), nodeInfoOf(1))
		require.ErrorIs(t, err, ErrClosed)
		require.NoError(t, server.Close())
	})
}

func TestBusyAndRedirectAreFollowed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		busy := 2
		w := newWire(func(w *fakeWire, d Datagram) {
			w.answer(d, 0, func(p *Packet) {
				switch {
				case d.Addr.LID != 9 || d.Addr.QP != 77:
					p.Status = StatusRedirect
					p.Data, _ = Marshal(&ClassPortInfo{RedirectLID: 9, RedirectQP: 77 + p.Modifier})
				case busy > 0:
					p.Status = StatusBusy
					busy--
				default:
					p.Data, _ = Marshal(&PortCounters{SymbolErrorCounter: 5})
				}
			})
		})
		p := openPort(t, w, Options{})
		counters, err := p.Counters(t.Context(), Addr{LID: 1}, 1)
		require.NoError(t, err)
		assert.EqualValues(t, 5, counters.SymbolErrorCounter)
		assert.Equal(t, Stats{Sent: 4}, p.Stats())

		busy = 100
		require.ErrorIs(t, p.Get(t.Context(), Addr{LID: 1}, 0, &counters), StatusBusy)
		require.ErrorIs(t, p.Get(t.Context(), Addr{LID: 1}, 1, &counters), StatusRedirect, "a circle of redirections ends")
	})
}

func TestCongestionControlWithItsKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var stored []byte
		w := newWire(func(w *fakeWire, d Datagram) {
			if p, _ := Parse(d.MAD); p.Class == ClassCongestion && p.Version == 2 && p.Key == 0x1234 {
				if p.Method == MethodSet {
					stored = p.Data
				}
				w.answer(d, 0, func(p *Packet) { p.Method, p.Data = MethodGet|MethodResponse, stored })
			}
		})
		var trace strings.Builder
		p, to := openPort(t, w, Options{CCKey: 0x1234, Trace: &trace}), Addr{LID: 3}
		want := SwitchCongestionSetting{ControlMap: 0x1f, VictimMask: [32]byte{31: 6}, Threshold: 15, MarkingRate: 10}
		var got SwitchCongestionSetting
		require.NoError(t, p.Set(t.Context(), to, 0, new(want)))
		require.NoError(t, p.Get(t.Context(), to, 0, &got))
		assert.Equal(t, want, got)
		assert.Contains(t, trace.String(), "received from LID 3: SwitchCongestionSetting")
		assert.NotContains(t, trace.String(), "12 34")
		require.ErrorContains(t, p.Get(t.Context(), Addr{Route: NewRoute(1)}, 0, &got), "needs a LID")
	})
}

func TestBaseboardSendIsAnsweredByASend(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := openPort(t, newWire(func(w *fakeWire, d Datagram) { w.in <- d }), Options{})
		server, err := p.Listen(Service{Class: ClassBaseboard, Methods: []Method{MethodSend}})
		require.NoError(t, err)
		go func() {
			if req, err := server.Receive(t.Context()); assert.NoError(t, err) {
				assert.NoError(t, server.Respond(req, 0, nil))
			}
		}()
		reply, err := p.Call(t.Context(), Request{To: Addr{LID: 1}, Packet: Packet{Class: ClassBaseboard, Method: MethodSend, Attr: 0x21}})
		require.NoError(t, err)
		assert.Equal(t, MethodSend, reply.Method)
		assert.EqualValues(t, 1, reply.Modifier)
	})
}
