package coll

import (
	"context"
	"fmt"

	"github.com/gomca/gomca/mca/btl"
)

// Transport is what the framework needs of a runtime: a space of messages that
// only the collectives of one communicator use. Ranks are the communicator's.
//
// One goroutine at a time calls Send, Recv, Wait and Await. Any may call the
// other methods.
type Transport interface {
	Rank() int
	Size() int
	// Endpoint and Peer give access to the layer below.
	Endpoint() *btl.Endpoint
	Peer(rank int) *btl.Peer

	// Send and Recv start a message, without blocking. Those between two ranks
	// with the same tag match in order.
	Send(e *Envelope, data []byte, to int)
	Recv(e *Envelope, data []byte, from int)
	// Wait returns when all that has been started is complete, or else at the first
	// failure, after which it can be called again for the rest.
	Wait(ctx context.Context) error
	// Await is [btl.Endpoint.WaitUntil] for a condition that a rank brings about.
	// It fails if that rank is lost first.
	Await(ctx context.Context, rank int, ready func() bool) error
	// Abandon makes Await and all unmatched messages fail, now and later.
	Abandon(err error)

	// Hurry sees to a [Task.Finish] that the runtime has put off. If patient, it may wait a
	// moment for the call to be ready and then finish it. Otherwise a goroutine must.
	Hurry(patient bool)

	// Tell sends a note of at most [btl.MinBody] bytes, behind all earlier
	// messages.
	Tell(rank int, note []byte)
	// Listen is called once, before any other method that communicates.
	Listen(l Listener)
}

// Listener hears from a [Transport] until that is abandoned. Its methods are
// called with the endpoint locked.
type Listener interface {
	// Told passes on a note, which is only lent.
	Told(from int, note []byte)
	// Stalled says, every few seconds and first within half a second, that an
	// unmatched message or an Await is still waiting for a rank.
	Stalled(rank int)
	// Activity describes the latest call, for reports on a stuck job.
	Activity() string
}

// Envelope travels with each message of a call.
type Envelope struct {
	// Tag stands for all the calls before this one. It is not negative.
	Tag int32
	// Signature and Type stand for this call.
	Signature uint64
	Type      *Type
}

// StrayError is how [Transport.Wait] reports a message whose signature, type or
// length is not that of the receive that it matched.
type StrayError struct {
	From      int
	Signature uint64
	TypeName  string
	TypeSize  int
	// Sent and Wanted count elements, if only the length is wrong.
	Sent, Wanted int
}

// Error names the sender.
func (e *StrayError) Error() string {
	return fmt.Sprintf("a message from rank %d belongs to another call", e.From)
}
