package btl

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Message is what [Endpoint.Recv] returns. The data is the receiver's to keep.
type Message struct {
	From int
	Data []byte
}

// inbox holds the messages of Send and Recv, and news of lost peers, in the
// order of arrival.
type inbox struct {
	letters   []letter
	arrived   Event
	receivers int
}

type letter struct {
	from    *Peer
	data    []byte
	ticket  Ticket
	offered bool
	err     error
}

// outcomeOf is a Completion to wait for.
type outcomeOf struct {
	Event
	e   *Endpoint
	err error
}

func (o *outcomeOf) Complete(err error) {
	o.err = err
	o.e.Signal(&o.Event)
}

// await waits for an operation that can no longer be withdrawn.
func (o *outcomeOf) await() error {
	_ = o.e.Wait(context.Background(), &o.Event) // Close completes it too.
	return o.err
}

// Send passes data to a rank, for its Recv. Messages to one rank arrive in the
// order sent. Send returns when data may be reused: at once for a short message
// while the receiver has room, else when the receiver has taken it. If ctx ends
// first, the message is withdrawn.
func (e *Endpoint) Send(ctx context.Context, to int, data []byte) error {
	if to < 0 || to >= len(e.peers) {
		return fmt.Errorf("btl: no rank %d in a job of %d", to, len(e.peers))
	}
	e.Lock()
	defer e.Unlock()
	p := &e.peers[to]
	if err := errors.Join(p.err, ctx.Err()); err != nil {
		return err
	}
	if p.Reserve(len(data)) {
		p.Send(Header{A: uint64(kindMessage)}, data)
		return nil
	}
	done := &outcomeOf{e: e}
	ticket := p.Offer(Header{A: uint64(kindOffer)}, data, done)
	if e.Wait(ctx, &done.Event) != nil {
		p.Send(Header{A: uint64(kindRecall), B: ticket.id}, nil)
	}
	if errors.Is(done.await(), ErrRefused) {
		return ctx.Err()
	}
	return done.err
}

// Recv returns the next message from any rank. It returns a *PeerError once for
// each rank that is lost or has closed, after that rank's last message.
func (e *Endpoint) Recv(ctx context.Context) (Message, error) {
	e.Lock()
	defer e.Unlock()
	in := &e.inbox
	in.receivers++
	defer func() { in.receivers-- }()
	for len(in.letters) == 0 {
		in.arrived.Reset()
		if err := e.Wait(ctx, &in.arrived); err != nil {
			return Message{}, err
		}
	}
	l := in.letters[0]
	in.letters[0] = letter{}
	in.letters = in.letters[1:]
	switch {
	case l.err != nil:
		return Message{}, l.err
	case l.offered:
		done := &outcomeOf{e: e}
		l.data = make([]byte, l.ticket.length)
		l.from.Accept(l.ticket, l.data, done)
		if err := done.await(); err != nil {
			in.drop(func(next letter) bool { return next.from == l.from && next.err != nil })
			return Message{}, err
		}
	default:
		l.from.Release(len(l.data))
	}
	return Message{From: l.from.rank, Data: l.data}, nil
}

func (in *inbox) add(l letter) {
	in.letters = append(in.letters, l)
	l.from.e.Signal(&in.arrived)
}

func (in *inbox) drop(unwanted func(letter) bool) (found bool) {
	before := len(in.letters)
	in.letters = slices.DeleteFunc(in.letters, unwanted)
	return len(in.letters) < before
}

func (in *inbox) onMessage(from *Peer, _ Header, body []byte) {
	in.add(letter{from: from, data: slices.Clone(body)})
}

func (in *inbox) onOffer(from *Peer, _ Header, body []byte) {
	if ticket, ok := from.DecodeTicket(body); ok {
		in.add(letter{from: from, ticket: ticket, offered: true})
	}
}

func (in *inbox) onRecall(from *Peer, h Header, _ []byte) {
	if in.drop(func(l letter) bool { return l.from == from && l.offered && l.ticket.id == h.B }) {
		from.Refuse(Ticket{id: h.B})
	}
}

func (in *inbox) onFail(p *Peer, err error) {
	in.drop(func(l letter) bool { return l.from == p && l.offered })
	if !errors.Is(err, ErrClosed) {
		in.add(letter{from: p, err: err})
	}
}

func (in *inbox) audit(e *Endpoint) {
	if in.receivers > 0 {
		e.WatchAll()
	}
}
