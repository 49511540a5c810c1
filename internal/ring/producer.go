package ring

import (
	"unsafe"

	"github.com/gomca/gomca/internal/order"
)

// Producer is the writing side of a ring, for one goroutine at a time.
type Producer struct {
	view
	at       position // of the next frame
	read     position // the consumer's, when last loaded
	claimed  uint64   // the stamp's length and mark
	end      uint32   // the data position after the claimed frame
	answered uint32   // at.slots in the last PrepareAnswer
	mark     uint64
}

// NewProducer returns the writing side of the ring in mem. Its frames carry the
// mark, by which a consumer can tell several producers apart.
func NewProducer(mem []byte, s Shape, mark uint16) Producer {
	return Producer{view: newView(mem, s), mark: uint64(mark) << 48}
}

// Claim returns room for a body of n bytes, at most Shape.MaxBody, or false if
// the ring is too full. The capacity beyond n is padding. Nothing changes until Commit.
func (p *Producer) Claim(n int) (body []byte, ok bool) {
	if int(p.at.slots-p.read.slots) >= len(p.slots) && !p.hasRoom(p.at.data) {
		return nil, false
	}
	p.claimed = p.mark | uint64(n)<<32
	if n <= Inline {
		p.end = p.at.data
		return p.slot(p.at).inline[:n], true
	}
	offset, end := p.span(p.at.data, n)
	if int(end-p.read.data) > len(p.data) && !p.hasRoom(end) {
		return nil, false
	}
	p.end = end
	return p.data[offset : offset+n : offset+(n+line-1)&^(line-1)], true
}

// ClaimPiece is Claim for a part of a long message, which needs little room to keep going.
func (p *Producer) ClaimPiece(n int) (body []byte, ok bool) {
	if !p.narrow() || n <= Inline {
		return p.Claim(n)
	}
	at := p.at.data
	p.at.data = p.rewind(at, n)
	body, ok = p.Claim(n)
	p.at.data = at
	p.Remark(piece)
	return body, ok
}

// hasRoom loads the consumer's position, and reports whether there is room for
// a slot and for data up to end.
func (p *Producer) hasRoom(end uint32) bool {
	p.read = positionOf(p.control.read.Load())
	return int(p.at.slots-p.read.slots) < len(p.slots) && int(end-p.read.data) <= len(p.data)
}

// Commit publishes the claimed frame. The caller needs an [order.Fence] before it
// can trust the consumer's sleep flag.
func (p *Producer) Commit(h Header) {
	s := p.slot(p.at)
	p.at = position{p.at.slots + 1, p.end}
	s.header = h
	p.remember(h, int(uint16(p.claimed>>32)))
	order.Release64(&s.stamp, p.claimed|uint64(p.at.slots))
}

// PutShort is Claim, copy and Commit in one call, for a body of at most
// Shape.MaxBody. It returns false for more than a few lines, and may where Claim would
// succeed. It is not for a ring with several producers. Burst says that more such frames
// follow, whose lines it then fetches early.
func (p *Producer) PutShort(h Header, body []byte, burst bool) bool {
	n := len(body)
	if n > eagerly || int(p.at.slots-p.read.slots) >= len(p.slots) {
		return false
	}
	s, length := p.slot(p.at), n
	switch {
	case n == 8:
		s.header, *(*[8]byte)(s.inline[:]) = h, [8]byte(body)
	case n <= Inline:
		s.header = h
		copy(s.inline[:], body)
	case n <= OneLine && h == p.last:
		copy(s.whole()[:], body)
		length, n = repeats|n, 0
	default:
		offset, end := p.span(p.at.data, n)
		if int(end-p.read.data) > len(p.data) {
			return false
		}
		p.at.data = end
		copy(p.data[offset:], body)
		s.header = h
		p.remember(h, n)
	}
	p.at.slots++
	order.Release64(&s.stamp, p.mark|uint64(length)<<32|uint64(p.at.slots))
	if burst && p.at.slots%group == 0 {
		p.prepareGroup(n)
	}
	return true
}

