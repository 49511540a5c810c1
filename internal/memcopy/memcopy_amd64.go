package memcopy

import (
	"golang.org/x/sys/cpu"

	"github.com/gomca/gomca/internal/datatype"
)

const (
	canPassCache = true

	line = 64
	page = 4096
	// step bounds the time for which the goroutine cannot be preempted.
	step = 1 << 20
)

// stringsPay leaves out AMD's processors up to Zen 3, where vectors are faster.
var stringsPay = cpu.X86.HasERMS && cpu.X86.HasAVX512F

func copyString(dst, src []byte) int {
	// If the destination is a few bytes ahead of the source within their pages,
	// AMD's processors suspect an overlap and move single bytes.
	if ahead := (datatype.Address(dst) - datatype.Address(src)) % page; ahead != 0 && ahead < line || !stringsPay {
		return copy(dst, src)
	}
	n := min(len(dst), len(src))
	for at := 0; at < n; at += step {
		moveString(&dst[at], &src[at], min(n-at, step))
	}
	return n
}

// copyPastCache takes slices of one length, at least a line.
func copyPastCache(dst, src []byte) {
	at := copy(dst[:-datatype.Address(dst)%line], src)
	end := at + (len(src)-at)&^(line-1)
	copy(dst[end:], src[end:])
	for ; at < end; at += step {
		moveLines(&dst[at], &src[at], min(end-at, step))
	}
}

//go:noescape
func moveString(dst, src *byte, n int)

// moveLines stores whole, aligned lines to main memory, and then fences them.
//
//go:noescape
func moveLines(dst, src *byte, n int)
