package btl

import "github.com/gomca/gomca/internal/memcopy"

// Gatherer makes the bytes of a message as they are needed, with the endpoint locked.
type Gatherer interface {
	// Gather fills dst with those from an offset on.
	Gather(dst []byte, at int)
}

// Scatterer takes the bytes of a message as they come, with the endpoint locked.
type Scatterer interface {
	// Scatter is given them in order, with their offset. It must not keep src.
	Scatter(src []byte, at int)
}

// Streams reports whether a long message gains by being gathered and scattered piece by
// piece: the two ranks then work at the same time.
func (p *Peer) Streams() bool { return p.limits.Memory && p.rank != p.e.job.Rank && !p.e.Yields() }

// OfferGathered is [Peer.Offer] for a peer that [Peer.Streams]. Buf is scratch, of the
// message's length.
func (p *Peer) OfferGathered(h Header, buf []byte, g Gatherer, done Completion) Ticket {
	return p.offer(h, buf, g, done)
}

// AcceptScattered is [Peer.Accept] that gives s either all the bytes, and leaves dst as it
// is, or none of them.
func (p *Peer) AcceptScattered(ticket Ticket, dst []byte, s Scatterer, done Completion) {
	// One that fits a frame goes the usual way, which lets the next ones come with no offer.
	if !p.Streams() || ticket.length <= p.limits.Fragment {
		s = nil
	}
	p.accept(ticket, dst, s, done)
}

// IsPiece reports whether a frame has a part of a long message, whose sender waits for the receiver anyway.
func (h Header) IsPiece() bool { return h.Kind() == kindData || h.Kind() == kindLead }

// putPieces sends one step's worth of the range from at to to, as frames that have their
// offset in C, while there is room. It returns how far it got.
func (t *transfer) putPieces(h Header, at, to int) int {
	size := t.peer.pieceOf(len(t.buf))
	for stop := min(at+streamStep, to); at < stop; {
		end := min(at+size, to)
		if h.C = uint64(at); !t.put(h, at, end, end < to) {
			break
		}
		at = end
	}
	return at
}

func (t *transfer) put(h Header, at, end int, more bool) bool {
	p, piece := t.peer, t.buf[at:end]
	if t.gatherer != nil {
		// Short stores straight into the link take twice as long if the cores are far apart.
		if piece = t.buf[:len(piece)]; t.gathered != [2]int{at, end} {
			t.gatherer.Gather(piece, at)
			t.gathered = [2]int{at, end}
		}
	}
	return p.express.Put(h, piece, more)
}

const (
	leastPiece = 6 << 10
	// memoryPiece is long enough for far cores, and short enough for near ones to overlap.
	// With quick copies there is little to overlap.
	memoryPiece = 22 << 10
)

// pieceOf returns the length of the pieces of n bytes. The receiver copies one while the
// next is written. They are equal, so that each covers the lines of the one that its sender
// has just read.
func (p *Peer) pieceOf(n int) int {
	most := p.limits.Fragment
	if p.limits.Memory && !memcopy.Quick() {
		most = min(most, max(memoryPiece, n/8))
	}
	pieces := max((n+most-1)/most, min(n/leastPiece, 2), 1)
	return min(((n+pieces-1)/pieces+cacheLine-1)&^(cacheLine-1), most)
}
