// Package rundir is a shmem component that keeps segments in the user's runtime
// directory, which is private, is in memory, and is emptied at logout. It works
// linked in, or as the plugin mca_shmem_rundir.
package rundir

import (
	"cmp"
	"context"
	"os"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/shmem"
)

const priority = 60

func init() { shmem.Framework.Register("rundir", newComponent, mca.DefaultPriority(priority)) }

type component struct{ path *mca.Param[string] }

func newComponent(p *mca.Params) shmem.Component {
	return &component{path: p.String("path", "", "Directory for segments; empty means $XDG_RUNTIME_DIR")}
}

func (c *component) dir() string { return cmp.Or(c.path.Get(), os.Getenv("XDG_RUNTIME_DIR")) }

func (c *component) RuntimeQuery(ctx context.Context, _ string) (int, error) {
	if c.dir() == "" {
		return 0, mca.Decline("neither XDG_RUNTIME_DIR nor %s is set", c.path.Name())
	}
	mca.Detail(ctx, "files in %s", c.dir())
	return priority, shmem.Probe(ctx, c)
}

func (c *component) Open(context.Context) (shmem.Module, error) { return shmem.OpenDir(c.dir()) }

func (c *component) Sweep(context.Context) (int, error) { return shmem.SweepDir(c.dir()) }
