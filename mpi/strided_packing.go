package mpi

import (
	"slices"
	"sync"

	"github.com/gomca/gomca/internal/stride"
)

// packing is the buffer in which strided elements lie in a row while they travel. It is
// the target of a receive that does not block.
type packing struct {
	stride.Layout
	size int // of all the blocks
	buf  []byte
}

var packings = sync.Pool{New: func() any { return new(packing) }}

func newPacking(layout stride.Layout, size int) *packing {
	p := packings.Get().(*packing)
	p.Layout, p.size = layout, size
	return p
}

// release is optional, and left out for a request that fails.
func (p *packing) release() {
	p.Data = nil
	packings.Put(p)
}

func (p *packing) pack() []byte {
	packed := p.Room(p.size)
	p.Pack(packed)
	return packed
}

func (p *packing) Room(n int) []byte {
	n = min(n, p.size)
	p.buf = slices.Grow(p.buf[:0], n)
	return p.buf[:n]
}

func (p *packing) Filled(data []byte) {
	p.Unpack(data)
	p.release()
}

// sentPacking is the target of a send, which serves only to hear of its completion.
type sentPacking packing

func (*sentPacking) Room(int) []byte { return nil }

func (p *sentPacking) Filled([]byte) { (*packing)(p).release() }
