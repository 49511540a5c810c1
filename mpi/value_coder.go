package mpi

import (
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/gomca/gomca/internal/datatype"
)

// wirePrefix and the name of a type make the name of its messages' element type.
const wirePrefix = "encoded "

// maxKept is the length of the longest message whose buffers are used again.
const maxKept = 1 << 20

// valueForm says how the values of a type travel: flat, as a sequence, or else through gob.
type valueForm[T any] struct {
	name     string
	wire     *datatype.Type // the element type of the messages
	flat     bool           // T has no pointers
	sequence *datatype.Sequence[T]
	dynamic  bool // T leads to an interface
	coders   sync.Pool
}

// valueForms has the *valueForm[T] for each datatype.Of[T].
var valueForms sync.Map

func newValueForm[T any]() *valueForm[T] {
	t, rt := datatype.Of[T](), reflect.TypeFor[T]()
	f := &valueForm[T]{name: t.Name, flat: t.Err == nil, dynamic: leadsTo(rt, isInterface, map[reflect.Type]bool{})}
	if !leadsTo(rt, encodesItself, map[reflect.Type]bool{}) {
		f.sequence = datatype.SequenceOf[T]()
	}
	var layout uint32 // Gob matches fields by their names, in any layout.
	if f.flat || f.sequence != nil {
		layout = t.ID
	}
	f.wire = datatype.Opaque(wirePrefix+t.Name, layout)
	f.coders.New = func() any { return &valueCoder[T]{valueForm: f} }
	return f
}

// valueCoder turns values into bytes and back, for one call at a time. It is also the
// target of a receive.
type valueCoder[T any] struct {
	*valueForm[T]
	box      [1]boxed[T]
	buf      []byte // for Room
	filled   []byte
	encoder  gobEncoder[T]
	decoders gobDecoders[T]
}

func takeCoder[T any]() *valueCoder[T] {
	f, ok := valueForms.Load(datatype.Of[T]())
	if !ok {
		f, _ = valueForms.LoadOrStore(datatype.Of[T](), newValueForm[T]())
	}
	return f.(*valueForm[T]).coders.Get().(*valueCoder[T])
}

// release ends the use of the coder and of its bytes. It must not be deferred, so that a
// coder which a panic has interrupted is dropped.
func (c *valueCoder[T]) release() {
	c.box, c.filled = [1]boxed[T]{}, nil
	if c.encoder.out.Len() > maxKept {
		c.encoder = gobEncoder[T]{}
	}
	c.coders.Put(c)
}

// memory returns the bytes of the box, for a flat type.
func (c *valueCoder[T]) memory() []byte { return datatype.Bytes(c.box[:]) }

// encode returns bytes that must only be read, and may be the value's own.
func (c *valueCoder[T]) encode(value T) ([]byte, error) {
	if c.sequence != nil {
		return c.sequence.Bytes(value), nil
	}
	if c.box[0].Value = value; c.flat {
		return c.memory(), nil
	}
	data, err := c.encoder.encode(&c.box[0], c.dynamic)
	if err != nil {
		c.encoder = gobEncoder[T]{}
		return nil, fmt.Errorf("cannot encode a %s: %w", c.name, err)
	}
	return data, nil
}

// Room returns n bytes in which to receive one or more values.
func (c *valueCoder[T]) Room(n int) []byte {
	switch {
	case c.sequence != nil:
		return c.sequence.Room(n)
	case n > maxKept:
		return make([]byte, n)
	}
	c.buf = slices.Grow(c.buf[:0], n)
	return c.buf[:n]
}

func (c *valueCoder[T]) Filled(data []byte) { c.filled = data }

// decode is the inverse of encode, for data in a Room, which may become the value's.
// The source is for its errors.
func (c *valueCoder[T]) decode(data []byte, source int) (value T, err error) {
	switch {
	case c.sequence != nil:
		return c.sequence.Adopt(data), nil
	case c.flat:
		copy(c.memory(), data)
	default:
		c.box[0].Value = value // Gob would merge into what is there.
		if err = c.decoders.decode(&c.box[0], data); err != nil {
			err = fmt.Errorf("cannot decode the %s from rank %d: %w", c.name, source, err)
		}
	}
	return c.box[0].Value, err
}
