package mca

import (
	"context"
	"slices"
	"strings"
)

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

// allowed gives the selection as the list of the components that it allows.
func (f *Framework[C]) allowed(r *Registry) (Setting, error) {
	instances := f.open(context.Background(), r)
	fl, err := f.filter(r, instances)
	selection := f.own(r).selection.Setting()
	selection.Text = strings.Join(slices.DeleteFunc(instanceNames(instances), func(name string) bool { return !fl.allows(name) }), ",")
	return selection, err
}
