package mpi

import (
	"github.com/gomca/gomca/internal/pml"
	"github.com/gomca/gomca/mca/btl"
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

var (
	// ErrClosed is the result of using a communicator after Close.
	ErrClosed = btl.ErrClosed
	// ErrCanceled is the outcome of a request that [Request.Cancel] withdrew.
	ErrCanceled = pml.ErrCanceled
	// ErrRequestOver is the result of asking twice for a request's outcome.
	ErrRequestOver = pml.ErrRequestOver
)
