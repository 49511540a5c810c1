package mpi

import (
	"github.com/gomca/gomca/internal/pml"
	"github.com/gomca/gomca/mca/btl"
	"github.com/gomca/gomca/mca/coll"
)

// PeerError reports that a rank has died or can no longer be reached. Its Rank
// is the one in the communicator of the call, and its Err the cause.
type PeerError = btl.PeerError

// TruncatedError reports a message longer than the receive buffer, which then
// holds the message's start. It has the message's Source and Tag, and the
// numbers of elements Sent and for which there was Room.
type TruncatedError = pml.TruncatedError

// TypeError reports a message of another element type than the receive buffer,
// which is left as it was. It has the message's Source and Tag, and the names of
// the types Sent and Wanted.
type TypeError = pml.TypeError

// MismatchError reports that two ranks disagree about a collective: about which
// one it is, or its root, count or element type. It has the Index of the call on
// its communicator, from 1, the two Ranks, and in Calls what each of them called.
type MismatchError = coll.MismatchError

// WithdrawnError reports that a Rank left a collective before its end, as when its
// context ended. It has the Index of the call on its communicator, from 1, and in
// words the Call and the Reason.
type WithdrawnError = coll.WithdrawnError

var (
	// ErrConcurrent is the result of a blocking collective while another goroutine
	// is inside one on the same communicator. The call has no effect.
	ErrConcurrent = coll.ErrConcurrent
	// ErrClosed is the result of using a communicator after Close.
	ErrClosed = btl.ErrClosed
	// ErrCanceled is the outcome of a request that [Request.Cancel] withdrew.
	ErrCanceled = pml.ErrCanceled
	// ErrRequestOver is the result of asking twice for a request's outcome.
	ErrRequestOver = pml.ErrRequestOver
)
