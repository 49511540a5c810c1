package mca

import (
	"slices"
	"strings"
)

// Notices returns what the user has not yet been told: misspelt and deprecated
// names, skipped components, fallbacks, and the components' own warnings. The
// registry prints nothing itself, so that one rank can speak for a job.
func (r *Registry) Notices() []Notice {
	return r.store.Notices()
}

// Agreed lists, sorted by name, the parameters whose values must be the same on
// all ranks. Equal values have equal texts, whatever their spelling or source.
func (r *Registry) Agreed() ([]Setting, error) {
	var agreed []Setting
	scopes := r.scopes()
	for _, p := range scopes {
		for _, info := range p.Params() {
			if info.MustAgree {
				agreed = append(agreed, Setting{Name: info.FullName, Text: info.Value, Source: info.Source})
			}
		}
	}
	slices.SortFunc(agreed, func(a, b Setting) int { return strings.Compare(a.Name, b.Name) })
	return agreed, scopeErrors(scopes)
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
