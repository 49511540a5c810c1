//go:build !amd64

package memcopy

const hasStrings = false

func copyString(dst, src []byte) int { return copy(dst, src) }
