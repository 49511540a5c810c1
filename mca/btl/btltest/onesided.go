package btltest

import (
	"bytes"
	"context"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/datatype"
	"github.com/gomca/gomca/mca/btl"
)

func publish(t *testing.T, e *btl.Endpoint, mem []byte, config btl.RegionConfig) (r *btl.Region) {
	locked(e, func() { r = e.Publish(mem, config) })
	t.Cleanup(func() { locked(e, func() { assert.NoError(t, r.Close()) }) })
	return r
}

// access does an operation with no goroutine in a call that makes progress.
func access(ctx context.Context, from, to *btl.Endpoint, a *btl.Access) error {
	done := make(outcome, 1)
	a.Done = done
	locked(from, func() { from.Peer(to.Rank()).Access(a) })
	return done.wait(ctx)
}

// emulated returns a handle that makes the framework use frames.
func emulated(h btl.Handle) btl.Handle { return btl.Handle{ID: h.ID, Size: h.Size} }

func putAndGet(ctx context.Context, t *testing.T, s suite) {
	a, b := s.pair(t, nil)
	p := a.Peer(b.Rank())
	mem := make([]byte, 6<<20)
	handle := publish(t, b, mem, btl.RegionConfig{}).Handle()
	for _, region := range slices.Compact([]btl.Handle{handle, emulated(handle)}) {
		for i, n := range append(lengths(p), p.MaxOperand(), p.MaxOperand()+1) {
			data, offset := noise(uint64(i), n), 1+i
			locked(b, func() { clear(mem[:offset+n+1]) })
			require.NoError(t, access(ctx, a, b, &btl.Access{Kind: btl.OpPut, Region: region, Offset: offset, Local: data}))
			want := slices.Concat([]byte{0}, data, []byte{0})
			locked(b, func() { require.True(t, bytes.Equal(want, mem[offset-1:][:n+2]), "a put of %d bytes", n) })
			got := make([]byte, n)
			require.NoError(t, access(ctx, a, b, &btl.Access{Kind: btl.OpGet, Region: region, Offset: offset, Local: got}))
			require.True(t, bytes.Equal(data, got), "a get of %d bytes", n)
		}
	}
}

func notification(ctx context.Context, t *testing.T, s suite) {
	type arrival struct {
		note uint64
		mem  []byte
	}
	a, b := s.pair(t, nil)
	mem, arrivals := make([]byte, 1<<20), make(chan arrival, 2)
	region := publish(t, b, mem, btl.RegionConfig{Notified: func(note uint64) { arrivals <- arrival{note, slices.Clone(mem)} }})
	for i, n := range []int{0, 8, 5000, len(mem)} {
		for j, note := range []uint64{0, 7, 1<<48 - 1, 1 << 48, math.MaxUint64} {
			data := noise(uint64(10*i+j), n)
			require.NoError(t, access(ctx, a, b, &btl.Access{Kind: btl.OpPut, Region: region.Handle(), Local: data, Notify: true, Data: note}))
			select {
			case got := <-arrivals:
				require.Equal(t, note, got.note)
				require.True(t, bytes.Equal(data, got.mem[:n]), "note %#x came before its %d bytes", note, n)
			case <-ctx.Done():
				require.FailNow(t, "no notification", "note %#x with %d bytes", note, n)
			}
		}
	}
	assert.Empty(t, arrivals)
}

func atomics(ctx context.Context, t *testing.T, s suite) {
	const adds = 500 // more than a module is likely to take at once
	ranks := s.connect(t, 3, nil)
	owner, origins := ranks[0], ranks[min(1, len(ranks)-1):]
	for _, device := range []bool{false, true} {
		region := publish(t, owner, datatype.Bytes(make([]uint64, 3)), btl.RegionConfig{DeviceAtomics: device}).Handle()
		all, done := make([]btl.Access, adds*len(origins)), make(outcome, adds*len(origins))
		for i, e := range origins {
			locked(e, func() {
				for j := i * adds; j < (i+1)*adds; j++ {
					all[j] = btl.Access{Kind: btl.OpFetchAdd, Region: region, Offset: 8, Data: 1, Done: done}
					e.Peer(0).Access(&all[j])
				}
			})
		}
		for range all {
			require.NoError(t, done.wait(ctx))
		}
		found := map[uint64]bool{}
		for i := range all {
			found[all[i].Result] = true
		}
		require.Len(t, found, len(all), "two adds found the same value")

		total := uint64(len(all))
		for _, step := range []struct {
			kind                 btl.OpKind
			data, compare, found uint64
		}{
			{btl.OpCompareSwap, 1, total + 1, total},
			{btl.OpCompareSwap, math.MaxUint64, total, total},
			{btl.OpFetchAdd, 3, 0, math.MaxUint64},
			{btl.OpSwap, 9, 0, 2},
			{btl.OpFetchAdd, 0, 0, 9},
		} {
			a := btl.Access{Kind: step.kind, Region: region, Offset: 8, Data: step.data, Compare: step.compare}
			require.NoError(t, access(ctx, origins[0], owner, &a))
			require.Equal(t, step.found, a.Result, "%+v", step)
		}
	}
}

func badAccess(ctx context.Context, t *testing.T, s suite) {
	a, b := s.pair(t, nil)
	mem := make([]byte, 1<<20)
	r := publish(t, b, mem, btl.RegionConfig{})
	for _, bad := range []btl.Access{
		{Kind: btl.OpPut, Offset: -1, Local: []byte{1}},
		{Kind: btl.OpPut, Offset: len(mem), Local: []byte{1}},
		{Kind: btl.OpGet, Offset: math.MaxInt, Local: []byte{1}},
		{Kind: btl.OpFetchAdd, Offset: 4, Data: 1},
		{Kind: btl.OpSwap, Offset: len(mem), Data: 1},
		{Kind: btl.OpApply, Local: []byte{1}},
	} {
		bad.Region = r.Handle()
		require.Error(t, access(ctx, a, b, &bad), "%+v", bad)
	}

	// The target checks for itself, as it must when a handle is stale.
	inflated := btl.Handle{ID: r.Handle().ID, Size: 2 * len(mem)}
	unknown := btl.Handle{ID: r.Handle().ID + 1, Size: 2 * len(mem)}
	for _, region := range []btl.Handle{inflated, unknown} {
		for _, kind := range []btl.OpKind{btl.OpPut, btl.OpGet} {
			for _, n := range []int{2, len(mem)} {
				err := access(ctx, a, b, &btl.Access{Kind: kind, Region: region, Offset: len(mem) - 1, Local: noise(1, n)})
				require.ErrorIs(t, err, btl.ErrNoAccess)
			}
		}
	}
	locked(b, func() { assert.Equal(t, len(mem), bytes.Count(mem, []byte{0})) })
	require.NoError(t, relay(ctx, a, b, []byte("still connected")))
}

func accessToLostPeer(ctx context.Context, t *testing.T, s suite) {
	e, child := s.withChild(ctx, t)
	halt(ctx, t, e, child)
	require.NoError(t, child.Kill())
	done := make(outcome, 2)
	region := btl.Handle{ID: 1, Size: 1 << 20}
	locked(e, func() {
		e.Peer(1).Access(&btl.Access{Kind: btl.OpPut, Region: region, Local: make([]byte, region.Size), Done: done})
		e.Peer(1).Access(&btl.Access{Kind: btl.OpFetchAdd, Region: region, Done: done})
	})
	for range cap(done) {
		requireLost(t, 1, done.wait(ctx))
	}
}
