package contest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// The costs, in nanoseconds a byte, are those of two ways to copy between cores
// that share a cache, and between cores that do not.
func TestFollowsCostsThatChange(t *testing.T) {
	const jobs = 20_000
	near, far := [2]float64{0.024, 0.034}, [2]float64{0.164, 0.043}
	var c timed
	for _, costs := range [][2]float64{near, far, near, far} {
		var spent float64
		for i := range jobs {
			w := c.pick()
			spent += costs[w]
			if i%50 == 49 {
				c.note(w, 100*costs[w]) // A rank was descheduled.
			} else {
				c.note(w, costs[w])
			}
		}
		assert.InEpsilon(t, jobs*min(costs[0], costs[1]), spent, 0.05, "costs %v", costs)
	}
}

func TestAColdStartDoesNotDecide(t *testing.T) {
	var c timed
	for job := range 20 {
		w := c.pick()
		c.note(w, [2]float64{1, 2}[w]+float64(max(40-10*job, 0)))
	}
	assert.Equal(t, Way(0), c.Best())
}

func TestAWayThatWarmsUpSlowlyCanWin(t *testing.T) {
	const cold = 10
	c, warm := timed{Contest: Contest{WarmUp: [2]int{cold, 0}}}, 0
	for _, cost := range []float64{9, 1} {
		for range 5000 {
			w := c.pick()
			switch {
			case w == 1:
				warm = max(warm-1, 0)
				c.note(w, 2)
			case warm < cold:
				warm++
				c.note(w, cost+2)
			default:
				warm = 2 * cold
				c.note(w, cost)
			}
		}
		assert.Equal(t, cost == 1, c.Best() == 0)
	}
}

func TestDoubtBringsATrialAtOnce(t *testing.T) {
	var c timed
	for range 20 {
		w := c.pick()
		c.note(w, [2]float64{1, 8}[w])
	}
	c.Doubt()
	for range trialRuns {
		c.note(c.pick(), 0.5)
	}
	assert.Equal(t, Way(1), c.Best())
}

func TestAPauseBringsATrialSoon(t *testing.T) {
	var c timed
	run := func(jobs int, costs [2]float64) {
		for range jobs {
			w := c.pick()
			c.note(w, costs[w])
		}
	}
	run(100, [2]float64{1, 8})
	run(100, [2]float64{1, 0.5})
	assert.Equal(t, Way(0), c.Best())
	c.now += time.Minute
	run(trialRuns, [2]float64{1, 0.5})
	assert.Equal(t, Way(1), c.Best())
}
