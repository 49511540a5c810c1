package msgbuf

import (
	"errors"
	"fmt"
)

// Every error of this package matches one of these with [errors.Is], unless it
// comes from the caller's reader or writer.
var (
	// ErrBadBuffer is the use of a freed or nil buffer.
	ErrBadBuffer = errors.New("bad buffer")
	// ErrNoRoom is more data than a fixed buffer, or the caller's limit, allows.
	ErrNoRoom = errors.New("no room")
	// ErrBadParam is an argument that makes no sense, such as a negative limit.
	ErrBadParam = errors.New("bad parameter")
	// ErrBadData is a message that is cut, damaged or of other types than asked.
	ErrBadData = errors.New("bad data")
)

// Two kinds of [ErrBadData], which they also match.
var (
	// ErrShort is a message that ends too soon.
	ErrShort = fmt.Errorf("%w: short message", ErrBadData)
	// ErrVersion is a message in a format that this release does not know.
	ErrVersion = fmt.Errorf("%w: unknown format", ErrBadData)
)

var (
	errNil   = fmt.Errorf("msgbuf: %w: nil", ErrBadBuffer)
	errFreed = fmt.Errorf("msgbuf: %w: used after Free", ErrBadBuffer)
)

// An Error says where in a message packing or unpacking failed.
type Error struct {
	Offset   int // in bytes from the start of the message, or of the nested one
	Expected string
	Found    string
	Err      error // one of this package's Err values
}

func (e *Error) Error() string {
	return fmt.Sprintf("msgbuf: %v at offset %d: expected %s, found %s", e.Err, e.Offset, e.Expected, e.Found)
}

// Unwrap returns e.Err.
func (e *Error) Unwrap() error { return e.Err }

// Fail makes err the buffer's error, unless it has one. Code that packs or
// unpacks part of a record uses it to reject a value, which the record's one
// check then reports.
func (b *Buffer) Fail(err error) {
	if b.err == nil {
		b.err, b.packEnd, b.unpackEnd = err, 0, 0
	}
}

func (b *Buffer) failAt(offset int, kind error, expected, found string) {
	b.Fail(&Error{Offset: offset, Expected: expected, Found: found, Err: kind})
}
