package main

import (
	"github.com/gomca/gomca/internal/trial"
	"github.com/gomca/gomca/mpi"
)

const (
	page = 4096
	// coldRing is the least size of each of the two rings of cold buffers.
	coldRing = 64 << 20
)

// arena is memory that is kept from one sample to the next, so that no sample
// pays for page faults.
type arena struct {
	shared bool // from mpi.Alloc
	memory []byte
}

// take returns at least n bytes, which start at a page.
func (a *arena) take(c *mpi.Comm, n int) (_ []byte, err error) {
	if len(a.memory) < n+page {
		if err = a.free(c); err != nil {
			return nil, err
		}
		if !a.shared {
			a.memory = make([]byte, n+page)
		} else if a.memory, err = mpi.Alloc[byte](c, n+page); err != nil {
			return nil, err
		}
		for i := 0; i < len(a.memory); i += page {
			a.memory[i] = 1
		}
	}
	return pageAligned(a.memory), nil
}

func (a *arena) free(c *mpi.Comm) error {
	memory := a.memory
	a.memory = nil
	if !a.shared || memory == nil {
		return nil
	}
	return mpi.Free(c, memory)
}

// buffers hands each iteration what it sends and where it receives.
type buffers struct {
	src, dst []byte // this iteration's: whole numbers of blocks
	block    int
	turn     int // counts iterations, over all samples

	rewrite          bool
	srcRing, dstRing []byte
	slots, stride    int
}

// lay sets the buffers out for a case.
func (r *runner) lay(c trial.Case, op *operation) error {
	b := &r.buffers
	b.block, b.rewrite = int(c.Size), c.Buffers&trial.Rewrite != 0
	srcLen, dstLen := op.send.count(r)*b.block, op.recv.count(r)*b.block
	b.slots, b.stride = 1, (max(srcLen, dstLen)+cacheLine+page-1)/page*page
	if c.Buffers&trial.Cold != 0 {
		b.slots = max(2, coldRing/b.stride)
	}
	a := &r.heap
	if c.Buffers&trial.Alloc != 0 {
		a = &r.shared
	}
	ring := b.slots * b.stride
	memory, err := a.take(r.world, 2*ring)
	if err != nil {
		return err
	}
	skew := 0
	if c.Buffers&trial.Unaligned != 0 {
		skew = 1
		if op.floats {
			skew = 8
		}
	}
	b.srcRing, b.dstRing = memory[skew:], memory[ring+3*skew:]
	b.src, b.dst = b.srcRing[:srcLen], b.dstRing[:dstLen]
	return nil
}

// next starts an iteration.
func (b *buffers) next() {
	b.turn++
	if b.slots > 1 {
		b.seek(b.turn)
	}
}

// seek points src and dst at the buffers of a turn.
func (b *buffers) seek(turn int) {
	at := turn % b.slots * b.stride
	b.src, b.dst = b.srcRing[at:][:len(b.src)], b.dstRing[at:][:len(b.dst)]
}

// out returns src, ready to be sent.
func (b *buffers) out() []byte {
	if b.rewrite {
		b.restamp()
	}
	return b.src
}

func (b *buffers) restamp() {
	for at := 0; at < len(b.src); at += b.block {
		stamp(b.src[at:at+b.block], b.turn)
	}
}

// part returns the k'th block of buf.
func (b *buffers) part(buf []byte, k int) []byte { return buf[k*b.block : (k+1)*b.block] }
