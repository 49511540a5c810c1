// Package sysv is the shmem component whose segments are System V shared
// memory. They need no file system, but count against kernel.shmmni and
// kernel.shmall. A caller's path is not used.
//
// A segment is marked for removal as it is created, so it ends with its last
// mapping. Until then it can be attached from the same IPC namespace, whether or
// not it is unlinked and its creator lives.
package sysv

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"

	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/shmem"
	"github.com/gomca/gomca/mca/shmem/internal/host"
)

const priority = 30

func init() {
	shmem.Framework.Register("sysv", func(*mca.Params) shmem.Component { return component{} }, mca.DefaultPriority(priority))
}

type component struct{}

func (c component) RuntimeQuery(ctx context.Context, _ string) (int, error) {
	return priority, shmem.Probe(ctx, c)
}

func (component) Open(context.Context) (shmem.Module, error) {
	return new(module), nil
}

type module struct {
	host.Holds // mappings that keep segments alive
}

// Each segment ends with its stamp, since the kernel reuses ids and every IPC
// namespace has its own.
const stampSize = 8

func stampOf(memory []byte) []byte { return memory[len(memory)-stampSize:] }

func (m *module) Create(_ string, size int) (shmem.Descriptor, error) {
	id, memory, err := create(signedSize(size + stampSize))
	if err != nil {
		return shmem.Descriptor{}, err
	}
	err = host.TakeMemory(len(memory), func(offset, n int) error { return unix.Madvise(memory[offset:offset+n], unix.MADV_POPULATE_WRITE) })
	// Kernels before 5.14 cannot do this, and have only counted the pages as committed.
	if err != nil && !errors.Is(err, unix.EINVAL) {
		return shmem.Descriptor{}, errors.Join(fmt.Errorf("reserve pages: %w", err), unix.SysvShmDetach(memory))
	}
	d := shmem.Descriptor{Size: size, ID: id, Stamp: rand.Uint64()}
	binary.NativeEndian.PutUint64(stampOf(memory), d.Stamp)
	m.Add(d.Path, d.Stamp, func() error { return unix.SysvShmDetach(memory) })
	return d, nil
}

// create makes a segment, maps it and marks it for removal.
func create(size int) (id int, memory []byte, err error) {
	for range 100 {
		id, err = unix.SysvShmGet(signedKey(), size, unix.IPC_CREAT|unix.IPC_EXCL|host.Mode)
		if errors.Is(err, unix.EEXIST) {
			continue
		}
		if err != nil {
			err = host.NameLimit(err, unix.ENOSPC, "kernel.shmmni or kernel.shmall")
			return 0, nil, os.NewSyscallError("shmget", host.NameLimit(err, unix.EINVAL, "kernel.shmmax"))
		}
		memory, err = unix.SysvShmAttach(id, 0, 0)
		_, _ = unix.SysvShmCtl(id, unix.IPC_RMID, nil) // fails only if a sweep has done it
		if !isGone(err) {
			return id, memory, os.NewSyscallError("shmat", err)
		}
	}
	return 0, nil, err
}

func isGone(err error) bool { return errors.Is(err, unix.EINVAL) || errors.Is(err, unix.EIDRM) }

func (*module) Attach(d shmem.Descriptor) ([]byte, error) {
	gone := fmt.Errorf("%w: it has ended, or is in another IPC namespace", fs.ErrNotExist)
	var st unix.SysvShmDesc
	_, err := unix.SysvShmCtl(d.ID, unix.IPC_STAT, &st)
	if isGone(err) || err == nil && st.Segsz < stampSize {
		return nil, gone
	}
	if err != nil {
		return nil, os.NewSyscallError("shmctl", err)
	}
	if err := host.CheckSegment(st.Perm.Uid, uint32(st.Perm.Mode), int(st.Segsz)-stampSize, d.Size); err != nil { //nolint:unconvert // the type varies with the architecture
		return nil, err
	}
	memory, err := unix.SysvShmAttach(d.ID, 0, 0)
	if isGone(err) {
		return nil, gone
	}
	if err != nil {
		return nil, os.NewSyscallError("shmat", err)
	}
	if binary.NativeEndian.Uint64(stampOf(memory)) != d.Stamp {
		return nil, errors.Join(gone, unix.SysvShmDetach(memory))
	}
	return memory, nil
}

func (*module) Detach(memory []byte) error { return unix.SysvShmDetach(memory) }

func (m *module) Unlink(d shmem.Descriptor) error {
	_, err := m.Release(d.Path, d.Stamp)
	return err
}