// A burst's lines are fetched for a group of frames at a time, and a few frames
// ahead, out of reach of the consumer's polling.
const group, ahead = 4, 4

func (p *Producer) prepareGroup(n int) {
	order.Own(unsafe.Pointer(p.slot(position{slots: p.at.slots + ahead})), group*line)
	if n > Inline {
		n = (n + line - 1) &^ (line - 1)
		offset, _ := p.span(p.at.data+ahead*uint32(n), n)
		order.Own(unsafe.Pointer(&p.data[offset]), group*n)
	}
}

// Prepare starts to fetch the slot and a short body for a next frame of n bytes, so
// that writing them need not wait for the consumer's cache.
func (p *Producer) Prepare(n int) {
	order.Own(unsafe.Pointer(p.slot(p.at)), line)
	if n > OneLine && n <= eagerly {
		offset, _ := p.span(p.at.data, n)
		order.Own(unsafe.Pointer(&p.data[offset]), n)
	}
}

// PrepareAnswer is Prepare for one who has just received n bytes. It does nothing unless a
// frame has gone since the last call: the line would only be taken from a consumer that polls it.
func (p *Producer) PrepareAnswer(n int) {
	if p.answered != p.at.slots {
		p.answered = p.at.slots
		p.Prepare(n)
	}
}

// PrepareLong is Prepare for a body that takes a while to fetch, and so for a time
// when there is nothing else to do. Beyond 3 KiB it would not pay.
func (p *Producer) PrepareLong(n int) {
	if offset, end := p.span(p.at.data, n); n > eagerly && n <= 3<<10 && !p.HasCell(n) && int(end-p.read.data) <= len(p.data) {
		order.Own(unsafe.Pointer(&p.data[offset]), n)
	}
}

// unfetched is the length from which AMD's string move overwrites lines without fetching them.
const unfetched = 2112

// PrepareBurst starts to fetch the lines for one of several frames of n bytes that
// will follow, and are too long for PutShort.
func (p *Producer) PrepareBurst(n int) {
	order.Own(unsafe.Pointer(p.slot(position{slots: p.at.slots + ahead})), line)
	if n < unfetched {
		p.PrepareLong(n)
	}
}

// WantRoom asks the consumer's next Release to say that someone waits. It
// returns false if room has come since the last Claim failed, and the caller
// must then try again and not sleep.
func (p *Producer) WantRoom() bool {
	p.control.wantRoom.Store(1)
	return positionOf(p.control.read.Load()) == p.read
}

// Several producers share a ring by taking turns: each Claim and its Commit go
// between Acquire and Yield.

// Acquire takes the turn. If another producer has it, it returns false and that
// producer's mark.
func (p *Producer) Acquire() (holder uint16, ok bool) {
	for !p.control.holder.CompareAndSwap(0, uint32(p.mark>>48)+1) {
		if h := p.control.holder.Load(); h != 0 {
			return uint16(h - 1), false
		}
	}
	p.at = positionOf(p.control.written.Load())
	p.read = positionOf(p.control.read.Load())
	// A holder may have died between publishing frames and yielding.
	for {
		stamp := p.slot(p.at).stamp.Load()
		if uint32(stamp) != p.at.slots+1 {
			return 0, true
		}
		p.at.slots++
		if n := int(uint16(stamp >> 32)); n > Inline {
			_, p.at.data = p.span(p.at.data, n)
		}
	}
}

// Yield ends the turn.
func (p *Producer) Yield() {
	p.control.written.Store(p.at.word())
	p.control.holder.Store(0)
}

// Evict ends the turn of a holder that has died.
func (p *Producer) Evict(holder uint16) { p.control.holder.CompareAndSwap(uint32(holder)+1, 0) }

// Remark gives the claimed frame another mark than the producer's.
func (p *Producer) Remark(mark uint16) { p.claimed = p.claimed&(1<<48-1) | uint64(mark)<<48 }
