// Package posix is the shmem component whose segments are POSIX shared-memory
// objects, which C programs open with shm_open. The last element of a caller's
// path is the object's name.
//
// A segment cannot be attached once it is unlinked. If its creator dies first,
// it can be until a sweep removes it, or for good if the caller named it.
package posix

import (
	"context"
	"path/filepath"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/shmem"
	"github.com/gomca/gomca/mca/shmem/internal/host"
)

const priority = 40

func init() {
	shmem.Framework.Register("posix", func(*mca.Params) shmem.Component { return component{} }, mca.DefaultPriority(priority))
}

type component struct{}

func (c component) RuntimeQuery(ctx context.Context, _ string) (int, error) {
	return priority, shmem.Probe(ctx, c)
}

// Open relies on shm_open being, on Linux, an open of a file in /dev/shm.
func (component) Open(context.Context) (shmem.Module, error) {
	files, err := shmem.OpenDir(host.DevShm)
	return module{files}, err
}

func (component) Sweep(context.Context) (int, error) { return shmem.SweepDir(host.DevShm) }

func (c component) CheckHost(ctx context.Context) []mca.Finding {
	return host.CheckDir(ctx, host.DevShm, shmem.Probe(ctx, c))
}

type module struct{ shmem.Module }

func (m module) Create(path string, size int) (shmem.Descriptor, error) {
	if path != "" {
		path = host.DevShm + "/" + filepath.Base(path)
	}
	return m.Module.Create(path, size)
}
