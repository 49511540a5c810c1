//go:build !mcalite

package dl

import "github.com/ebitengine/purego"

func dlopen(name string) (uintptr, error) {
	return purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL)
}

// dlsym returns 0 for a missing symbol. Handle 0 is the program itself.
func dlsym(handle uintptr, name string) uintptr {
	addr, _ := purego.Dlsym(handle, name)
	return addr
}

func call(f Func, args []uintptr) uintptr {
	r, _, _ := purego.SyscallN(uintptr(f), args...)
	return r
}
