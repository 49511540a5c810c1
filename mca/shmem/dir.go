package shmem

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/mca/shmem/internal/host"
)

// A random name is this prefix and 16 hexadecimal digits. The creator holds a
// lock on such a file until it is unlinked. The kernel drops the lock when the
// creator ends, so a file that can be locked is a leftover, whichever PID
// namespace it came from.
const randomPrefix = "gomca-segment."

func randomName() string { return fmt.Sprintf("%s%016x", randomPrefix, rand.Uint64()) }

func isRandomName(name string) bool {
	digits, ok := strings.CutPrefix(name, randomPrefix)
	return ok && len(digits) == 16 && strings.Trim(digits, "0123456789abcdef") == ""
}

type dirModule struct {
	FileMapper
	host.Holds // the locks on files with random names
	dir        string
}

// OpenDir returns a module whose segments are files. Those with random names go
// in dir, which may be on any file system, hugetlbfs included; a caller's path
// is taken as it is. A component that uses it should offer [SweepDir] too.
func OpenDir(dir string) (Module, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	return &dirModule{dir: dir}, nil
}

func (m *dirModule) Create(path string, size int) (Descriptor, error) {
	if path != "" {
		return createNamed(path, size)
	}
	path, fd, err := m.createLocked()
	if err != nil {
		return Descriptor{}, err
	}
	d, err := fill(fd, path, size)
	if err != nil {
		return d, errors.Join(err, unix.Close(fd))
	}
	m.Add(path, d.Stamp, func() error { return errors.Join(removeFile(path, d.Stamp), unix.Close(fd)) })
	return d, nil
}

const createFlags = unix.O_RDWR | unix.O_CREAT | unix.O_EXCL

func createNamed(path string, size int) (Descriptor, error) {
	if isRandomName(filepath.Base(path)) {
		return Descriptor{}, fmt.Errorf("%w: %s has the form of a random name, which a sweep would remove", fs.ErrInvalid, path)
	}
	if !filepath.IsAbs(path) {
		// Not filepath.Abs, which would resolve "link/.." otherwise than the kernel.
		wd, err := os.Getwd()
		if err != nil {
			return Descriptor{}, err
		}
		path = wd + "/" + path
	}
	fd, err := host.Open(path, createFlags)
	if err != nil {
		return Descriptor{}, err
	}
	defer unix.Close(fd)
	return fill(fd, path, size)
}

// createLocked makes an empty file with a random name, and locks it.
func (m *dirModule) createLocked() (path string, fd int, err error) {
	for {
		path = filepath.Join(m.dir, randomName())
		if fd, err = host.Open(path, createFlags); err != nil {
			// The random name would only distract from the directory.
			return "", 0, &fs.PathError{Op: "create a file in", Path: m.dir, Err: errors.Unwrap(err)}
		}
		var st unix.Stat_t
		// On a file system without locks, sweeps cannot lock either, and spare the file.
		if unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB) != unix.EWOULDBLOCK && (unix.Fstat(fd, &st) != nil || st.Nlink > 0) {
			return path, fd, nil
		}
		// A sweep came between the creation and the lock, and takes the file.
		_, _ = unix.Unlink(path), unix.Close(fd)
	}
}

// fill makes a segment of a new file, or else removes the file.
func fill(fd int, path string, size int) (Descriptor, error) {
	inode, err := host.Prepare(fd, filepath.Dir(path), size)
	if err != nil {
		return Descriptor{}, errors.Join(err, os.Remove(path))
	}
	return Descriptor{Size: size, Path: path, ID: host.Generation(fd), Stamp: inode}, nil
}

func (m *dirModule) Unlink(d Descriptor) error {
	if held, err := m.Release(d.Path, d.Stamp); held {
		return err
	}
	// No lock has kept the inode in use, so a new file may have its number.
	if d.ID != 0 {
		if fd, err := host.Open(d.Path, reopenFlags); err == nil {
			defer unix.Close(fd)
			if !hasGeneration(fd, d) {
				return nil
			}
		}
	}
	return removeFile(d.Path, d.Stamp)
}

// removeFile removes a file, unless it is gone or another has taken its name.
func removeFile(path string, inode uint64) error {
	var st unix.Stat_t
	err := unix.Lstat(path, &st)
	if err == nil && st.Ino == inode {
		err = unix.Unlink(path)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return &fs.PathError{Op: "unlink", Path: path, Err: err}
	}
	return nil
}

// SweepDir is [Sweep] for the files that [OpenDir]'s modules made in dir. A
// directory that is missing, or closed to this user, has none.
func SweepDir(dir string) (removed int, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, unix.ENOTDIR) {
		return 0, nil
	}
	for _, entry := range entries {
		if entry.Type().IsRegular() && isRandomName(entry.Name()) && removeIfAbandoned(filepath.Join(dir, entry.Name())) {
			removed++
		}
	}
	return removed, err
}

func removeIfAbandoned(path string) bool {
	fd, err := host.Open(path, reopenFlags|unix.O_NOFOLLOW)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	var st unix.Stat_t
	if unix.Fstat(fd, &st) != nil || int(st.Uid) != os.Geteuid() || unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB) != nil {
		return false
	}
	_ = unix.Unlink(path + foreignSuffix) // Few have one.
	return unix.Unlink(path) == nil
}
