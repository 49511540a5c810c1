package sm

import (
	"sync/atomic"
	"unsafe"
)

// A segment starts out zero. It is a header, a control block for each rank,
// the slots, and then each rank's circle of data; a pair of ranks has its decks in place
// of those two. What different ranks write lies two cache lines apart, since some
// processors fetch pairs.
const (
	line  = 64
	apart = 2 * line

	// A slot is a stamp, and the data of a step if that fits.
	slots  = 64
	inline = line - 8

	// The header's words.
	revokedAt = 0
	bellAt    = apart
	header    = 2 * apart

	// A control block's words.
	doneAt     = 0
	touchingAt = 8
	waitersAt  = apart
)

// layout is the same on all the ranks of a segment.
type layout struct {
	ranks       int
	circle      int // a power of two
	waiterWords int
	control     int // the length of a control block
	slotsAt     int
	circlesAt   int
	size        int
}

func layoutFor(ranks int) layout {
	l := layout{ranks: ranks, circle: 256 << 10, waiterWords: (ranks + 63) / 64}
	for ranks*l.circle > 4<<20 && l.circle > 32<<10 {
		l.circle /= 2
	}
	l.control = waitersAt + roundUp(8*l.waiterWords, apart)
	l.slotsAt = header + ranks*l.control
	l.circlesAt = roundUp(l.slotsAt+slots*ranks*apart, 4<<10)
	l.size = l.circlesAt + ranks*l.circle
	if ranks == 2 {
		l.size = l.circlesAt + longCells*longCell
	}
	return l
}

func roundUp(n, powerOfTwo int) int { return (n + powerOfTwo - 1) &^ (powerOfTwo - 1) }

// longestStep leaves room in a circle for two steps under way, a gap at its end,
// and what the readers have finished with and not yet said so.
func (l *layout) longestStep() int { return l.circle / 4 }

// tellEvery is how far a reader gets before it says so.
func (l *layout) tellEvery() int { return l.circle / 8 }

func (l *layout) controlAt(rank int) int { return header + rank*l.control }

func pointerAt(mem []byte, offset int) unsafe.Pointer { return unsafe.Pointer(&mem[offset]) }

// wordAt returns the word at an offset that is a multiple of 8.
func wordAt(mem []byte, offset int) *atomic.Uint64 { return (*atomic.Uint64)(pointerAt(mem, offset)) }

func wordsAt(mem []byte, offset, n int) []atomic.Uint64 { return unsafe.Slice(wordAt(mem, offset), n) }
