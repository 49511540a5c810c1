package datatype

import (
	"reflect"
	"unsafe"
)

// Sequence views values of type T as bytes, where T is a string or a slice whose
// elements take memory and have no pointers.
type Sequence[T any] struct {
	unit     int // the size of an element
	isString bool
}

// SequenceOf returns nil if T is not such a type.
func SequenceOf[T any]() *Sequence[T] {
	switch rt := reflect.TypeFor[T](); {
	case rt.Kind() == reflect.String:
		return &Sequence[T]{unit: 1, isString: true}
	case isPlainSlice(rt) && rt.Elem().Size() > 0:
		return &Sequence[T]{unit: int(rt.Elem().Size())}
	}
	return nil
}

func isPlainSlice(rt reflect.Type) bool {
	if rt.Kind() != reflect.Slice {
		return false
	}
	_, pointer := findPointer(rt.Elem())
	return pointer == nil
}

// Bytes returns the memory of a value's elements, which must only be read.
func (s *Sequence[T]) Bytes(value T) []byte {
	head := *(*string)(unsafe.Pointer(&value)) // A slice starts as a string does.
	return unsafe.Slice(unsafe.StringData(head), len(head)*s.unit)
}

// Room returns n new bytes that are aligned for any element, as the runtime aligns
// whatever is a multiple of 8 bytes long.
func (*Sequence[T]) Room(n int) []byte { return make([]byte, n, (n+7)&^7) }

// Adopt is the inverse of Bytes, and gives the zero value for no bytes. They must start
// a whole number of elements into a Room, and are the value's from then on.
func (s *Sequence[T]) Adopt(b []byte) (value T) {
	switch n := len(b) / s.unit; {
	case n == 0:
	case s.isString:
		*(*string)(unsafe.Pointer(&value)) = unsafe.String(&b[0], n)
	default:
		*(*[]byte)(unsafe.Pointer(&value)) = b[:n:n]
	}
	return value
}
