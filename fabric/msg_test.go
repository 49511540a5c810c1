package fabric

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"
	_ "unsafe" // for go:linkname
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const someData = 0xfedc_ba98_7654_3210

// A form is one way to send "hello, world".
type form struct {
	name           string
	send           func(a *node) error
	injects, datum bool
}

// exchangeAll sends in every form to every form of receive.
func exchangeAll(t *testing.T, a, b *node, forms []form, recvs map[string]func(buf []byte) error, check func(Completion)) {
	t.Helper()
	for _, f := range forms {
		for name, recv := range recvs {
			buf := make([]byte, 32)
			require.NoError(t, recv(buf), name)
			a.post(func() error { return f.send(a) })
			c := b.success(2)
			assert.Equal(t, "hello, world", string(buf[:c.Len]), "%s to %s", f.name, name)
			if assert.Equal(t, f.datum, c.Flags&FlagRemoteCQData != 0, f.name) && f.datum {
				assert.Equal(t, uint64(someData), c.Data, f.name)
			}
			check(c)
			if !f.injects {
				a.success(1)
			}
		}
	}
	assert.Empty(t, a.seen, "an inject was reported")
	assert.Zero(t, a.outstanding()+b.outstanding())
}

func exchangeMessages(t *testing.T, a, b *node) {
	t.Helper()
	whole, parts := []byte("hello, world"), texts("hello", "", ", world")
	exchangeAll(t, a, b, []form{
		{name: "Send", send: func(a *node) error { return a.ep.Send(whole, a.peer, 1) }},
		{name: "SendV", send: func(a *node) error { return a.ep.SendV(parts, a.peer, 1) }},
		{name: "SendMsg", datum: true, send: func(a *node) error {
			return a.ep.SendMsg(&Msg{Bufs: parts, Peer: a.peer, Data: someData, ID: 1}, FlagRemoteCQData)
		}},
		{name: "SendData", datum: true, send: func(a *node) error { return a.ep.SendData(whole, someData, a.peer, 1) }},
		{name: "Inject", injects: true, send: func(a *node) error { return a.ep.Inject(whole, a.peer) }},
		{name: "InjectData", injects: true, datum: true, send: func(a *node) error { return a.ep.InjectData(whole, someData, a.peer) }},
	}, map[string]func([]byte) error{
		"Recv":    func(buf []byte) error { return b.ep.Recv(buf, AddrAny, 2) },
		"RecvV":   func(buf []byte) error { return b.ep.RecvV([][]byte{buf[:3], buf[3:]}, AddrAny, 2) },
		"RecvMsg": func(buf []byte) error { return b.ep.RecvMsg(&Msg{Bufs: [][]byte{buf}, Peer: AddrAny, ID: 2}, 0) },
	}, func(c Completion) { assert.Equal(t, FlagMsg|FlagRecv, c.Flags&(FlagMsg|FlagRecv)) })
}

func TestMessages(t *testing.T) {
	each(t, func(t *testing.T, provider string) {
		a, b := pair(t, provider, CapMsg)
		exchangeMessages(t, a, b)

		t.Run("every size arrives whole", func(t *testing.T) {
			random := rand.NewChaCha8([32]byte{})
			for _, size := range []int{0, 1, 4097, 70_001, 1<<20 + 1} {
				sent := make([]byte, size)
				_, _ = random.Read(sent)
				require.NoError(t, b.ep.Recv(make([]byte, size+1), AddrAny, 2))
				a.do(func() error { return a.ep.Send(sent, a.peer, 1) })
				assert.True(t, bytes.Equal(sent, b.success(2).Buf), "%d bytes", size)
			}
		})
		t.Run("a receive can be canceled", func(t *testing.T) {
			require.NoError(t, b.ep.Recv(make([]byte, 8), AddrAny, 7))
			require.NoError(t, b.ep.Cancel(8))
			require.NoError(t, b.ep.Cancel(7))
			require.ErrorIs(t, b.outcome(7).Err, ErrCanceled)
			assert.Zero(t, b.outstanding())
		})
		t.Run("one buffer takes many messages", func(t *testing.T) {
			info := find(t, provider, EndpointRDM, CapMsg|CapMultiRecv)
			a, b := openQueues(t, info), openQueues(t, info)
			err := b.ep.SetOption(OptMinMultiRecv, 8)
			introduce(a.enable(FlagTransmit|FlagRecv), b.enable(FlagTransmit|FlagRecv))
			if errors.Is(err, ErrBadState) {
				err = b.ep.SetOption(OptMinMultiRecv, 8)
			}
			require.NoError(t, err)
			assert.Equal(t, 8, must(b.ep.Option(OptMinMultiRecv)))
			require.NoError(t, b.ep.RecvMsg(&Msg{Bufs: [][]byte{make([]byte, 28)}, Peer: AddrAny, ID: 2}, FlagMultiRecv))
			var last Completion
			for _, text := range texts("first...", "second..", "third...") {
				assert.Equal(t, 1, b.outstanding())
				a.do(func() error { return a.ep.Send(text, a.peer, 1) })
				last = b.success(2)
				assert.Equal(t, text, last.Buf)
			}
			if last.Flags&FlagMultiRecv == 0 {
				assert.NotZero(t, b.success(2).Flags&FlagMultiRecv)
			}
			assert.Zero(t, b.outstanding())
		})
	}, rxm, "shm", "sockets", tcpRDM(t))
}

