package btl

import (
	"math/rand/v2"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Go's scheduler passes a goroutine to another thread now and then, and that may sit on
// a peer's core. The kernel then leaves the two ranks to take turns for many
// milliseconds, although a core is idle. So one of them moves.

// sharedAfter is how many yields in a row show that, and not the runtime's own threads.
const sharedAfter = 3

// shouldMove takes the length of a yield. The peer sees the same, so a coin decides.
func (p *pace) shouldMove(took time.Duration) bool {
	if took < politeAfter || took > p.slowYield {
		p.sharing = 0
		return false
	}
	if p.sharing++; p.sharing < sharedAfter || rand.N(2) == 0 {
		return false
	}
	p.sharing = 0
	return true
}

// Core returns the CPU that the caller runs on, or -1 if the kernel will not say.
func Core() int {
	cpu := int32(-1)
	_, _, _ = unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&cpu)), 0, 0)
	return int(cpu)
}

// leaveCore moves this thread to another of its cores, if it has any. It stays unbound.
func leaveCore() (moved bool) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var allowed unix.CPUSet
	here := Core()
	if here < 0 || unix.SchedGetaffinity(0, &allowed) != nil {
		return false
	}
	others := allowed
	others.Clear(here)
	return unix.SchedSetaffinity(0, &others) == nil && unix.SchedSetaffinity(0, &allowed) == nil
}
