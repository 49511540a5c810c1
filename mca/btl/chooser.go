package btl

import (
	"math/bits"
	"time"

	"github.com/gomca/gomca/internal/contest"
	"github.com/gomca/gomca/internal/hugepage"
)

// The values of btl_base_large_copy.
const (
	copyMeasured = "measured"
	copyRing     = "ring"
	copySingle   = "single"
)

// share is how the two ranks of a host divide the copying of a large message.
type share uint8

const (
	byRing     share = iota // both copy all, in overlapping steps
	byHalves                // each moves half, straight between the buffers
	bySender                // the sender moves all
	byReceiver              // the receiver does
)

// sharing says which of a transfer's buffers are from Alloc.
type sharing uint8

const (
	noneShared sharing = iota
	sourceShared
	bothShared
	sharings
)

// rival is a share, and how to correct the receiver's timing of it.
type rival struct {
	share share
	// weight is above 1 if the receiver reads the sender's buffer: the sender will have to
	// take those lines back when it next writes there. Beside a system call that counts
	// for less.
	weight float64
	// handicap is what the ring gains unseen: its first pieces follow the offer at once,
	// and its sender waits for no word that the copy is over.
	handicap time.Duration
}

// rivals are the two shares that may be fastest. The second is not the ring.
var rivals = [sharings][2]rival{
	noneShared:   {{byRing, 1, 0}, {byHalves, 1.15, time.Microsecond}},
	sourceShared: {{byRing, 1, 0}, {byReceiver, 1.3, 0}},
	bothShared:   {{bySender, 1, 0}, {byHalves, 1.3, 0}},
}

// round is how many bytes may pass before a program comes back to a buffer that is still in
// a cache. Only then does a direct copy show how fast it can be.
const round = 4 << 20

// chooser picks the share for each size by timing its rivals. Which one wins depends
// on the distance between the two cores, and that can change while a job runs.
type chooser struct {
	mode    string
	lap     int                            // bytes that pass before the ring comes round to lines in the cache
	races   [sharings]*[64]contest.Contest // for the sizes that share a power of two
	lastEnd time.Duration
}

// bet is a transfer's entry in a race.
type bet struct {
	race    *contest.Contest // nil if the transfer is not timed
	way     contest.Way
	weight  float64
	began   time.Duration
	copying time.Duration // the part spent in our own copy
	pushing time.Duration // what the sender took for its part
}

// place returns the share for n bytes, and starts the clock.
func (b *bet) place(c *chooser, s sharing, n int) share {
	switch {
	case c.mode == copyMeasured:
	case c.mode == copyRing && s == noneShared:
		return byRing
	default:
		return rivals[s][1].share
	}
	if c.races[s] == nil {
		c.races[s] = new([64]contest.Contest)
	}
	b.race = &c.races[s][bits.Len(uint(n))]
	if rivals[s][0].share == byRing {
		b.race.WarmUp[0] = c.lap >> (bits.Len(uint(n)) - 1)
	}
	if s == noneShared && n >= hugepage.Shortest {
		b.race.WarmUp[1] = round >> (bits.Len(uint(n)) - 1)
	}
	now := contest.Now()
	b.way = b.race.Pick(now)
	picked := &rivals[s][b.way]
	b.weight, b.began = picked.weight, now-picked.handicap
	return picked.share
}

// doubt makes trials due, as after a move to huge pages.
func (c *chooser) doubt() {
	if races := c.races[noneShared]; races != nil {
		for i := bits.Len(hugepage.Shortest); i < len(races); i++ {
			races[i].Doubt()
		}
	}
}

// favourite reports whether the share is the usual one, and not a trial.
func (b *bet) favourite() bool { return b.race == nil || b.way == b.race.Best() }

// debt estimates what it will cost the sender to take back the half that the receiver has
// read. If that half was slower than the sender's own, it was freshly written, and came from afar.
func (b *bet) debt() time.Duration {
	if b.pushing == 0 {
		return 0
	}
	return 2 * (b.copying - b.pushing)
}

// settle records a transfer that has just ended. One that had to queue behind
// another is timed from the end of that one, but as no less than either copy took.
func (b *bet) settle(c *chooser, n int) {
	if b.race != nil {
		end := contest.Now()
		took := max(end-max(b.began, c.lastEnd), b.copying, b.pushing, 1)
		b.race.Note(b.way, max(b.weight*float64(took), float64(took+b.debt()))/float64(n))
		c.lastEnd = end
	}
}
