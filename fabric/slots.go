package fabric

import (
	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/internal/dl"
)

const (
	// MaxOutstanding is the most operations that one [Fabric] has under way.
	// Beyond it, posting returns [ErrAgain].
	MaxOutstanding = 1 << 18
	// MaxVector is the most buffers in one vector. Providers often allow fewer.
	MaxVector = 16
)

type slotState uint8

const (
	idle      slotState = iota
	posted              // the provider will report it
	claimed             // by a peek; the provider keeps the context for the receive
	abandoned           // its endpoint is closed, but a queue may still hold its entry
)

// A slot is one operation from its post to its completion.
type slot struct {
	context  uintptr  // a struct fi_context2, whose address stands for the slot in C
	vectors  *vectors // made on first use
	path     *path
	op       *op
	id       uint64
	flags    Flags
	state    slotState
	canceled bool   // the program has asked for that
	buf      []byte // of a receive into one buffer
	regions  []*Region
	// pins keeps buffers alive and on the heap, where Go does not move them; a test
	// holds the runtime to that. A runtime.Pinner adds nothing but 70 ns.
	pins []*byte
	pin  *byte // in their place, for a single buffer
}

// vectors is the C memory for an operation's arrays. It is the slot's own, since
// under ModeAsyncIOV the provider reads it until the completion.
type vectors struct {
	local [3]struct { // operand, result and comparand
		iov  [MaxVector]cIovec
		desc [MaxVector]uintptr
	}
	remote [MaxVector]cRMAIovec
	msg    cMsg
	tagged cMsgTagged
	rma    cMsgRMA
	atomic cMsgAtomic
}

// slots holds a fabric's slots. Their contexts are one array, so that an address
// from a provider can be checked before it is trusted.
type slots struct {
	contexts []byte // mapped; a page costs memory once it is touched
	all      []*slot
	unused   []*slot
}

func (ss *slots) init() (err error) {
	ss.contexts, err = unix.Mmap(-1, 0, MaxOutstanding*sizeOf[cContext](),
		unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	return err
}

func (ss *slots) free() {
	for _, s := range ss.all {
		dl.Free(addressOf(s.vectors))
	}
	_ = unix.Munmap(ss.contexts) // fails only for memory that is not mapped
	*ss = slots{}
}

// take returns an idle slot, or nil if there are none.
func (ss *slots) take() *slot {
	if last := len(ss.unused) - 1; last >= 0 {
		s := ss.unused[last]
		ss.unused = ss.unused[:last]
		return s
	}
	if len(ss.all) == MaxOutstanding {
		return nil
	}
	s := &slot{context: addressOf(&ss.contexts[len(ss.all)*sizeOf[cContext]()])}
	ss.all = append(ss.all, s)
	return s
}

// find returns the slot that a completion's context stands for, or nil.
func (ss *slots) find(context uintptr) *slot {
	if i := (context - baseOf(ss.contexts)) / uintptr(sizeOf[cContext]()); i < uintptr(len(ss.all)) && ss.all[i].state != idle {
		return ss.all[i]
	}
	return nil
}

// letGo gives the operation's buffers back to their owner.
func (s *slot) letGo() {
	if s.pin, s.buf = nil, nil; len(s.pins)+len(s.regions) > 0 {
		s.letGoOfMany()
	}
}

func (s *slot) letGoOfMany() {
	for i := 0; i < len(s.pins); i++ { // as a range loop or clear it becomes a call, for one element
		s.pins[i] = nil
	}
	for i, r := range s.regions {
		r.users--
		s.regions[i] = nil
	}
	s.pins, s.regions = s.pins[:0], s.regions[:0]
}

func (ss *slots) release(s *slot) {
	s.letGo()
	s.path, s.state, s.canceled = nil, idle, false
	ss.unused = append(ss.unused, s)
}

// A backlog is the slots of a closed endpoint. They are used again only when each
// of its queues has run empty or closed, or a late entry would complete a
// stranger.
type backlog struct {
	slots  []*slot
	queues int
}

// abandon ends the operations of an endpoint that has been closed.
func (ss *slots) abandon(p *path) {
	b := &backlog{queues: 1}
	for _, s := range ss.all {
		if s.path == p {
			s.letGo()
			s.state = abandoned
			b.slots = append(b.slots, s)
		}
	}
	for _, q := range p.cqs {
		if q.fid != 0 && len(b.slots) > 0 {
			q.backlogs = append(q.backlogs, b)
			b.queues++
		}
	}
	ss.drained(b)
}

// drained notes that one more queue holds no entry of b.
func (ss *slots) drained(b *backlog) {
	if b.queues--; b.queues == 0 {
		for _, s := range b.slots {
			ss.release(s)
		}
	}
}
