//go:build !amd64 || mcalite || noasm

package dl

import "sync"

// argPool supplies the heap slice that purego wants.
var argPool = sync.Pool{New: func() any { return new([MaxDirectArgs]uintptr) }}

func direct(f Func, args []uintptr, _ bool) uintptr {
	heap := argPool.Get().(*[MaxDirectArgs]uintptr)
	defer argPool.Put(heap)
	copy(heap[:len(args)], args)
	return call(f, heap[:len(args)])
}
