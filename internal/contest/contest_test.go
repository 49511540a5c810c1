package contest

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
)

// play returns the mean cost of jobs that vary a little, and cost as much again after
// a change of way.
func play(c *Contest, costs [2]float64) float64 {
	const jobs = 20_000
	random, last, spent := rand.New(rand.NewPCG(1, 1)), c.Best(), 0.0
	for range jobs {
		way := c.Pick()
		cost := costs[way] * (0.95 + 0.1*random.Float64())
		if way != last {
			cost *= 2
		}
		c.Note(way, cost)
		last, spent = way, spent+cost
	}
	return spent / jobs
}

func TestContestCostsLittleMoreThanTheBetterWay(t *testing.T) {
	var c Contest
	for _, costs := range [][2]float64{{1, 1}, {1, 4}, {4, 1}, {1.3, 1}, {1, 1.3}, {9, 2}, {1, 2}} {
		assert.Less(t, play(&c, costs), 1.06*min(costs[0], costs[1]), "costs %v", costs)
	}
}
