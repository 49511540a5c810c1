package shmem

import (
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// SweepableName returns a random name for a file that other code is to create,
// such as a C library, and that [SweepDir] removes unless someone [Hold]s it.
func SweepableName() string { return randomName() }

// Hold keeps sweeps from a file until the result is closed or this process ends,
// and reserves its pages. If a sweep came first, the error matches
// [fs.ErrNotExist].
func Hold(path string) (io.Closer, error) {
	f, err := os.OpenFile(path, os.O_RDWR|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	var st unix.Stat_t
	fd := int(f.Fd())
	if unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB) == unix.EWOULDBLOCK || unix.Fstat(fd, &st) != nil || st.Nlink == 0 {
		err = fs.ErrNotExist
	} else if unix.Fallocate(fd, 0, 0, st.Size) == unix.ENOSPC {
		err = unix.ENOSPC
	}
	if err != nil {
		_ = f.Close()
		return nil, &fs.PathError{Op: "hold", Path: path, Err: err}
	}
	return f, nil
}
