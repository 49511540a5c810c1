package mca

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Framework is an interface C and the components that implement it.
type Framework[C Component] struct {
	frameworkSpec

	mu          sync.Mutex
	entries     []entry[C]
	discoverers []Discoverer[C]

	params lazy[*frameworkParams]
	linked lazy[[]*instance[C]]
	opened lazy[[]*instance[C]]
}

type frameworkSpec struct {
	name, help                 string
	api                        Version
	many, hintNames, mustAgree bool
}

// entry is a component in the catalogue.
type entry[C Component] struct {
	componentSpec
	construct func(*Params) C
}

// instance is a component in a registry.
type instance[C Component] struct {
	componentSpec
	component C
	params    *Params // nil unless the component was constructed
	override  *Param[int]
	failure   error // why it was not
}

func (s *frameworkSpec) spec() *frameworkSpec { return s }

// frameworkParams are the parameters that every framework has.
type frameworkParams struct {
	*Params
	selection *Param[string]
	verbose   *Param[int]
}

// FrameworkOption refines a framework.
type FrameworkOption func(*frameworkSpec)

// Multiple marks a framework that uses all its components at once, as btl does.
// Every component that the user names must then be able to run.
func Multiple() FrameworkOption { return func(s *frameworkSpec) { s.many = true } }

// HintNamesComponent makes a query's hint, if not empty, name the only
// component to consider.
func HintNamesComponent() FrameworkOption { return func(s *frameworkSpec) { s.hintNames = true } }

// SelectionMustAgree adds the framework's selection and its components'
// priorities to [Registry.Agreed].
func SelectionMustAgree() FrameworkOption { return func(s *frameworkSpec) { s.mustAgree = true } }

// NewFramework adds a framework to the catalogue; assign it to a package-level
// variable. It panics if the name is taken or is not one lower-case word.
//
// The framework gets the parameters <name>, which selects components, and
// <name>_base_verbose.
func NewFramework[C Component](name string, api Version, help string, opts ...FrameworkOption) *Framework[C] {
	if err := checkName(name); err != nil {
		panic("mca: framework " + err.Error())
	}
	f := &Framework[C]{frameworkSpec: frameworkSpec{name: name, api: api, help: help}}
	for _, opt := range opts {
		opt(&f.frameworkSpec)
	}
	addFramework(f)
	return f
}

// Name returns the framework's name.
func (f *Framework[C]) Name() string { return f.name }

// API returns the version of the framework's interface.
func (f *Framework[C]) API() Version { return f.api }

// Register adds a component to the catalogue; call it from an init function. It
// panics if the name is taken or is not one lower-case word.
//
// Each registry calls construct once. It must do no more than declare
// parameters and fill a struct. The parameter "priority" is declared for it.
func (f *Framework[C]) Register(name string, construct func(*Params) C, opts ...ComponentOption) {
	e := f.newEntry(name, construct, opts)
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := e.checkNames(func(name string) bool {
		return slices.ContainsFunc(f.entries, func(e entry[C]) bool { return e.answersTo(name) })
	}); err != nil {
		panic(fmt.Sprintf("mca: %s component %v", f.name, err))
	}
	f.entries = append(slices.Clip(f.entries), e)
}

func (f *Framework[C]) newEntry(name string, construct func(*Params) C, opts []ComponentOption) entry[C] {
	e := entry[C]{componentSpec{name: name, versions: Versions{ArchitectureVersion(), f.api, ReleaseVersion()}}, construct}
	for _, opt := range opts {
		opt(&e.componentSpec)
	}
	return e
}

func (s *componentSpec) answersTo(name string) bool {
	return s.name == name || slices.Contains(s.aliases, name)
}

func (s *componentSpec) checkNames(taken func(name string) bool) error {
	for _, name := range append([]string{s.name}, s.aliases...) {
		if err := checkName(name); err != nil {
			return err
		}
		if taken(name) {
			return fmt.Errorf("%s is already registered", name)
		}
	}
	return nil
}