func TestTruncationIsReportedAtTheReceiver(t *testing.T) {
	each(t, func(t *testing.T, provider string) {
		a, b := pair(t, provider, CapMsg)
		buf := []byte("........")
		require.NoError(t, b.ep.Recv(buf[:4], AddrAny, 2))
		a.post(func() error { return a.ep.Send([]byte("too long"), a.peer, 1) })
		c := b.outcome(2)
		require.ErrorIs(t, c.Err, ErrTruncated)
		require.ErrorContains(t, c.Err, "provider "+provider+": fi_recv")
		assert.Equal(t, "....", string(buf[4:]))
		if provider == "sockets" {
			assert.Equal(t, 4, c.Overflow)
		}
	}, rxm, "shm", "sockets")
}

func TestSourceAndDirectedReceive(t *testing.T) {
	a, b := pair(t, rxm, CapMsg|CapSource|CapDirectedRecv)
	stranger := must(b.av.InsertService("127.0.0.1", "9"))
	require.NoError(t, b.ep.Recv(make([]byte, 8), stranger, 3))
	require.NoError(t, b.ep.Recv(make([]byte, 8), b.peer, 2))
	a.do(func() error { return a.ep.Send([]byte("hi"), a.peer, 1) })
	assert.Equal(t, b.peer, b.success(2).Source)
	assert.Empty(t, b.seen)
}

func TestTagged(t *testing.T) {
	each(t, func(t *testing.T, provider string) {
		a, b := pair(t, provider, CapTagged)
		const tag, want, ignore = 0x1234, 0x1200, 0xff
		require.NoError(t, b.ep.TaggedRecv(make([]byte, 32), AddrAny, 0x5600, ignore, 9))
		require.NoError(t, b.ep.Cancel(9))
		require.ErrorIs(t, b.outcome(9).Err, ErrCanceled)

		whole, parts := []byte("hello, world"), texts("hello", ", world")
		exchangeAll(t, a, b, []form{
			{name: "Send", send: func(a *node) error { return a.ep.TaggedSend(whole, a.peer, tag, 1) }},
			{name: "SendV", send: func(a *node) error { return a.ep.TaggedSendV(parts, a.peer, tag, 1) }},
			{name: "SendMsg", datum: true, send: func(a *node) error {
				return a.ep.TaggedSendMsg(&Msg{Bufs: parts, Peer: a.peer, Tag: tag, Data: someData, ID: 1}, FlagRemoteCQData)
			}},
			{name: "SendData", datum: true, send: func(a *node) error { return a.ep.TaggedSendData(whole, someData, a.peer, tag, 1) }},
			{name: "Inject", injects: true, send: func(a *node) error { return a.ep.TaggedInject(whole, a.peer, tag) }},
			{name: "InjectData", injects: true, datum: true, send: func(a *node) error {
				return a.ep.TaggedInjectData(whole, someData, a.peer, tag)
			}},
		}, map[string]func([]byte) error{
			"Recv":  func(buf []byte) error { return b.ep.TaggedRecv(buf, AddrAny, want, ignore, 2) },
			"RecvV": func(buf []byte) error { return b.ep.TaggedRecvV([][]byte{buf[:3], buf[3:]}, AddrAny, want, ignore, 2) },
			"RecvMsg": func(buf []byte) error {
				return b.ep.TaggedRecvMsg(&Msg{Bufs: [][]byte{buf}, Peer: AddrAny, Tag: want, Ignore: ignore, ID: 2}, 0)
			},
		}, func(c Completion) { assert.Equal(t, uint64(tag), c.Tag) })
	}, rxm, "shm", "sockets", tcpRDM(t))
}

