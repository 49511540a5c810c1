package sm

// Two ranks post in cells that change hands, and not in a circle: each writes into
// the cell that it has read last. Reading has brought those lines to its core, on
// many processors for writing too. So a line crosses once for each post, where in a
// circle it also has to be fetched back.

const (
	// A long cell is a line for the stamp, and the longest step.
	longCells = 8
	longCell  = apart + 64<<10
)

// deck holds the cells that are not in use. Rank 0 takes them from the low end and
// puts there those that it has read, and rank 1 does so at the high end. A rank that
// only posts runs out of its own, and gets those that the other has read longest ago.
// Both ranks keep the same deck, as they go through the same steps.
type deck struct {
	lo, hi uint
	weight int // how far a step moves the position
	cells  [slots]cell
}

type cell struct {
	at int
	// needs is the position that the other rank must have finished before this one
	// writes here. It is zero if this one was the latest reader.
	needs int
}

func (d *deck) deal(at, n, size, circle int) {
	d.weight = circle / n
	for i := range n {
		d.put(1, cell{at: at + i*size})
	}
}

func (d *deck) take(rank int) cell {
	if rank == 0 {
		d.lo++
		return d.cells[(d.lo-1)%slots]
	}
	d.hi--
	return d.cells[d.hi%slots]
}

func (d *deck) put(rank int, c cell) {
	if rank == 0 {
		d.lo--
		d.cells[d.lo%slots] = c
	} else {
		d.cells[d.hi%slots] = c
		d.hi++
	}
}

// next returns the cell that a rank would take.
func (d *deck) next(rank int) *cell {
	if rank == 0 {
		return &d.cells[d.lo%slots]
	}
	return &d.cells[(d.hi-1)%slots]
}

// deckFor returns the cells for n bytes, and where in one of them the bytes go.
func (b *board) deckFor(n int) (d *deck, skip int) {
	if n <= inline {
		return &b.decks[0], 8
	}
	return &b.decks[1], line
}

// nextOfPair places a step of two ranks.
func (b *board) nextOfPair(s *step, n, writer int) {
	d, skip := b.deckFor(n)
	var cells [2]cell
	if writer == everyone {
		cells[0], cells[1] = d.take(0), d.take(1)
	} else {
		cells[0] = d.take(writer)
		cells[1] = cells[0]
	}
	b.position += d.weight
	s.deck, s.writer, s.needs = d, writer, cells[b.me&1].needs
	s.slot, s.slotStride = cells[0].at, cells[1].at-cells[0].at
	s.data, s.stride = s.slot+skip, s.slotStride
}

// handOver gives the cells of a step to their readers.
func (b *board) handOver(s *step) {
	me, other := b.me, 1-b.me
	if s.writer != me {
		s.deck.put(me, cell{at: s.slot + other*s.slotStride})
	}
	if s.writer != other {
		s.deck.put(other, cell{at: s.slot + me*s.slotStride, needs: s.end})
	}
}
