//go:build !mcalite

package pmix

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/msgbuf"
	"github.com/gomca/gomca/mca/pmi"
)

const priority = 40

func init() { pmi.Framework.Register("pmix", newComponent, mca.DefaultPriority(priority)) }

// taken is set once the library's client, of which a process has one, is in use.
var taken atomic.Bool

type component struct{ library *mca.Param[string] }

func newComponent(p *mca.Params) pmi.Component {
	return &component{library: p.String("library", "",
		"Path of libpmix; if empty, the one that comes with mpirun, or else the system's")}
}

func (c *component) RuntimeQuery(ctx context.Context, _ string) (int, error) {
	if os.Getenv("PMIX_NAMESPACE") == "" {
		return 0, mca.Decline("PMIX_NAMESPACE is not set")
	}
	if taken.Load() {
		return 0, mca.Decline("this process has already joined its job")
	}
	lib, err := c.load()
	if err != nil {
		return 0, mca.Decline("%w; install libpmix 4 or later, or name it in pmi_pmix_library", err)
	}
	mca.Detail(ctx, "%s", lib.name)
	return priority, nil
}

// load prefers mpirun's own library, which it names on every host. The search
// path would give one version on mpirun's host and another elsewhere.
func (c *component) load() (*library, error) {
	const soname = "libpmix.so.2"
	if path := c.library.Get(); path != "" {
		return load(path)
	}
	if dir := os.Getenv("OMPI_LIBDIR_LOC"); dir != "" {
		return load(filepath.Join(dir, soname), soname)
	}
	return load(soname)
}

func (c *component) Open(ctx context.Context) (pmi.Module, error) {
	lib, err := c.load()
	if err != nil {
		return nil, err
	}
	if taken.Swap(true) {
		return nil, errors.New("this process has already joined its job")
	}
	return await(ctx, func() (pmi.Module, error) {
		self, err := lib.Init()
		if err != nil {
			return nil, err
		}
		size, err := lib.JobSize(self)
		if err != nil {
			return nil, fmt.Errorf("size of the job: %w", err)
		}
		connected, hangUp := context.WithCancel(context.WithoutCancel(ctx))
		m := &module{lib: lib, self: self, size: size, batch: msgbuf.New(), connected: connected}
		return m, lib.OnLostConnection(func() {
			hangUp()
			if !m.leaving.Load() {
				pmi.ExitOrphan()
			}
		})
	})
}

// await runs a blocking call of the library, and leaves it behind if the context
// ends.
func await[T any](ctx context.Context, call func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := call()
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		var none T
		return none, context.Cause(ctx)
	}
}
