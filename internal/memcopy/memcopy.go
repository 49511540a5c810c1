// Package memcopy copies to and from memory that another core uses.
//
// A vector store first fetches the line that it is about to overwrite, from the
// other core's cache. The string instruction of amd64 may not, which makes it up
// to three times as fast there, but it is slow to start. Go's copy uses it only
// on some processors. The slices must not overlap.
package memcopy

// long is the least length that repays the start of a special copy.
const long = 2 << 10

// Copy is copy, for a destination that another core has read or a source that it
// has written.
func Copy(dst, src []byte) int {
	if min(len(dst), len(src)) < long {
		return copy(dst, src)
	}
	return copyLong(dst, src)
}

// ToUse is [Copy] for a caller that may well read dst next. Dst is no shorter than src.
func ToUse(dst, src []byte) {
	if len(src) < leastWritten {
		copy(dst, src)
	} else {
		toUse(dst, src)
	}
}
