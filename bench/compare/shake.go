package main

import (
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// shake has CPU 0 wake CPU 1 again and again, each time after it has slept for long enough
// to give its core back. A hypervisor then tends to move it within seconds, and mostly next
// to the waker.
func shake(d time.Duration) {
	const gap = 600 * time.Microsecond
	bell := make(chan struct{}, 1)
	var both sync.WaitGroup
	both.Go(func() {
		defer pin(1)()
		for range bell { //nolint:revive // being woken is all its work
		}
	})
	both.Go(func() {
		defer close(bell)
		defer pin(0)()
		for began := time.Now(); time.Since(began) < d; bell <- struct{}{} {
			for rung := time.Now(); time.Since(rung) < gap; { //nolint:revive // it must keep its core
			}
		}
	})
	both.Wait()
}

// pin keeps the goroutine on a CPU, if it can, and returns what frees it.
func pin(cpu int) (unpin func()) {
	runtime.LockOSThread()
	var all, one unix.CPUSet
	if one.Set(cpu); unix.SchedGetaffinity(0, &all) == nil {
		_ = unix.SchedSetaffinity(0, &one) // Without that CPU, the shaking is merely of no use.
	}
	return func() {
		_ = unix.SchedSetaffinity(0, &all) // It had these before.
		runtime.UnlockOSThread()
	}
}
