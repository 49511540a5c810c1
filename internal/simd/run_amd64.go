package simd

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

var (
	useAVX512 = cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ
	useAVX2   = cpu.X86.HasAVX2
)

// run applies a kernel to n bytes, at least the shortest, unless there is no such kernel.
func run(kernel int, dst, a, b unsafe.Pointer, n int) bool {
	switch {
	case useAVX512:
		return runAVX512(kernel, dst, a, b, n)
	case useAVX2:
		return runAVX2(kernel, dst, a, b, n)
	}
	return false
}

//go:noescape
func runAVX512(kernel int, dst, a, b unsafe.Pointer, n int) bool

//go:noescape
func runAVX2(kernel int, dst, a, b unsafe.Pointer, n int) bool