// Component returns r's instance of the named component whatever the selection
// says, without a query. It serves to act on what another process selected.
func (f *Framework[C]) Component(ctx context.Context, r *Registry, name string) (C, error) {
	var none C
	instances := f.open(ctx, r)
	in := findInstance(instances, name)
	switch {
	case in == nil:
		return none, f.noSuchComponent(instances, name)
	case in.params == nil:
		return none, fmt.Errorf("%s %s: %w", f.name, name, in.failure)
	}
	return in.component, in.params.Err()
}

func findInstance[C Component](instances []*instance[C], name string) *instance[C] {
	if i := slices.IndexFunc(instances, func(in *instance[C]) bool { return in.answersTo(name) }); i >= 0 {
		return instances[i]
	}
	return nil
}

func (f *Framework[C]) own(r *Registry) *frameworkParams {
	return f.params.get(r, func() *frameworkParams {
		p := r.params(0, f.name)
		return &frameworkParams{
			Params: p,
			selection: p.String("", "",
				"Components of "+f.name+" to consider: a,b allows only those, ^a,b all but those, and empty all",
				Level(2), Normalize(normalizeSelection)),
			verbose: p.Verbosity("base_verbose", 0, "How much "+f.name+" and its components log", Level(8)),
		}
	})
}

// builtIn constructs the components that are linked into the program.
func (f *Framework[C]) builtIn(r *Registry) []*instance[C] {
	return f.linked.get(r, func() []*instance[C] {
		f.mu.Lock()
		entries := f.entries
		f.mu.Unlock()
		instances := make([]*instance[C], len(entries))
		for i, e := range entries {
			instances[i] = f.instantiate(r, e)
		}
		return instances
	})
}

// open returns all the components, linked in or discovered, sorted by name.
func (f *Framework[C]) open(ctx context.Context, r *Registry) []*instance[C] {
	return f.opened.get(r, func() []*instance[C] {
		// The result serves every later caller, so this one's deadline must not spoil it.
		instances := f.discover(context.WithoutCancel(ctx), r, slices.Clone(f.builtIn(r)))
		slices.SortStableFunc(instances, func(a, b *instance[C]) int { return strings.Compare(a.name, b.name) })
		return instances
	})
}

func (f *Framework[C]) load(ctx context.Context, r *Registry) { f.open(ctx, r) }

// prepare opens the framework and reports every setting that is at fault.
func (f *Framework[C]) prepare(ctx context.Context, r *Registry) ([]*instance[C], filter, error) {
	instances := f.open(ctx, r)
	fl, err := f.filter(r, instances)
	return instances, fl, errors.Join(f.own(r).Err(), err, scopeErrors(instanceScopes(instances)))
}

func (f *Framework[C]) instantiate(r *Registry, e entry[C]) *instance[C] {
	in := &instance[C]{componentSpec: e.componentSpec}
	if have := ArchitectureVersion(); !have.serves(e.versions.MCA) {
		in.failure = fmt.Errorf("built for MCA %s, but this program has %s", e.versions.MCA, have)
		return in
	}
	if !f.api.serves(e.versions.API) {
		in.failure = fmt.Errorf("built for %s API %s, but this program has %s", f.name, e.versions.API, f.api)
		return in
	}
	var prefixes []string
	for _, alias := range e.aliases {
		prefixes = append(prefixes, f.name+"_"+alias)
	}
	in.params = r.params(f.own(r).verbose.Get(), f.name+"_"+e.name, prefixes...)
	var opts []ParamOption
	if !e.hasPriority {
		opts = append(opts, Auto())
	}
	if f.mustAgree {
		opts = append(opts, MustAgree())
	}
	in.override = in.params.Int("priority", e.priority, "Priority of the "+e.name+" component; the highest is preferred", opts...)
	in.component = e.construct(in.params)
	return in
}

// scopes lists the scopes of the framework and of its linked-in components.
func (f *Framework[C]) scopes(r *Registry) []*Params {
	return append(instanceScopes(f.builtIn(r)), f.own(r).Params)
}

func instanceScopes[C Component](instances []*instance[C]) []*Params {
	var scopes []*Params
	for _, in := range instances {
		if in.params != nil {
			scopes = append(scopes, in.params)
		}
	}
	return scopes
}

func scopeErrors(scopes []*Params) error {
	var errs []error
	for _, p := range scopes {
		errs = append(errs, p.Err())
	}
	return errors.Join(errs...)
}
