package base

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Store holds the settings of all sources and knows which names are declared.
// It is safe for concurrent use.
type Store struct {
	// Fixed once Load returns.
	home          string
	systemDir     string
	quietOverride bool
	echoed        map[Source]bool // the lines that mpirun repeated
	files         []File
	exports       []Setting // the -x lines that no launcher reads
	params        []Info    // the store's own

	mu       sync.Mutex
	settings map[string][]rankedSetting // by name, less any project prefix
	declared map[string]string          // full name, by itself and by each synonym
	layer    int                        // counts the layers added
	prefixes map[string]bool            // of the scopes
	notices  []Notice                   // not yet handed out
	noticed  map[Notice]bool
}

// rankedSetting is a setting with its place among those of the same origin.
// Two settings in one layer, such as two variables, have no order.
type rankedSetting struct {
	Setting
	layer int
}

// compare sorts the setting that wins first.
func (a rankedSetting) compare(b rankedSetting) int {
	return cmp.Or(
		cmp.Compare(b.Source.Origin, a.Source.Origin),
		cmp.Compare(b.layer, a.layer),
		cmp.Compare(b.Source.Line, a.Source.Line))
}

// addLayer adds settings that outrank all earlier ones of their origin.
func (s *Store) addLayer(settings ...Setting) {
	s.layer++
	for _, setting := range settings {
		name := bareName(setting.Name)
		s.settings[name] = append(s.settings[name], rankedSetting{setting, s.layer})
	}
}

// bareName removes the project prefix that Open MPI allows before any name.
func bareName(name string) string {
	for _, project := range []string{"opal_", "ompi_"} {
		if rest, ok := strings.CutPrefix(name, project); ok {
			return rest
		}
	}
	return name
}

// ErrFixed is the error of setting a parameter that has been declared.
var ErrFixed = errors.New("the parameter is already in use")

// Set gives a parameter a value that only the override file outranks. It fails
// with [ErrFixed] once the parameter is declared, since its value may have been
// acted on.
func (s *Store) Set(name, text string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	setting := Setting{name, text, Source{Origin: FromProgram}}
	if _, ok := s.declared[bareName(name)]; ok {
		return &ValueError{setting, ErrFixed}
	}
	s.addLayer(setting)
	return nil
}

// claim declares the names of a parameter and returns their settings, with the
// winner first.
func (s *Store) claim(p *Info) ([]rankedSetting, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var found []rankedSetting
	for _, name := range slices.Concat([]string{p.FullName}, p.Synonyms, p.OldNames) {
		if !validName(name) {
			return nil, fmt.Errorf("%q is not a valid name", name)
		}
		key := bareName(name)
		if owner, taken := s.declared[key]; taken {
			return nil, fmt.Errorf("the name %s is taken by the parameter %s", name, owner)
		}
		s.declared[key] = p.FullName
		for _, setting := range s.settings[key] {
			s.noteUse(p, name, setting.Setting)
			found = append(found, setting)
		}
	}
	if p.Constant {
		return nil, nil
	}
	slices.SortStableFunc(found, rankedSetting.compare)
	return found, nil
}

func validName(name string) bool {
	return name != "" && len(name) <= maxNameLen && name[0] != '-' && !strings.ContainsFunc(name, notNameRune)
}

func notNameRune(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-' && r != '.'
}

// expandHome replaces "~/" where a path can start in a string or a list.
func (s *Store) expandHome(typ Type, text string) (string, error) {
	if typ != TypeString && typ != TypeList || !strings.Contains(text, "~/") {
		return text, nil
	}
	items := []string{text}
	if typ == TypeList {
		items = SplitList(text)
	}
	for i, item := range items {
		if !strings.Contains(":"+item, ":~/") {
			continue
		}
		if s.home == "" {
			return "", errors.New("~/ needs $HOME, which is not set")
		}
		items[i] = strings.ReplaceAll(":"+item, ":~/", ":"+strings.TrimSuffix(s.home, "/")+"/")[1:]
	}
	return strings.Join(items, ","), nil
}
