package ring

import (
	"bytes"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var (
	tiny   = Shape{Slots: 8, Data: 1024}
	narrow = Shape{Slots: 256, Data: 1 << 20, Narrow: true}
)

func body(i uint64, n int) []byte {
	b := make([]byte, n)
	for j := range b {
		b[j] = byte(i*131 + uint64(j)*7)
	}
	return b
}

func put(p *Producer, i uint64, n int) bool {
	if i%2 == 0 && p.PutShort(Header{i, uint64(n), ^i}, body(i, n), i%4 == 0) {
		return true
	}
	return putBy(p, (*Producer).Claim, i, n)
}

func putBy(p *Producer, claim func(*Producer, int) ([]byte, bool), i uint64, n int) bool {
	room, ok := claim(p, n)
	if ok {
		copy(room, body(i, n))
		p.Commit(Header{i, uint64(n), ^i})
	}
	return ok
}

// get takes a frame, which must be whole, and returns its number and mark.
func get(t require.TestingT, c *Consumer) (i uint64, mark uint16, wake bool) {
	h, n := c.next.header, int(c.next.header.B)
	require.Nil(t, c.Expect(Header{A: h.A + 1, B: h.B, C: h.C}, n, 0))
	require.Nil(t, c.Expect(h, n-1, 0))
	var data []byte
	if mark = uint16(c.next.stamp.Load() >> 48); h.A%3 == 0 {
		data = c.Expect(h, n, 0)
	} else {
		h, data, mark = c.Take()
	}
	require.Equal(t, ^h.A, h.C)
	require.True(t, bytes.Equal(body(h.A, int(h.B)), data), "the body of frame %d", h.A)
	return h.A, mark, c.Release()
}

// startingAt returns a ring that has been in use up to a position.
func startingAt(at position, s Shape) (*Producer, *Consumer) {
	mem := make([]byte, s.Size())
	p, c := NewProducer(mem, s, 0), NewConsumer(mem, s)
	p.at, p.read, c.at, c.told, c.next = at, at, at, at, c.slot(at)
	p.control.read.Store(at.word())
	for back := range uint32(s.Slots) {
		p.slot(position{slots: at.slots - back - 1}).stamp.Store(uint64(at.slots - back))
	}
	return &p, &c
}

func TestBehavesAsABoundedQueue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape := rapid.SampledFrom([]Shape{tiny, narrow}).Draw(t, "shape")
		length := rapid.OneOf(rapid.IntRange(0, shape.MaxBody()), rapid.IntRange(shape.MaxBody()/3, shape.MaxBody()))
		// The counters overflow within the run.
		before := rapid.Uint32Range(0, 40).Draw(t, "sixteenths") * uint32(shape.Data/16)
		p, c := startingAt(position{-rapid.Uint32Range(0, 20).Draw(t, "slots"), -before}, shape)
		var sent, taken uint64
		var asleep bool
		t.Repeat(map[string]func(*rapid.T){
			"put": func(t *rapid.T) {
				if asleep {
					t.Skip()
				}
				n, isPiece := length.Draw(t, "n"), rapid.Bool().Draw(t, "piece")
				if isPiece && putBy(p, (*Producer).ClaimPiece, sent, n) || !isPiece && put(p, sent, n) {
					sent++
				} else {
					asleep = p.WantRoom()
				}
			},
			"get": func(t *rapid.T) {
				if !c.Ready() {
					t.Skip()
				}
				i, _, wake := get(t, c)
				require.Equal(t, taken, i)
				taken++
				asleep = asleep && !wake
			},
			"": func(t *rapid.T) {
				require.Equal(t, taken < sent, c.Ready())
				require.False(t, asleep && taken == sent, "the producer sleeps by an empty ring")
			},
		})
	})
}

func TestOnlyPiecesKeepToANarrowLap(t *testing.T) {
	const n = 32 << 10
	p, c := startingAt(position{}, narrow)
	var i uint64
	for ; i < 100; i++ {
		require.True(t, putBy(p, (*Producer).ClaimPiece, i, n), "a ring that has been read has room")
		require.Less(t, int(p.at.data-1)%narrow.Data, narrowLap)
		get(t, c)
	}
	held := 0
	for ; put(p, i, n); i++ {
		held += n
	}
	assert.GreaterOrEqual(t, held, narrow.Data-narrowLap/4)
}

func TestFramesKeepHeadersThatRepeat(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape := rapid.SampledFrom([]Shape{tiny, {Slots: 8, Data: 1 << 20}}).Draw(t, "shape")
		mem := make([]byte, shape.Size())
		p, c := NewProducer(mem, shape, 0), NewConsumer(mem, shape)
		for i := range uint64(40) {
			h := Header{C: rapid.Uint64Range(0, 1).Draw(t, "header")}
			sent := body(i, rapid.IntRange(Inline-1, OneLine+2).Draw(t, "n"))
			before := p.at.data
			repeated := h == p.last && len(sent) <= OneLine
			if rapid.Bool().Draw(t, "short") && p.PutShort(h, sent, false) {
				require.Equal(t, repeated || len(sent) <= Inline, p.at.data == before, "it takes one line")
			} else {
				room, ok := p.Claim(len(sent))
				require.True(t, ok)
				copy(room, sent)
				p.Commit(h)
			}

			shown, n := c.Peek(0)
			require.Equal(t, h, shown)
			require.Len(t, sent, n)
			require.Nil(t, c.Expect(Header{C: 1 - h.C}, line, 0))
			require.Nil(t, c.Expect(h, len(sent)-1, 0))
			if rapid.Bool().Draw(t, "expected") {
				require.Equal(t, sent, c.Expect(h, line, 0))
			} else {
				got, data, _ := c.Take()
				require.Equal(t, h, got)
				require.Equal(t, sent, data)
			}
			c.Release()
			_, n = c.Peek(1)
			require.Equal(t, -1, n)
		}
	})
}

