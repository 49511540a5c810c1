//go:build !amd64

package memcopy

func mayPassCache() bool { return false }

// Quick reports whether a copy within a core's cache takes far less time than a crossing to another.
func Quick() bool { return false }

// OneOfMany is [Copy] for a caller that goes straight on to the next. Dst is no shorter than src.
func OneOfMany(dst, src []byte) { copy(dst, src) }

func toUse(dst, src []byte) { copy(dst, src) }

// ToHeld is [Copy] to a few pages that this core has in its cache, and no other has.
func ToHeld(dst, src []byte) { copy(dst, src) }

func copyLong(dst, src []byte) int { return copy(dst, src) }

func copyPastCache(dst, src []byte) { copy(dst, src) }
