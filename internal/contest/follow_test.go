package contest

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// The costs, in nanoseconds a byte, are those of two ways to copy between cores
// that share a cache, and between cores that do not.
func TestFollowsCostsThatChange(t *testing.T) {
	const jobs = 20_000
	near, far := [2]float64{0.024, 0.034}, [2]float64{0.164, 0.043}
	var c Contest
	for _, costs := range [][2]float64{near, far, near, far} {
		var spent float64
		for i := range jobs {
			w := c.Pick()
			spent += costs[w]
			if i%50 == 49 {
				c.Note(w, 100*costs[w]) // A rank was descheduled.
			} else {
				c.Note(w, costs[w])
			}
		}
		assert.InEpsilon(t, jobs*min(costs[0], costs[1]), spent, 0.05, "costs %v", costs)
	}
}

func TestAColdStartDoesNotDecide(t *testing.T) {
	var c Contest
	for job := range 20 {
		w := c.Pick()
		c.Note(w, [2]float64{1, 2}[w]+float64(max(40-10*job, 0)))
	}
	assert.Equal(t, Way(0), c.Best())
}

func TestDoubtBringsATrialAtOnce(t *testing.T) {
	var c Contest
	for range 20 {
		w := c.Pick()
		c.Note(w, [2]float64{1, 8}[w])
	}
	c.Doubt()
	for range trialRuns {
		c.Note(c.Pick(), 0.5)
	}
	assert.Equal(t, Way(1), c.Best())
}
