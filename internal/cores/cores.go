// Package cores tells a thread where it runs, moves it without binding it, and gives a
// process with one CPU a spare thread.
package cores

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Current returns the CPU that the caller runs on, or -1 if the kernel will not say.
func Current() int {
	cpu := int32(-1)
	_, _, _ = unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&cpu)), 0, 0)
	return int(cpu)
}

// Leave moves the caller's thread to another of its CPUs, if it has any.
func Leave() (moved bool) {
	return move(func(cpus *unix.CPUSet) { cpus.Clear(Current()) })
}

// MoveTo moves the caller's thread to a CPU, if that is among its own.
func MoveTo(cpu int) (moved bool) {
	return move(func(cpus *unix.CPUSet) {
		allowed := cpus.IsSet(cpu)
		if cpus.Zero(); allowed {
			cpus.Set(cpu)
		}
	})
}

// move narrows the thread's CPUs for a moment. The kernel refuses to leave it none.
func move(narrow func(*unix.CPUSet)) bool {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var all unix.CPUSet
	if unix.SchedGetaffinity(0, &all) != nil {
		return false
	}
	some := all
	narrow(&some)
	return unix.SchedSetaffinity(0, &some) == nil && unix.SchedSetaffinity(0, &all) == nil
}
