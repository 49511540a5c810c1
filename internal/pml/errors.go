package pml

import (
	"errors"
	"fmt"

	"github.com/gomca/gomca/internal/datatype"
)

var (
	// ErrCanceled completes a request that Cancel withdrew.
	ErrCanceled = errors.New("request was canceled")
	// ErrRequestOver is the result of using a request whose outcome has been
	// returned.
	ErrRequestOver = errors.New("request's outcome has already been returned")
	// ErrUnwanted ends a send that waits for a receive which cannot come.
	ErrUnwanted = errors.New("the receiver has closed the communicator")
)

// TruncatedError reports a message longer than the receive buffer, which holds
// the message's start.
type TruncatedError struct {
	Source, Tag int
	// Sent and Room count elements.
	Sent, Room int
}

// Error gives both lengths.
func (e *TruncatedError) Error() string {
	return fmt.Sprintf("the message from rank %d with tag %d has %d elements, but the buffer holds %d",
		e.Source, e.Tag, e.Sent, e.Room)
}

// TypeError reports a message of another element type than the receive buffer,
// which is left as it was.
type TypeError struct {
	Source, Tag  int
	Sent, Wanted string
}

// Error gives both types.
func (e *TypeError) Error() string {
	return fmt.Sprintf("the message from rank %d with tag %d has elements of type %s, but the buffer has %s",
		e.Source, e.Tag, e.Sent, e.Wanted)
}

// SignatureError reports a message with another Op.Signature than the receive,
// or with another type where the signature is not zero.
type SignatureError struct {
	Source       int
	Sent, Wanted uint64
	// Type has the name and the size of the message's elements.
	Type datatype.Type
}

// Error gives both signatures.
func (e *SignatureError) Error() string {
	return fmt.Sprintf("the message from rank %d has signature %#x, not %#x", e.Source, e.Sent, e.Wanted)
}
