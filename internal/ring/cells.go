package ring

import (
	"unsafe"

	"github.com/gomca/gomca/internal/order"
)

const (
	cellSize  = 32 << 10
	cellsEach = 8
	// CellBytes is the memory for the cells with which one side starts.
	CellBytes = cellsEach * cellSize
)

// cells are places for bodies, which go back and forth with the frames of two opposite
// rings. Whoever has read a cell has its lines in the cache, and writes there next. A line
// then crosses once for each body, where in the data circle it must also be fetched back.
// A side that only sends runs out of cells, and uses the circle.
//
// A frame's mark is one more than the number of its cell.
type cells struct {
	all  [2 * cellsEach][]byte
	held [2 * cellsEach]uint16 // marks, of which the last was read latest
	n    int
	open uint16 // the mark of the frame that is being read, or zero

	// An answer comes in the cell that went last. If both sides send at once, it comes in
	// the one before.
	sent   [2]uint16
	likely int
}

// Join gives cells to the producer of a ring and the consumer of the opposite one. The rings
// have no other producers, and one goroutine at a time uses the two. Both sides pass the same
// pieces of memory, of CellBytes each, and start with the one of their number.
func Join(p *Producer, c *Consumer, mem [2][]byte, side int) {
	cs := &cells{n: cellsEach}
	for i := range cs.all {
		cs.all[i] = mem[i/cellsEach][i%cellsEach*cellSize:][:cellSize:cellSize]
	}
	for i := range cellsEach {
		cs.held[i] = uint16(side*cellsEach + i + 1)
	}
	p.cells, c.cells = cs, cs
}

// HasCell reports whether there is a cell for a body of n bytes.
func (p *Producer) HasCell(n int) bool {
	return p.cells != nil && p.cells.n > 0 && n > eagerly && n <= cellSize
}

// ClaimCell is Claim for a body that HasCell. Commit must follow if it succeeds.
func (p *Producer) ClaimCell(n int) (body []byte, ok bool) {
	if _, ok := p.Claim(0); !ok {
		return nil, false
	}
	cs := p.cells
	cs.n--
	mark := cs.held[cs.n]
	cs.sent = [2]uint16{mark, cs.sent[0]}
	p.claimed = uint64(mark)<<48 | uint64(n)<<32
	return cs.all[mark-1][:n], true
}

// take returns the body in a cell, or nil if there can be none. It asks for the first lines
// all at once, and for writing.
func (cs *cells) take(mark uint16, n int) []byte {
	if int(mark) > len(cs.all) || n > cellSize || cs.n == len(cs.held) {
		return nil
	}
	if cs.open, cs.likely = mark, 1; mark == cs.sent[0] {
		cs.likely = 0
	}
	body := cs.all[mark-1][:n:n]
	order.Own(unsafe.Pointer(unsafe.SliceData(body)), min(n, Page))
	return body
}

// fetch starts on the cell in which n bytes are likely to come, and reports whether there is
// one. A guess that is wrong or early takes lines from their writer, so it takes few.
func (cs *cells) fetch(n int) bool {
	if cs == nil || n <= eagerly || cs.sent[cs.likely] == 0 {
		return false
	}
	order.Own(unsafe.Pointer(&cs.all[cs.sent[cs.likely]-1][0]), min(n, 2*eagerly))
	return true
}

// keep adds the cell that has been read, if any, to those held.
func (cs *cells) keep() {
	if cs != nil && cs.open != 0 {
		cs.held[cs.n] = cs.open
		cs.n, cs.open = cs.n+1, 0
	}
}
