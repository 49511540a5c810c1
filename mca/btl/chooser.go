package btl

import (
	"math/bits"
	"time"

	"github.com/gomca/gomca/internal/contest"
)

// The values of btl_base_large_copy.
const (
	copyMeasured = "measured"
	copyRing     = "ring"
	copySingle   = "single"
)

// way is how a large message crosses a host.
type way = contest.Way

const (
	byRing       way = iota // both ranks copy all, in overlapping steps
	bySingleCopy            // each rank moves half, straight between the buffers
)

// chooser picks the way for each size by timing both. Which one wins depends on
// the distance between the two cores, and that can change while a job runs.
type chooser struct {
	mode    string
	classes *[64]contest.Contest
	lastEnd time.Duration
}

// class returns what is known about the sizes that share a power of two.
func (c *chooser) class(n int) *contest.Contest {
	if c.classes == nil {
		c.classes = new([64]contest.Contest)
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
	return c.class(n).Pick(), true
}

// note records a transfer that has just ended. One that had to queue behind
// another is timed from the end of that one, but as no less than its own copy took.
func (c *chooser) note(w way, n int, began, copying time.Duration) {
	end := now()
	c.class(n).Note(w, float64(max(end-max(began, c.lastEnd), copying, 1))/float64(n))
	c.lastEnd = end
}
