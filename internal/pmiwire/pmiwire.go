// Package pmiwire reads and writes the messages of the PMI-1 protocol, for both
// the client in a rank and the server in mcarun.
//
// A message is one line of name=value words, one of which is cmd. mcarun adds
// one thing to the protocol: a word payload=N says that N raw bytes follow the
// line. A client uses it only if the reply to init has the word [Extension].
package pmiwire

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

const (
	// MaxLine is the longest line that a Reader accepts, with its newline.
	MaxLine = 4096
	// MaxPayload is the largest payload that a Reader accepts.
	MaxPayload = 1 << 30
	// Extension names the word with which a server offers cmd=allgather. Each
	// rank sends its part as the payload; the reply's payload is their [Join].
	Extension = "gomca_allgather"
)

// ErrMalformed matches the errors for input that breaks the protocol.
var ErrMalformed = errors.New("malformed PMI message")

// Message is a request or a reply.
type Message struct {
	Cmd     string
	Words   map[string]string // every name=value word of the line
	Payload []byte
}

// Int returns the value of a word that holds an integer.
func (m Message) Int(name string) (int, error) {
	n, err := strconv.Atoi(m.Words[name])
	if err != nil {
		return 0, fmt.Errorf("%w: %s=%q in %s is not an integer", ErrMalformed, name, m.Words[name], m.Cmd)
	}
	return n, nil
}

// OK reports whether a reply means success. Hydra leaves rc out of some.
func (m Message) OK() bool { return m.Words["rc"] == "" || m.Words["rc"] == "0" }

// Line returns the message whose words after "cmd=" are given by a format.
func Line(format string, args ...any) []byte {
	return append(fmt.Appendf([]byte("cmd="), format, args...), '\n')
}

// WithPayload returns a message that carries raw bytes.
func WithPayload(cmd string, payload []byte) []byte {
	return append(Line("%s payload=%d", cmd, len(payload)), payload...)
}

// Reader reads messages from a stream.
type Reader struct{ r *bufio.Reader }

// NewReader returns a Reader of r.
func NewReader(r io.Reader) *Reader { return &Reader{bufio.NewReaderSize(r, MaxLine)} }

// Read returns the next message. It skips words that have no "=", since
// servers put spaces in their error texts.
func (r *Reader) Read() (Message, error) {
	line, err := r.r.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		return Message{}, fmt.Errorf("%w: line longer than %d bytes", ErrMalformed, MaxLine)
	} else if err != nil {
		return Message{}, err
	}
	m := Message{Words: make(map[string]string)}
	for word := range strings.FieldsSeq(string(line)) {
		if name, value, ok := strings.Cut(word, "="); ok {
			m.Words[name] = value
		}
	}
	if m.Cmd = m.Words["cmd"]; m.Cmd == "" {
		return Message{}, fmt.Errorf("%w: no cmd in %.60q", ErrMalformed, line)
	}
	if text, ok := m.Words["payload"]; ok {
		n, err := strconv.Atoi(text)
		if err != nil || n < 0 || n > MaxPayload {
			return Message{}, fmt.Errorf("%w: payload=%.20s is not a size up to %d", ErrMalformed, text, MaxPayload)
		}
		// The buffer grows as bytes arrive, so a false length costs nothing.
		var payload bytes.Buffer
		if _, err := io.CopyN(&payload, r.r, int64(n)); err != nil {
			return Message{}, err
		}
		m.Payload = payload.Bytes()
	}
	return m, nil
}

// Join puts the parts of all ranks into one slice, each after its length.
func Join(parts [][]byte) []byte {
	var all []byte
	for _, part := range parts {
		all = append(binary.AppendUvarint(all, uint64(len(part))), part...)
	}
	return all
}

// Split undoes the Join of n parts. The parts share the memory of all.
func Split(all []byte, n int) ([][]byte, error) {
	parts := make([][]byte, n)
	for i := range parts {
		size, width := binary.Uvarint(all)
		if width <= 0 || size > uint64(len(all)-width) {
			return nil, fmt.Errorf("%w: the part of rank %d is cut short", ErrMalformed, i)
		}
		all = all[width:]
		parts[i], all = all[:size:size], all[size:]
	}
	if len(all) > 0 {
		return nil, fmt.Errorf("%w: %d bytes follow the last of %d parts", ErrMalformed, len(all), n)
	}
	return parts, nil
}
