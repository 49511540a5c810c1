package memcopy

import "golang.org/x/sys/cpu"

// abreast reports whether to go through several copies side by side, so that one fills the
// waits of another.
func abreast() bool { return cpu.X86.HasAVX2 && !stringsPay }

// Both is [Copy] from theirs and a copy from own, four slices of one length.
func Both(dst, theirs, ownDst, own []byte) {
	at := 0
	for end := len(dst) &^ (line - 1); at < end && abreast(); {
		n := min(end-at, step)
		moveBoth(&dst[at], &theirs[at:][:n][0], &ownDst[at:][:n][0], &own[at:][:n][0], n)
		at += n
	}
	Copy(dst[at:], theirs[at:])
	copy(ownDst[at:], own[at:])
}

// Trade is [Both] that leaves next, which is no longer, at the start of theirs. The lines
// that have just come cost little to overwrite.
func Trade(dst, theirs, ownDst, own, next []byte) {
	at := 0
	for end := len(next) &^ (line - 1); at < end && abreast(); {
		n := min(end-at, step)
		tradeLines(&dst[at:][:n][0], &theirs[at:][:n][0], &ownDst[at:][:n][0], &own[at:][:n][0], &next[at], n)
		at += n
	}
	Both(dst[at:], theirs[at:], ownDst[at:], own[at:])
	Copy(theirs[at:], next[at:])
}

//go:noescape
func tradeLines(dst, theirs, ownDst, own, next *byte, n int)

// moveBoth takes, as tradeLines does, a whole number of lines.
//
//go:noescape
func moveBoth(dst, theirs, ownDst, own *byte, n int)
