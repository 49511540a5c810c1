// Package memfd is the shmem component whose segments are anonymous files. They
// take no room in any directory, and nothing outlives the processes that hold
// them. A caller's path is not used.
//
// Others attach through the creator's entry in /proc, so they can only while it
// lives, has not unlinked the segment, and shows in their /proc under the same
// number. Until then each segment takes one of the creator's file descriptors.
package memfd

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/shmem"
	"github.com/gomca/gomca/mca/shmem/internal/host"
)

const priority = 20

func init() {
	shmem.Framework.Register("memfd", func(*mca.Params) shmem.Component { return component{} }, mca.DefaultPriority(priority))
}

type component struct{}

func (component) Nameless() {}

func (c component) RuntimeQuery(ctx context.Context, _ string) (int, error) {
	return priority, shmem.Probe(ctx, c)
}

func (component) Open(context.Context) (shmem.Module, error) {
	// Not os.Getpid: /proc may belong to an outer PID namespace.
	self, err := os.Readlink("/proc/self")
	if err != nil {
		return nil, err
	}
	return &module{self: self}, nil
}

type module struct {
	shmem.FileMapper
	host.Holds // the descriptors that others attach through
	self       string
}

func (m *module) Create(_ string, size int) (shmem.Descriptor, error) {
	fd, err := create()
	if err != nil {
		return shmem.Descriptor{}, os.NewSyscallError("memfd_create", host.NameLimit(err, unix.EMFILE, "ulimit -n"))
	}
	inode, err := host.Prepare(fd, "memory", size)
	if err == nil {
		// Nobody can now cut the file short under a mapping.
		_, err = unix.FcntlInt(uintptr(fd), unix.F_ADD_SEALS, unix.F_SEAL_SHRINK|unix.F_SEAL_GROW|unix.F_SEAL_SEAL)
	}
	if err != nil {
		return shmem.Descriptor{}, errors.Join(err, unix.Close(fd))
	}
	d := shmem.Descriptor{Size: size, Path: fmt.Sprintf("/proc/%s/fd/%d", m.self, fd), Stamp: inode}
	m.Add(d.Path, d.Stamp, func() error { return unix.Close(fd) })
	return d, nil
}

// create makes a file that cannot be executed, which hardened kernels insist on
// and those before 6.3 do not know.
func create() (int, error) {
	const name, flags = "gomca", unix.MFD_CLOEXEC | unix.MFD_ALLOW_SEALING
	fd, err := unix.MemfdCreate(name, flags|unix.MFD_NOEXEC_SEAL)
	if errors.Is(err, unix.EINVAL) {
		return unix.MemfdCreate(name, flags)
	}
	return fd, err
}

func (m *module) Attach(d shmem.Descriptor) ([]byte, error) {
	memory, err := m.FileMapper.Attach(d)
	// The number may since have gone to a socket, a directory or the like.
	if errors.Is(err, unix.ENXIO) || errors.Is(err, unix.EISDIR) || errors.Is(err, unix.ESRCH) {
		err = fmt.Errorf("%w: %w", fs.ErrNotExist, err)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w (its creator has unlinked it, has ended, or is in another PID namespace)", err)
	}
	return memory, err
}

func (m *module) Unlink(d shmem.Descriptor) error {
	_, err := m.Release(d.Path, d.Stamp)
	return err
}
