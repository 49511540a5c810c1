// Package contest picks the cheaper of two ways to do a recurring job, by timing
// both. It keeps trying the loser now and then, since costs change: which way of
// copying wins, for one, depends on how far apart two cores are at the moment.
package contest

import (
	"math"
	"time"
)

const (
	// trialRuns is how many jobs try the slower way. The first finds the caches
	// cold, so the best of them counts.
	trialRuns = 3
	// trialShare is the inverse of the share of time that trials may waste.
	trialShare = 100
	// trialGap is the least number of jobs between routine trials. Half as many do
	// once the last result is stale.
	trialGap = 32
	// shelfLife is for how many times its own length a trial holds at most. It matters
	// to jobs that come in bursts, between which much can change.
	shelfLife = 300
	// margin is the factor by which the other way must win, since a change of way
	// costs something too.
	margin = 1.1
)

var epoch = time.Now()

// Now reads the monotonic clock alone, which takes half as long as [time.Now].
func Now() time.Duration { return time.Since(epoch) }

// Way is 0 or 1.
type Way uint8

// Contest holds what is known about jobs of one kind. The zero value starts with
// way 0.
type Contest struct {
	// WarmUp is how many jobs of a trial of each way do not count, if the first few of
	// them all find the caches cold.
	WarmUp [2]int

	cost   [2]float64 // of each way, or zero if not known
	debt   [2]float64 // what each costs later
	best   Way
	toTry  int     // jobs yet to be given to the other way
	trying int     // those whose cost is yet to come
	trial  float64 // the least cost among them
	waste  float64 // what they cost beyond the best way
	trials int
	since  int // jobs since the last trial

	tried time.Duration // when that began
	stale time.Duration // when its result will be too old to trust
}

// Pick returns the way for a job that begins now, whose cost must then be noted.
func (c *Contest) Pick(now time.Duration) Way {
	if c.toTry == 0 && c.trying == 0 && c.trialDue(now) {
		c.toTry, c.trial, c.waste, c.since, c.tried = c.WarmUp[1-c.best]+trialRuns, 0, 0, 0, now
		c.trials++
	}
	if c.toTry > 0 {
		c.toTry--
		c.trying++
		return 1 - c.best
	}
	if c.since++; c.since == 1 {
		c.stale = now + shelfLife*(now-c.tried)
	}
	return c.best
}

func (c *Contest) total(w Way) float64 { return c.cost[w] + c.debt[w] }

func (c *Contest) trialDue(now time.Duration) bool {
	best, other := c.cost[c.best], c.cost[1-c.best]
	if other == 0 {
		return best != 0 && c.since >= trialRuns
	}
	if c.trials == 1 && c.best == 1 { // Way 0 lost, but it had found everything cold.
		return c.since >= 2*trialRuns
	}
	best, other = c.total(c.best), c.total(1-c.best)
	// The best way has got slower than the other was, or it is time to look.
	return margin*other < best && c.since >= trialRuns ||
		c.since >= trialGap/2 && now >= c.stale ||
		c.since >= trialGap && float64(c.since)*best >= trialShare*max(trialRuns*(other-best), c.waste)
}

// Note records the cost of a job, which is more than zero.
func (c *Contest) Note(w Way, cost float64) {
	if w == c.best {
		// A rank that is late or descheduled makes a job slow, and nothing makes one
		// too fast, so the estimate rises slowly and falls quickly.
		if old := c.cost[w]; old != 0 {
			cost = min((old+cost)/2, old*1.125)
		}
		c.cost[w] = cost
		return
	}
	if c.trying == 0 {
		return // It was picked before the ways changed places.
	}
	if c.toTry+c.trying <= trialRuns && (c.trial == 0 || cost < c.trial) {
		c.trial = cost
	}
	c.waste += min(max(cost+c.debt[w]-c.total(c.best), 0), 2*c.cost[c.best])
	if c.trying--; c.trying == 0 && c.toTry == 0 {
		c.cost[w] = min(c.trial, 8*c.cost[c.best])
		if margin*c.total(w) < c.total(c.best) {
			c.best, c.waste = w, 0
		}
	}
}

// Best returns the way that has been cheaper of late.
func (c *Contest) Best() Way { return c.best }

// Doubt makes a trial due, because costs are known to have changed.
func (c *Contest) Doubt() { c.since = math.MaxInt32 }
