package contest

import (
	"math"
	"math/bits"
	"time"
)

const (
	// Long is the least length of a job whose pauses are worth the longer trials of [Copying].
	Long = 96 << 10
	// round is how many bytes may pass before a program comes back to a buffer that is still in
	// a cache. Only then does a way show what it costs.
	round = 4 << 20
	// lasting is for how many rounds the pauses must differ from the usual ones to show that the
	// program has changed. A peer's trial is shorter.
	lasting = 4
	// mostOwed bounds a debt, as a multiple of what the other way costs.
	mostOwed = 2
)

// Classes bounds [Class].
const Classes = 66

// Class returns the same number for lengths that are timed together: those which share a power of
// two, and lie on one side of [Long].
func Class(n int) int {
	if n >= Long {
		return bits.Len(uint(n)) + 1
	}
	return bits.Len(uint(n))
}

// Copying is a [Contest] between two ways to copy, one of which goes straight between the
// buffers of two cores. A line that one has read is slow for the other to write again, and
// that shows only in the program's own time. So the direct way also pays for making the pauses
// between jobs longer. Costs are in nanoseconds for each byte.
type Copying struct {
	Contest
	direct Way
	pauses [2]float64 // that follow each way
	usual  [2]float64 // those at the last trial
	stint  stint
}

// stint is the latest jobs, which all went one way. They may come in bursts, so their pauses
// are averaged over rounds.
type stint struct {
	way     Way
	last    int // the bytes of the latest job, whose pause is yet to come
	warming int // jobs that still find what the other way has left
	length  int // of a round, in jobs

	jobs, bytes int // of this round
	paused      time.Duration

	previous float64 // the mean of the round before
	known    bool    // there was one
	unusual  int     // rounds in a row
}

func jobsToWarm(n int) int   { return round / (n + 1) }
func jobsPerRound(n int) int { return max(jobsToWarm(n)+1, 2) }

// Expect says which way is the direct one, and makes trials long enough to see the pauses
// after jobs of n bytes.
func (c *Copying) Expect(direct Way, n int) {
	jobs := jobsToWarm(n) + jobsPerRound(n) + 1 - trialRuns
	c.direct, c.WarmUp = direct, [2]int{jobs, jobs}
}

// NotePause records the pause before a job of n bytes. It is for every job, timed or not, and
// comes before the Note of its cost.
func (c *Copying) NotePause(w Way, n int, pause time.Duration) {
	switch s := &c.stint; {
	case s.last == 0:
	case s.warming > 0:
		s.warming--
	default:
		s.jobs, s.bytes, s.paused = s.jobs+1, s.bytes+s.last, s.paused+pause
		if s.jobs == s.length {
			c.endRound()
		}
	}
	if w != c.stint.way || c.stint.last == 0 {
		c.stint = stint{way: w, warming: jobsToWarm(n), length: jobsPerRound(n)}
	}
	c.stint.last = n
}

func (c *Copying) endRound() {
	s := &c.stint
	mean := float64(s.paused) / float64(s.bytes)
	pause := mean
	if s.known {
		pause = min(mean, s.previous) // One long pause has some other cause.
	}
	s.jobs, s.bytes, s.paused, s.previous, s.known = 0, 0, 0, mean, true
	if c.pauses[s.way] = pause; s.way != c.best {
		c.usual = c.pauses
	}
	c.debt[c.direct] = min(max(c.pauses[c.direct]-c.pauses[1-c.direct], 0), mostOwed*c.cost[1-c.direct])

	if usual := c.usual[s.way]; math.Abs(pause-usual) <= max(usual/4, c.cost[s.way]/8) {
		s.unusual = 0
	} else if s.unusual++; s.unusual == lasting {
		c.Doubt()
	}
}
