package sm

import (
	"math"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/internal/contest"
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
	longestNap = 4 * time.Millisecond
)

func bellOf(mem []byte) *bell { return (*bell)(pointerAt(mem, bellAt)) }

// nap waits for a while, or until ready. A ring for the step before does not end it, but a
// signal does: Go may want the thread.
func (b *bell) nap(ready func() bool) {
	for end := contest.Now() + longestNap; ; {
		armed, left := b.Or(1)|1, end-contest.Now()
		if left <= 0 || ready() {
			return
		}
		// Go's scheduler is not told: it would set its monitor thread waking every few
		// microseconds, in each of the ranks on this core.
		limit := unix.NsecToTimespec(int64(left))
		_, _, errno := unix.RawSyscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(b)), futexWait, uintptr(armed), uintptr(unsafe.Pointer(&limit)), 0, 0)
		if errno == unix.EINTR || ready() {
			return
		}
	}
}

func (b *bell) ring() {
	if armed := b.Load(); armed&1 != 0 && b.CompareAndSwap(armed, armed+1) {
		_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(b)), futexWake, math.MaxInt32) // A nap ends anyway.
	}
}
