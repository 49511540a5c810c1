// Package pmibridge lets pmi components be plugins. If a rank dies, or closes
// its registry, without having closed its module, the plugin aborts the job.
package pmibridge

import (
	"context"
	"sync"

	"github.com/gomca/gomca/mca/msgbuf"
	"github.com/gomca/gomca/mca/plugin/bridge"
	"github.com/gomca/gomca/mca/pmi"
)

func init() {
	bridge.Register(bridge.Bridge[pmi.Component]{
		Framework: pmi.Framework,
		Proxy:     func(r *bridge.Remote) pmi.Component { return component{r} },
		Methods:   componentMethods,
		Errors:    []error{pmi.ErrNotFound},
	})
}

// The host's end.

type component struct{ *bridge.Remote }

func (c component) Open(ctx context.Context) (pmi.Module, error) {
	results, err := c.Await(ctx, "Open", nil)
	if err != nil {
		return nil, err
	}
	return &module{c.Import(results), results.UnpackInt(), results.UnpackInt()}, results.End()
}

type module struct {
	remote     *bridge.Object
	rank, size int
}

func (m *module) Rank() int { return m.rank }
func (m *module) Size() int { return m.size }

func (m *module) Put(ctx context.Context, key string, value []byte) error {
	_, err := m.remote.Call(ctx, "Put", msgbuf.New().PackString(key).PackRef(value))
	return err
}

func (m *module) Fence(ctx context.Context) error {
	_, err := m.remote.Await(ctx, "Fence", nil)
	return err
}

func (m *module) Get(ctx context.Context, rank int, key string) ([]byte, error) {
	results, err := m.remote.Call(ctx, "Get", msgbuf.New().PackInt(rank).PackString(key))
	if err != nil {
		return nil, err
	}
	return results.UnpackBytes(), results.End()
}

// Gather gives errors.ErrUnsupported, as it may, if the module has no such method.
func (m *module) Gather(ctx context.Context, part []byte) ([][]byte, error) {
	results, err := m.remote.Await(ctx, "Gather", msgbuf.Wrap(part))
	if err != nil {
		return nil, err
	}
	var parts [][]byte
	for len(parts) < m.size && results.Err() == nil {
		parts = append(parts, results.UnpackBytes())
	}
	return parts, results.End()
}

func (m *module) Abort(code int, reason string) {
	_, _ = m.remote.Call(context.Background(), "Abort", msgbuf.New().PackInt(code).PackString(reason)) // the rank exits anyway
}

func (m *module) Close() error {
	_, err := m.remote.Await(context.Background(), "Close", nil)
	return err
}

// The plugin's end.

func componentMethods(c pmi.Component) bridge.Methods {
	return bridge.Methods{"Open": func(ctx context.Context, _, results *msgbuf.Buffer) error {
		m, err := c.Open(ctx)
		if err != nil {
			return err
		}
		var once sync.Once
		abort := func(code int, reason string) { once.Do(func() { m.Abort(code, reason) }) }
		bridge.Export(ctx, results, moduleMethods(m, abort), func() { abort(1, "it ended without closing") })
		results.PackInt(m.Rank()).PackInt(m.Size())
		return nil
	}}
}

func moduleMethods(m pmi.Module, abort func(code int, reason string)) bridge.Methods {
	methods := bridge.Methods{
		"Put": func(ctx context.Context, args, _ *msgbuf.Buffer) error {
			key, value := args.UnpackString(), args.UnpackBytes()
			if err := args.End(); err != nil {
				return err
			}
			return m.Put(ctx, key, value)
		},
		"Fence": func(ctx context.Context, _, _ *msgbuf.Buffer) error { return m.Fence(ctx) },
		"Get": func(ctx context.Context, args, results *msgbuf.Buffer) error {
			rank, key := args.UnpackInt(), args.UnpackString()
			if err := args.End(); err != nil {
				return err
			}
			value, err := m.Get(ctx, rank, key)
			results.PackRef(value)
			return err
		},
		"Abort": func(_ context.Context, args, _ *msgbuf.Buffer) error {
			abort(args.UnpackInt(), args.UnpackString())
			return nil
		},
		"Close": func(context.Context, *msgbuf.Buffer, *msgbuf.Buffer) error { return m.Close() },
	}
	if g, ok := m.(pmi.Gatherer); ok {
		methods["Gather"] = func(ctx context.Context, args, results *msgbuf.Buffer) error {
			part := args.UnpackBytes()
			if err := args.End(); err != nil {
				return err
			}
			parts, err := g.Gather(ctx, part)
			for _, part := range parts {
				results.PackRef(part)
			}
			return err
		}
	}
	return methods
}
