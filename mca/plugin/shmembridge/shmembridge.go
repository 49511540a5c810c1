// Package shmembridge lets shmem components be plugins. The plugin creates,
// unlinks and sweeps, and the host maps, so a segment's traffic costs no call.
//
// The component's segments must therefore be files that [shmem.FileMapper] can
// attach, as those of [shmem.OpenDir] are.
package shmembridge

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gomca/gomca/mca/msgbuf"
	"github.com/gomca/gomca/mca/plugin/bridge"
	"github.com/gomca/gomca/mca/shmem"
)

func init() {
	bridge.Register(bridge.Bridge[shmem.Component]{Framework: shmem.Framework, Proxy: newProxy, Methods: componentMethods})
}

// The host's end.

type component struct{ *bridge.Remote }

type namelessComponent struct{ component }

func (namelessComponent) Nameless() {}

func newProxy(r *bridge.Remote) shmem.Component {
	if r.Has("Nameless") {
		return namelessComponent{component{r}}
	}
	return component{r}
}

func (c component) Open(ctx context.Context) (shmem.Module, error) {
	results, err := c.Call(ctx, "Open", nil)
	if err != nil {
		return nil, err
	}
	return module{remote: c.Import(results)}, results.End()
}

func (c component) Sweep(ctx context.Context) (int, error) {
	if !c.Has("Sweep") {
		return 0, nil
	}
	results, err := c.Call(ctx, "Sweep", nil)
	if err != nil {
		return 0, err
	}
	return results.UnpackInt(), results.End()
}

type module struct {
	shmem.FileMapper
	remote *bridge.Object
}

func (m module) Create(path string, size int) (shmem.Descriptor, error) {
	if path != "" && !filepath.IsAbs(path) {
		wd, err := os.Getwd() // the plugin's may differ by now
		if err != nil {
			return shmem.Descriptor{}, err
		}
		path = wd + "/" + path
	}
	results, err := m.remote.Call(context.Background(), "Create", msgbuf.New().PackString(path).PackInt(size))
	if err != nil {
		return shmem.Descriptor{}, err
	}
	return shmem.UnpackDescriptor(results), results.End()
}

func (m module) Unlink(d shmem.Descriptor) error {
	_, err := m.remote.Call(context.Background(), "Unlink", d.Pack(msgbuf.New()))
	return err
}

func (m module) Close() error {
	_, err := m.remote.Call(context.Background(), "Close", nil)
	return err
}

// The plugin's end.

func componentMethods(c shmem.Component) bridge.Methods {
	methods := bridge.Methods{"Open": func(ctx context.Context, _, results *msgbuf.Buffer) error {
		m, err := c.Open(ctx)
		if err == nil {
			bridge.Export(ctx, results, moduleMethods(m), func() { _ = m.Close() })
		}
		return err
	}}
	if _, ok := c.(shmem.Nameless); ok {
		methods["Nameless"] = nil // only a mark
	}
	if sweeper, ok := c.(shmem.Sweeper); ok {
		methods["Sweep"] = func(ctx context.Context, _, results *msgbuf.Buffer) error {
			removed, err := sweeper.Sweep(ctx)
			results.PackInt(removed)
			return err
		}
	}
	return methods
}

func moduleMethods(m shmem.Module) bridge.Methods {
	return bridge.Methods{
		"Create": func(_ context.Context, args, results *msgbuf.Buffer) error {
			path, size := args.UnpackString(), args.UnpackInt()
			if err := args.End(); err != nil {
				return err
			}
			d, err := m.Create(path, size)
			if err == nil && d.Path == "" {
				return errors.Join(fmt.Errorf("%w: a host can map only those segments of a plugin that are files", errors.ErrUnsupported), m.Unlink(d))
			}
			d.Pack(results)
			return err
		},
		"Unlink": func(_ context.Context, args, _ *msgbuf.Buffer) error {
			d := shmem.UnpackDescriptor(args)
			if err := args.End(); err != nil {
				return err
			}
			return m.Unlink(d)
		},
		"Close": func(context.Context, *msgbuf.Buffer, *msgbuf.Buffer) error { return m.Close() },
	}
}
