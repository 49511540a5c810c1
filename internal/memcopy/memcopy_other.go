//go:build !amd64

package memcopy

const canPassCache = false

func copyLong(dst, src []byte) int { return copy(dst, src) }

func copyPastCache(dst, src []byte) { copy(dst, src) }
