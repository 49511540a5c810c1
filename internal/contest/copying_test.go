package contest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// program copies in bursts. After each it computes, and pays for each job that went directly.
type program struct {
	bytes, burst   int
	staged, direct float64 // nanoseconds for each byte, as are the rest
	compute, debt  float64
}

// run returns the share of 2000 jobs that went directly, which is way 1.
func (p program) run(c *Copying, now *time.Duration) float64 {
	const jobs = 2000
	var pause, owed time.Duration
	directly, scale := 0, func(cost float64) time.Duration { return time.Duration(cost * float64(p.bytes)) }
	for i := range jobs {
		c.Expect(1, p.bytes)
		way, cost := c.Pick(*now), p.staged
		if owed += scale(p.compute); way == 1 {
			cost, owed, directly = p.direct, owed+scale(p.debt), directly+1
		}
		c.NotePause(way, p.bytes, pause)
		c.Note(way, cost)
		if pause = 0; (i+1)%p.burst == 0 {
			pause, owed = owed, 0
		}
		if i%500 == 499 { // The core is taken away.
			pause += time.Millisecond
		}
		*now += scale(cost) + pause
	}
	return float64(directly) / jobs
}

func TestDirectCopiesPayForTheProgramsPauses(t *testing.T) {
	for _, shape := range [][2]int{{128 << 10, 1}, {128 << 10, 32}, {1_000_001, 1}, {1_000_001, 4}, {5_000_000, 2}, {16 << 20, 1}} {
		unchanged := program{bytes: shape[0], burst: shape[1], staged: 0.035, direct: 0.013}
		rewrittenFar, rewrittenNear := unchanged, unchanged
		rewrittenFar.direct, rewrittenFar.compute, rewrittenFar.debt = 0.018, 0.01, 0.07
		rewrittenNear.compute, rewrittenNear.debt = 0.05, 0.002

		var c Copying
		var now time.Duration
		assert.Less(t, rewrittenFar.run(&c, &now), 0.15, "%v", shape)
		assert.Greater(t, unchanged.run(&c, &now), 0.8, "%v: the program stops rewriting", shape)
		assert.Less(t, rewrittenFar.run(&c, &now), 0.15, "%v: it starts again", shape)
		assert.Greater(t, rewrittenNear.run(&c, &now), 0.8, "%v: the pauses are long either way", shape)
	}
}
