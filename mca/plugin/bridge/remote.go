package bridge

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/base"
	"github.com/gomca/gomca/mca/msgbuf"
)

// An Object is the host's handle on [Methods] in a plugin. It is safe for
// concurrent use. Once the plugin has crashed or hung, every call fails at once,
// with the exit status and the end of the plugin's output.
type Object struct {
	conn      *conn
	configure func() error
	id        int
}

// Call calls a method and returns its results, or its error. The arguments may
// be nil. A plugin that takes longer than mca_base_plugin_call_timeout is killed.
func (o *Object) Call(ctx context.Context, method string, args *msgbuf.Buffer) (*msgbuf.Buffer, error) {
	return o.call(ctx, o.conn.settings.callTimeout, method, args)
}

// Await is Call for a method that waits for others, and so has no time limit.
func (o *Object) Await(ctx context.Context, method string, args *msgbuf.Buffer) (*msgbuf.Buffer, error) {
	return o.call(ctx, nil, method, args)
}

func (o *Object) call(ctx context.Context, limit *mca.Param[time.Duration], method string, args *msgbuf.Buffer) (*msgbuf.Buffer, error) {
	if err := o.configure(); err != nil {
		return nil, err
	}
	return o.conn.call(ctx, limit, request{object: o.id, method: method, args: args})
}

// Import consumes what [Export] packed, and returns the handle. Any error is
// left in results.
func (o *Object) Import(results *msgbuf.Buffer) *Object {
	return &Object{o.conn, o.configure, results.UnpackInt()}
}

// A Remote is a component in a plugin. Its Object has the [Bridge]'s Methods.
type Remote struct {
	*Object
	methods []string
}

func newRemote(c *conn, methods []string) *Remote {
	return &Remote{&Object{conn: c, configure: sync.OnceValue(c.configure)}, methods}
}

// Has reports whether the component has a method, without a call. It serves for
// a framework's optional interfaces.
func (r *Remote) Has(method string) bool { return slices.Contains(r.methods, method) }

// RuntimeQuery runs the component's query.
func (r *Remote) RuntimeQuery(ctx context.Context, hint string) (int, error) {
	results, err := r.call(ctx, r.conn.settings.timeout, methodQuery, msgbuf.New().PackString(hint))
	if err != nil {
		return 0, err
	}
	return results.UnpackInt(), results.End()
}

// CheckHost runs the component's host check, if it has one.
func (r *Remote) CheckHost(ctx context.Context) []mca.Finding {
	results, err := r.call(ctx, r.conn.settings.timeout, methodCheckHost, nil)
	if err != nil {
		return []mca.Finding{{Severity: mca.Fault, Text: err.Error()}}
	}
	return unpackList(results, func(b *msgbuf.Buffer) mca.Finding {
		return mca.Finding{Severity: min(mca.Severity(b.UnpackByte()), mca.Fault), Text: b.UnpackString()}
	})
}

// configure sends the values that the host found for the parameters of the
// component and of its framework, with their sources. The plugin reads no source
// itself, so the two cannot disagree. This waits for the first call because the
// framework cannot be described while it is being opened.
func (c *conn) configure() error {
	ctx := context.Background()
	// Whoever uses the framework reports a bad setting, and makes no call.
	info, _ := c.settings.Registry().Describe(ctx, c.framework)
	i := slices.IndexFunc(info.Components, func(ci mca.ComponentInfo) bool { return ci.Name == c.component })
	if i < 0 {
		return errors.New("the plugin is not in its framework")
	}
	var settings []mca.Setting
	for _, p := range slices.Concat(info.Params, info.Components[i].Params) {
		// The selection may name components that the plugin lacks.
		if p.Source.Origin != base.FromDefault && p.FullName != c.framework {
			settings = append(settings, mca.Setting{Name: p.FullName, Text: p.Value, Source: p.Source})
		}
	}
	args := msgbuf.New()
	packList(args, settings, packSetting)
	_, err := c.call(ctx, c.settings.timeout, request{method: methodConfigure, args: args})
	return err
}
