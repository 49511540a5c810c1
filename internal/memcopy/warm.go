package memcopy

import (
	"unsafe"

	"github.com/gomca/gomca/internal/order"
)

const (
	// LeastWarmed is the shortest destination that gains from [Warm].
	LeastWarmed = 256
	// To fetch a longer one would outlast the wait.
	mostWarmed = 8 << 10
)

// Warm starts to fetch a destination that may be cold, for a caller that has to wait for
// the bytes anyway.
func Warm(dst []byte) {
	if len(dst) >= LeastWarmed && len(dst) <= mostWarmed {
		order.Own(unsafe.Pointer(&dst[0]), len(dst))
	}
}
