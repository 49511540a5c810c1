package memcopy

import (
	"math/bits"

	"github.com/gomca/gomca/internal/contest"
	"github.com/gomca/gomca/internal/order"
)

const (
	throughCache contest.Way = iota
	pastCache
)

// stint is how many bytes go one way, of which only the last copy is timed. What a
// store costs depends on how its line was written before, so a trial must last until
// the writer has come round to its own lines.
const stint = 384 << 10

// leastWritten is [long] for lines that the reader still holds.
const leastWritten = 640

// alwaysCached is the length up to which held lines beat main memory at any distance.
const alwaysCached = 4 << 10

// handicaps stand for the reader's loss, which a writer cannot see, when the bytes
// come from main memory. A short copy's time already holds that of a long fence.
var handicaps = [...]float64{1.15, 1.15, 1.5, 1.6, 1.6}

// Writer copies into memory that another core reads soon after, again and again.
//
// If the two cores share no cache, each line costs a trip to take it from the
// reader and another to hand it back, and it is up to three times as fast to
// store past the cache. A Writer times both ways for each size, and uses the
// faster. Where the string instruction spares the first trip, it always uses that.
// The zero value is ready, for one goroutine at a time.
type Writer struct {
	sizes [len(handicaps)]struct {
		contest.Contest
		way  contest.Way
		left int // of the stint
	}
	fence order.Fence
}

// Copy copies src into dst, which is at least as long. What dst has beyond that is
// padding, which it may overwrite to finish a cache line. Later stores do not
// overtake it.
func (w *Writer) Copy(dst, src []byte) {
	switch {
	case len(src) >= long && mayPassCache():
		w.copyInStints(dst, src)
	case len(src) >= leastWritten:
		copyLong(dst, src)
	default:
		copy(dst, src)
	}
}

// Forgo reports whether n bytes had better be copied to lines that this core holds, if the
// caller has such, than by the Writer. That is so unless they would pass the cache, or be timed.
func (w *Writer) Forgo(n int) bool {
	if n <= alwaysCached || !mayPassCache() {
		return true
	}
	size := &w.sizes[classOf(n)]
	if size.way != throughCache || size.Best() != throughCache || size.left <= n {
		return false
	}
	size.left -= n
	return true
}

func classOf(n int) int { return min(bits.Len(uint(n/long)), len(handicaps)) - 1 }

func (w *Writer) copyInStints(dst, src []byte) {
	class := classOf(len(src))
	size := &w.sizes[class]
	if size.left <= 0 {
		size.way, size.left = size.Pick(contest.Now()), stint
	}
	way := size.way
	if size.left -= len(src); size.left > 0 {
		copyBy(way, dst, src)
		return
	}
	began := contest.Now()
	copyBy(way, dst, src)
	w.fence.Do() // The stores count when they are done, not when they are queued.
	cost := float64(contest.Now()-began+1) / float64(len(src))
	if way == pastCache {
		cost *= handicaps[class]
	}
	before := size.Best()
	if size.Note(way, cost); size.Best() != before {
		for i := range w.sizes {
			if w.sizes[i].Best() == before {
				w.sizes[i].Doubt()
			}
		}
	}
}

func copyBy(way contest.Way, dst, src []byte) {
	if way == pastCache {
		copyPastCache(dst, src)
	} else {
		copyLong(dst, src)
	}
}
