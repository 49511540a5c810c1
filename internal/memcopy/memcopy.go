// Package memcopy copies to and from memory that another core uses.
//
// A vector store first fetches the line that it is about to overwrite, from the
// other core's cache. The string instruction of amd64 may not, which makes it up
// to three times as fast there, but it is slow to start. Go's copy uses it only
// on some processors. The slices must not overlap.
package memcopy

const (
	page = 4096
	// long is the least length that repays the start of a special copy.
	long = 2 << 10
	// step bounds the time for which the goroutine cannot be preempted. It also keeps
	// Go's copy from storing past the cache, which is slower up to several MiB.
	step = 256 << 10
)

// Copy is copy, for a destination that another core has read or a source that it
// has written.
func Copy(dst, src []byte) int {
	if min(len(dst), len(src)) < long {
		return copy(dst, src)
	}
	return copyLong(dst, src)
}

// ToHeld is [Copy] to a few pages that this core has in its cache, and no other has.
func ToHeld(dst, src []byte) { copyWide(dst, src, page+1, step) }

// OneOfMany is [Copy] for a caller that goes straight on to the next, whose loads need not
// wait for this one. Dst is no shorter than src.
func OneOfMany(dst, src []byte) { copyWide(dst, src, leastWritten, page) }

// ToUse is [Copy] for a caller that may well read dst next, and keeps that in the nearest cache.
// A cold dst loses by it, unless it has been warmed. Dst is no shorter than src.
func ToUse(dst, src []byte) {
	if len(src) < leastWritten {
		copy(dst, src)
	} else {
		copyWide(dst, src, leastWritten, mostWarmed)
	}
}
