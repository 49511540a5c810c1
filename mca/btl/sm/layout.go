package sm

import (
	"fmt"
	"structs"
	"sync/atomic"
	"unsafe"

	"github.com/gomca/gomca/internal/memcopy"
	"github.com/gomca/gomca/internal/ring"
)

// A segment is a header, then the rings with their cells, then the inbox if there is one.

// magic is the first word of a segment, and changes with its layout.
const magic = 0x356d7361636d6f67 // "gomcasm5"

type header struct {
	_      structs.HostLayout
	magic  uint64
	peers  uint64        // the number that the layout is for
	taken  atomic.Uint32 // how many senders have asked for a ring of the pool
	left   atomic.Uint32 // set once the owner has closed
	narrow uint32        // 1 if the rings are
	_      [128 - 28]byte
	// asleep is set by the owner, which then looks at its rings once more. A
	// sender publishes its frame and then loads it, so at least one of the two
	// sees the other. The sender that clears it rings the bell.
	asleep atomic.Uint32
	_      [128 - 4]byte
	// writingTo is one more than the rank whose memory the owner writes to, or zero.
	writingTo atomic.Uint32
	_         [128 - 4]byte
	// words are those of [btl.Bulletin], in the segment of the host's first rank.
	words [(headerSize - 3*128) / 4]atomic.Uint32
}

const headerSize = ring.Page

// A frame's mark is its sender's index among the host's ranks. One marked as
// moving says that the sender's later frames are in the ring that it names.
const (
	moving   = 1 << 15
	maxRanks = moving
)

// A rank's rings take at most rankBudget, which keeps 64 ranks within a 64 MiB
// /dev/shm, or else its share of hostBudget.
const (
	rankBudget = 880 << 10
	hostBudget = 16 << 20
)

var (
	// The largest shape outgrows a core's own cache. The sender then need not take each
	// line back from the receiver's, and long messages gain a fifth unless copies are quick.
	shapes = [...]ring.Shape{
		{Slots: 256, Data: 1 << 20}, {Slots: 256, Data: 256 << 10}, {Slots: 256, Data: 128 << 10},
		{Slots: 128, Data: 64 << 10}, {Slots: 128, Data: 32 << 10},
	}
	inboxShape = ring.Shape{Slots: 512, Data: 128 << 10}
)

const poolRings = 16

// layout is the same for all the segments of a host.
type layout struct {
	peers int
	shape ring.Shape
	rings int
}

func layoutFor(peers int) layout {
	for _, shape := range shapes {
		if l := (layout{peers, shape, peers}); peers*l.stride() <= max(rankBudget, hostBudget/(peers+1)) {
			return l
		}
	}
	return layout{peers, shapes[len(shapes)-1], poolRings}
}

// pooled reports whether there are too few rings for all, and so an inbox.
func (l layout) pooled() bool { return l.rings < l.peers }

func (l layout) size() int {
	size := headerSize + l.rings*l.stride()
	if l.pooled() {
		size += inboxShape.Size()
	}
	return size
}

// hasCells reports whether each ring is followed by the cells with which its producer starts.
func (l layout) hasCells() bool { return l.shape == shapes[0] }

func (l layout) stride() int {
	if l.hasCells() {
		return l.shape.Size() + ring.CellBytes
	}
	return l.shape.Size()
}

func (l layout) ring(segment []byte, i int) []byte { return segment[headerSize+i*l.stride():] }

func (l layout) cells(segment []byte, i int) []byte { return l.ring(segment, i)[l.shape.Size():] }

// prefault maps the pages of a ring. Its first lap would otherwise be slow, and lose
// the ring its contests with other ways of copying.
func (l layout) prefault(segment []byte, i int) {
	memcopy.Populate(l.ring(segment, i)[:l.stride()])
}

func (l layout) inbox(segment []byte) []byte { return l.ring(segment, l.rings) }

func headerOf(segment []byte) *header { return (*header)(unsafe.Pointer(&segment[:headerSize][0])) }

// format prepares a new segment, before anyone learns its name.
func (l layout) format(segment []byte) *header {
	h := headerOf(segment)
	h.magic, h.peers = magic, uint64(l.peers)
	// With quick copies, a long message from main memory takes up to three times as long
	// through a circle that outgrows the cache.
	if memcopy.Quick() {
		h.narrow = 1
	}
	return h
}

// shapeIn returns the shape of the rings in the segment with that header.
func (l layout) shapeIn(h *header) ring.Shape {
	l.shape.Narrow = h.narrow != 0
	return l.shape
}

// check returns the header of a peer's segment.
func (l layout) check(segment []byte) (*header, error) {
	if len(segment) != l.size() {
		return nil, fmt.Errorf("its segment has %d bytes, not %d", len(segment), l.size())
	}
	h := headerOf(segment)
	if h.magic != magic || h.peers != uint64(l.peers) {
		return nil, fmt.Errorf("its segment is of format %#x for %d peers, not %#x for %d", h.magic, h.peers, uint64(magic), l.peers)
	}
	return h, nil
}
