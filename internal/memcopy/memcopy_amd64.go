package memcopy

import (
	"golang.org/x/sys/cpu"

	"github.com/gomca/gomca/internal/datatype"
)

const (
	line = 64
	// From twoStreams on, a copy waits for memory, and gains a tenth by doing both halves at once.
	twoStreams = 2 << 20
)

// stringsPay leaves out AMD's processors up to Zen 3, where vectors are faster.
var stringsPay = cpu.X86.HasERMS && cpu.X86.HasAVX512F

func mayPassCache() bool { return !stringsPay }

// Quick reports whether a copy within a core's cache takes far less time than a crossing to another.
func Quick() bool { return stringsPay }

func copyLong(dst, src []byte) int {
	// If the destination is a few bytes ahead of the source within their pages,
	// AMD's processors suspect an overlap and move single bytes.
	ahead := (datatype.Address(dst) - datatype.Address(src)) % page
	n := min(len(dst), len(src))
	if n >= twoStreams && abreast() {
		half := n / 2 &^ (line - 1)
		Both(dst[:half], src[:half], dst[half:2*half], src[half:2*half])
		return 2*half + copy(dst[2*half:], src[2*half:])
	}
	for at := 0; at < n; at += step {
		if length := min(n-at, step); stringsPay && (ahead == 0 || ahead >= line) {
			moveString(&dst[at], &src[at], length)
		} else if length == step && cpu.X86.HasAVX2 {
			moveAhead(&dst[at], &src[at], length)
		} else {
			copy(dst[at:][:length], src[at:])
		}
	}
	return n
}

// copyWide is [Copy] by vectors for a src of least to most bytes, where it would be by the string
// instruction. Dst is no shorter than src.
func copyWide(dst, src []byte, least, most int) {
	if n := len(src); n >= least && n <= most && stringsPay {
		moveWide(&dst[:n][0], &src[0], n)
	} else {
		Copy(dst, src)
	}
}

// copyPastCache takes at least a line. A single store through the cache would cost
// as much as a page past it, so it uses the padding of dst if there is enough.
func copyPastCache(dst, src []byte) {
	at := copy(dst[:-datatype.Address(dst)%line], src)
	end := at + (len(src)-at)&^(line-1)
	if end < len(src) && end+line <= len(dst) {
		var last [line]byte
		copy(last[:], src[end:])
		moveLines(&dst[end], &last[0], line)
	} else {
		copy(dst[end:], src[end:])
	}
	for ; at < end; at += step {
		moveLines(&dst[at], &src[at], min(end-at, step))
	}
	fenceLines()
}

//go:noescape
func moveString(dst, src *byte, n int)

// moveWide copies at least four lines, with AVX-512.
//
//go:noescape
func moveWide(dst, src *byte, n int)

// moveAhead copies whole lines, and fetches those of dst early. That pays once a copy
// outgrows the core's own cache.
//
//go:noescape
func moveAhead(dst, src *byte, n int)

// moveLines stores whole, aligned lines to main memory.
//
//go:noescape
func moveLines(dst, src *byte, n int)

// fenceLines orders those stores before later ones.
func fenceLines()
