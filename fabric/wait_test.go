package fabric

import (
	"context"
	"errors"
	"runtime"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// background starts a wait and returns once it is registered.
func background(w Waitable, wait func() error) <-chan error {
	sleepers := func() int {
		w.base().lock()
		defer w.base().unlock()
		return len(w.waits().sleepers)
	}
	before, done := sleepers(), make(chan error, 1)
	go func() { done <- wait() }()
	for sleepers() == before && len(done) == 0 {
		runtime.Gosched()
	}
	return done
}

func TestWaitingOnAQueue(t *testing.T) {
	each(t, func(t *testing.T, provider string) {
		a, b := pair(t, provider, CapMsg|CapSource)
		exchangeMessages(t, a, b)
		a.other = nil // b is driven by its waits alone
		var out [1]Completion
		wait := func(ctx context.Context) <-chan error {
			return background(b.cq, func() error {
				_, err := b.cq.WaitFrom(ctx, out[:])
				return err
			})
		}

		require.NoError(t, b.ep.Recv(make([]byte, 8), AddrAny, 2))
		done := wait(watchdog(t))
		a.do(func() error { return a.ep.Send([]byte("wake"), a.peer, 1) })
		require.NoError(t, <-done)
		assert.Equal(t, "wake", string(out[0].Buf))
		assert.Equal(t, b.peer, out[0].Source)

		short, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		require.ErrorIs(t, <-wait(short), context.DeadlineExceeded)

		done = wait(watchdog(t))
		require.NoError(t, b.cq.Signal())
		require.ErrorIs(t, <-done, ErrSignaled)
		require.NoError(t, b.cq.Signal())
		require.ErrorIs(t, <-wait(watchdog(t)), ErrSignaled)

		done = wait(watchdog(t))
		require.NoError(t, b.fabric.Close())
		require.ErrorIs(t, <-done, ErrClosed)
	}, rxm, "shm", "sockets", tcpRDM(t))
}

func TestAQueueOutlivesItsEndpoint(t *testing.T) {
	each(t, func(t *testing.T, provider string) {
		a, b := pair(t, provider, CapMsg)
		exchangeMessages(t, a, b)
		require.NoError(t, b.ep.Close())
		_, err := b.fabric.TryWait(b.cq)
		assert.Equal(t, provider == rxm, errors.Is(err, errors.ErrUnsupported), "%v", err)
		short, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
		defer cancel()
		for err = nil; err == nil; {
			_, err = b.cq.Wait(short, make([]Completion, 1))
		}
		require.ErrorIs(t, err, context.DeadlineExceeded)
	}, rxm, tcpRDM(t))
}

func TestAWaitSleepsInTheNetpoller(t *testing.T) {
	a, _ := pair(t, rxm, CapMsg)
	ctx, cancel := context.WithCancel(t.Context())
	done := background(a.cq, func() error {
		_, err := a.cq.Wait(ctx, make([]Completion, 1))
		return err
	})
	assert.Eventually(t, func() bool {
		var stacks strings.Builder
		return pprof.Lookup("goroutine").WriteTo(&stacks, 2) == nil && strings.Contains(stacks.String(), "[IO wait")
	}, patience, time.Millisecond)
	cancel()
	require.ErrorIs(t, <-done, context.Canceled)
}

func TestTryWaitGuardsASleepOfTheCallersOwn(t *testing.T) {
	a, b := pair(t, rxm, CapMsg)
	exchangeMessages(t, a, b)
	require.NoError(t, b.ep.Recv(make([]byte, 8), AddrAny, 2))
	b.until("quiet", func() bool { return must(b.fabric.TryWait(b.cq)) })
	a.other = nil
	a.do(func() error { return a.ep.Send([]byte("wake"), a.peer, 1) })

	fds := []unix.PollFd{{Fd: int32(must(b.cq.FD())), Events: unix.POLLIN}}
	n, err := unix.Poll(fds, int(patience.Milliseconds()))
	for errors.Is(err, unix.EINTR) {
		n, err = unix.Poll(fds, int(patience.Milliseconds()))
	}
	assert.Equal(t, 1, n)
	assert.False(t, must(b.fabric.TryWait(b.cq)))

	deaf := must(b.domain.OpenCQ(CQAttr{}))
	_, err = b.fabric.TryWait(deaf)
	requireUnsupported(t, err, rxm, "fi_trywait")
}

func TestCounters(t *testing.T) {
	each(t, func(t *testing.T, provider string) {
		info := find(t, provider, EndpointRDM, CapMsg)
		a, b := openQueues(t, info), openQueues(t, info)
		var attr CounterAttr
		if provider == rxm {
			attr.Wait = WaitFD
		}
		sent, received := must(a.domain.OpenCounter(attr)), must(b.domain.OpenCounter(attr))
		require.NoError(t, a.ep.Bind(sent, FlagSend))
		require.NoError(t, b.ep.Bind(received, FlagRecv))
		introduce(a.enable(FlagTransmit|FlagRecv), b.enable(FlagTransmit|FlagRecv))

		ctx := watchdog(t)
		done := background(received, func() error { return received.Wait(ctx, 3) })
		for range 3 {
			require.NoError(t, b.ep.Recv(make([]byte, 1), AddrAny, 2))
			a.do(func() error { return a.ep.Send([]byte{1}, a.peer, 1) })
		}
		require.NoError(t, <-done)
		require.NoError(t, sent.Wait(ctx, 3))

		require.NoError(t, sent.Set(100))
		done = background(sent, func() error { return sent.Wait(ctx, 105) })
		require.NoError(t, sent.Add(5))
		require.NoError(t, <-done)
		assert.Equal(t, uint64(105), must(sent.Read()))

		require.NoError(t, sent.SetErr(1))
		done = background(sent, func() error { return sent.Wait(ctx, 1<<50) })
		require.NoError(t, sent.AddErr(2))
		require.ErrorContains(t, <-done, "from 1 to 3")
	}, rxm, "shm", "sockets")
}

func TestARegionCountsRemoteWrites(t *testing.T) {
	a, b := pair(t, "sockets", CapMsg|CapRMA|CapRMAEvent)
	writes, region := must(b.domain.OpenCounter(CounterAttr{})), must(b.domain.Register(make([]byte, 8), remoteAccess))
	require.NoError(t, region.Bind(writes, FlagRemoteWrite))
	a.do(func() error { return a.ep.Write([]byte{1}, a.peer, region.Remote(), 1) })
	require.NoError(t, writes.Wait(watchdog(t), 1))
}

func TestEventQueue(t *testing.T) {
	each(t, func(t *testing.T, provider string) {
		n := openDomain(t, find(t, provider, EndpointRDM, CapMsg))
		eq := must(n.fabric.OpenEQ(EQAttr{Writable: true, Wait: WaitFD}))
		assert.Nil(t, must(eq.Read()))
		var ev *Event
		done := background(eq, func() (err error) {
			ev, err = eq.Wait(watchdog(t))
			return err
		})
		require.NoError(t, eq.Write(someData))
		require.NoError(t, <-done)
		assert.Equal(t, &Event{Type: EventNotify, Object: eq, Data: someData}, ev)
		if provider == "sockets" {
			require.NoError(t, n.domain.Bind(eq))
			require.ErrorIs(t, eq.Close(), ErrBusy)
		}
	}, rxm, "sockets")
}

func TestWaitSetAndPollSet(t *testing.T) {
	each(t, func(t *testing.T, provider string) {
		info := find(t, provider, EndpointRDM, CapMsg)
		b := openDomain(t, info)
		waits, polls := must(b.fabric.OpenWaitSet()), must(b.domain.OpenPollSet())
		b.cq, b.av = must(b.domain.OpenCQ(CQAttr{WaitSet: waits})), must(b.domain.OpenAV(AVAttr{}))
		b.ep = must(b.domain.OpenEndpoint(info))
		quiet := must(b.domain.OpenCQ(CQAttr{WaitSet: waits}))
		require.NoError(t, polls.Add(b.cq))
		require.NoError(t, polls.Add(quiet))
		a, _ := introduce(openQueues(t, info).enable(FlagTransmit|FlagRecv), b.enable(FlagTransmit|FlagRecv))
		exchangeMessages(t, a, b)
		a.other = nil

		ready := make([]Waitable, 4)
		require.NoError(t, b.ep.Recv(make([]byte, 8), AddrAny, 2))
		a.do(func() error { return a.ep.Send([]byte("wake"), a.peer, 1) })
		require.NoError(t, waits.Wait(watchdog(t)))
		a.until("the poll set", func() bool { return must(polls.Poll(ready)) > 0 })
		assert.Equal(t, []Waitable{b.cq, nil, nil, nil}, ready)

		require.ErrorIs(t, quiet.Close(), ErrBusy)
		require.NoError(t, polls.Remove(quiet))
		require.ErrorIs(t, polls.Remove(quiet), ErrInvalid)
		require.NoError(t, quiet.Close())
		require.NoError(t, polls.Remove(b.cq))
		assert.Zero(t, must(polls.Poll(ready)))
	}, rxm, "sockets")
}
