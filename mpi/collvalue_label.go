package mpi

import (
	"bytes"
	"fmt"
)

// valueLabel announces, in the first of two collectives, the bytes of the second.
type valueLabel struct {
	// length is negative for the text of an error in place of a value, so that all
	// who need the value fail with the rank that has it.
	length int
	wireID uint32
	name   [52]byte // the start of the type's name, for a TypeError
}

func (l *valueLabel) bytes() int { return max(l.length, ^l.length) }

func (c *valueCoder[T]) encodeOrExplain(value T, label *valueLabel) ([]byte, error) {
	data, err := c.encode(value)
	*label = valueLabel{length: len(data), wireID: c.wire.ID}
	copy(label.name[:], c.name)
	if err != nil {
		data = []byte(err.Error())
		label.length = ^len(data)
	}
	return data, err
}

func (c *valueCoder[T]) decodeOrExplain(data []byte, label *valueLabel, rank int) (value T, err error) {
	switch {
	case label.length < 0:
		return value, fmt.Errorf("rank %d: %s", rank, data)
	case label.wireID != c.wire.ID:
		return value, &TypeError{Source: rank, Sent: string(bytes.TrimRight(label.name[:], "\x00")), Wanted: c.name}
	}
	return c.decode(data, rank)
}
