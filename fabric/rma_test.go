package fabric

import (
	"bytes"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const remoteAccess = AccessRemoteRead | AccessRemoteWrite

func TestRMA(t *testing.T) {
	each(t, func(t *testing.T, provider string) {
		a, b := pair(t, provider, CapMsg|CapRMA)
		memory := make([]byte, 64)
		at := must(b.domain.Register(memory, remoteAccess)).Remote().Add(8)
		whole, parts := []byte("hello, world"), texts("hello", ", world")
		spans := []Span{{at, 7}, {at.Add(7), 5}}

		for _, f := range []form{
			{name: "Write", send: func(a *node) error { return a.ep.Write(whole, a.peer, at, 1) }},
			{name: "WriteV", send: func(a *node) error { return a.ep.WriteV(parts, a.peer, at, 1) }},
			{name: "WriteMsg", datum: true, send: func(a *node) error {
				return a.ep.WriteMsg(&RMAMsg{Bufs: parts, Peer: a.peer, Remote: spans, Data: someData, ID: 1}, FlagRemoteCQData)
			}},
			{name: "WriteData", datum: true, send: func(a *node) error { return a.ep.WriteData(whole, someData, a.peer, at, 1) }},
			{name: "InjectWrite", injects: true, send: func(a *node) error { return a.ep.InjectWrite(whole, a.peer, at) }},
			{name: "InjectWriteData", injects: true, datum: true, send: func(a *node) error {
				return a.ep.InjectWriteData(whole, someData, a.peer, at)
			}},
		} {
			clear(memory)
			a.post(func() error { return f.send(a) })
			if f.datum {
				c := b.success(0)
				assert.NotZero(t, c.Flags&FlagRemoteCQData, f.name)
				assert.Equal(t, uint64(someData), c.Data, f.name)
			} else {
				a.until(f.name, func() bool { return bytes.Contains(memory, whole) })
			}
			assert.Equal(t, whole, memory[8:20], f.name)
			if !f.injects {
				a.success(1)
			}
		}

		got := make([]byte, len(whole))
		halves := [][]byte{got[:4], got[4:]}
		for name, read := range map[string]func() error{
			"Read":    func() error { return a.ep.Read(got, a.peer, at, 1) },
			"ReadV":   func() error { return a.ep.ReadV(halves, a.peer, at, 1) },
			"ReadMsg": func() error { return a.ep.ReadMsg(&RMAMsg{Bufs: halves, Peer: a.peer, Remote: spans, ID: 1}, 0) },
		} {
			clear(got)
			a.do(read)
			assert.Equal(t, whole, got, name)
		}
		assert.Zero(t, a.outstanding())
	}, rxm, "shm", "sockets", tcpRDM(t))
}

func TestRegions(t *testing.T) {
	a, b := pair(t, "sockets", CapMsg|CapRMA)
	read := func(from Remote, n int) (string, error) {
		buf := make([]byte, n)
		a.post(func() error { return a.ep.Read(buf, a.peer, from, 1) })
		err := a.outcome(1).Err
		return string(buf), err
	}

	t.Run("keys are random", func(t *testing.T) {
		one, two := must(b.domain.Register(make([]byte, 1), remoteAccess)), must(b.domain.Register(make([]byte, 1), remoteAccess))
		assert.Greater(t, one.Remote().Key^two.Remote().Key, uint64(1<<20))
	})
	t.Run("by vector", func(t *testing.T) {
		r := must(b.domain.RegisterV(texts("one", "two"), remoteAccess))
		assert.Equal(t, "one", must(read(r.Remote(), 3)))
	})
	t.Run("by attribute", func(t *testing.T) {
		attr := RegionAttr{Bufs: texts("mine"), Access: remoteAccess, Key: 42}
		r := must(b.domain.RegisterAttr(attr))
		assert.Equal(t, "mine", must(read(Remote{r.Remote().Addr, 42}, 4)))
		_, err := b.domain.RegisterAttr(attr)
		require.ErrorIs(t, err, ErrNoKey)

		require.NoError(t, r.Close())
		_, err = read(r.Remote(), 4)
		require.ErrorContains(t, err, "fi_read")
	})
	t.Run("what only hardware does is refused", func(t *testing.T) {
		r := must(b.domain.Register(make([]byte, 8), remoteAccess))
		_, _, rawErr := r.RawKey()
		_, mapErr := a.domain.MapRawKey(0, []byte{1})
		for _, err := range []error{r.Refresh(), r.Enable(), rawErr, mapErr, a.domain.UnmapKey(1)} {
			require.ErrorIs(t, err, errors.ErrUnsupported)
		}
	})
}

func TestLocalRegistrationIsEnforced(t *testing.T) {
	info := find(t, rxm, EndpointRDM, CapMsg)
	info.Domain.MRMode |= MRLocal
	a, b := pairOf(t, info)
	out, in := []byte("hello, world"), make([]byte, 32)
	require.ErrorContains(t, a.ep.Send(out, a.peer, 1), "no region")
	must(a.domain.Register(out, AccessRecv))
	require.ErrorContains(t, a.ep.Send(out, a.peer, 1), "no region")
	must(a.domain.Register(out[:5], AccessSend))
	require.ErrorContains(t, a.ep.Send(out[1:6], a.peer, 1), "no region")

	region := must(b.domain.Register(in, AccessRecv))
	require.NoError(t, b.ep.Recv(in[8:], AddrAny, 2))
	require.ErrorIs(t, region.Close(), ErrBusy)
	a.do(func() error { return a.ep.Send(out[1:5], a.peer, 1) })
	assert.Equal(t, "ello", string(b.success(2).Buf))
	require.NoError(t, region.Close())
}

func TestAtomics(t *testing.T) {
	each(t, func(t *testing.T, provider string) {
		a, b := pair(t, provider, CapMsg|CapRMA|CapAtomic)
		target := []int64{10, 20}
		at := must(b.domain.Register(Bytes(target), remoteAccess)).Remote()
		ep, peer, old := a.ep, a.peer, make([]int64, 2)
		one, split := []int64{1, 2}, func(s []int64) [][]int64 { return [][]int64{s[:1], s[1:]} }
		args := func(op AtomicOp, operand, compare []int64) *AtomicArgs[int64] {
			return &AtomicArgs[int64]{
				Op: op, Bufs: split(operand), Compare: [][]int64{compare}, Result: [][]int64{old},
				Peer: peer, Remote: []Span{{at, 2}}, ID: 1,
			}
		}
		expect := func(name string, want ...int64) {
			a.until(name, func() bool {
				a.do(func() error { return FetchAtomic(ep, AtomicRead, nil, old, peer, at, 1) })
				return old[0] == want[0] && old[1] == want[1]
			})
		}

		a.do(func() error { return Atomic(ep, AtomicSum, one, peer, at, 1) })
		a.do(func() error { return AtomicV(ep, AtomicSum, split(one), peer, at, 1) })
		a.do(func() error { return AtomicMsg(ep, args(AtomicSum, one, nil), 0) })
		a.post(func() error { return InjectAtomic(ep, AtomicSum, one, peer, at) })
		expect("four sums", 14, 28)

		for i, fetch := range []func() error{
			func() error { return FetchAtomic(ep, AtomicSum, one, old, peer, at, 1) },
			func() error { return FetchAtomicV(ep, AtomicSum, split(one), split(old), peer, at, 1) },
			func() error { return FetchAtomicMsg(ep, args(AtomicSum, one, nil), 0) },
		} {
			a.do(fetch)
			assert.Equal(t, []int64{14 + int64(i), 28 + 2*int64(i)}, old)
		}

		// Each swap matches in its first element only.
		a.do(func() error { return CompareAtomic(ep, AtomicCSwap, []int64{-1, -1}, []int64{17, 0}, old, peer, at, 1) })
		assert.Equal(t, []int64{17, 34}, old)
		a.do(func() error {
			return CompareAtomicV(ep, AtomicCSwap, split([]int64{-2, -2}), split([]int64{-1, 0}), split(old), peer, at, 1)
		})
		assert.Equal(t, []int64{-1, 34}, old)
		a.do(func() error { return CompareAtomicMsg(ep, args(AtomicCSwap, []int64{-3, -3}, []int64{-2, 0}), 0) })
		assert.Equal(t, []int64{-2, 34}, old)
		expect("three swaps", -3, 34)

		type celsius float32
		checkSum[int8](t, a)
		checkSum[uint16](t, a)
		checkSum[uint32](t, a)
		checkSum[celsius](t, a)
		checkSum[float64](t, a)
		checkSum[complex64](t, a)

		for class, op := range map[AtomicClass]AtomicOp{ClassWrite: AtomicMin, ClassFetch: AtomicRead, ClassCompare: AtomicMSwap} {
			assert.Positive(t, must(AtomicValid[uint32](ep, class, op)))
			assert.Positive(t, must(QueryAtomic[uint32](a.domain, class, op)))
		}
		_, valid := AtomicValid[float64](ep, ClassWrite, AtomicBXor)
		_, query := QueryAtomic[float64](a.domain, ClassWrite, AtomicBXor)
		for _, err := range []error{
			valid, query,
			Atomic(ep, AtomicBXor, []float64{1}, peer, at, 1),
			Atomic(ep, AtomicCSwap, one, peer, at, 1),
			FetchAtomic(ep, 99, one, old, peer, at, 1),
		} {
			require.ErrorIs(t, err, errors.ErrUnsupported)
		}
		require.ErrorIs(t, FetchAtomic(ep, AtomicSum, one, old[:1], peer, at, 1), ErrInvalid)
		tooMany := make([]int64, must(AtomicValid[int64](ep, ClassWrite, AtomicSum))+1)
		require.ErrorIs(t, Atomic(ep, AtomicSum, tooMany, peer, at, 1), ErrMsgSize)
		assert.Zero(t, a.outstanding())
	}, rxm, "shm", "sockets")
}

func checkSum[T Number](t *testing.T, a *node) {
	t.Helper()
	target, old := []T{100, 3}, make([]T, 1)
	at := must(a.other.domain.Register(Bytes(target), remoteAccess)).Remote()
	a.do(func() error { return FetchAtomic(a.ep, AtomicSum, []T{27}, old, a.peer, at, 1) })
	assert.Equal(t, []T{100}, old)
	assert.Equal(t, []T{127, 3}, target)
}
