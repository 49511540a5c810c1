package mca

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gomca/gomca/mca/base"
)

// Discoverer finds components outside the program. It runs once per registry,
// when the framework is opened and mca_base_plugin_path is not empty. Its
// context is never cancelled, so it needs a time limit of its own.
// [Registry.OnClose] stops what it starts. It must not query or describe its own
// framework, which waits for it.
type Discoverer[C Component] func(ctx context.Context, d Discovery) []External[C]

// Discovery is what a [Discoverer] is given.
type Discovery struct {
	Registry *Registry
	// Path lists the directories of mca_base_plugin_path.
	Path []string
	// Allows reports whether a component is worth starting: its name is valid and
	// free, and the user's selection allows it.
	Allows func(name string) bool
}

// External is a component that a [Discoverer] found.
type External[C Component] struct {
	Name string
	// New is the constructor, as for [Framework.Register]. It can declare
	// parameters from their descriptions with Declare. It is nil if the
	// component failed, or was left alone because the selection excludes it.
	New     func(*Params) C
	Options []ComponentOption
	// Err is why the component failed to load. It draws a notice, and appears in
	// the verdicts and under "ompi_info --show-failed".
	Err error
}

// AddDiscoverer adds a source of components to the catalogue; call it from an
// init function.
func (f *Framework[C]) AddDiscoverer(d Discoverer[C]) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.discoverers = append(slices.Clip(f.discoverers), d)
}

func (f *Framework[C]) listDiscoverers() []Discoverer[C] {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.discoverers
}

func (f *Framework[C]) takesPlugins() bool { return len(f.listDiscoverers()) > 0 }

var pluginPath = NewGroup("mca_base", func(p *Params) *Param[[]string] {
	return p.List("plugin_path", nil, "Directories that hold plugins, which are executables named mca_<framework>_<component>",
		Normalize(func(text string) (string, error) { return strings.ReplaceAll(text, ":", ","), nil }))
})

var errNotStarted = errors.New("not started, since the selection excludes it")

// discover appends the components that the discoverers find.
func (f *Framework[C]) discover(ctx context.Context, r *Registry, instances []*instance[C]) []*instance[C] {
	path := pluginPath.in(r).value.Get()
	if len(path) == 0 {
		return instances
	}
	exclude, names := splitSelection(f.own(r).selection.Get())
	allows := func(name string) bool {
		return checkName(name) == nil && findInstance(instances, name) == nil && (len(names) == 0 || slices.Contains(names, name) != exclude)
	}
	for _, discoverer := range f.listDiscoverers() {
		for _, x := range discoverer(ctx, Discovery{r, path, allows}) {
			e := f.newEntry(x.Name, x.New, x.Options)
			in := &instance[C]{componentSpec: e.componentSpec, failure: x.Err}
			switch err := e.checkNames(func(name string) bool { return findInstance(instances, name) != nil }); {
			case err != nil:
				r.store.Notify(Notice{Text: fmt.Sprintf("%s: a plugin is ignored: %v", f.name, err), Fault: true})
				continue
			case x.Err != nil:
			case x.New == nil:
				in.failure = errNotStarted
			default:
				in = f.instantiate(r, e)
				in.dropIfMisdeclared()
			}
			instances = append(instances, in)
		}
	}
	return instances
}

// dropIfMisdeclared keeps a plugin's faulty declarations from failing the
// framework, as a user's bad value does.
func (in *instance[C]) dropIfMisdeclared() {
	if in.params == nil {
		return
	}
	if err := in.params.Err(); err != nil && !isValueError(err) {
		in.params, in.failure = nil, err
	}
}

func isValueError(err error) bool {
	_, ok := errors.AsType[*base.ValueError](err)
	return ok
}
