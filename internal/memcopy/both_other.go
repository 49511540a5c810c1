//go:build !amd64

package memcopy

// Both is [Copy] from theirs and a copy from own, four slices of one length.
func Both(dst, theirs, ownDst, own []byte) {
	Copy(dst, theirs)
	copy(ownDst, own)
}
