package msgbuf

import (
	"bufio"
	"errors"
	"fmt"
	"io"
)

// frameSize is the size of the length that precedes a message on a stream.
const frameSize = 8

// Send writes the whole message to a stream, such as a pipe or a socket, for
// [Receive] to read. A message of up to 4,000 bytes takes one Write.
func (b *Buffer) Send(w io.Writer) error {
	chunks, err := b.Chunks()
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, min(frameSize+b.Len(), 4096))
	_, _ = out.Write(le.AppendUint64(out.AvailableBuffer(), uint64(b.Len()))) // Flush reports errors
	for _, chunk := range chunks {
		_, _ = out.Write(chunk)
	}
	return out.Flush()
}

// Receive reads one message that [Buffer.Send] wrote, and nothing beyond it. It
// returns [io.EOF] if the stream ends between messages. A message longer than
// limit bytes is refused unread, with [ErrNoRoom]. Memory is taken as the bytes
// arrive, not on the word of their length.
func Receive(r io.Reader, limit int) (*Buffer, error) {
	if limit < 0 {
		return nil, fmt.Errorf("msgbuf: %w: negative limit %d", ErrBadParam, limit)
	}
	var frame [frameSize]byte
	if n, err := io.ReadFull(r, frame[:]); errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, &Error{Expected: "a length of 8 bytes", Found: fmt.Sprintf("%d bytes", n), Err: ErrShort}
	} else if err != nil {
		return nil, err
	}
	size := le.Uint64(frame[:])
	if size > uint64(limit) {
		return nil, &Error{Expected: fmt.Sprintf("a message of at most %d bytes", limit), Found: fmt.Sprintf("%d bytes", size), Err: ErrNoRoom}
	}
	message, err := io.ReadAll(io.LimitReader(r, int64(size)))
	if err != nil {
		return nil, err
	}
	if uint64(len(message)) < size {
		return nil, &Error{Offset: len(message), Expected: fmt.Sprintf("a message of %d bytes", size), Found: "the end of the stream", Err: ErrShort}
	}
	b := From(message)
	if b.err != nil {
		return nil, b.err
	}
	return b, nil
}
