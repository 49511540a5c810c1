package contest

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// timed is a contest with a clock, on which a cost of 1 takes a millisecond.
type timed struct {
	Contest
	now time.Duration
}

func (c *timed) pick() Way { return c.Pick(c.now) }

func (c *timed) note(w Way, cost float64) {
	c.now += time.Duration(cost * float64(time.Millisecond))
	c.Note(w, cost)
}

// play returns the mean cost of jobs that vary a little, and cost as much again after
// a change of way.
func play(c *timed, costs [2]float64) float64 {
	const jobs = 20_000
	random, last, spent := rand.New(rand.NewPCG(1, 1)), c.Best(), 0.0
	for range jobs {
		way := c.pick()
		cost := costs[way] * (0.95 + 0.1*random.Float64())
		if way != last {
			cost *= 2
		}
		c.note(way, cost)
		last, spent = way, spent+cost
	}
	return spent / jobs
}

func TestContestCostsLittleMoreThanTheBetterWay(t *testing.T) {
	var c timed
	for _, costs := range [][2]float64{{1, 1}, {1, 4}, {4, 1}, {1.3, 1}, {1, 1.3}, {9, 2}, {1, 2}} {
		assert.Less(t, play(&c, costs), 1.06*min(costs[0], costs[1]), "costs %v", costs)
	}
}
