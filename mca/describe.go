package mca

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gomca/gomca/mca/base"
)

// FrameworkInfo describes a framework, or the groups listed under one word.
type FrameworkInfo struct {
	Name string
	// Selects is false for groups without a framework, which have only Params.
	Selects bool
	Help    string
	API     Version
	// Params are the parameters that belong to no component.
	Params     []base.Info
	Components []ComponentInfo
}

// ComponentInfo describes a component.
type ComponentInfo struct {
	Name     string
	Aliases  []string
	Versions Versions
	// Params starts with the priority that the framework declares.
	Params []base.Info
	// Excluded is set if the user's selection rules the component out.
	Excluded bool
	// Failure is why the component could not be loaded, or nil.
	Failure error
}

// Frameworks lists the names that [Registry.Describe] takes, sorted: those of
// the frameworks, and the first words of the groups' prefixes.
func (r *Registry) Frameworks() []string {
	frameworks, groups := catalogued()
	var names []string
	for _, f := range frameworks {
		names = append(names, f.Name())
	}
	for _, g := range groups {
		names = append(names, g.area())
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Describe lists the components and parameters under a name. It queries no
// component. If settings are at fault it returns the description too.
func (r *Registry) Describe(ctx context.Context, name string) (FrameworkInfo, error) {
	if names := r.Frameworks(); !slices.Contains(names, name) {
		return FrameworkInfo{}, fmt.Errorf("no framework %q; there are %s", name, strings.Join(names, ", "))
	}
	info := FrameworkInfo{Name: name}
	var err error
	if f := findFramework(name); f != nil {
		info, err = f.describe(ctx, r)
	}
	if name == pluginPath.area() {
		info.Params = append(info.Params, r.store.Params()...)
	}
	_, groups := catalogued()
	for _, g := range groups {
		if g.area() == name {
			list := &info.Params
			if i := slices.IndexFunc(info.Components, func(c ComponentInfo) bool { return g.belongsTo(c.Name) }); i >= 0 {
				list = &info.Components[i].Params
			}
			*list = append(*list, g.scope(r).Params()...)
			err = errors.Join(err, g.scope(r).Err())
		}
	}
	return info, err
}

// Describe is [Registry.Describe] for this framework.
func (f *Framework[C]) Describe(ctx context.Context, r *Registry) (FrameworkInfo, error) {
	return r.Describe(ctx, f.name)
}

func (f *Framework[C]) describe(ctx context.Context, r *Registry) (FrameworkInfo, error) {
	instances, fl, err := f.prepare(ctx, r)
	info := FrameworkInfo{Name: f.name, Selects: true, Help: f.help, API: f.api, Params: f.own(r).Params.Params()}
	for _, in := range instances {
		c := ComponentInfo{Name: in.name, Aliases: in.aliases, Versions: in.versions, Excluded: !fl.allows(in.name), Failure: in.failure}
		if in.params != nil {
			c.Params = in.params.Params()
		}
		info.Components = append(info.Components, c)
	}
	return info, err
}

// Explain queries the named framework, with no hint, and returns the verdicts.
// With a [*SelectionError] it returns them too.
func (r *Registry) Explain(ctx context.Context, name string) ([]Verdict, error) {
	f := findFramework(name)
	if f == nil {
		return nil, fmt.Errorf("%s is not a framework with components", name)
	}
	return f.explain(ctx, r)
}

func (f *Framework[C]) explain(ctx context.Context, r *Registry) ([]Verdict, error) {
	s, err := f.Query(ctx, r, "")
	if err == nil {
		return s.Verdicts(), nil
	}
	if failed, ok := errors.AsType[*SelectionError](err); ok {
		return failed.Verdicts, err
	}
	return nil, err
}
