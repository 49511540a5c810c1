package btl

// loan is the frame whose body a [Borrower] has, if any.
type loan struct{ frame *Frame }

func (l *loan) Complete(err error) {
	if f := l.frame; f != nil {
		l.frame = nil
		f.Done.Complete(err)
	}
}

// Borrows reports whether [Peer.Post] would send a body of n bytes with no copy, which
// [Peer.Try] never does. Locked.
func (p *Peer) Borrows(h Header, n int) bool {
	return p.borrower != nil && p.borrows(h, n)
}

// borrows stays apart so that Borrows is inlined.
//
//go:noinline
func (p *Peer) borrows(h Header, n int) bool {
	return n >= ShortestLoan && p.frames.head == nil && p.borrower.Borrows(h, n)
}

func (p *Peer) lend(f *Frame) bool {
	if p.lent.frame = f; !p.borrower.Borrow(f.Header, f.Body, &p.lent) {
		p.lent.frame = nil
		return false
	}
	return true
}

// Retract ends a [Peer.Expect] that returned -1, if there was one for this header. It
// returns false if that is too late: the frame is arriving, and will be handled. Locked.
func (p *Peer) Retract(h Header) bool { return p.borrower == nil || p.borrower.Retract(h) }
