package mpi

import (
	"slices"
	"sync"

	"github.com/gomca/gomca/internal/pml"
	"github.com/gomca/gomca/internal/stride"
)

// packing is the buffer in which strided elements lie in a row while they travel. It is
// also the target of a receive.
type packing struct {
	stride.Layout
	size      int // of all the blocks
	buf       []byte
	scattered bool // the message has gone straight to the blocks
}

var packings = sync.Pool{New: func() any { return new(packing) }}

func newPacking(layout stride.Layout, size int) *packing {
	p := packings.Get().(*packing)
	p.Layout, p.size, p.scattered = layout, size, false
	return p
}

// release is optional, and left out for a request that fails.
func (p *packing) release() {
	p.Data = nil
	packings.Put(p)
}

func (p *packing) Room(n int) []byte {
	n = min(n, p.size)
	p.buf = slices.Grow(p.buf[:0], n)
	return p.buf[:n]
}

func (p *packing) Filled(data []byte) {
	if !p.scattered {
		p.Unpack(data, 0)
	}
	p.release()
}

func (p *packing) Scatter(src []byte, at int) {
	p.scattered = true
	p.Unpack(src, at)
}

// longestWhole is the longest message that is always packed before it travels.
const longestWhole = 32 << 10

// load makes the packing what a send sends, until that is over.
func (p *packing) load(c *Comm, op *pml.Op) {
	if p.size > longestWhole && c.p2p.Streams(op.Rank, p.size) {
		op.Data, op.Target, op.Synchronous = p.Room(p.size), gatheredPacking{sentPacking{p}}, true
		return
	}
	op.Data, op.Target = p.Room(p.size), sentPacking{p}
	p.Pack(op.Data, 0)
}

// sentPacking is the target of a send, which serves only to hear of its completion.
type sentPacking struct{ p *packing }

func (sentPacking) Room(int) []byte { return nil }

func (s sentPacking) Filled([]byte) { s.p.release() }

// gatheredPacking is that of a send which packs as it goes.
type gatheredPacking struct{ sentPacking }

func (g gatheredPacking) Gather(dst []byte, at int) { g.p.Pack(dst, at) }
