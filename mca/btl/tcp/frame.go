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
	// firstRead bounds a read that may run into a lent body, since that part of
	// it has to be copied.
	firstRead = 72 << 10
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
}

// decoder turns the bytes from one rank into frames.
type decoder struct {
	buf        []byte // of bufferSize; it may be taken away while nothing is in it
	start, end int    // what has been read and not delivered
	need       int    // bytes from start that the next frame is known to take

	header btl.Header // of the lent frame that is being read
	body   []byte     // its place, or nil
	got    int
}

var errNoPlace = errors.New("it sent a long frame that nothing waits for")

// room returns where the next bytes go. The decoder must be hungry.
func (d *decoder) room() []byte {
	if d.body != nil {
		return d.body[d.got:]
	}
	if d.start+max(d.need, firstRead) > len(d.buf) {
		d.compact()
	}
	return d.buf[d.end : d.start+max(d.need, firstRead)]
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
			d.body = nil
			more = s.Deliver(rank, d.header, body)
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
			if d.body = s.Place(rank, h, int(length&math.MaxInt64)); d.body == nil {
				return false, errNoPlace
			}
			d.header, d.got = h, copy(d.body, data[headerSize:])
			if d.start += headerSize + d.got; d.start%wordSize != 0 {
				d.compact()
			}
		case length > maxBody:
			return false, fmt.Errorf("it sent a frame of %d bytes, and the limit is %d", length, maxBody)
		default:
			if d.need = frameSize(int(length)); len(data) < d.need {
				return true, nil
			}
			d.start += d.need
			more = s.Deliver(rank, h, data[headerSize:][:length:length])
		}
	}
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
