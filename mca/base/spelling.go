package base

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"
)

// Unused is a setting that no declared parameter answers to.
type Unused struct {
	Setting
	// Mistake says what is wrong with the name. It is empty for a name that may
	// well mean something to Open MPI or to another program.
	Mistake string
}

// String gives the setting and what became of it.
func (u Unused) String() string {
	if u.Mistake == "" {
		return u.Setting.String() + " is unused"
	}
	return fmt.Sprintf("%s is ignored: %s", u.Setting, u.Mistake)
}

// Undeclared lists, in no order, the names that are set but not yet declared.
func (s *Store) Undeclared() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var names []string
	for name := range s.settings {
		if _, ok := s.declared[name]; !ok {
			names = append(names, name)
		}
	}
	return names
}

// Unused lists, by name, the settings of undeclared names and the -x lines of
// files other than tune files.
func (s *Store) Unused() []Unused {
	s.mu.Lock()
	defer s.mu.Unlock()
	var unused []Unused
	declared := sync.OnceValue(func() []string { return slices.Sorted(maps.Keys(s.declared)) })
	for name, settings := range s.settings {
		if _, ok := s.declared[name]; ok {
			continue
		}
		mistake := s.diagnose(name, declared)
		for _, r := range slices.SortedStableFunc(slices.Values(settings), rankedSetting.compare) {
			unused = append(unused, Unused{r.Setting, mistake})
		}
	}
	for _, export := range s.exports {
		export.Name = "-x " + export.Name
		unused = append(unused, Unused{Setting: export})
	}
	slices.SortStableFunc(unused, func(a, b Unused) int { return cmp.Compare(a.Name, b.Name) })
	return unused
}

// diagnose says why an undeclared name is a mistake, if it is one.
func (s *Store) diagnose(name string, declared func() []string) string {
	if isOpenMPIName(name, func(framework string) bool { return s.prefixes[framework] }) {
		return ""
	}
	// Dashes and dots come from the habits of other tools, and a prefix from
	// pasting a variable's name or nesting a whole file under "mca".
	guess := strings.ReplaceAll(strings.ReplaceAll(name, "-", "_"), ".", "_")
	if _, rest, ok := strings.Cut(guess, "_MCA_"); ok {
		guess = rest
	} else if rest := strings.TrimPrefix(guess, "mca_"); s.declared[rest] != "" {
		guess = rest
	}
	if near, ok := Nearest(guess, declared()); ok {
		return "did you mean " + near + "?"
	}
	if words := strings.SplitN(name, "_", 3); len(words) == 3 && words[1] != "base" && s.prefixes[words[0]+"_"+words[1]] {
		return fmt.Sprintf("the %s component of %s has no such parameter", words[1], words[0])
	}
	return ""
}

// Nearest returns the candidate that name is most likely a misspelling of. It
// ignores case, and allows one slip, or two in a long name.
func Nearest(name string, candidates []string) (string, bool) {
	name = strings.ToLower(name)
	best, bestSlips := "", 2+min(len(name)/10, 1)
	for _, candidate := range candidates {
		lower := strings.ToLower(candidate)
		if len(name) > len(lower)+2 || len(lower) > len(name)+2 {
			continue
		}
		if n := slips(name, lower); n < bestSlips && !otherWord(name, lower) {
			best, bestSlips = candidate, n
		}
	}
	return best, best != ""
}

// slips is the edit distance, except that two swapped letters count once.
func slips(a, b string) int {
	distance := levenshtein.ComputeDistance(a, b)
	x, y := []byte(a), []byte(b)
	slices.Sort(x)
	slices.Sort(y)
	if distance == 2 && slices.Equal(x, y) {
		return 1
	}
	return distance
}

// otherWord reports whether two slips fall in one short word, as they do between
// rte_base_verbose and btl_base_verbose. That is another name, not a misspelling.
func otherWord(a, b string) bool {
	x, y := strings.Split(a, "_"), strings.Split(b, "_")
	return len(x) == len(y) && !slices.EqualFunc(x, y, func(v, w string) bool { return len(w) > 4 || slips(v, w) < 2 })
}
