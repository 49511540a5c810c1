package mca

import (
	"slices"
	"strings"
)

// Group is a set of parameters that belong to no component, held in a T.
type Group[T any] struct {
	prefix   string
	declare  func(*Params) T
	declared lazy[declaredGroup[T]]
}

type declaredGroup[T any] struct {
	value  T
	params *Params
}

// NewGroup adds a group to the catalogue; assign it to a package-level
// variable. The prefix is "<framework>_base" for a framework's own parameters,
// or a word such as "mpi". Several groups may share a prefix. One that has a
// component's prefix is listed with that component.
func NewGroup[T any](prefix string, declare func(*Params) T) *Group[T] {
	g := &Group[T]{prefix: prefix, declare: declare}
	catalogue.Lock()
	defer catalogue.Unlock()
	catalogue.groups = append(slices.Clip(catalogue.groups), g)
	return g
}

// Get returns what the group's function returned for r, calling it the first
// time. It fails if a setting of one of the parameters is refused.
func (g *Group[T]) Get(r *Registry) (T, error) {
	d := g.in(r)
	return d.value, d.params.Err()
}

func (g *Group[T]) in(r *Registry) declaredGroup[T] {
	return g.declared.get(r, func() declaredGroup[T] {
		verbosity := 0
		if f := findFramework(g.area()); f != nil {
			verbosity = f.own(r).verbose.Get()
		}
		p := r.params(verbosity, g.prefix)
		return declaredGroup[T]{g.declare(p), p}
	})
}

// area is the framework, or the word in its place, that the group is listed under.
func (g *Group[T]) area() string {
	area, _, _ := strings.Cut(g.prefix, "_")
	return area
}

func (g *Group[T]) belongsTo(component string) bool { return g.prefix == g.area()+"_"+component }

func (g *Group[T]) scope(r *Registry) *Params { return g.in(r).params }
