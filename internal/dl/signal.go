package dl

import (
	"structs"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// sigaction is the kernel's struct on amd64 and arm64.
type sigaction struct {
	_                              structs.HostLayout
	handler, flags, restorer, mask uint64
}

// Signals 32 to 34 are left alone: the C library's threads depend on them.
const firstReserved, lastReserved, lastSignal = 32, 34, 64

// actions holds the disposition of every signal, by number.
type actions [lastSignal + 1]sigaction

func rtSigaction(sig int, act, old *sigaction) {
	// The call fails only for a bad number or pointer.
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(sig),
		uintptr(unsafe.Pointer(act)), uintptr(unsafe.Pointer(old)), unsafe.Sizeof(old.mask), 0, 0)
}

func readActions() (a actions) {
	for sig := 1; sig <= lastSignal; sig++ {
		if sig < firstReserved || sig > lastReserved {
			rtSigaction(sig, nil, &a[sig])
		}
	}
	return a
}

// keeping is held from save to restore, or one caller could save the foreign
// handlers that another is about to remove.
var keeping sync.Mutex

// KeepSignals runs f, then puts back every signal handler that C code replaced
// meanwhile. Go needs its own for nil dereferences, preemption and os/signal,
// and libraries take them when they load or open a device.
//
// Calls run one at a time, so f must not call KeepSignals or [Open].
func KeepSignals(f func()) {
	keeping.Lock()
	defer keeping.Unlock()
	before := readActions()
	defer func() {
		// A change to Go's own handler is another goroutine's signal.Notify.
		goHandler := before[unix.SIGSEGV].handler
		for sig, now := range readActions() {
			was := &before[sig]
			notified := now.handler == goHandler && was.handler != goHandler
			if now != *was && !notified {
				rtSigaction(sig, was, nil)
			}
		}
	}()
	f()
}
