// Package msgbuf packs typed values into messages that any host can unpack.
//
// Every item carries its type, so unpacking the wrong thing is an error that
// gives the offset, what was expected and what was found. A buffer remembers
// its first error and ignores the calls that follow it, so a record needs one
// check, at its end:
//
//	data, err := msgbuf.New().PackInt(rank).PackString(host).Bytes()
//
//	b := msgbuf.From(data)
//	rank, host := b.UnpackInt(), b.UnpackString()
//	err := b.Err()
//
// No message, however damaged, causes a panic or an allocation larger than
// itself. The format is in docs/msgbuf.md.
package msgbuf

import (
	"fmt"
	"slices"
)

// A Buffer is a message and a position in it. Packing appends items, and
// unpacking consumes them in the same order.
//
// The zero value is an empty buffer that grows. A Buffer is for one goroutine
// at a time. Copy it with [Buffer.Clone], not by assignment.
type Buffer struct {
	data []byte // the message from its header on, less the bytes in refs
	off  int    // where in data the next unpack starts

	// The fast paths test only these two, and leave the rest to the slow paths,
	// which set them. Zero is always safe.
	packEnd   int // data may be extended in place up to here
	unpackEnd int // items that end by here may be taken; zero inside a run

	runType Type // type of the run that off is inside
	runLeft int  // its items not yet unpacked

	refs     []ref
	refBytes int // total length of refs

	limit  int  // most bytes that the message may take; zero if it grows
	shared bool // others see data's bytes, so Reset must not reuse them
	err    error
}

// A ref is the caller's bytes, which belong before data[at].
type ref struct {
	at    int
	bytes []byte
}

// New returns an empty buffer that grows as needed.
func New() *Buffer { return new(Buffer) }

// NewFixed returns an empty buffer whose message never exceeds size bytes,
// headers included. Packing past that gives [ErrNoRoom].
func NewFixed(size int) *Buffer {
	if size < headerSize {
		return &Buffer{limit: 1, err: fmt.Errorf("msgbuf: %w: size %d is less than the header's %d bytes", ErrBadParam, size, headerSize)}
	}
	return &Buffer{limit: size}
}

// Wrap returns a buffer for sending raw, which is not copied. It is short for
// New().PackRef(raw).
func Wrap(raw []byte) *Buffer { return New().PackRef(raw) }

// From returns a buffer that unpacks a received message, as made by
// [Buffer.Bytes]. It neither copies nor writes to message, which must stay
// unchanged while the buffer, or one nested in it, is in use. A bad header
// shows in [Buffer.Err].
func From(message []byte) *Buffer {
	b := new(Buffer)
	b.load(message)
	return b
}

// load points a new buffer at a message.
func (b *Buffer) load(message []byte) {
	b.data, b.shared = slices.Clip(message), true
	if len(message) >= headerSize && message[0] == magic && message[1] == Version {
		b.off, b.unpackEnd = headerSize, len(message)
		return
	}
	b.failHeader()
}

func (b *Buffer) failHeader() {
	switch message := b.data; {
	case len(message) < headerSize:
		b.failAt(0, ErrBadData, "a header", fmt.Sprintf("%d bytes", len(message)))
	case message[0] != magic:
		b.failAt(0, ErrBadData, fmt.Sprintf("the mark %#02x", magic), fmt.Sprintf("%#02x", message[0]))
	default:
		b.failAt(1, ErrVersion, fmt.Sprint("format version ", Version), fmt.Sprint("version ", message[1]))
	}
}

// Err returns the buffer's first error. Once there is one, packing does nothing
// and unpacking yields zero values.
func (b *Buffer) Err() error {
	if b == nil {
		return errNil
	}
	return b.err
}

// End is [Buffer.Err] for a record that must be the whole message: items left
// over are an error too.
func (b *Buffer) End() error {
	if b.Err() == nil && b.Remaining() > 0 {
		b.failAt(b.off, ErrBadData, "the end of the message", b.Next().String())
	}
	return b.Err()
}

// ClearErr forgets the error, so that work can go on. An item that failed to
// unpack is still next, except for a string that was cut to a limit. A freed
// buffer, or one with a bad header, keeps its error.
func (b *Buffer) ClearErr() {
	if b.err != errFreed && (b.off > 0 || !b.shared) { //nolint:errorlint // identity is meant
		b.err = nil
	}
}

// Len returns the size of the whole message in bytes.
func (b *Buffer) Len() int { return max(len(b.data), headerSize) + b.refBytes }

// Remaining returns how many of the message's bytes are yet to be unpacked.
func (b *Buffer) Remaining() int { return len(b.data) + b.refBytes - b.off }

// Bytes returns the whole message, including what has been unpacked, or the
// buffer's error. The slice is the buffer's own, and Reset lets later packing
// overwrite it. Bytes packed by reference are copied in now; [Buffer.Chunks]
// and [Buffer.Send] avoid that.
func (b *Buffer) Bytes() ([]byte, error) {
	if b == nil || b.packEnd == 0 || len(b.refs) > 0 {
		if b.Err() != nil || !b.grow(0) {
			return nil, b.Err()
		}
		b.flatten()
	}
	return slices.Clip(b.data), nil
}

// Chunks is like [Buffer.Bytes], but returns the message in pieces, for a
// gathering write. Each slice packed by reference is one of the pieces.
func (b *Buffer) Chunks() ([][]byte, error) {
	if b.Err() != nil || !b.grow(0) {
		return nil, b.Err()
	}
	return b.chunks(), nil
}

func (b *Buffer) chunks() [][]byte {
	chunks, from := make([][]byte, 0, 2*len(b.refs)+1), 0
	for _, r := range b.refs {
		chunks, from = append(chunks, b.data[from:r.at], r.bytes), r.at
	}
	if from < len(b.data) {
		chunks = append(chunks, b.data[from:])
	}
	return chunks
}

// flatten copies the bytes held by reference into data. The offset stays right
// because unpacking flattens before it passes the first reference.
func (b *Buffer) flatten() {
	if len(b.refs) > 0 {
		b.data = slices.Concat(b.chunks()...)
		b.refs, b.refBytes, b.packEnd, b.shared = nil, 0, 0, false
	}
}

// Clone returns a copy with the same position and error, which shares no
// memory with b. Since unpacking consumes, clone a buffer to read it twice.
func (b *Buffer) Clone() *Buffer {
	if b == nil {
		return &Buffer{err: errNil}
	}
	c := *b
	c.data, c.refs, c.refBytes, c.packEnd = slices.Concat(b.chunks()...), nil, 0, 0
	return &c
}

// Reset empties the buffer and clears its error, keeping its memory for the
// next message. A freed buffer stays freed.
func (b *Buffer) Reset() {
	switch {
	case len(b.data) > 0 && !b.shared:
		b.data, b.off, b.unpackEnd, b.runLeft = b.data[:headerSize], headerSize, 0, 0
		if len(b.refs) > 0 || b.err != nil {
			clear(b.refs)
			b.refs, b.refBytes, b.err = b.refs[:0], 0, nil
		}
	case b.err != errFreed: //nolint:errorlint // identity is meant
		*b = Buffer{limit: b.limit}
	}
}

// Free lets go of the buffer's memory and references. Any later use, a second
// Free included, gives [ErrBadBuffer]. Calling it is optional, and nothing else
// frees a buffer: one that has been unpacked to its end can be packed again.
func (b *Buffer) Free() error {
	if b == nil || b.err == errFreed { //nolint:errorlint // identity is meant
		return b.Err()
	}
	*b = Buffer{err: errFreed}
	return nil
}
