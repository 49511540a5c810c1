package memcopy

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/internal/datatype"
)

// A slice that make has just returned has no pages yet. To fault them in one by
// one takes ten times as long as the copy, and to ask for many at once half of that.

// worthAsking is the least length beside which a system call costs nothing.
const worthAsking = 2 << 20

// Fresh reports whether dst is long, and seems never to have been written.
func Fresh(dst []byte) bool { return len(dst) >= worthAsking && lacksPage(dst[len(dst)/2:]) }

func lacksPage(b []byte) bool {
	var resident byte
	_, _, errno := unix.Syscall(unix.SYS_MINCORE, uintptr(unsafe.Pointer(&pagesOf(b)[0])), 1, uintptr(unsafe.Pointer(&resident)))
	return errno == 0 && resident&1 == 0
}

// Populate gives pages to dst, which is about to be written. It changes no byte.
func Populate(dst []byte) {
	_ = unix.Madvise(pagesOf(dst), unix.MADV_POPULATE_WRITE) // Failing that, they are faulted in.
}

// pagesOf returns b from its first page boundary on.
func pagesOf(b []byte) []byte {
	return b[min(int(-datatype.Address(b)%uint64(os.Getpagesize())), len(b)):]
}
