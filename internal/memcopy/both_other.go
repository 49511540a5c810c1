//go:build !amd64

package memcopy

// Both is [Copy] from theirs and a copy from own, four slices of one length.
func Both(dst, theirs, ownDst, own []byte) {
	Copy(dst, theirs)
	copy(ownDst, own)
}

// Trade is [Both] that leaves next, which is no longer, at the start of theirs.
func Trade(dst, theirs, ownDst, own, next []byte) {
	Both(dst, theirs, ownDst, own)
	Copy(theirs, next)
}
