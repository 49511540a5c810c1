package mpi

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"io"
	"reflect"
)

// A message in gob has the length of a preamble, the preamble, and the value. The last
// two are a whole gob stream, so any receiver can read any message.
//
// The preamble is an empty slice of boxes, for which gob describes every type that a box
// leads to. A decoder that has read the same bytes before needs only the value. There is
// no preamble if the box leads to an interface, since the value then brings more types.
const preambleStart = 4

// maxDecoders bounds the preambles for which a coder keeps a decoder. Preambles of one
// type differ between processes, because gob numbers types in the order it meets them.
const maxDecoders = 32

// boxed lets gob take nil and interface values.
type boxed[T any] struct{ Value T }

// gobEncoder writes such messages. After an error it must be set to zero.
type gobEncoder[T any] struct {
	check      *inspection
	stream     *gob.Encoder
	out        bytes.Buffer
	valueStart int // in out
}

func (e *gobEncoder[T]) encode(box *boxed[T], dynamic bool) ([]byte, error) {
	if e.check == nil {
		e.check = newInspection()
	}
	if flaw := e.check.inspect(reflect.ValueOf(&box.Value).Elem(), 0); flaw != "" {
		return nil, errors.New(flaw)
	}
	if e.stream == nil || dynamic {
		e.out.Reset()
		e.out.Write(make([]byte, preambleStart))
		if e.stream = gob.NewEncoder(&e.out); !dynamic {
			if err := e.stream.Encode([]boxed[T]{}); err != nil {
				return nil, err
			}
		}
		e.valueStart = e.out.Len()
		binary.LittleEndian.PutUint32(e.out.Bytes(), uint32(e.valueStart-preambleStart))
	}
	e.out.Truncate(e.valueStart)
	err := e.stream.Encode(box)
	return e.out.Bytes(), err
}

// gobDecoders reads such messages.
type gobDecoders[T any] struct {
	in     bytes.Reader
	primed map[string]*gob.Decoder // by preamble; all read from in
}

func (d *gobDecoders[T]) decode(box *boxed[T], data []byte) error {
	if len(data) < preambleStart || uint64(binary.LittleEndian.Uint32(data)) > uint64(len(data)-preambleStart) {
		return io.ErrUnexpectedEOF
	}
	defer d.in.Reset(nil)
	valueStart := preambleStart + int(binary.LittleEndian.Uint32(data))
	preamble := data[preambleStart:valueStart]
	stream, err := d.primedWith(preamble)
	if err == nil {
		d.in.Reset(data[valueStart:])
		err = stream.Decode(box)
	}
	if err != nil || len(data) > maxKept { // A decoder holds on to its last message.
		delete(d.primed, string(preamble))
	}
	return err
}

// primedWith returns a decoder that has read a preamble.
func (d *gobDecoders[T]) primedWith(preamble []byte) (*gob.Decoder, error) {
	if stream := d.primed[string(preamble)]; stream != nil {
		return stream, nil
	}
	stream := gob.NewDecoder(&d.in)
	if len(preamble) == 0 {
		return stream, nil
	}
	if d.primed == nil || len(d.primed) == maxDecoders {
		d.primed = map[string]*gob.Decoder{}
	}
	d.primed[string(preamble)] = stream
	d.in.Reset(preamble)
	return stream, stream.DecodeValue(reflect.Value{}) // The empty slice is discarded.
}
