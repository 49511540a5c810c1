package memcopy

import "golang.org/x/sys/cpu"

var hasStrings = cpu.X86.HasERMS

// step bounds the time for which the goroutine cannot be preempted.
const step = 1 << 20

func copyString(dst, src []byte) int {
	n := min(len(dst), len(src))
	for at := 0; at < n; at += step {
		moveString(&dst[at], &src[at], min(n-at, step))
	}
	return n
}

//go:noescape
func moveString(dst, src *byte, n int)
