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

// trampolineABI0 is the address of the trampoline, set in assembly.
var trampolineABI0 uintptr

// cgocall is the runtime's entry to C, which purego uses too. Going to it
// directly saves purego's copying of 41 words through a pooled block.
//
//go:linkname cgocall runtime.cgocall
//go:noescape
func cgocall(fn uintptr, arg unsafe.Pointer) int32

// asmcgocall is the part of cgocall that moves to the system stack.
//
//go:noescape
func asmcgocall(fn uintptr, arg unsafe.Pointer) int32

func direct(f Func, args []uintptr, neverWaits bool) uintptr {
	if len(args) > MaxDirectArgs {
		panic("dl: too many arguments")
	}
	fr := frame{fn: f, args: unsafe.SliceData(args), n: len(args)}
	if neverWaits {
		asmcgocall(trampolineABI0, unsafe.Pointer(&fr))
	} else {
		cgocall(trampolineABI0, unsafe.Pointer(&fr))
	}
	return fr.result
}
