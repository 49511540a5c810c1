package btltest

import (
	"bytes"
	"context"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/gomca/gomca/mca/btl"
)

// tally checks and counts numbered frames. Each rank's row is under its lock.
type tally struct {
	t    *testing.T
	next [3][3]uint64 // by receiver and sender
}

func numbered(i uint64, n int) (btl.Header, []byte) {
	return btl.Header{A: uint64(btl.FirstKind) | ^i<<8, B: i, C: ^uint64(n)}, noise(i, n)
}

func (y *tally) setup(e *btl.Endpoint) {
	e.Handle(btl.FirstKind, func(from *btl.Peer, h btl.Header, body []byte) {
		next := &y.next[e.Rank()][from.Rank()]
		header, data := numbered(*next, len(body))
		if h != header || !bytes.Equal(body, data) {
			y.t.Errorf("frame %d from rank %d to rank %d came as %+v with %d bytes", *next, from.Rank(), e.Rank(), h, len(body))
		}
		*next++
	})
}

func framesInOrder(ctx context.Context, t *testing.T, s suite) {
	const frames = 600
	y := &tally{t: t}
	ranks := s.connect(t, 3, y.setup)
	var group errgroup.Group
	for rank, e := range ranks {
		group.Go(func() error {
			random := rand.New(rand.NewPCG(1, uint64(rank)))
			for i := range uint64(frames) {
				for to := range ranks {
					p := e.Peer(to)
					most := p.Limits().MaxBody
					sizes := []int{0, 1, 32, 33, random.IntN(200), random.IntN(1024), random.IntN(min(most, 1<<15)), most}
					locked(e, func() { p.Send(numbered(i, sizes[random.IntN(len(sizes)-min(int(i%50), 1))])) })
				}
			}
			for from := range ranks {
				if err := await(ctx, e, func() bool { return y.next[rank][from] == frames }); err != nil {
					return err
				}
			}
			return nil
		})
	}
	require.NoError(t, group.Wait())
}

func backPressure(ctx context.Context, t *testing.T, s suite) {
	y := &tally{t: t}
	a, b := s.pair(t, y.setup)
	p := a.Peer(1)
	locked(a, func() { p.Send(numbered(0, 1)) })
	require.NoError(t, await(ctx, b, func() bool { return y.next[1][0] == 1 }))

	// A receiver that holds its lock takes nothing.
	sent, size := uint64(1), min(p.Limits().MaxBody, 1<<16)
	b.Lock()
	locked(a, func() {
		for ; sent*uint64(size) < 1<<28; sent++ {
			if h, data := numbered(sent, size); !p.Try(h, data, false) {
				break
			}
		}
		assert.Less(t, sent*uint64(size), uint64(1<<28), "the transport holds any amount")
		for range 100 {
			p.Send(numbered(sent, size))
			sent++
		}
	})
	b.Unlock()
	require.NoError(t, await(ctx, b, func() bool { return y.next[1][0] == sent }))
}

func gatheredFrames(ctx context.Context, t *testing.T, s suite) {
	y := &tally{t: t}
	a, b := s.pair(t, y.setup)
	p := a.Peer(b.Rank())
	var sent uint64
	for range 20 {
		locked(a, func() {
			for range 10 {
				if h, data := numbered(sent, 24); !p.Try(h, data, true) {
					p.Send(h, data)
				}
				sent++
			}
		})
		require.NoError(t, await(ctx, b, func() bool { return y.next[b.Rank()][0] == sent }))
	}
}

func noAllocation(ctx context.Context, t *testing.T, s suite) {
	var arrived [2]int
	a, b := s.pair(t, func(e *btl.Endpoint) {
		e.Handle(btl.FirstKind, func(*btl.Peer, btl.Header, []byte) { arrived[e.Rank()]++ })
	})
	body := make([]byte, 100)
	pass := func(from, to *btl.Endpoint) {
		from.Lock()
		from.Peer(to.Rank()).Send(btl.Header{A: uint64(btl.FirstKind)}, body)
		from.Unlock()
		for done := false; !done && ctx.Err() == nil; {
			from.Lock()
			from.Poll()
			from.Unlock()
			to.Lock()
			to.Poll()
			done, arrived[to.Rank()] = arrived[to.Rank()] > 0, 0
			to.Unlock()
		}
	}
	roundTrip := func() { pass(a, b); pass(b, a) }
	for range 50 {
		roundTrip()
	}
	assert.Zero(t, testing.AllocsPerRun(500, roundTrip))
	require.NoError(t, ctx.Err())
}

func noDescriptors(ctx context.Context, t *testing.T, s suite) {
	cycle := func() int {
		a, b := s.pair(t, nil)
		for _, size := range []int{1, 1 << 20} {
			require.NoError(t, relay(ctx, a, b, noise(1, size)))
		}
		locked(a, a.WatchAll)
		require.NoError(t, a.Close(ctx))
		_ = b.Close(ctx) // For self it is closed.
		open, err := os.ReadDir("/proc/self/fd")
		require.NoError(t, err)
		return len(open)
	}
	first := cycle() // A library may keep some for good.
	assert.LessOrEqual(t, cycle(), first)
}
