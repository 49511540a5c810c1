package btl

import "github.com/gomca/gomca/internal/memcopy"

// longestEnclosed takes about as long to copy once more as the round trip that it saves.
const longestEnclosed = 8 << 10

// Enclose is [Peer.Offer] for a receiver that is likely to be ready. A short buf then goes
// with the ticket, which [Peer.DecodeEnclosed] reads. The receiver need not keep it.
func (p *Peer) Enclose(h Header, buf []byte, done Completion) Ticket {
	if p.err != nil || len(buf) > min(longestEnclosed, p.limits.Eager-fourWords) {
		return p.Offer(h, buf, done)
	}
	ticket := p.hold(buf, nil, done)
	p.e.enclosure = append(append(p.e.enclosure[:0], p.encode(ticket)...), buf...)
	p.Send(h, p.e.enclosure)
	return ticket
}

// DecodeEnclosed is [Peer.DecodeTicket] for a frame from Offer or Enclose. It also returns
// the message if that is in the body, and otherwise nothing.
func (p *Peer) DecodeEnclosed(body []byte) (ticket Ticket, enclosed []byte, ok bool) {
	n := min(len(body), fourWords)
	ticket, ok = p.DecodeTicket(body[:n])
	return ticket, body[n:], ok
}

// AcceptEnclosed is [Peer.Accept] for both results of DecodeEnclosed, in the frame's handler.
func (p *Peer) AcceptEnclosed(ticket Ticket, enclosed, dst []byte, done Completion) {
	if len(enclosed) != ticket.length || p.err != nil {
		p.Accept(ticket, dst, done)
		return
	}
	n := min(len(dst), len(enclosed))
	p.sendPulled(ticket.id, n, n)
	memcopy.Copy(dst, enclosed[:n])
	done.Complete(nil)
}
