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

// Hot is [Poll.Direct] for a function that never waits.
func (p *Poll) Hot() { p.Direct() }

// Direct makes the calls, under the rules of [Func.Direct].
func (p *Poll) Direct() {
	for p.Result = p.Func.Direct(p.Args[:]...); int32(p.Result) == again && p.Retries > 0; p.Retries-- {
		p.Result = p.Func.Direct(p.Args[:]...)
	}
}
