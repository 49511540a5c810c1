package hugepage

import (
	"os"

	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/internal/datatype"
)

// An extent reaches beyond the slice that lies in it, so these take an address.

// missingBytes returns how much of an extent has no pages of its own. What has only been read
// has none, although mincore would call it resident. If the kernel will not say, that is all of it.
func missingBytes(base uint64) int {
	const exclusiveBit = 56
	var entries [extent / page]uint64
	if f, err := os.Open("/proc/self/pagemap"); err == nil {
		_, _ = f.ReadAt(datatype.Bytes(entries[:]), int64(base/page*8))
		_ = f.Close() // It was only read.
	}
	missing := extent
	for _, e := range entries {
		missing -= int(e>>exclusiveBit&1) * page
	}
	return missing
}

// collapse needs Linux 6.1. It fails on memory for which huge pages are turned off.
func collapse(base uint64, n uintptr) unix.Errno {
	_, _, errno := unix.Syscall(unix.SYS_MADVISE, uintptr(base), n, unix.MADV_COLLAPSE)
	return errno
}
