package mca

import (
	"errors"
	"log/slog"
	"os"
	"slices"
	"sync"

	"github.com/gomca/gomca/mca/base"
)

// Registry holds one set of parameter values and one instance of each
// component. It is safe for concurrent use.
type Registry struct {
	store   *base.Store
	prefix  string
	handler slog.Handler

	mu      sync.Mutex
	closers []func() error
	// slots holds a *slot[T] under each *lazy[T] that has been asked for.
	slots sync.Map
}

// New reads the sources of parameters and returns a registry. It fails if a
// file cannot be read or parsed. Values are checked when their framework or
// group is first used.
func New(opts ...Option) (*Registry, error) {
	c := config{Config: base.Config{Prefix: DefaultPrefix, Environ: os.Environ()}}
	for _, opt := range opts {
		opt(&c)
	}
	if c.handler == nil {
		c.handler = slog.NewTextHandler(os.Stderr, nil)
	}
	store, err := base.Load(c.Config)
	if err != nil {
		return nil, err
	}
	return &Registry{store: store, prefix: c.Prefix, handler: c.handler}, nil
}

var defaultRegistry = sync.OnceValues(func() (*Registry, error) { return New() })

// Default returns the process's shared registry, which the first call makes
// with no options.
func Default() (*Registry, error) { return defaultRegistry() }

// Set gives a parameter a value that only the override file outranks. It must
// come before the first use of the parameter's framework or group, and before
// [Registry.Notices] and [Registry.Agreed], which use them all. A later call
// fails with [base.ErrFixed].
func (r *Registry) Set(name, value string) error { return r.store.Set(name, value) }

// Files lists the parameter files that were tried, highest rank first.
func (r *Registry) Files() []base.File { return r.store.Files() }

// SystemDir returns the directory of the system's and the override file.
func (r *Registry) SystemDir() string { return r.store.SystemDir() }

// Prefix returns the prefix of the registry's environment variables.
func (r *Registry) Prefix() string { return r.prefix }

// OnClose adds a function for [Registry.Close] to call.
func (r *Registry) OnClose(f func() error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closers = append(r.closers, f)
}

// Close releases what the components themselves hold, such as the processes of
// plugins. Close the modules that they opened first.
func (r *Registry) Close() error {
	r.mu.Lock()
	closers := r.closers
	r.closers = nil
	r.mu.Unlock()
	var errs []error
	for _, f := range slices.Backward(closers) {
		errs = append(errs, f())
	}
	return errors.Join(errs...)
}

// params returns a scope for a prefix that logs at the given verbosity.
func (r *Registry) params(verbosity int, prefix string, synonyms ...string) *Params {
	p := &Params{Scope: r.store.Scope(prefix, synonyms...), registry: r, name: prefix}
	p.level.Set(logLevel(verbosity))
	return p
}

// scopes declares the parameters of everything that is linked into the program.
func (r *Registry) scopes() []*Params {
	frameworks, groups := catalogued()
	var scopes []*Params
	for _, f := range frameworks {
		scopes = append(scopes, f.scopes(r)...)
	}
	for _, g := range groups {
		scopes = append(scopes, g.scope(r))
	}
	return scopes
}

// lazy is a value of which each registry makes its own, on first use.
type lazy[T any] struct {
	_ byte // distinct variables need distinct addresses
}

type slot[T any] struct {
	once  sync.Once
	value T
}

func (l *lazy[T]) get(r *Registry, build func() T) T {
	entry, ok := r.slots.Load(l)
	if !ok {
		entry, _ = r.slots.LoadOrStore(l, new(slot[T]))
	}
	s := entry.(*slot[T])
	s.once.Do(func() { s.value = build() })
	return s.value
}
