package ring

import (
	"unsafe"

	"github.com/gomca/gomca/internal/order"
)

// Consumer is the reading side of a ring, for one goroutine at a time.
type Consumer struct {
	next *slot
	at   position
	told position // what the producer has been told
	view
}

// NewConsumer returns the reading side of the ring in mem.
func NewConsumer(mem []byte, s Shape) Consumer {
	v := newView(mem, s)
	return Consumer{view: v, next: &v.slots[0]}
}

// Ready reports whether there is a frame to take.
func (c *Consumer) Ready() bool { return uint32(c.next.stamp.Load()) == c.at.slots+1 }

// Expect polls up to so many times more for a frame. If the next has that header
// and a body of at most n bytes, Expect is Take. Otherwise it returns nil.
func (c *Consumer) Expect(h Header, n, polls int) (body []byte) {
	s := c.next
	if uint32(s.stamp.Load()) != c.at.slots+1 && !c.await(h, n, polls) {
		return nil
	}
	stamp := s.stamp.Load()
	switch length := int(uint16(stamp >> 32)); {
	case length >= repeats:
		if length -= repeats; h != c.last || length > min(n, OneLine) {
			return nil
		}
		body = s.whole()[:length]
	case s.header.A != h.A || s.header.B != h.B || s.header.C != h.C || length > n:
		return nil
	case length <= Inline:
		body = s.inline[:length]
	default:
		if body = c.takeLong(stamp); body == nil {
			return nil
		}
	}
	c.at.slots++
	c.next = c.slot(c.at)
	return body
}

// Peek polls likewise, and returns the next frame's header and the length of its body, or -1.
func (c *Consumer) Peek(polls int) (h Header, n int) {
	if !c.Ready() && !c.await(h, 0, polls) {
		return h, -1
	}
	if n = int(uint16(c.next.stamp.Load() >> 32)); n >= repeats {
		return c.last, n - repeats
	}
	return c.next.header, n
}

const nearPolls = 6

// await keeps a body of n bytes coming while it polls, so that the two do not
// cross one after the other.
func (c *Consumer) await(h Header, n, polls int) bool {
	for poll := range polls {
		// An answer that takes this long comes from afar, where each look that is
		// too early costs more than the wait for the next.
		if order.Pause(); poll >= nearPolls {
			order.Pause()
		}
		ready := c.Ready()
		if n > Inline && n <= eagerly {
			c.Fetch(h, n)
		}
		if ready {
			return true
		}
	}
	return false
}

// Fetch starts to fetch the first lines of the body, if the next frame has that header
// and n bytes.
func (c *Consumer) Fetch(h Header, n int) {
	if (n > OneLine || n > Inline && h != c.last) && !c.cells.fetch(n) {
		offset, _ := c.span(c.at.data, n)
		order.Fetch(unsafe.Pointer(&c.data[offset]), min(n, eagerly))
	}
}

// Take returns the frame that Ready saw, and its producer's mark. The body is
// valid until Release. It is nil if the slot states an impossible length.
func (c *Consumer) Take() (h Header, body []byte, mark uint16) {
	s := c.next
	stamp := s.stamp.Load()
	h = s.header
	switch n := int(uint16(stamp >> 32)); {
	case n <= Inline:
		body = s.inline[:n]
	case n >= repeats && n-repeats <= OneLine:
		h, body = c.last, s.whole()[:n-repeats]
	default:
		body = c.takeLong(stamp)
	}
	c.at.slots++
	c.next = c.slot(c.at)
	return h, body, uint16(stamp >> 48)
}

// takeLong returns the next frame's body, which is not in its slot, or nil if there can be none.
func (c *Consumer) takeLong(stamp uint64) []byte {
	n, mark := int(uint16(stamp>>32)), uint16(stamp>>48)
	switch {
	case mark != 0 && mark != piece && c.cells != nil:
		return c.cells.take(mark, n)
	case n > min(len(c.data)/4, longest):
		return nil
	case mark == piece && c.narrow():
		c.at.data = c.rewind(c.at.data, n)
	}
	c.remember(c.next.header, n)
	var offset int
	offset, c.at.data = c.span(c.at.data, n)
	return c.data[offset:][:n:n]
}

// Release lets go of the frames taken. It returns true if a producer waits for
// room, and must be woken.
func (c *Consumer) Release() (wake bool) {
	c.cells.keep()
	return c.Due() && c.Tell()
}

// Due and Tell are Release for a body of up to OneLine bytes. The first can be inlined.
func (c *Consumer) Due() bool {
	return int(c.at.slots-c.told.slots)*4 >= len(c.slots) || int(c.at.data-c.told.data)*4 >= c.lap
}

// Tell stores the position and then loads wantRoom, while WantRoom stores and
// loads in the other order, so at least one side sees the other.
func (c *Consumer) Tell() bool {
	c.told = c.at
	c.control.read.Store(c.at.word())
	return c.control.wantRoom.Load() != 0 && c.control.wantRoom.Swap(0) != 0
}
