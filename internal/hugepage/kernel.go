package hugepage

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// An extent reaches beyond the slice that lies in it, so these take an address.

// missingBytes returns how much of an extent is not resident.
func missingBytes(base uint64) (n int, errno unix.Errno) {
	var resident [extent / page]byte
	_, _, errno = unix.Syscall(unix.SYS_MINCORE, uintptr(base), extent, uintptr(unsafe.Pointer(&resident)))
	for _, r := range resident {
		n += int(^r&1) * page
	}
	return n, errno
}

// collapse needs Linux 6.1. It fails on memory for which huge pages are turned off.
func collapse(base uint64, n uintptr) unix.Errno {
	_, _, errno := unix.Syscall(unix.SYS_MADVISE, uintptr(base), n, unix.MADV_COLLAPSE)
	return errno
}
