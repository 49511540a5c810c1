package sm

import (
	"math"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// bell is a futex on which ranks nap until the last of them has posted. Where they
// must sleep, as beside busy processes, that is one system call for each, and far
// cheaper than the endpoint's sleep. It is odd while somebody may be napping.
//
// A rank makes it odd and then looks at the posts; one that posts fences, looks at
// the posts and then at the bell. So the last to post rings for all who missed it.
type bell struct{ atomic.Uint32 }

const (
	futexWait = 0
	futexWake = 1

	// longestNap bounds the time for which the rank's messages and its context go
	// unattended.
	longestNap = 2 * time.Millisecond
)

func bellOf(mem []byte) *bell { return (*bell)(pointerAt(mem, bellAt)) }

// nap returns at once if ready does, and may return early.
func (b *bell) nap(ready func() bool) {
	if armed := b.Or(1) | 1; !ready() {
		limit := unix.NsecToTimespec(int64(longestNap))
		_, _, _ = unix.RawSyscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(b)), futexWait, uintptr(armed), uintptr(unsafe.Pointer(&limit)), 0, 0)
	}
}

func (b *bell) ring() {
	if armed := b.Load(); armed&1 != 0 && b.CompareAndSwap(armed, armed+1) {
		_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(b)), futexWake, math.MaxInt32) // A nap ends anyway.
	}
}
