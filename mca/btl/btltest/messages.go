package btltest

import (
	"bytes"
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/btl"
)

func expect(ctx context.Context, e *btl.Endpoint, from int, data []byte) error {
	m, err := e.Recv(ctx)
	if err == nil && (m.From != from || !bytes.Equal(m.Data, data)) {
		err = fmt.Errorf("expected %d bytes from rank %d, and got %d others from rank %d", len(data), from, len(m.Data), m.From)
	}
	return err
}

// relay sends one message, and checks it.
func relay(ctx context.Context, from, to *btl.Endpoint, data []byte) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return from.Send(ctx, to.Rank(), data) })
	group.Go(func() error { return expect(ctx, to, from.Rank(), data) })
	return group.Wait()
}

// lengths lie on either side of each limit of a link.
func lengths(p *btl.Peer) []int {
	all := []int{0, 1, 2047, 2048, 1<<20 + 1, 5<<20 + 3}
	for _, limit := range []int{p.Limits().Eager, p.Limits().Fragment, p.Limits().MaxBody} {
		all = append(all, max(limit-1, 0), limit, limit+1, 2*limit+1)
	}
	return all
}

func anyLength(ctx context.Context, t *testing.T, s suite) {
	for _, limit := range []string{"64m", "0"} {
		a, b := s.pair(t, nil, mca.Set("btl_base_unmatched_limit", limit))
		for i, n := range lengths(a.Peer(b.Rank())) {
			data := noise(uint64(i), n)
			var both errgroup.Group
			both.Go(func() error { return relay(ctx, a, b, data) })
			both.Go(func() error { return relay(ctx, b, a, data) })
			require.NoError(t, both.Wait(), "%d bytes, with an unmatched limit of %s", n, limit)
		}
	}
}

// offers passes each rank's tickets to a channel.
type offers chan btl.Ticket

func (o offers) setup(e *btl.Endpoint) {
	e.Handle(btl.FirstKind, func(from *btl.Peer, _ btl.Header, body []byte) {
		if ticket, ok := from.DecodeTicket(body); ok {
			o <- ticket
		}
	})
}

// transfer moves src to dst with no goroutine in a call that makes progress.
func (o offers) transfer(ctx context.Context, t *testing.T, a, b *btl.Endpoint, dst, src []byte) {
	t.Helper()
	sent, received := make(outcome, 1), make(outcome, 1)
	locked(a, func() { a.Peer(b.Rank()).Offer(btl.Header{A: uint64(btl.FirstKind)}, src, sent) })
	select {
	case ticket := <-o:
		require.Equal(t, len(src), ticket.Len())
		locked(b, func() { b.Peer(a.Rank()).Accept(ticket, dst, received) })
	case <-ctx.Done():
		require.FailNow(t, "the offer did not arrive")
	}
	require.NoError(t, received.wait(ctx))
	require.NoError(t, sent.wait(ctx))
	require.True(t, bytes.Equal(src[:len(dst)], dst), "%d of %d bytes came wrong", len(dst), len(src))
}

func shortAccept(ctx context.Context, t *testing.T, s suite) {
	o := make(offers, 1)
	a, b := s.pair(t, o.setup)
	src := noise(1, 1<<20)
	for _, n := range []int{0, 1, 4097, len(src) - 1} {
		room := make([]byte, len(src))
		o.transfer(ctx, t, a, b, room[:n], src)
		assert.Equal(t, len(room)-n, bytes.Count(room[n:], []byte{0}), "bytes beyond %d were written", n)
	}
}

func allocatedMemory(ctx context.Context, t *testing.T, s suite) {
	o := make(offers, 1)
	a, b := s.pair(t, o.setup)
	// Each round's memory tends to get the addresses that the last one freed.
	for round, n := range []int{10, 50_001, 300_000, 300_000, 3<<20 + 5} {
		src, err := a.Alloc(n)
		require.NoError(t, err)
		dst, err := b.Alloc(n)
		require.NoError(t, err)
		require.Equal(t, n, bytes.Count(dst, []byte{0}))
		data := noise(uint64(round), n)
		o.transfer(ctx, t, a, b, dst, data)
		copy(src, noise(uint64(round)+100, n))
		o.transfer(ctx, t, a, b, dst[3:], src[1:])
		o.transfer(ctx, t, a, b, data, src)
		require.NoError(t, a.Free(src))
		require.NoError(t, b.Free(dst))
		require.Error(t, b.Free(dst))
	}
}

func sleeperWoken(ctx context.Context, t *testing.T, s suite) {
	a, b := s.pair(t, nil, mca.Set("btl_base_spin_time", "0s"))
	for i := range 300 {
		got := make(outcome, 1)
		go func() { got <- expect(ctx, b, 0, []byte{byte(i)}) }()
		time.Sleep(time.Duration(i%5*i) * time.Microsecond) // The send meets each stage of falling asleep.
		require.NoError(t, a.Send(ctx, b.Rank(), []byte{byte(i)}))
		require.NoError(t, <-got)
	}

	// Nothing of those wake-ups is left to keep it from sleeping.
	const rest = 200 * time.Millisecond
	brief, cancel := context.WithTimeout(ctx, rest)
	defer cancel()
	looks := 0
	require.ErrorIs(t, await(brief, b, func() bool { looks++; return false }), context.DeadlineExceeded)
	assert.Less(t, looks, int(rest/(20*time.Microsecond)))
}

func withdrawn(ctx context.Context, t *testing.T, s suite) {
	a, b := s.pair(t, nil)
	brief, cancel := context.WithTimeout(ctx, 20*time.Millisecond)
	defer cancel()
	require.ErrorIs(t, a.Send(brief, b.Rank(), make([]byte, 4<<20)), context.DeadlineExceeded)
	_, err := b.Recv(brief)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.NoError(t, relay(ctx, a, b, []byte("next")))
}

func closeDelivers(ctx context.Context, t *testing.T, s suite) {
	const messages = 2000
	a, b := s.pair(t, nil)
	size := min(1000, a.Peer(1).Limits().Eager)
	var sender errgroup.Group
	sender.Go(func() error {
		for i := range uint64(messages) {
			if err := a.Send(ctx, 1, noise(i, size)); err != nil {
				return err
			}
		}
		return a.Close(ctx)
	})
	for i := range uint64(messages) {
		require.NoError(t, expect(ctx, b, 0, noise(i, size)))
	}
	require.NoError(t, sender.Wait())
	_, err := b.Recv(ctx)
	requireLost(t, 0, err)
	require.ErrorIs(t, a.Send(ctx, 1, nil), btl.ErrClosed)
}

func requireLost(t *testing.T, rank int, err error) {
	t.Helper()
	var lost *btl.PeerError
	require.ErrorAs(t, err, &lost)
	require.Equal(t, rank, lost.Rank)
}
