package ofi_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/internal/testenv/libfabric"
	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/btl"
	"github.com/gomca/gomca/mca/btl/btltest"
	"github.com/gomca/gomca/mca/btl/ofi"
	"github.com/gomca/gomca/mpi"
	"github.com/gomca/gomca/mpi/mpitest"
)

func withLanes(t *testing.T) []mca.Option {
	if libfabric.Path() == "" {
		t.Skip("only release 2 has lanes")
	}
	return using(t, "tcp")
}

var usual = btl.Header{A: uint64(btl.FirstKind), B: 7}

// lenders are ranks of which the first has passed the usual frame to and fro with each
// of the others, often enough for a lane.
type lenders struct {
	t       *testing.T
	ranks   []*btl.Endpoint
	modules []*ofi.Module
	handled []int  // frames, by receiver
	last    []byte // the body that rank 0 was last handed
	from    int    // and by whom
	frame   btl.Frame
	done    outcome
}

func newLenders(t *testing.T, n int) *lenders {
	l := &lenders{t: t, handled: make([]int, n), done: make(outcome, 1)}
	opts := withLanes(t)
	l.ranks, l.modules = ofi.Capture(n, func() []*btl.Endpoint {
		return btltest.Connect(t, n, func(e *btl.Endpoint) {
			e.Handle(btl.FirstKind, func(from *btl.Peer, _ btl.Header, body []byte) {
				if l.handled[e.Rank()]++; e.Rank() == 0 {
					l.last, l.from = body, from.Rank()
				}
			})
		}, opts...)
	})
	// Held to the end, so that nothing moves but by the test's own polls.
	for _, e := range l.ranks {
		e.Lock()
		t.Cleanup(e.Unlock)
	}
	body, lent := filled(1), func(rank int) int { n, _ := l.modules[rank].Loans(); return n }
	for peer := 1; peer < n; peer++ {
		before := lent(0)
		for turn := 0; turn < 50 && (lent(0) == before || lent(peer) == 0); turn++ {
			l.pass(0, peer, body)
			l.pass(peer, 0, body)
		}
		l.pass(0, peer, nil)
	}
	return l
}

func filled(b byte) []byte { return bytes.Repeat([]byte{b}, ofi.LongestLoan) }

func (l *lenders) until(ready func() bool, polling ...int) {
	for began := time.Now(); !ready(); {
		if time.Since(began) > watchdog {
			require.FailNow(l.t, "it did not happen")
		}
		for _, rank := range polling {
			l.ranks[rank].Poll()
		}
	}
}

// send returns when the body is free, with no help from the receiver.
func (l *lenders) send(from, to int, h btl.Header, body []byte) {
	l.frame = btl.Frame{Header: h, Body: body, Done: l.done}
	l.ranks[from].Peer(to).Post(&l.frame)
	l.until(func() bool { return len(l.done) > 0 }, from)
	if err := <-l.done; err != nil {
		require.NoError(l.t, err)
	}
}

func (l *lenders) pass(from, to int, body []byte) {
	before := l.handled[to]
	l.send(from, to, usual, body)
	l.until(func() bool { return l.handled[to] > before }, from, to)
}

// book has rank 0 expect the usual frame from a peer, and returns the buffer.
func (l *lenders) book(peer int) []byte {
	dst := filled(0)
	l.until(func() bool { return l.modules[0].Poll() == 0 })
	require.Equal(l.t, -1, l.ranks[0].Peer(peer).Expect(usual, dst, true))
	return dst
}

func (l *lenders) lend(from int, body []byte) {
	require.True(l.t, l.ranks[from].Peer(0).Borrows(usual, len(body)))
	l.send(from, 0, usual, body)
}

func (l *lenders) receive() []byte {
	before := l.handled[0]
	l.until(func() bool { return l.handled[0] > before }, 0)
	return l.last
}

func TestALoanLandsInItsBooking(t *testing.T) {
	l := newLenders(t, 2)
	dst := l.book(1)
	l.lend(1, filled(2))
	assert.False(t, l.ranks[1].Peer(0).Borrows(usual, len(dst)), "the sockets may be full")
	assert.Same(t, &dst[0], &l.receive()[0])
	assert.Equal(t, filled(2), dst)
}

func TestAWrongGuessLeavesTheBufferAlone(t *testing.T) {
	for name, send := range map[string]func(l *lenders) []byte{
		"a shorter loan": func(l *lenders) []byte { l.lend(1, filled(2)[1:]); return filled(2)[1:] },
		"a short frame":  func(l *lenders) []byte { l.send(1, 0, usual, []byte{2}); return []byte{2} },
		"another header": func(l *lenders) []byte { l.send(1, 0, btl.Header{A: usual.A}, filled(2)); return filled(2) },
		"a retraction": func(l *lenders) []byte {
			require.True(l.t, l.ranks[0].Peer(1).Retract(usual))
			l.lend(1, filled(2))
			return filled(2)
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLenders(t, 2)
			dst := l.book(1)
			want := send(l)
			assert.Equal(t, want, l.receive())
			l.pass(0, 1, nil)
			l.pass(1, 0, filled(3))
			assert.Equal(t, filled(0), dst)
		})
	}
}

func TestALoanThatHasArrivedCannotBeRetracted(t *testing.T) {
	l := newLenders(t, 3)
	dst := l.book(1)
	l.lend(1, filled(2))
	l.until(func() bool { l.ranks[0].Peer(2).Expect(btl.Header{}, nil, true); return dst[0] != 0 })
	assert.False(t, l.ranks[0].Peer(1).Retract(usual))
	assert.Equal(t, filled(2), l.receive())
}

