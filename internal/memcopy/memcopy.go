// Package memcopy copies to and from memory that another core uses.
//
// A vector store first fetches the line that it is about to overwrite, from the
// other core's cache. The string instruction of amd64 does not, which makes it
// up to three times as fast there, but it is slow to start. Go's copy uses it
// only on some processors. The slices must not overlap.
package memcopy

// Out is copy, for a destination that another core has read.
func Out(dst, src []byte) int { return copyFrom(2<<10, dst, src) }

// In is copy, for a source that another core has written.
func In(dst, src []byte) int { return copyFrom(2<<10, dst, src) }

func copyFrom(threshold int, dst, src []byte) int {
	if n := min(len(dst), len(src)); n < threshold || !hasStrings {
		return copy(dst, src)
	}
	return copyString(dst, src)
}
