// Package dl loads C libraries and calls their functions, with no C compiler
// and no headers at build time.
//
// Arguments and results are integers and pointers, passed as uintptr. A
// library, once loaded, stays for the life of the process.
//
// Under the build tag mcalite the package links nothing, and [Open] returns an
// error that matches [errors.ErrUnsupported].
package dl

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Library is a loaded shared object.
type Library struct {
	name   string
	handle uintptr
}

// Open loads the first of the named libraries that it can. A name without a
// slash is searched for as dlopen(3) does. Signal handlers that the library
// installs while it loads are taken back, as by [KeepSignals].
func Open(name string, others ...string) (*Library, error) {
	var errs []error
	for _, name := range append([]string{name}, others...) {
		var handle uintptr
		var err error
		KeepSignals(func() {
			// dlerror(3) belongs to the thread that failed.
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			handle, err = dlopen(name)
		})
		if err == nil {
			return &Library{name: name, handle: handle}, nil
		}
		errs = append(errs, err)
	}
	return nil, errors.Join(errs...)
}

// Name returns the name under which the library was found.
func (l *Library) Name() string { return l.name }

// Func returns the default version of a function of the library.
func (l *Library) Func(name string) (Func, error) {
	addr := dlsym(l.handle, name)
	if addr == 0 {
		return 0, fmt.Errorf("%s has no symbol %s", l.name, name)
	}
	return Func(addr), nil
}

// VersionedFunc returns one version of a function, such as "FABRIC_1.3", and
// so one fixed ABI whatever the release of the library.
func (l *Library) VersionedFunc(name, version string) (Func, error) {
	dlvsym := Func(dlsym(0, "dlvsym"))
	if dlvsym == 0 {
		return 0, fmt.Errorf("%s@%s: the C library has no dlvsym: %w", name, version, errors.ErrUnsupported)
	}
	cname, cversion := CString(name), CString(version)
	defer Free(cname)
	defer Free(cversion)
	addr := dlvsym.Call(l.handle, cname, cversion)
	if addr == 0 {
		return 0, fmt.Errorf("%s has no symbol %s@%s", l.name, name, version)
	}
	return Func(addr), nil
}

// Func is the address of a C function.
type Func uintptr

// MaxDirectArgs is the most arguments that [Func.Direct] passes.
const MaxDirectArgs = 16

// Call calls the function. A Go pointer written as uintptr(unsafe.Pointer(p))
// in the call itself is moved to the heap and kept alive until Call returns.
// Convert a result of C type int with int32(r).
//
//go:uintptrescapes
func (f Func) Call(args ...uintptr) uintptr { return call(f, args) }

// Direct is [Func.Call] for a data path: it allocates nothing and keeps nothing
// alive. Every address must be of C memory, or of Go heap that the caller keeps
// reachable, and the function must not call back into Go.
func (f Func) Direct(args ...uintptr) uintptr { return direct(f, args, false) }

// Hot is [Func.Direct] for a caller that may know that the function never waits for
// anything. On amd64 it then saves half the cost by not telling Go's scheduler, so
// the call holds up a garbage collection as a long copy does.
func (f Func) Hot(neverWaits bool, args ...uintptr) uintptr { return direct(f, args, neverWaits) }

// Poll is a call that is made again, up to Retries times, while the function returns
// the int -EAGAIN.
type Poll struct {
	Func    Func
	Args    [4]uintptr
	Retries int
	Result  uintptr // of the last call
}

const again = -int32(unix.EAGAIN)

var libc = sync.OnceValue(func() (c struct{ calloc, free Func }) {
	c.calloc, c.free = Func(dlsym(0, "calloc")), Func(dlsym(0, "free"))
	return c
})

// Alloc returns size zeroed bytes from the C heap, for memory that C code frees
// or keeps. Like make, it panics if there is no memory.
func Alloc(size uintptr) uintptr {
	addr := libc().calloc.Direct(1, max(size, 1))
	if addr == 0 {
		panic(fmt.Sprintf("dl: cannot allocate %d bytes", size))
	}
	return addr
}

// Free returns memory to the C heap. Zero is ignored.
func Free(addr uintptr) { libc().free.Direct(addr) }

// At views the C memory at addr as a T. It returns nil for zero.
func At[T any](addr uintptr) *T { return *(**T)(unsafe.Pointer(&addr)) }

// Slice views the C memory at addr as n values of T. It returns nil for zero.
func Slice[T any](addr uintptr, n int) []T {
	if addr == 0 {
		return nil
	}
	return unsafe.Slice(At[T](addr), n)
}

// CBytes copies b to the C heap, with a zero byte after it. The caller frees it.
func CBytes(b []byte) uintptr {
	addr := Alloc(uintptr(len(b)) + 1)
	copy(Slice[byte](addr, len(b)), b)
	return addr
}

// CString copies s to the C heap. The caller frees it.
func CString(s string) uintptr { return CBytes([]byte(s)) }

// GoString copies the C string at addr. It returns "" for zero.
func GoString(addr uintptr) string { return unix.BytePtrToString(At[byte](addr)) }
