//go:build !amd64

package memcopy

func mayPassCache() bool { return false }

// Quick reports whether a copy within a core's cache takes far less time than a crossing to another.
func Quick() bool { return false }

func copyWide(dst, src []byte, _, _ int) { copy(dst, src) }

func copyLong(dst, src []byte) int { return copy(dst, src) }

func copyPastCache(dst, src []byte) { copy(dst, src) }
