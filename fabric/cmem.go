package fabric

import (
	"unsafe"

	"github.com/gomca/gomca/internal/dl"
)

// growth is added to every structure that C code gets from the package. Later
// releases append members, and read or write them whatever version was asked for.
const growth = 128

// An arena is C memory that is freed together.
type arena []uintptr

func (a *arena) keep(addr uintptr) uintptr {
	*a = append(*a, addr)
	return addr
}

func (a *arena) alloc(size int) uintptr { return a.keep(dl.Alloc(uintptr(size))) }

// text copies s, or returns zero if it is empty.
func (a *arena) text(s string) uintptr {
	if s == "" {
		return 0
	}
	return a.keep(dl.CString(s))
}

// bytes copies b, or returns zero if it is empty.
func (a *arena) bytes(b []byte) uintptr { return a.text(string(b)) }

// address copies a raw address. Providers read as many bytes as their format
// has, whatever the caller gave, so zeros follow it.
func (a *arena) address(raw []byte) uintptr {
	addr := a.alloc(len(raw) + maxAddrLen)
	copy(dl.Slice[byte](addr, len(raw)), raw)
	return addr
}

func (a *arena) free() {
	for _, addr := range *a {
		dl.Free(addr)
	}
	*a = nil
}

// place copies v to the arena, and returns the copy as Go and C see it.
func place[T any](a *arena, v T) (*T, uintptr) {
	addr := a.alloc(sizeOf[T]() + growth)
	p := dl.At[T](addr)
	*p = v
	return p, addr
}

func sizeOf[T any]() int {
	var v T
	return int(unsafe.Sizeof(v))
}

// addressOf is for C memory, and for Go memory that is pinned or otherwise held
// on the heap.
func addressOf[T any](p *T) uintptr { return uintptr(unsafe.Pointer(p)) }

// baseOf is addressOf for the start of a slice.
func baseOf[T any](s []T) uintptr { return addressOf(unsafe.SliceData(s)) }

// Bytes views numbers as the bytes that hold them, to send or register them.
func Bytes[T Number](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*sizeOf[T]())
}
