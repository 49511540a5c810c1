package base

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the candidate that name is most likely a misspelling of.
func Nearest(name string, candidates []string) (string, bool) {
	name = strings.ToLower(name)
	best, bestDistance := "", 2+min(len(name)/10, 1)
	for _, candidate := range candidates {
		lower := strings.ToLower(candidate)
		if len(name) > len(lower)+2 || len(lower) > len(name)+2 {
			continue
		}
		distance := levenshtein.ComputeDistance(name, lower)
		if distance == 2 && sameLetters(name, lower) {
			distance = 1 // two letters swapped
		}
		if distance < bestDistance {
			best, bestDistance = candidate, distance
		}
	}
	return best, best != ""
}

func sameLetters(a, b string) bool {
	x, y := []byte(a), []byte(b)
	slices.Sort(x)
	slices.Sort(y)
	return slices.Equal(x, y)
}
