// Package ring is a queue of frames in memory that two processes share.
//
// A ring is a view over bytes that start out zero. It knows nothing of mapping
// or of waiting. Its layout is a circle of data, a circle of slots of one cache
// line each, and a control block:
//
//   - A slot holds a frame's header, and its body if that fits. The consumer
//     polls the next slot, so a small frame crosses in one cache line.
//   - A somewhat longer body takes the header's place too, if the last frame of
//     such a length had the same header.
//   - A longer body takes whole lines of the data circle, and never wraps. Both
//     sides work out where it is from the lengths so far.
//   - Between two opposite rings it may take a cell instead: see [Join].
//
// The producer publishes a slot by storing its sequence number last. The
// consumer tells of its progress only after a quarter of a lap, so that the
// line with its position rarely moves. No body is longer than a quarter either,
// so a ring that has been read to the end always has room.
//
// ring.pml is a model of the protocol for the Spin checker.
package ring

import (
	"fmt"
	"math/bits"
	"structs"
	"sync/atomic"
	"unsafe"
)

const (
	line = 64
	// Page is how far the processor reads ahead by itself.
	Page = 4096
	// Inline is the longest body that shares the header's cache line.
	Inline = 32
	// OneLine is the longest body that can take the header's place as well. The
	// slot's length field then has the bits of repeats too.
	OneLine = line - 8
	repeats = 0xffc0
	// eagerly is the longest body whose lines are worth fetching on a guess.
	eagerly = 512
	// longest is what a slot's length field can say, in whole pages.
	longest = 60 << 10
	// narrowLap fits a core's own cache, and four of the longest bodies.
	narrowLap = 256 << 10
	// piece is the mark of a frame that keeps to it. No cell has that.
	piece = 1 << 14
)

// Header is the fixed part of a frame.
type Header struct{ A, B, C uint64 }

// Shape gives the dimensions of a ring. The numbers are powers of two.
type Shape struct {
	Slots int // at least 4
	Data  int // bytes, at least 256
	// Narrow keeps pieces to the first 256 KiB of a larger circle, which has one producer.
	Narrow bool
}

// Size returns the bytes that the ring takes, in whole pages. It is fastest if it
// starts on one.
func (s Shape) Size() int {
	return (s.Data + s.Slots*line + int(unsafe.Sizeof(control{})) + Page - 1) &^ (Page - 1)
}

// Lap returns how much of the circle pieces go round.
func (s Shape) Lap() int {
	if s.Narrow {
		return min(s.Data, narrowLap)
	}
	return s.Data
}

// MaxBody returns the length of the longest body.
func (s Shape) MaxBody() int { return min(s.Data/4, longest) }

// control keeps apart, by two lines since some processors fetch pairs, what
// different sides write.
type control struct {
	_ structs.HostLayout
	// read is the position up to which the consumer has finished. It is stored
	// after the consumer's last load of those frames, and loaded before the
	// producer overwrites them.
	read atomic.Uint64
	// wantRoom is set by a producer about to sleep, and taken by the consumer.
	wantRoom atomic.Uint32
	_        [2*line - 12]byte
	// holder is zero, or names the one of several producers whose turn it is.
	holder atomic.Uint32
	// written is the position at the end of the last turn.
	written atomic.Uint64
	_       [2*line - 16]byte
}

type slot struct {
	_ structs.HostLayout
	// stamp holds the sequence number, plus one, in its low half, then the
	// body's length and the producer's mark in 16 bits each. Its store publishes
	// the frame, and the consumer loads it before anything else.
	stamp  atomic.Uint64
	header Header
	inline [Inline]byte
}

// whole returns all of the slot but its stamp.
func (s *slot) whole() *[OneLine]byte { return (*[OneLine]byte)(unsafe.Pointer(&s.header)) }

// position counts slots and bytes of data since the start. Both wrap.
type position struct{ slots, data uint32 }

func (p position) word() uint64 { return uint64(p.slots) | uint64(p.data)<<32 }

func positionOf(word uint64) position { return position{uint32(word), uint32(word >> 32)} }

type view struct {
	slots   []slot
	data    []byte
	control *control
	cells   *cells // nil without Join
	lap     int    // Shape.Lap
	apart   int    // a longer body starts a page
	last    Header // of the latest frame with a body over Inline and up to OneLine
}

func newView(mem []byte, s Shape) view {
	base := unsafe.Pointer(unsafe.SliceData(mem))
	if bits.OnesCount(uint(s.Slots)) != 1 || s.Slots < 4 || bits.OnesCount(uint(s.Data)) != 1 || s.Data < 4*line ||
		len(mem) < s.Size() || uintptr(base)%8 != 0 {
		panic(fmt.Sprintf("ring: cannot lay %+v over %d bytes at %p", s, len(mem), base))
	}
	v := view{
		data:    mem[:s.Data],
		slots:   unsafe.Slice((*slot)(unsafe.Add(base, s.Data)), s.Slots),
		control: (*control)(unsafe.Add(base, s.Data+s.Slots*line)),
		lap:     s.Lap(),
		apart:   longest,
	}
	// The consumer's read-ahead takes lines from under a producer that is writing
	// the next body in the same page. A large ring can afford to prevent that.
	if s.Data >= 4*longest {
		v.apart = eagerly
	}
	return v
}

func (v *view) slot(at position) *slot { return &v.slots[int(at.slots)&(len(v.slots)-1)] }

// remember is called by both sides for each frame that has its header.
func (v *view) remember(h Header, n int) {
	if n > Inline && n <= OneLine {
		v.last = h
	}
}

// rewind returns the data position from which a piece of n bytes follows that at.
func (v *view) rewind(at uint32, n int) uint32 {
	if offset, end := v.span(at, n); offset+n > v.lap {
		return (end + uint32(len(v.data)-1)) &^ uint32(len(v.data)-1)
	}
	return at
}

func (v *view) narrow() bool { return v.lap < len(v.data) }

// span returns the offset of a body of n bytes, more than Inline, that follows
// the data position at, and the position after it.
func (v *view) span(at uint32, n int) (offset int, end uint32) {
	if n > v.apart {
		at = (at + Page - 1) &^ (Page - 1)
	}
	offset = int(at) & (len(v.data) - 1)
	if offset+n > len(v.data) {
		at += uint32(len(v.data) - offset)
		offset = 0
	}
	return offset, at + uint32(n+line-1)&^(line-1)
}
