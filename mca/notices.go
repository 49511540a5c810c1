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
