package btl

import (
	"math/bits"
	"time"
)

// The values of btl_base_large_copy.
const (
	copyMeasured = "measured"
	copyRing     = "ring"
	copySingle   = "single"
)

// way is how a large message crosses a host.
type way uint8

const (
	byRing       way = iota // both ranks copy all, in overlapping steps
	bySingleCopy            // each rank moves half, straight between the buffers
)

const (
	// trialRuns is how many transfers try the slower way. The first finds the
	// caches cold, so the best of them counts.
	trialRuns = 3
	// trialShare is the inverse of the share of time that trials may waste.
	trialShare = 100
	// trialGap is the least number of transfers between trials.
	trialGap = 32
)

// chooser picks the way for each size by timing both. Which one wins depends on
// the distance between the two cores, and that can change while a job runs.
type chooser struct {
	mode    string
	classes *[64]class
	lastEnd time.Duration
}

// class holds what is known about the sizes that share a power of two.
type class struct {
	cost   [2]float64 // nanoseconds a byte for each way, or zero if not known
	best   way
	toTry  int     // transfers yet to be given to the other way
	trying int     // those whose time is yet to come
	trial  float64 // the least cost among them
	since  int     // transfers since the last trial
}

func (c *chooser) class(n int) *class {
	if c.classes == nil {
		c.classes = new([64]class)
	}
	return &c.classes[bits.Len(uint(n))]
}

// pick returns the way for n bytes, and whether to report its time to note.
func (c *chooser) pick(n int) (w way, timed bool) {
	switch c.mode {
	case copyRing:
		return byRing, false
	case copySingle:
		return bySingleCopy, false
	}
	k := c.class(n)
	if k.toTry == 0 && k.trying == 0 && k.trialDue() {
		k.toTry, k.trial, k.since = trialRuns, 0, 0
	}
	if k.toTry > 0 {
		k.toTry--
		k.trying++
		return 1 - k.best, true
	}
	k.since++
	return k.best, true
}

func (k *class) trialDue() bool {
	best, other := k.cost[k.best], k.cost[1-k.best]
	if other == 0 {
		return best != 0 && k.since >= trialRuns
	}
	// The best way has got slower than the other was, or it is time to look.
	return other < best && k.since >= trialRuns ||
		k.since >= trialGap && float64(k.since)*best >= trialShare*trialRuns*(other-best)
}

// note records a transfer that has just ended. One that had to queue behind
// another is timed from the end of that one, but as no less than its own copy took.
func (c *chooser) note(w way, n int, began, copying time.Duration) {
	end := now()
	c.class(n).note(w, float64(max(end-max(began, c.lastEnd), copying, 1))/float64(n))
	c.lastEnd = end
}

func (k *class) note(w way, cost float64) {
	if w == k.best {
		// A rank that is late or descheduled makes a transfer slow, and nothing
		// makes one too fast, so the estimate rises slowly and falls quickly.
		if old := k.cost[w]; old != 0 {
			cost = min((old+cost)/2, old*1.125)
		}
		k.cost[w] = cost
		return
	}
	if k.trying == 0 {
		return // It was picked before the ways changed places.
	}
	if k.trial == 0 || cost < k.trial {
		k.trial = cost
	}
	if k.trying--; k.trying == 0 && k.toTry == 0 {
		k.cost[w] = min(k.trial, 8*k.cost[k.best])
		if k.cost[w] < k.cost[k.best] {
			k.best = w
		}
	}
}
