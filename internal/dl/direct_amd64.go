//go:build !mcalite && !noasm

package dl

import "unsafe"

// frame is what the trampoline reads and writes. It may live on the goroutine's
// stack, which moves during a C call only if the callee calls back into Go.
type frame struct {
	fn     Func
	args   *uintptr
	n      int
	result uintptr
}

// The addresses of the trampolines, set in assembly.
var trampolineABI0, pollABI0 uintptr

// These are the parts of runtime.cgocall that a function needs if it never calls
// back: asmcgocall moves to the system stack, and the others tell the scheduler.
//
//go:noescape
func asmcgocall(fn uintptr, arg unsafe.Pointer) int32

//go:linkname entersyscall runtime.entersyscall
func entersyscall()

//go:linkname exitsyscall runtime.exitsyscall
func exitsyscall()

// Between entersyscall and exitsyscall nothing may grow the stack.
//
//go:norace
func direct(f Func, args []uintptr, neverWaits bool) uintptr {
	if len(args) > MaxDirectArgs {
		panic("dl: too many arguments")
	}
	fr := frame{fn: f, args: unsafe.SliceData(args), n: len(args)}
	if neverWaits {
		asmcgocall(trampolineABI0, unsafe.Pointer(&fr))
		return fr.result
	}
	entersyscall()
	asmcgocall(trampolineABI0, unsafe.Pointer(&fr))
	exitsyscall()
	return fr.result
}

// Hot is [Poll.Direct] for a function that never waits, as with [Func.Hot]. It is
// inlined, since each return after a system call is mispredicted.
func (p *Poll) Hot() { asmcgocall(pollABI0, unsafe.Pointer(p)) }

// Direct makes the calls, under the rules of [Func.Direct].
//
//go:norace
func (p *Poll) Direct() {
	entersyscall()
	asmcgocall(pollABI0, unsafe.Pointer(p))
	exitsyscall()
}
