package mca

import (
	"context"
	"slices"
	"strings"

	"github.com/gomca/gomca/mca/base"
)

// Notices returns what the user has not yet been told: misspelt and deprecated
// names, skipped components, fallbacks, and the components' own warnings. The
// registry prints nothing itself, so that one rank can speak for a job.
func (r *Registry) Notices() []Notice {
	for _, u := range r.Unused() {
		if u.Mistake != "" {
			r.store.Notify(Notice{Text: u.String(), Fault: true})
		}
	}
	frameworks, _ := catalogued()
	if path := pluginPath.in(r).value; len(path.Get()) > 0 && !slices.ContainsFunc(frameworks, framework.takesPlugins) {
		r.store.Notify(Notice{Text: path.Setting().String() + " is ignored: the program does not import plugin support", Fault: true})
	}
	return r.store.Notices()
}

// Unused lists the settings that no parameter of the program answers to,
// whether misspelt or meant for something that the program lacks.
func (r *Registry) Unused() []base.Unused {
	if len(r.store.Undeclared()) > 0 {
		r.scopes()
	}
	// What is still undeclared may be a plugin's.
	for _, name := range r.store.Undeclared() {
		area, _, _ := strings.Cut(name, "_")
		if f := findFramework(area); f != nil {
			f.load(context.Background(), r)
		}
	}
	return r.store.Unused()
}

// Files lists the parameter files that were tried, highest rank first.
func (r *Registry) Files() []base.File { return r.store.Files() }

// SystemDir returns the directory of the system's and the override file.
func (r *Registry) SystemDir() string { return r.store.SystemDir() }

// Prefix returns the prefix of the registry's environment variables.
func (r *Registry) Prefix() string { return r.prefix }

// Agreed lists, sorted by name, the parameters whose values must be the same on
// all ranks. Equal values have equal texts, whatever their spelling or source;
// the text of a selection lists the components that it allows.
//
// It fails if any parameter of the program has a bad value.
func (r *Registry) Agreed() ([]Setting, error) {
	scopes := r.scopes()
	if err := scopeErrors(scopes); err != nil {
		return nil, err
	}
	var agreed []Setting
	for _, p := range scopes {
		for _, info := range p.Params() {
			if info.MustAgree {
				agreed = append(agreed, Setting{Name: info.FullName, Text: info.Value, Source: info.Source})
			}
		}
	}
	frameworks, _ := catalogued()
	for _, f := range frameworks {
		if !f.spec().mustAgree {
			continue
		}
		selection, err := f.allowed(r)
		if err != nil {
			return nil, err
		}
		agreed = append(agreed, selection)
	}
	slices.SortFunc(agreed, func(a, b Setting) int { return strings.Compare(a.Name, b.Name) })
	return agreed, nil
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

// allowed gives the selection as the list of the components that it allows.
func (f *Framework[C]) allowed(r *Registry) (Setting, error) {
	instances := f.open(context.Background(), r)
	fl, err := f.filter(r, instances)
	selection := f.own(r).selection.Setting()
	selection.Text = strings.Join(slices.DeleteFunc(instanceNames(instances), func(name string) bool { return !fl.allows(name) }), ",")
	return selection, err
}
