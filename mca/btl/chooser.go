package btl

import (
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
	// for less. From [contest.Long] on, that is measured instead.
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

// chooser picks the share for each size by timing its rivals. Which one wins depends
// on the distance between the two cores, and that can change while a job runs.
type chooser struct {
	mode    string
	lap     int // bytes that pass before the ring comes round to lines in the cache
	races   [sharings]*[contest.Classes]race
	lastEnd time.Duration
}

// race is what is known about transfers of one kind.
type race struct {
	contest.Copying
	idle time.Duration // the endpoint's, at the last of them
}

// idleness adds up the time in which no long transfer is under way, in either direction.
type idleness struct {
	total, since time.Duration
	underWay     int
}

func (i *idleness) begin(n int) {
	if n >= contest.Long {
		if i.underWay++; i.underWay == 1 {
			i.total += contest.Now() - i.since
		}
	}
}

func (i *idleness) end(n int) {
	if n >= contest.Long {
		if i.underWay--; i.underWay == 0 {
			i.since = contest.Now()
		}
	}
}

// bet is a transfer's entry in a race.
type bet struct {
	race    *race // nil if the transfer is not timed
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
		c.races[s] = new([contest.Classes]race)
	}
	b.race = &c.races[s][contest.Class(n)]
	now := contest.Now()
	long := n >= contest.Long
	if long {
		b.race.Expect(1, n)
	} else if rivals[s][0].share == byRing {
		b.race.WarmUp[0] = c.lap / n
	}
	b.way = b.race.Pick(now)
	picked := &rivals[s][b.way]
	if b.weight, b.began = picked.weight, now-picked.handicap; long {
		b.weight = 1
	}
	return picked.share
}

// doubt makes trials due, as after a move to huge pages.
func (c *chooser) doubt() {
	if races := c.races[noneShared]; races != nil {
		for i := contest.Class(hugepage.Shortest); i < len(races); i++ {
			races[i].Doubt()
		}
	}
}

// favourite reports whether the share is the usual one, and not a trial.
func (b *bet) favourite() bool { return b.race == nil || b.way == b.race.Best() }

// settle records a transfer that has just ended. One that had to queue behind
// another is timed from the end of that one, but as no less than either copy took.
func (b *bet) settle(c *chooser, n int, idle time.Duration) {
	if b.race != nil {
		end := contest.Now()
		took := max(end-max(b.began, c.lastEnd), b.copying, b.pushing, 1)
		if n >= contest.Long {
			b.race.NotePause(b.way, n, idle-b.race.idle)
		}
		b.race.Note(b.way, b.weight*float64(took)/float64(n))
		c.lastEnd, b.race.idle = end, idle
	}
}