// side is one end of two opposite rings that share cells.
type side struct {
	p           Producer
	c           Consumer
	sent, taken uint64
}

func joined(s Shape) *[2]side {
	rings := [2][]byte{make([]byte, s.Size()), make([]byte, s.Size())}
	cells := [2][]byte{make([]byte, CellBytes), make([]byte, CellBytes)}
	sides := new([2]side)
	for i := range sides {
		sides[i] = side{p: NewProducer(rings[i], s, 0), c: NewConsumer(rings[1-i], s)}
		Join(&sides[i].p, &sides[i].c, cells, i)
	}
	return sides
}

// send prefers a cell, and reports whether it took one.
func (s *side) send(n int) (inCell bool) {
	if !s.p.HasCell(n) {
		if put(&s.p, s.sent, n) {
			s.sent++
		}
		return false
	}
	room, ok := s.p.ClaimCell(n)
	if ok {
		copy(room, body(s.sent, n))
		s.p.Commit(Header{s.sent, uint64(n), ^s.sent})
		s.sent++
	}
	return ok
}

func TestCellsAreNeverOverwrittenOrLost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sides := joined(Shape{Slots: 16, Data: 256 << 10})
		length := rapid.SampledFrom([]int{8, eagerly, eagerly + 1, 5000, cellSize, cellSize + 1})
		receive := func(s *side) {
			s.c.Fetch(Header{}, 5000)
			i, _, _ := get(t, &s.c)
			require.Equal(t, s.taken, i)
			s.taken++
		}
		for range 20 {
			s, receives := &sides[rapid.IntRange(0, 1).Draw(t, "side")], rapid.Bool().Draw(t, "receives")
			for range rapid.IntRange(1, 12).Draw(t, "frames") {
				if !receives {
					s.send(length.Draw(t, "n"))
				} else if s.c.Ready() {
					receive(s)
				}
			}
		}
		for i := range sides {
			for sides[i].c.Ready() {
				receive(&sides[i])
			}
			require.Equal(t, sides[1-i].sent, sides[i].taken)
		}
		require.Equal(t, 2*cellsEach, sides[0].p.cells.n+sides[1].p.cells.n)
	})
}

func TestAnAnswerTakesTheCellOfItsQuestion(t *testing.T) {
	sides := joined(Shape{Slots: 16, Data: 256 << 10})
	var marks []uint16
	for i := range 3 * cellsEach {
		require.True(t, sides[i%2].send(1000))
		_, mark, _ := get(t, &sides[1-i%2].c)
		marks = append(marks, mark)
	}
	assert.Len(t, slices.Compact(marks), 1)
}

func TestAFrameInNoCellHasNoBody(t *testing.T) {
	sides := joined(tiny)
	_, ok := sides[0].p.ClaimCell(1000)
	require.True(t, ok)
	sides[0].p.Remark(2*cellsEach + 1)
	sides[0].p.Commit(Header{})
	assert.Nil(t, sides[1].c.Expect(Header{}, 1000, 0))
	require.True(t, sides[1].c.Ready(), "it is left for Take to report")
	_, data, _ := sides[1].c.Take()
	assert.Nil(t, data)
}

func TestProducersTakeTurns(t *testing.T) {
	const producers, frames = 3, 5000
	mem := make([]byte, tiny.Size())
	var group sync.WaitGroup
	for mark := range uint16(producers) {
		group.Go(func() {
			p := NewProducer(mem, tiny, mark)
			for i := uint64(0); i < frames; runtime.Gosched() {
				if _, ok := p.Acquire(); ok {
					if put(&p, i, int(i*37)%(tiny.MaxBody()+1)) {
						i++
					}
					p.Yield()
				}
			}
		})
	}
	c := NewConsumer(mem, tiny)
	var next [producers]uint64
	for range producers * frames {
		for !c.Ready() {
			runtime.Gosched()
		}
		i, mark, _ := get(t, &c)
		require.Equal(t, next[mark], i)
		next[mark]++
	}
	group.Wait()
}

func TestSurvivesAProducerThatDiesInItsTurn(t *testing.T) {
	for name, last := range map[string]func(p *Producer) (published int){
		"before publishing": func(p *Producer) int { p.Claim(200); return 0 },
		"after publishing":  func(p *Producer) int { put(p, 7, 200); return 1 },
	} {
		t.Run(name, func(t *testing.T) {
			mem := make([]byte, tiny.Size())
			dead, heir, c := NewProducer(mem, tiny, 5), NewProducer(mem, tiny, 6), NewConsumer(mem, tiny)
			dead.Acquire()
			published := last(&dead)

			holder, ok := heir.Acquire()
			require.False(t, ok)
			require.EqualValues(t, 5, holder)
			heir.Evict(holder)
			_, ok = heir.Acquire()
			require.True(t, ok)
			require.True(t, put(&heir, 8, 100))

			for want := 8 - published; want <= 8; want++ {
				require.True(t, c.Ready())
				i, _, _ := get(t, &c)
				assert.EqualValues(t, want, i)
			}
			assert.False(t, c.Ready())
		})
	}
}

func FuzzConsumer(f *testing.F) {
	mem := make([]byte, tiny.Size())
	p := NewProducer(mem, tiny, 0)
	put(&p, 1, 5)
	put(&p, 2, 200)
	f.Add(mem)
	f.Fuzz(func(t *testing.T, image []byte) {
		mem := make([]byte, tiny.Size())
		copy(mem, image)
		for c := NewConsumer(mem, tiny); c.Ready(); c.Release() {
			_, data, _ := c.Take()
			require.LessOrEqual(t, len(data), tiny.MaxBody())
		}
	})
}