func TestTaggedSearch(t *testing.T) {
	each(t, func(t *testing.T, provider string) {
		a, b := pair(t, provider, CapTagged)
		search := func(tag uint64, flags Flags, bufs ...[]byte) Completion {
			require.NoError(t, b.ep.TaggedRecvMsg(&Msg{Bufs: bufs, Peer: AddrAny, Tag: tag, ID: 10 + tag}, flags))
			return b.outcome(10 + tag)
		}
		for tag, text := range texts("claimed", "dropped", "claimed and dropped") {
			a.post(func() error { return a.ep.TaggedInject(text, a.peer, uint64(tag)) })
		}
		b.until("the last message", func() bool { return search(2, FlagPeek).Err == nil })
		assert.Equal(t, len("dropped"), search(1, FlagPeek).Len)

		require.NoError(t, search(0, FlagPeek|FlagClaim).Err)
		require.NoError(t, search(1, FlagPeek|FlagDiscard).Err)
		require.NoError(t, search(2, FlagPeek|FlagClaim).Err)
		require.ErrorIs(t, search(3, FlagPeek|FlagClaim).Err, ErrNoMessage)
		require.ErrorIs(t, search(1, FlagPeek).Err, ErrNoMessage)
		require.ErrorIs(t, b.ep.TaggedRecvMsg(&Msg{Peer: AddrAny, ID: 11}, FlagClaim), ErrInvalid)

		assert.Equal(t, "claimed", string(search(0, FlagClaim, make([]byte, 32)).Buf))
		require.NoError(t, search(2, FlagClaim|FlagDiscard).Err)
		for tag := range uint64(3) {
			require.ErrorIs(t, search(tag, FlagPeek).Err, ErrNoMessage)
		}
		assert.Zero(t, b.outstanding())
	}, rxm, "sockets")
}

//go:linkname heapObjectsCanMove runtime.heapObjectsCanMove
func heapObjectsCanMove() bool

func TestAReferenceIsEnoughToPinABuffer(t *testing.T) {
	assert.False(t, heapObjectsCanMove(), "slots must use runtime.Pinner with this release of Go")
}

func TestBuffersLiveExactlyAsLongAsTheirOperations(t *testing.T) {
	a, b := pair(t, rxm, CapMsg)
	const size = 4 << 20
	// post makes a buffer that only the operation refers to.
	post := func(n *node, op func([]byte) error) weak.Pointer[byte] {
		buf := bytes.Repeat([]byte{0xa5}, size)
		n.post(func() error { return op(buf) })
		return weak.Make(&buf[0])
	}
	collected := func(p weak.Pointer[byte]) bool {
		runtime.GC()
		return p.Value() == nil
	}
	sent := post(a, func(buf []byte) error { return a.ep.Send(buf, a.peer, 1) })
	assert.False(t, collected(sent))
	require.NoError(t, b.ep.Recv(make([]byte, size), AddrAny, 2))
	assert.Equal(t, size, bytes.Count(b.success(2).Buf, []byte{0xa5}))
	a.success(1)
	assert.True(t, collected(sent))

	unmatched := post(b, func(buf []byte) error { return b.ep.Recv(buf, AddrAny, 3) })
	assert.False(t, collected(unmatched))
	require.NoError(t, b.ep.Close())
	assert.True(t, collected(unmatched))
	b.until("the queue to run empty", func() bool { return b.outstanding() == 0 })
}

func TestTheDataPathAllocatesNothing(t *testing.T) {
	a, b := pair(t, "shm", CapMsg|CapTagged|CapRMA|CapAtomic)
	exchangeMessages(t, a, b)
	buf, words := make([]byte, 8), make([]uint64, 2)
	remote := must(b.domain.Register(make([]byte, 8), AccessRemoteRead|AccessRemoteWrite)).Remote()
	var out [8]Completion
	var errs [8]error
	assert.Zero(t, testing.AllocsPerRun(50, func() {
		errs = [...]error{
			b.ep.Recv(buf, AddrAny, 1),
			a.ep.SendV([][]byte{buf[:1], buf[1:]}, a.peer, 1),
			b.ep.TaggedRecvMsg(&Msg{Bufs: [][]byte{buf}, Peer: AddrAny, ID: 1}, 0),
			a.ep.TaggedInject(buf, a.peer, 0),
			a.ep.WriteMsg(&RMAMsg{Bufs: [][]byte{buf}, Peer: a.peer, Remote: []Span{{remote, 8}}, ID: 1}, 0),
			FetchAtomic(a.ep, AtomicSum, words[:1], words[1:], a.peer, remote, 1),
			a.ep.Recv(buf, AddrAny, 2),
			a.ep.Cancel(2),
		}
		for a.outstanding()+b.outstanding() > 0 {
			must(a.cq.Spin(out[:], 3))
			must(b.cq.Read(out[:]))
		}
	}))
	assert.Zero(t, errs)
}

func TestManyGoroutinesShareAnEndpoint(t *testing.T) {
	info := find(t, tcpRDM(t), EndpointRDM, CapMsg, func(hints *Info) { hints.Domain.Threading = ThreadDomain })
	a, b := pairOf(t, info)
	exchangeMessages(t, a, b)
	const senders, each = 8, 50
	var wg sync.WaitGroup
	for s := range byte(senders) {
		wg.Go(func() {
			for range each {
				assert.NoError(t, b.ep.Recv(make([]byte, 1), AddrAny, 2))
				assert.NoError(t, a.ep.Send([]byte{s}, a.peer, 1))
			}
		})
	}
	var got [senders]int
	for range senders * each {
		a.success(1)
		got[b.success(2).Buf[0]]++
	}
	wg.Wait()
	for _, n := range got {
		assert.Equal(t, each, n)
	}
}