func TestALostPeerCannotReachABooking(t *testing.T) {
	l := newLenders(t, 3)
	lost, kept := l.book(1), l.book(2)
	l.ranks[0].Peer(1).Fail(unix.ETIMEDOUT)
	l.ranks[0].Poll()
	l.lend(1, filled(2))
	l.lend(2, filled(3))
	assert.Same(t, &kept[0], &l.receive()[0])
	l.pass(0, 2, nil)
	assert.Equal(t, filled(0), lost)
	assert.Equal(t, filled(3), kept)
}

// The provider keeps the messages that no receive is posted for in lists that all lanes share.
func TestALoanThatHasWaitedStaysInItsLane(t *testing.T) {
	l := newLenders(t, 3)
	spin := func(peer int, dst []byte) {
		for range 10 {
			require.Equal(t, -1, l.ranks[0].Peer(peer).Expect(usual, dst, true))
		}
	}
	dst := filled(0)
	spin(1, l.book(1))
	spin(2, dst)
	l.lend(1, filled(2)[1:])
	spin(2, dst)
	assert.Equal(t, filled(2)[1:], l.receive())
	assert.Equal(t, 1, l.from)
}

func TestBurstsOnManyLanesAllArrive(t *testing.T) {
	const n = 9
	l, random := newLenders(t, n), rand.New(rand.NewPCG(1, 2))
	for round := range 100 {
		first := 1 + round/50
		if round == 50 { // What the provider has kept of this rank's goes with its lane.
			for range 8 {
				l.send(1, 0, usual, nil)
			}
			l.ranks[0].Peer(1).Fail(unix.ETIMEDOUT)
			l.ranks[0].Poll()
		}
		want := l.handled[0]
		for peer := first; peer < n; peer++ {
			for range random.IntN(12) {
				l.send(peer, 0, usual, nil)
				want++
			}
		}
		l.until(func() bool { return l.handled[0] == want }, 0)
	}
}

func TestLoansCostNoAllocation(t *testing.T) {
	l := newLenders(t, 2)
	body, dst := filled(1), filled(0)
	_, before := l.modules[0].Loans()
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		l.until(func() bool { return l.modules[0].Poll() == 0 })
		l.ranks[0].Peer(1).Expect(usual, dst, true)
		l.pass(1, 0, body)
		l.pass(0, 1, body)
	}))
	_, after := l.modules[0].Loans()
	assert.Equal(t, 101*len(body), after-before)
}

func TestLanesAreBounded(t *testing.T) {
	l := newLenders(t, ofi.MaxLanes+2)
	assert.Equal(t, ofi.MaxLanes, l.modules[0].Lanes())
	assert.False(t, l.ranks[ofi.MaxLanes+1].Peer(0).Borrows(usual, ofi.LongestLoan))
}

// All ranks draw the same script, in which each pair mostly passes one message to and fro.
// A receive is often withdrawn and made again, into another buffer, just as its message
// arrives.
func TestRepeatedMessagesArriveWhateverTheReceiverDoes(t *testing.T) {
	const ranks, turns, room = 4, 6000, ofi.LongestLoan + 8
	opts := withLanes(t)
	_, modules := ofi.Capture(ranks, func() []*btl.Endpoint {
		mpitest.Run(t, ranks, func(ctx context.Context, world *mpi.Comm) error {
			script := rand.New(rand.NewPCG(1, 2))
			var pairs [ranks][ranks]struct{ tag, n, turns int }
			var withdrawn [][]byte
			for turn := range turns {
				from, to := script.IntN(ranks), script.IntN(ranks-1)
				if to >= from {
					to++
				}
				from, to = min(from, to), max(from, to)
				pair := &pairs[from][to]
				if script.IntN(8) == 0 {
					pair.tag, pair.n = script.IntN(3), []int{1, btl.ShortestLoan, 10_001, ofi.LongestLoan, room}[script.IntN(5)]
				}
				if pair.turns += 1 + script.IntN(10)/9; pair.turns%2 == 0 {
					from, to = to, from
				}
				tag, n, way, patience := pair.tag, pair.n, script.IntN(4), script.IntN(40)
				want := bytes.Repeat([]byte{byte(turn) | 1}, n)
				if from == world.Rank() {
					if err := mpi.Send(ctx, world, want, to, tag); err != nil {
						return err
					}
					clear(want)
				}
				if to != world.Rank() {
					continue
				}
				got, err := make([]byte, room), mpi.ErrCanceled
				if way == 0 {
					brief, cancel := context.WithTimeout(ctx, time.Duration(patience)*time.Microsecond)
					request := mpi.Irecv(world, got, from, tag)
					if _, err = request.Wait(brief); err != nil {
						request.Cancel()
						_, err = request.Wait(ctx)
					}
					if cancel(); err != nil {
						withdrawn, got = append(withdrawn, got), make([]byte, room)
					}
				}
				if errors.Is(err, mpi.ErrCanceled) {
					_, err = mpi.Recv(ctx, world, got, from, []int{tag, mpi.AnyTag, tag, tag}[way])
				}
				if err != nil || !bytes.Equal(got, append(want, make([]byte, room-n)...)) {
					return errors.Join(err, fmt.Errorf("turn %d: %d bytes came wrong", turn, n))
				}
			}
			if slices.ContainsFunc(withdrawn, func(b []byte) bool { return b[0] != 0 }) {
				return errors.New("a withdrawn receive was written to")
			}
			return nil
		}, mpi.WithMCA(opts...))
		return nil
	})
	for _, m := range modules {
		lent, booked := m.Loans()
		assert.Positive(t, lent)
		assert.Positive(t, booked)
	}
}
