package mca

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// catalogue is what the packages of the program have registered. Its slices
// are replaced, never modified, so a copy can be read without the lock.
var catalogue struct {
	sync.Mutex
	frameworks []framework // sorted by name
	groups     []group
}

// framework is a Framework of any component type.
type framework interface {
	Name() string
	own(r *Registry) *frameworkParams
	scopes(r *Registry) []*Params
	spec() *frameworkSpec
	takesPlugins() bool
	load(ctx context.Context, r *Registry)
	allowed(r *Registry) (Setting, error)
	describe(ctx context.Context, r *Registry) (FrameworkInfo, error)
	explain(ctx context.Context, r *Registry) ([]Verdict, error)
	checkHost(ctx context.Context, r *Registry) []Finding
}

// group is a Group of any type.
type group interface {
	area() string
	belongsTo(component string) bool
	scope(r *Registry) *Params
}

func catalogued() ([]framework, []group) {
	catalogue.Lock()
	defer catalogue.Unlock()
	return catalogue.frameworks, catalogue.groups
}

func compareName(f framework, name string) int { return strings.Compare(f.Name(), name) }

func addFramework(f framework) {
	catalogue.Lock()
	defer catalogue.Unlock()
	i, found := slices.BinarySearchFunc(catalogue.frameworks, f.Name(), compareName)
	if found {
		panic(fmt.Sprintf("mca: two frameworks are named %s", f.Name()))
	}
	catalogue.frameworks = slices.Insert(slices.Clone(catalogue.frameworks), i, f)
}

func findFramework(name string) framework {
	frameworks, _ := catalogued()
	if i, found := slices.BinarySearchFunc(frameworks, name, compareName); found {
		return frameworks[i]
	}
	return nil
}

// checkName refuses what cannot be one word of a parameter's name.
func checkName(name string) error {
	if name == "" || name == "base" || name == "all" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789") != "" {
		return fmt.Errorf("%q is not a valid name: use lower-case letters and digits, and neither base nor all", name)
	}
	return nil
}
