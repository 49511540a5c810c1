package mca

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gomca/gomca/mca/base"
)

// splitSelection reads "a,b" or "^a,b".
func splitSelection(text string) (exclude bool, names []string) {
	text = strings.TrimSpace(text)
	list := strings.TrimLeft(text, "^")
	return list != text, base.SplitList(list)
}

func normalizeSelection(text string) (string, error) {
	exclude, names := splitSelection(text)
	list := strings.Join(names, ",")
	switch {
	case strings.Contains(list, "^"):
		return "", errors.New("^ may only come first, where it negates the whole list; want a,b or ^a,b")
	case list == "" && strings.TrimSpace(text) != "":
		return "", errors.New("no component is named; want a,b or ^a,b")
	case strings.Trim(strings.ToLower(list), "abcdefghijklmnopqrstuvwxyz0123456789_-,") != "":
		return "", errors.New("want names of components with commas between them: a,b or ^a,b")
	case exclude:
		return "^" + list, nil
	}
	return list, nil
}

// filter is a selection whose names have been resolved.
type filter struct {
	active, exclude bool
	names           []string // without aliases or absent components
	standIns        []string // allowed in place of components that only Open MPI has
}

func (fl filter) allows(name string) bool {
	return !fl.active || slices.Contains(fl.names, name) != fl.exclude || slices.Contains(fl.standIns, name)
}

func (fl filter) requests(name string) bool { return !fl.exclude && slices.Contains(fl.names, name) }

// filter resolves the user's selection against the components.
func (f *Framework[C]) filter(r *Registry, instances []*instance[C]) (filter, error) {
	selection := f.own(r).selection
	exclude, names := splitSelection(selection.Get())
	fl := filter{active: len(names) > 0, exclude: exclude}
	var skipped []string
	var errs []error
	for _, name := range names {
		switch in := findInstance(instances, name); {
		case in != nil:
			fl.names = append(fl.names, in.name)
		case base.OpenMPIOnly(f.name, name):
			skipped = append(skipped, name)
		case exclude:
			// Sites exclude what they may not have, so only a near miss is worth a word.
			if near, ok := base.Nearest(name, instanceNames(instances)); ok {
				r.store.Notify(Notice{Text: fmt.Sprintf("%s: there is no %s to exclude; did you mean %s?", selection.Setting(), name, near), Fault: true})
			}
		default:
			errs = append(errs, selection.Errorf("%w", f.noSuchComponent(instances, name)))
		}
	}
	if len(skipped) > 0 && !exclude {
		text := fmt.Sprintf("%s: skipping %s, which only Open MPI has", selection.Setting(), strings.Join(skipped, ", "))
		fl.standIns = slices.DeleteFunc(instanceNames(instances), func(name string) bool {
			return fl.allows(name) || !slices.ContainsFunc(skipped, func(absent string) bool {
				return slices.Contains(base.StandIns(f.name, absent), name)
			})
		})
		if len(fl.standIns) > 0 {
			text += "; allowing " + strings.Join(fl.standIns, " and ") + " instead"
		}
		r.store.Notify(Notice{Text: text})
	}
	return fl, errors.Join(errs...)
}

func instanceNames[C Component](instances []*instance[C]) []string {
	names := make([]string, len(instances))
	for i, in := range instances {
		names[i] = in.name
	}
	return names
}

func (f *Framework[C]) noSuchComponent(instances []*instance[C], name string) error {
	names := instanceNames(instances)
	if len(names) == 0 {
		return fmt.Errorf("%s has no component %q, nor any other (is an import missing?)", f.name, name)
	}
	hint := "is an import missing?"
	if near, ok := base.Nearest(name, names); ok {
		hint = "did you mean " + near + "?"
	}
	return fmt.Errorf("%s has no component %q (%s); it has %s", f.name, name, hint, strings.Join(names, ", "))
}
