package shmem

import (
	"fmt"
	"io/fs"

	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/mca/shmem/internal/host"
)

// reopenFlags open a segment's file. If something else has taken its path,
// opening that does not block.
const reopenFlags = unix.O_RDWR | unix.O_NONBLOCK | unix.O_NOCTTY

// FileMapper is the half of a [Module] that maps segments which are files.
// Embed it, and fill in the Path and Stamp of descriptors.
type FileMapper struct{}

// Attach maps the file d.Path. It must be the one that d describes, belong to
// this user and be closed to all others.
func (FileMapper) Attach(d Descriptor) ([]byte, error) {
	fd, err := host.Open(d.Path, reopenFlags)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	var st unix.Stat_t
	if err := unix.Fstat(fd, &st); err != nil {
		return nil, &fs.PathError{Op: "stat", Path: d.Path, Err: err}
	}
	if st.Mode&unix.S_IFMT != unix.S_IFREG || st.Ino != d.Stamp || !hasGeneration(fd, d) {
		return nil, fmt.Errorf("%w: %s is now something else", fs.ErrNotExist, d.Path)
	}
	if err := host.CheckSegment(st.Uid, st.Mode, int(st.Size), d.Size); err != nil {
		return nil, err
	}
	memory, err := unix.Mmap(fd, 0, int(st.Size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, &fs.PathError{Op: "mmap", Path: d.Path, Err: host.NameLimit(err, unix.ENOMEM, "ulimit -v or vm.max_map_count")}
	}
	return memory, nil
}

func hasGeneration(fd int, d Descriptor) bool { return d.ID == 0 || host.Generation(fd) == d.ID }

// Detach unmaps what Attach returned.
func (FileMapper) Detach(memory []byte) error { return unix.Munmap(memory) }
