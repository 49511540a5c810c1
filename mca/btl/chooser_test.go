package btl

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// The costs, in nanoseconds a byte, are those of cores that share a cache and of
// cores that do not.
func TestChooserFollowsTheDistanceBetweenCores(t *testing.T) {
	const n, transfers = 1 << 20, 20_000
	near, far := [2]float64{bySingleCopy: 0.034, byRing: 0.024}, [2]float64{bySingleCopy: 0.043, byRing: 0.164}
	c := chooser{mode: copyMeasured}
	for _, costs := range [][2]float64{near, far, near, far} {
		var spent float64
		for i := range transfers {
			w, _ := c.pick(n)
			spent += costs[w]
			if cost := costs[w]; i%50 == 49 {
				c.class(n).Note(w, 100*cost) // A rank was descheduled.
			} else {
				c.class(n).Note(w, cost)
			}
		}
		assert.InEpsilon(t, transfers*min(costs[0], costs[1]), spent, 0.05, "costs %v", costs)
	}
}
