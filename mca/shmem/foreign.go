package shmem

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/mca/shmem/internal/host"
)

// foreignSuffix turns the name of a locked file into that of its foreign one.
const foreignSuffix = ".foreign"

// Foreign is the name for a file that other code is to create, such as a C library.
// An empty, locked file stands beside it, and if this process dies [SweepDir]
// removes both.
type Foreign struct {
	marker string
	fd     int
}

// NewForeign picks a random name in dir.
func NewForeign(dir string) (*Foreign, error) {
	marker, fd, err := (&dirModule{dir: dir}).createLocked()
	if err != nil {
		return nil, err
	}
	return &Foreign{marker, fd}, nil
}

// Path returns where the file is to be.
func (f *Foreign) Path() string { return f.marker + foreignSuffix }

// Reserve allocates the pages of the file, once it exists, so that a full file
// system gives an error now and not a fault later.
func (f *Foreign) Reserve() error {
	fd, err := host.Open(f.Path(), unix.O_RDWR|unix.O_NOFOLLOW)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	var st unix.Stat_t
	if unix.Fstat(fd, &st) == nil && unix.Fallocate(fd, 0, 0, st.Size) == unix.ENOSPC {
		return &fs.PathError{Op: "reserve", Path: f.Path(), Err: unix.ENOSPC}
	}
	return nil
}

// Close removes the file, if it is there, and gives up the name.
func (f *Foreign) Close() error {
	_ = unix.Unlink(f.Path()) // Its creator has usually done that.
	return errors.Join(os.Remove(f.marker), unix.Close(f.fd))
}
