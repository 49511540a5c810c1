package memcopy

import "golang.org/x/sys/cpu"

// Both is [Copy] from theirs and a copy from own, four slices of one length. It goes
// through them side by side, so that the second copy fills the waits of the first.
func Both(dst, theirs, ownDst, own []byte) {
	at := 0
	for end := len(dst) &^ (line - 1); at < end && cpu.X86.HasAVX2; {
		n := min(end-at, step)
		moveBoth(&dst[at], &theirs[at:][:n][0], &ownDst[at:][:n][0], &own[at:][:n][0], n)
		at += n
	}
	Copy(dst[at:], theirs[at:])
	copy(ownDst[at:], own[at:])
}

// moveBoth takes a whole number of lines.
//
//go:noescape
func moveBoth(dst, theirs, ownDst, own *byte, n int)
