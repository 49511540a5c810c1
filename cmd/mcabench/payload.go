package main

import (
	"encoding/binary"
	"fmt"
	"math"
	"unsafe"
)

const cacheLine = 64

// pattern describes a block's contents. They are whole numbers in float64s, so
// that sums of blocks are exact and are patterns too: word j is base + j*terms.
type pattern struct{ base, terms int }

// patternOf returns what a rank sends as its k'th block.
func (r *runner) patternOf(rank, k int) pattern {
	key := uint64(r.seed)<<32 + uint64(rank)<<16 + uint64(k)
	return pattern{int(key * 0x9e3779b97f4a7c15 >> 34), 1}
}

// sumOf returns the sum of the k'th blocks of ranks 0 to n-1.
func (r *runner) sumOf(n, k int) (sum pattern) {
	for rank := range n {
		sum.base += r.patternOf(rank, k).base
	}
	sum.terms = n
	return sum
}

func word(n int) uint64 { return math.Float64bits(float64(n)) }

func (p pattern) fill(block []byte) {
	n := p.base
	for ; len(block) >= 8; block, n = block[8:], n+p.terms {
		binary.NativeEndian.PutUint64(block, word(n))
	}
	for i := range block {
		block[i] = byte(n + i)
	}
}

// stamp changes the first word in every cache line's worth of a block. That takes
// the lines from the other core as writing all of them would, and unlike a fill
// it costs the same in Go and in C.
func stamp(block []byte, n int) {
	w := word(n)
	i := 0
	// With a check of bounds for each line, it would take longer than the twin's loop.
	for ; i+4*cacheLine <= len(block); i += 4 * cacheLine {
		lines := (*[4 * cacheLine]byte)(block[i:])
		binary.NativeEndian.PutUint64(lines[:], w)
		binary.NativeEndian.PutUint64(lines[cacheLine:], w)
		binary.NativeEndian.PutUint64(lines[2*cacheLine:], w)
		binary.NativeEndian.PutUint64(lines[3*cacheLine:], w)
	}
	for ; i+8 <= len(block); i += cacheLine {
		binary.NativeEndian.PutUint64(block[i:], w)
	}
}

// check compares a block with the pattern, as stamped with mark unless that is
// negative.
func (p pattern) check(block []byte, mark int) error {
	n, i := p.base, 0
	for ; i+8 <= len(block); i, n = i+8, n+p.terms {
		want := n
		if i%cacheLine == 0 && mark >= 0 {
			want = mark * p.terms
		}
		if got := binary.NativeEndian.Uint64(block[i:]); got != word(want) {
			return fmt.Errorf("the word at byte %d is %v, not %d", i, math.Float64frombits(got), want)
		}
	}
	for j, got := range block[i:] {
		if got != byte(n+j) {
			return fmt.Errorf("byte %d is %d, not %d", i+j, got, byte(n+j))
		}
	}
	return nil
}

// floats returns the same memory as float64s. It must be aligned for them.
func floats(b []byte) []float64 {
	return unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/8)
}

// pageAligned returns b from its first page boundary on.
func pageAligned(b []byte) []byte {
	return b[-uintptr(unsafe.Pointer(unsafe.SliceData(b)))%page:]
}
