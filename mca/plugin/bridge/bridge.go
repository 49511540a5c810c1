// Package bridge carries a framework's calls to components in other
// executables, over hashicorp/go-plugin.
//
// The package finds, checks, starts and stops plugins, and relays what all
// components have: versions, parameters, the query, the host check and notices.
// A [Bridge] adds the framework's own methods, with arguments and results in
// message buffers. Host and plugin both link it.
package bridge

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/msgbuf"
)

// A Bridge holds the two ends of the calls of a framework's interface C.
type Bridge[C mca.Component] struct {
	Framework *mca.Framework[C]
	// Proxy runs in the host, and returns a C that calls the plugin. Its result
	// should embed the Remote, which has the query and the host check.
	Proxy func(*Remote) C
	// Methods runs in the plugin, and returns what the proxy can call.
	Methods func(C) Methods
	// Errors lists the framework's sentinel errors, so that [errors.Is] works on
	// what a plugin returns. Errnos, [mca.ErrDeclined] and the sentinels of
	// packages errors, context and io/fs always do.
	Errors []error
}

// Methods are the calls that an object in a plugin answers, by name.
type Methods map[string]Method

// A Method answers one call, and may run beside others. It unpacks its
// arguments, checks args.End, and packs its results. The context ends when the
// caller's does, or the call returns.
type Method func(ctx context.Context, args, results *msgbuf.Buffer) error

// served holds a *servable under the name of each bridged framework.
var served sync.Map

// servable is a bridge without its type parameter, as a plugin needs it.
type servable struct {
	errors []error
	load   func(r *mca.Registry, name string) (mca.Component, Methods, error)
}

// Register makes a framework take plugins; call it from an init function. It
// panics if the framework has a bridge already.
func Register[C mca.Component](b Bridge[C]) {
	load := func(r *mca.Registry, name string) (mca.Component, Methods, error) {
		c, err := b.Framework.Component(context.Background(), r, name)
		if err != nil {
			return nil, nil, err
		}
		return c, b.Methods(c), nil
	}
	if _, taken := served.LoadOrStore(b.Framework.Name(), &servable{b.Errors, load}); taken {
		panic(fmt.Sprintf("bridge: the framework %s has two bridges", b.Framework.Name()))
	}
	b.Framework.AddDiscoverer(b.discover)
}

type settings struct {
	*mca.Params
	timeout, callTimeout *mca.Param[time.Duration]
	maxMessage           *mca.Param[int]
}

// largestMessage bounds mca_base_plugin_max_message, within what gRPC can carry.
const largestMessage = 1 << 30

var settingsGroup = mca.NewGroup("mca_base", func(p *mca.Params) *settings {
	p.Verbosity("plugin_verbose", 0, "From warn up, log each line that a plugin prints", mca.Level(7))
	positive := mca.Range(time.Millisecond, 24*time.Hour)
	return &settings{
		Params: p,
		timeout: p.Duration("plugin_timeout", 3*time.Second,
			"How long a plugin may take to start, and to answer a query or a host check", positive),
		callTimeout: p.Duration("plugin_call_timeout", time.Minute,
			"How long a plugin may take over any other call that does not wait for other ranks", positive, mca.Level(5)),
		maxMessage: p.Size("plugin_max_message", 256<<20,
			"Largest request to a plugin, and largest reply", mca.Range(64<<10, largestMessage), mca.Level(6)),
	}
})
