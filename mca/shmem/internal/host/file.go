// Package host holds what the shmem components ask of the kernel in common.
package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// Mode is the permission of every segment.
const Mode = 0o600

// Open opens a file, which programs that this one starts do not inherit. Its
// error is an [*fs.PathError].
func Open(path string, flags int) (int, error) {
	for {
		fd, err := unix.Open(path, flags|unix.O_CLOEXEC, Mode)
		if err == nil {
			return fd, nil
		}
		if !errors.Is(err, unix.EINTR) {
			return 0, &fs.PathError{Op: "open", Path: path, Err: NameLimit(err, unix.EMFILE, "ulimit -n")}
		}
	}
}

// NameLimit adds to err, if it is errno, which limit to raise.
func NameLimit(err error, errno unix.Errno, limit string) error {
	if errors.Is(err, errno) {
		return fmt.Errorf("%w (raise %s)", err, limit)
	}
	return err
}

// CheckSegment refuses a segment that another user could read or write, or that
// is too small for its descriptor.
func CheckSegment(uid, mode uint32, size, want int) error {
	switch {
	case int(uid) != os.Geteuid():
		return fmt.Errorf("%w: it belongs to user %d, not to user %d", fs.ErrPermission, uid, os.Geteuid())
	case mode&0o077 != 0:
		return fmt.Errorf("%w: its mode %#o lets other users in", fs.ErrPermission, mode&0o777)
	case size < want:
		return fmt.Errorf("%w: it has only %d bytes", fs.ErrInvalid, size)
	}
	return nil
}

// Generation tells a file from earlier ones with its inode number, which disk
// file systems reuse at once. It is zero where there is no such count.
func Generation(fd int) int {
	const getVersion = 0x80087601 // FS_IOC_GETVERSION
	generation, _ := unix.IoctlGetInt(fd, getVersion)
	return generation
}

// Prepare gives a new file the mode of a segment and at least size reserved
// bytes, and returns its inode number. Errors call its place dir.
func Prepare(fd int, dir string, size int) (inode uint64, err error) {
	var st unix.Stat_t
	var fsys unix.Statfs_t
	if err := errors.Join(unix.Fchmod(fd, Mode), unix.Fstat(fd, &st), unix.Fstatfs(fd, &fsys)); err != nil {
		return 0, fmt.Errorf("%s: %w", dir, err)
	}
	unit := os.Getpagesize()
	if fsys.Type == unix.HUGETLBFS_MAGIC {
		unit = int(fsys.Bsize)
	}
	size = (size + unit - 1) / unit * unit
	if free, limited := freeBytes(&fsys); limited && free < size {
		return 0, noSpace(dir, size, free)
	}
	take := inSteps
	if fsys.Type == unix.TMPFS_MAGIC || fsys.Type == unix.RAMFS_MAGIC {
		take = TakeMemory
	}
	switch err := take(size, func(offset, n int) error { return reserve(fd, offset, n) }); {
	case err == nil:
		return st.Ino, nil
	case errors.Is(err, unix.ENOSPC) && unix.Ftruncate(fd, 0) == nil && unix.Fstatfs(fd, &fsys) == nil:
		free, _ := freeBytes(&fsys)
		return 0, noSpace(dir, size, free)
	default:
		return 0, fmt.Errorf("reserve %d bytes in %s: %w", size, dir, NameLimit(err, unix.EFBIG, "ulimit -f"))
	}
}

func noSpace(dir string, need, free int) error {
	return fmt.Errorf("%w: %s has %d bytes free, and %d are needed (%s)", unix.ENOSPC, dir, free, need, remedy)
}

// reserve allocates n bytes of a file, if need be by writing them.
func reserve(fd, offset, n int) error {
	for end := offset + n; offset < end; {
		n := end - offset
		err := unix.Fallocate(fd, 0, int64(offset), int64(n))
		if errors.Is(err, unix.EOPNOTSUPP) {
			n, err = unix.Pwrite(fd, zeros()[:n], int64(offset))
		}
		if err == nil {
			offset += n
		} else if !errors.Is(err, unix.EINTR) {
			return err
		}
	}
	return nil
}

var zeros = sync.OnceValue(func() []byte { return make([]byte, step) })
