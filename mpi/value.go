package mpi

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"

	"github.com/gomca/gomca/internal/datatype"
)

// encodedValue is the element type of a message that holds a Go value.
type encodedValue byte

// SendValue sends a value of any type, for [RecvValue]. One that holds pointers
// is encoded with encoding/gob, and so follows its rules: types stored in
// interfaces must be registered, and an empty slice or a pointer to a zero value
// in a struct arrives as nil. A value is refused if gob would drop one of its fields,
// or if it contains itself.
func SendValue[T any](ctx context.Context, c *Comm, value T, dest, tag int) error {
	data, err := encodeValue(value)
	if err != nil {
		return err
	}
	return Send(ctx, c, data, dest, tag)
}

// RecvValue receives what [SendValue] sent with the same type T.
func RecvValue[T any](ctx context.Context, c *Comm, source, tag int) (value T, status Status, err error) {
	data, status, err := RecvSlice[encodedValue](ctx, c, source, tag)
	if err != nil || source == NullRank {
		return value, status, err
	}
	status.Count = 1
	value, err = decodeValue[T](data, status.Source, status.Tag)
	return value, status, err
}

// boxed lets gob take nil and interface values.
type boxed[T any] struct{ Value T }

// encodeValue returns the type's name, a newline, and the value.
func encodeValue[T any](value T) ([]encodedValue, error) {
	t := datatype.Of[T]()
	out := bytes.NewBufferString(t.Name + "\n")
	if t.Err == nil {
		out.Write(datatype.Bytes([]T{value}))
	} else if flaw := flawOf(value); flaw != "" {
		return nil, fmt.Errorf("cannot encode a %s: %s", t.Name, flaw)
	} else if err := gob.NewEncoder(out).Encode(boxed[T]{value}); err != nil {
		return nil, fmt.Errorf("cannot encode a %s: %w", t.Name, err)
	}
	return datatype.Slice[encodedValue](out.Bytes()), nil
}

// decodeValue is the inverse of encodeValue. Source and tag are for its errors.
func decodeValue[T any](data []encodedValue, source, tag int) (T, error) {
	t, box := datatype.Of[T](), make([]boxed[T], 1)
	name, payload, _ := bytes.Cut(datatype.Bytes(data), []byte("\n"))
	var err error
	switch {
	case string(name) != t.Name || t.Err == nil && len(payload) != t.Size:
		err = &TypeError{Source: source, Tag: tag, Sent: string(name), Wanted: t.Name}
	case t.Err == nil:
		copy(datatype.Bytes(box), payload)
	default:
		if err = gob.NewDecoder(bytes.NewReader(payload)).Decode(&box[0]); err != nil {
			err = fmt.Errorf("cannot decode the %s from rank %d: %w", t.Name, source, err)
		}
	}
	return box[0].Value, err
}
