package tcp

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/gomca/gomca/mca/btl"
)

// On the wire a frame is four little-endian words, and then the body. The words
// are the header's three and the body's length. The body is padded to a whole
// word, which keeps bodies aligned in the buffers, unless it is lent.
const (
	headerSize = 32
	lentFlag   = 1 << 63 // in the length
	wordSize   = 8

	// maxBody takes about as long to copy as the round trip that a lent body needs.
	maxBody    = 512 << 10
	bufferSize = maxBody + 2*gatherBytes
	// A read that runs into a long body has to copy that part of it. So it takes
	// only firstRead bytes, and shortRead if the last frame was long too.
	firstRead = 72 << 10
	shortRead = 1 << 10
)

func frameSize(body int) int { return headerSize + (body+wordSize-1)&^(wordSize-1) }

func putHeader(b []byte, h btl.Header, length uint64) {
	le := binary.LittleEndian
	le.PutUint64(b[24:], length)
	le.PutUint64(b[16:], h.C)
	le.PutUint64(b[8:], h.B)
	le.PutUint64(b, h.A)
}

// sink is the part of [btl.Sink] that a decoder needs.
type sink interface {
	Deliver(rank int, h btl.Header, body []byte) (more bool)
	Place(rank int, h btl.Header, n int) []byte
	Seat(rank int, h btl.Header, n int) []byte
	Seated(rank int) (more bool)
}

// decoder turns the bytes from one rank into frames.
type decoder struct {
	buf        []byte // of bufferSize; it may be taken away while nothing is in it
	start, end int    // what has been read and not delivered
	need       int    // bytes from start that the next frame is known to take

	long bool // the last frame was longer than a fragment

	header  btl.Header // of the frame that is being read into a place of its own
	body    []byte     // its place, or nil
	got     int
	seated  bool // the place is from Seat
	padding int  // bytes after it that are yet to be skipped
}

var errNoPlace = errors.New("it sent a long frame that nothing waits for")

// room returns where the next bytes go. The decoder must be hungry.
func (d *decoder) room() []byte {
	if d.body != nil {
		return d.body[d.got:]
	}
	n := max(d.need, firstRead)
	if d.long {
		n = max(d.need, shortRead)
	}
	if d.start+n > len(d.buf) {
		d.compact()
	}
	return d.buf[d.end : d.start+n]
}

func (d *decoder) compact() { d.start, d.end = 0, copy(d.buf, d.buf[d.start:d.end]) }

// filled notes that n bytes have been put into the room.
func (d *decoder) filled(n int) {
	if d.body != nil {
		d.got += n
	} else {
		d.end += n
	}
}

func (d *decoder) empty() bool { return d.start == d.end }

// decode delivers frames until it is hungry for bytes or the sink has had enough.
func (d *decoder) decode(s sink, rank int) (hungry bool, err error) {
	for more := true; ; {
		if d.body != nil {
			if d.got < len(d.body) {
				return true, nil
			}
			body := d.body
			if d.body = nil; d.seated {
				more = s.Seated(rank)
			} else {
				more = s.Deliver(rank, d.header, body)
			}
		}
		if d.padding > 0 {
			d.padding -= d.skip(min(d.padding, d.end-d.start))
		}
		if d.need = headerSize; d.empty() {
			d.start, d.end = 0, 0
		}
		data := d.buf[d.start:d.end]
		if len(data) < headerSize || !more {
			return len(data) < headerSize, nil
		}
		le := binary.LittleEndian
		h, length := btl.Header{A: le.Uint64(data), B: le.Uint64(data[8:]), C: le.Uint64(data[16:])}, le.Uint64(data[24:])
		switch {
		case length&lentFlag != 0:
			if !d.divert(h, s.Place(rank, h, int(length&math.MaxInt64)), false) {
				return false, errNoPlace
			}
		case length > maxBody:
			return false, fmt.Errorf("it sent a frame of %d bytes, and the limit is %d", length, maxBody)
		case length > fragment && len(data) < headerSize+int(length) && d.divert(h, s.Seat(rank, h, int(length)), true):
			d.padding = frameSize(int(length)) - headerSize - int(length)
		default:
			if d.need = frameSize(int(length)); len(data) < d.need {
				return true, nil
			}
			d.start, d.long = d.start+d.need, length > fragment
			more = s.Deliver(rank, h, data[headerSize:][:length:length])
		}
	}
}

// divert has the body of the next frame read into place, unless that is nil.
func (d *decoder) divert(h btl.Header, place []byte, seated bool) bool {
	if place == nil {
		return false
	}
	d.header, d.body, d.seated, d.long = h, place, seated, true
	d.got = copy(place, d.buf[d.start+headerSize:d.end])
	d.skip(headerSize + d.got)
	return true
}

// skip passes n bytes, keeps the rest aligned, and returns n.
func (d *decoder) skip(n int) int {
	if d.start += n; d.start%wordSize != 0 {
		d.compact()
	}
	return n
}

// pool keeps a few buffers for the links to share.
type pool [][]byte

const poolSize = maxHeld + 2

func (p *pool) get() []byte {
	last := len(*p) - 1
	if last < 0 {
		return make([]byte, bufferSize)
	}
	buf := (*p)[last]
	*p = (*p)[:last]
	return buf
}

// put takes a buffer from its holder.
func (p *pool) put(buf *[]byte) {
	if *buf != nil && len(*p) < poolSize {
		*p = append(*p, *buf)
	}
	*buf = nil
}
