//go:build !amd64

package simd

import "unsafe"

func run(int, unsafe.Pointer, unsafe.Pointer, unsafe.Pointer, int) bool { return false }
