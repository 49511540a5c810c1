//go:build !amd64

package memcopy

// Both is [In] from theirs and a copy from own, four slices of one length.
func Both(dst, theirs, ownDst, own []byte) {
	In(dst, theirs)
	copy(ownDst, own)
}
