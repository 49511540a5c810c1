// Package field reads, writes and prints the fields of InfiniBand management
// datagrams in place.
//
// A [Field] is a run of big-endian bits within a [Layout]. The buffer given to
// a method starts where that layout starts: at the MAD for a header field, and
// at the attribute's data for the rest. Names and printed values are those of
// the infiniband-diags tools.
package field

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
)

var (
	// ErrShort means that a buffer ends before the field does.
	ErrShort = errors.New("buffer too short")
	// ErrRange means that a value is too wide for its field.
	ErrRange = errors.New("value too wide")
	// ErrKind means that an array was used as a number, or the reverse.
	ErrKind = errors.New("wrong kind of field")
)

// Field names one field. Only this package's constants are valid.
type Field uint16

type fieldSpec struct {
	name         string
	offset, bits uint16
	format       format
}

// String returns the field's display name. Some recur in several layouts.
func (f Field) String() string { return fields[f].name }

// Offset returns the field's first bit, counting from the top bit of byte 0.
func (f Field) Offset() int { return int(fields[f].offset) }

// Bits returns the field's width.
func (f Field) Bits() int { return int(fields[f].bits) }

// IsArray reports whether the field is wider than any number, and so is reached
// by [Field.Bytes] and [Field.SetBytes].
func (f Field) IsArray() bool { return f.Bits() > 64 }

// IsKey reports whether the field holds a secret, such as an M_Key.
func (f Field) IsKey() bool { return fields[f].format == asKey }

// Max returns the largest number that the field holds.
func (f Field) Max() uint64 { return 1<<fields[f].bits - 1 }

// span returns the bytes of b that the field touches, and how many low bits of
// the last one lie beyond it. No number spans more than eight bytes.
func (f Field) span(b []byte) (span []byte, spare int, err error) {
	end := f.Offset() + f.Bits()
	need := (end + 7) / 8
	if len(b) < need {
		return nil, 0, fmt.Errorf("field %s: %w: have %d bytes, need %d", f, ErrShort, len(b), need)
	}
	return b[f.Offset()/8 : need : need], need*8 - end, nil
}

func (f Field) numberSpan(b []byte) (span []byte, spare int, err error) {
	if f.IsArray() {
		return nil, 0, fmt.Errorf("field %s: %w: it is an array of %d bytes", f, ErrKind, f.Bits()/8)
	}
	return f.span(b)
}

// word is the fast path: the eight bytes from a number's first, if b has them,
// and how far its lowest bit is from theirs.
func (f Field) word(b []byte) (word []byte, shift uint) {
	spec := &fields[f]
	if first := int(spec.offset / 8); spec.bits <= 64 && first+8 <= len(b) {
		return b[first : first+8], uint(64-spec.offset%8-spec.bits) & 63
	}
	return nil, 0
}

func load(span []byte) (word uint64) {
	for _, c := range span {
		word = word<<8 | uint64(c)
	}
	return word
}

// Get reads a field of up to 64 bits.
func (f Field) Get(b []byte) (uint64, error) {
	if word, shift := f.word(b); word != nil {
		return binary.BigEndian.Uint64(word) >> shift & f.Max(), nil
	}
	span, spare, err := f.numberSpan(b)
	return load(span) >> spare & f.Max(), err
}

// Set writes a field of up to 64 bits and leaves its neighbours alone. After an
// error b is unchanged.
func (f Field) Set(b []byte, v uint64) error {
	if word, shift := f.word(b); word != nil && v <= f.Max() {
		binary.BigEndian.PutUint64(word, binary.BigEndian.Uint64(word)&^(f.Max()<<shift)|v<<shift)
		return nil
	}
	span, spare, err := f.numberSpan(b)
	if err != nil {
		return err
	}
	if v > f.Max() {
		return fmt.Errorf("field %s: %w: %d does not fit %d bits", f, ErrRange, v, f.Bits())
	}
	word := load(span)&^(f.Max()<<spare) | v<<spare
	for i := len(span) - 1; i >= 0; i-- {
		span[i] = byte(word)
		word >>= 8
	}
	return nil
}

// Bytes returns the part of b that holds a field made of whole bytes.
func (f Field) Bytes(b []byte) ([]byte, error) {
	if (f.Offset()|f.Bits())%8 != 0 {
		return nil, fmt.Errorf("field %s: %w: it is not made of whole bytes", f, ErrKind)
	}
	span, _, err := f.span(b)
	return span, err
}

// SetBytes writes a field made of whole bytes, padding v with zeros.
func (f Field) SetBytes(b, v []byte) error {
	span, err := f.Bytes(b)
	if err != nil {
		return err
	}
	if len(v) > len(span) {
		return fmt.Errorf("field %s: %w: %d bytes do not fit %d", f, ErrRange, len(v), len(span))
	}
	clear(span[copy(span, v):])
	return nil
}

// Text returns the field's bytes up to the first zero. They are whatever the
// sender chose: pass them through [Printable] before showing them.
func (f Field) Text(b []byte) (string, error) {
	span, err := f.Bytes(b)
	text, _, _ := bytes.Cut(span, []byte{0})
	return string(text), err
}
